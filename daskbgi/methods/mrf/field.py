"""Choose one representative for each location (sections III-C to III-E of the paper)."""

import heapq
from itertools import product

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.methods import edges
from daskbgi.methods.candidates import Candidates
from daskbgi.methods.mrf.params import MrfParams
from daskbgi.methods.mrf.representatives import features
from daskbgi.methods.spectrum import dct_energy

Node = tuple[int, int]


def seeds(weights: Array) -> Array:
    """Mark the nodes that have one representative, or else the corner that has the heaviest one."""
    single = np.count_nonzero(weights, axis=-1) == 1
    if not single.any():
        corners = product((0, -1), repeat=2)
        single[max(corners, key=lambda corner: weights[corner].max())] = True
    return single


def log_likelihood(weights: Array, cap: float) -> Array:
    """Return the log of each slot's share of its location's capped weights."""
    capped = np.minimum(weights, cap)
    with np.errstate(divide="ignore"):
        return np.log(capped / capped.sum(axis=-1, keepdims=True))


def log_prior(energy: Array) -> Array:
    """Return the log of the Gibbs prior exp(-V / mean V), normalised over the candidates."""
    scaled = -energy / max(energy.mean(), 1e-6)
    return scaled - np.log(np.exp(scaled).sum())


class Field:
    """The labelling of the grid of nodes.

    Attributes
    ----------
    chosen
        The slot of each labelled node.
    merits
        (rows, columns, slots): each node's log posterior when it was last visited.
    """

    def __init__(self, candidates: Candidates, cap: float, params: MrfParams) -> None:
        self.candidates, self.params = candidates, params
        self.likelihood = log_likelihood(candidates.weights, cap)
        self.merits = self.likelihood.copy()
        self.seams = edges.borders(candidates, edges.discontinuity)
        self.outlines = edges.outlines(candidates)
        self.chosen: dict[Node, int] = {}
        rows, columns = candidates.counts.shape
        channels, side = 1 if params.grey else 3, params.block
        self._picture = np.zeros((channels, rows, side, columns, side), np.float32)
        for node in _nodes(seeds(candidates.weights)):
            self.label(node, 0)

    def label(self, node: Node, slot: int) -> None:
        """Put one of its representatives at ``node``."""
        self.chosen[node] = slot
        self._picture[:, node[0], :, node[1]] = self._blocks(node)[slot]

    def labels(self) -> Array:
        """Return the slots of a complete labelling as (rows, columns)."""
        shape = self.candidates.counts.shape
        return np.reshape([self.chosen[node] for node in np.ndindex(shape)], shape)

    def fill(self) -> None:
        """Label the empty nodes row by row, first those that complete a labelled square."""
        queue: list[tuple[bool, Node]] = []

        def offer(node: Node) -> None:
            if node not in self.chosen and (cliques := self.cliques(node)):
                heapq.heappush(queue, (_in_line(node, cliques[0]), node))

        for node in _nodes(self.candidates.counts > 1):
            offer(node)
        while queue:
            _, node = heapq.heappop(queue)
            if node not in self.chosen:
                self.label(node, int(self.posterior(node).argmax()))
                for other in self._around(node):
                    offer(other)

    def icm(self, passes: int) -> None:
        """Relabel all nodes, and in each later pass the neighbours of those that changed."""
        due = set(self.chosen)
        for _ in range(passes):
            visit, due = sorted(node for node in due if self.candidates.counts[node] > 1), set()
            for node in visit:
                merits = self.posterior(node)
                if merits.max() > merits[self.chosen[node]]:
                    self.label(node, int(merits.argmax()))
                    due.update(self._around(node))

    def cliques(self, node: Node) -> list[Node]:
        """Return the opposite node of each clique of ``node`` whose other nodes are labelled.

        The cliques are squares of 2 x 2 nodes if there are any, and otherwise pairs.
        """
        row, column = node
        known = [other for other in self._around(node) if other in self.chosen]
        squares = [(r, c) for r, c in known if (r, column) in known and (row, c) in known]
        return squares or [other for other in known if _in_line(node, other)]

    def posterior(self, node: Node) -> Array:
        """Return the log posterior of each representative of ``node``, given its neighbours."""
        blocks = self._blocks(node)
        used = slice(len(blocks))
        merits = -self.params.edges * self._edges(node)[used]
        # Only a picture of one block has no clique, and the likelihood then decides alone.
        for far in self.cliques(node) or [node]:
            top, left = min(node[0], far[0]), min(node[1], far[1])
            area = self._picture[
                :, top : max(node[0], far[0]) + 1, :, left : max(node[1], far[1]) + 1
            ]
            channels, rows, side, columns, _ = area.shape
            trials = area[None].repeat(len(blocks), axis=0)
            trials[:, :, node[0] - top, :, node[1] - left] = blocks
            patches = trials.reshape(-1, channels, rows * side, columns * side)
            prior = log_prior(dct_energy(patches, self.params.frequencies))
            merits += self.likelihood[node][used] + self.params.eta * (rows * columns - 1) * prior
        self.merits[node][used] = merits
        return merits

    def _edges(self, node: Node) -> Array:
        """Return each slot's outline plus its seams with the labelled neighbours."""
        total = self.outlines[node][: self.seams.shape[-1]].copy()
        for side, (row, column) in enumerate((node + edges.SIDES).tolist()):
            if (slot := self.chosen.get((row, column))) is not None:
                total += self.seams[self.candidates.first[row, column] + slot, side]
        return total

    def _blocks(self, node: Node) -> Array:
        first, count = self.candidates.first[node], self.candidates.counts[node]
        blocks = self.candidates.means[first : first + count].reshape(count, 3, -1)
        side = self.params.block
        return features(blocks, self.params.grey).reshape(count, -1, side, side)

    def _around(self, node: Node) -> list[Node]:
        (row, column), (rows, columns) = node, self.candidates.counts.shape
        near = product(range(row - 1, row + 2), range(column - 1, column + 2))
        return [(r, c) for r, c in near if 0 <= r < rows and 0 <= c < columns and (r, c) != node]


def _nodes(mask: Array) -> list[Node]:
    return [(row, column) for row, column in np.argwhere(mask).tolist()]


def _in_line(one: Node, other: Node) -> bool:
    return one[0] == other[0] or one[1] == other[1]
