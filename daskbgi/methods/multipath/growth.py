"""Growing the background from its seeds along several paths.

A seed is a location that has been decided, and its ring is the eight locations around it. The
thesis's text ends before this stage, so it is our own reconstruction.
"""

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.methods import edges
from daskbgi.methods.candidates import Candidates, agreement
from daskbgi.methods.multipath.params import MultipathParams
from daskbgi.methods.spectrum import dct_energy

# A seed's ring and the ring's own neighbours lie in a window of 5 x 5 locations, numbered by rows.
_WINDOW = np.indices((5, 5)).reshape(2, -1).T - 2
_CENTRE = 12
_NEAR = edges.SIDES @ (5, 1)
_RING = np.array([7, 8, 13, 18, 17, 16, 11, 6])
# There are eight ways round the ring: from each direct neighbour, in both directions.
PATHS = _RING[[(start + turn * np.arange(8)) % 8 for start in (0, 2, 4, 6) for turn in (1, -1)]]
# When every seed waits, this share of their winners is accepted anyway. Accepting one at a time
# would take minutes.
FORCED = 1 / 16
# Two candidates that agree in this share of their pixels are twins, and not rivals.
TWINS = 0.97


def twins(candidates: Candidates) -> Array:
    """Mark the candidates at the same location that look like each one, as (candidates, slots)."""
    counts = candidates.counts.ravel()
    first, counts = candidates.first.repeat(counts), counts.repeat(counts)
    alike = np.zeros((len(first), counts.max()), bool)
    for slot in range(counts.max()):
        has = counts > slot
        agrees = agreement(candidates.means[has], candidates.means[first[has] + slot])
        alike[has, slot] = agrees.mean(axis=(1, 2, 3)) >= TWINS
    return alike


class Growth:
    """The state of a reconstruction, on a flat grid with a margin of two locations.

    All seeds of a step are worked on at once.

    Attributes
    ----------
    fixed
        The candidate number at each location, or -1.
    costs
        (locations, slots): what each candidate cost when its location was decided, in levels for
        each border with a neighbour.
    """

    def __init__(self, candidates: Candidates, seeds: Array, params: MultipathParams) -> None:
        self.params = params
        self.discontinuity = edges.borders(candidates, edges.discontinuity)
        self.dissimilarity = edges.borders(candidates, edges.dissimilarity)
        self.twins = twins(candidates)
        weights = candidates.weights[..., : candidates.counts.max()]
        own = params.outline * edges.outlines(candidates)[..., : weights.shape[-1]]
        own -= params.support * np.log(np.maximum(weights, 1))
        variability = np.zeros(weights.shape)
        for slot, has, blocks in candidates.by_slot():
            variability[has, slot] = dct_energy(blocks)

        self._width = seeds.shape[1] + 4
        self._sides = edges.SIDES @ (self._width, 1)
        self.own, self.variability = _flat(np.where(weights > 0, own, np.inf)), _flat(variability)
        self.first, self.empty = _flat(candidates.first), _flat(~seeds)
        self.fixed = _flat(np.where(seeds, candidates.first, -1), -1)
        self.costs = self.own.copy()

    def run(self) -> tuple[Array, Array]:
        """Fill the grid, and return the slot of each location and the costs of its slots."""
        while self.empty.any():
            self.step()
        return self._grid(self.fixed - self.first), self._grid(self.costs)

    def step(self) -> None:
        """Commit the direct neighbours of every seed that need not wait."""
        seeds = np.unique(np.flatnonzero(self.empty)[:, None] + self._sides)
        seeds = seeds[self.fixed[seeds] >= 0]
        windows = self.best_paths(seeds)
        seed, side = np.nonzero(self.empty[seeds[:, None] + self._sides])
        here = seeds[seed] + self._sides[side]
        costs = self._mean_cost(here, windows[seed[:, None], _CENTRE + _NEAR[side, None] + _NEAR])
        winners = costs.argmin(axis=1)

        leads, backed = self.review(here, winners)
        order = np.argsort(-leads, kind="stable")
        if self.params.rejection:
            waits = np.bincount(seed, (leads <= self.params.tolerance) & ~backed)[seed] > 0
            order = order[: int(FORCED * len(order)) + 1] if waits.all() else order[~waits[order]]
        order = order[np.unique(here[order], return_index=True)[1]]
        here = here[order]
        self.fixed[here], self.costs[here] = self.first[here] + winners[order], costs[order]
        self.empty[here] = False

    def best_paths(self, seeds: Array) -> Array:
        """Walk each seed's ring along all paths, and return its window after the cheapest."""
        places = seeds[:, None] + _WINDOW @ (self._width, 1)
        windows = self.fixed[places][:, None].repeat(len(PATHS), axis=1)
        totals = np.zeros(windows.shape[:2])
        for spots in PATHS.T:
            seed, path = np.nonzero(self.empty[places[:, spots]])
            here = places[seed, spots[path]]
            around = windows[seed[:, None], path[:, None], spots[path, None] + _NEAR]
            costs = _total(self.discontinuity, around) + self.own[here]
            windows[seed, path, spots[path]] = self.first[here] + costs.argmin(axis=1)
            totals[seed, path] += costs.min(axis=1)
        return windows[np.arange(len(seeds)), totals.argmin(axis=1)]

    def review(self, here: Array, winners: Array) -> tuple[Array, Array]:
        """Judge ``winners`` by their fixed neighbours alone, since a path agrees with itself.

        Returns each one's lead in levels over its best rival, and whether variability and
        dissimilarity both prefer it to all others on the short list.
        """
        around = self.fixed[here[:, None] + self._sides]
        costs = self._mean_cost(here, around)
        won = np.arange(len(here)), winners
        behind = costs - costs[won][:, None]
        behind[self.twins[self.first[here] + winners]] = np.inf
        leads = behind.min(axis=1)
        backed = leads >= -self.params.tolerance
        for measure in self.variability[here], _total(self.dissimilarity, around):
            better = measure < measure[won][:, None]
            backed &= ~(better & (behind <= self.params.tolerance)).any(axis=1)
        return leads, backed

    def _mean_cost(self, here: Array, around: Array) -> Array:
        total = _total(self.discontinuity, around) + self.own[here]
        return total / (around >= 0).sum(axis=1, keepdims=True)

    def _grid(self, flat: Array) -> Array:
        return flat.reshape(-1, self._width, *flat.shape[1:])[2:-2, 2:-2]


def _total(table: Array, around: Array) -> Array:
    """Sum a table of :func:`edges.borders` over the candidates (locations, sides) around."""
    return table[around, np.arange(len(edges.SIDES))].sum(axis=1)


def _flat(grid: Array, margin: int = 0) -> Array:
    padded = np.pad(grid, [(2, 2), (2, 2), (0, 0)][: grid.ndim], constant_values=margin)
    return padded.reshape(-1, *grid.shape[2:])
