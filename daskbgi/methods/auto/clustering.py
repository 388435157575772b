"""Find what repeats at each location, and group the samples around it."""

from dataclasses import dataclass

import numpy as np

from daskbgi.core.filters import smooth
from daskbgi.core.frames import Array

# Two blocks are alike if they differ by less than their location's tolerance, in levels (root mean
# square). The tolerance is at least FLOOR. In noisy footage it widens by WIDENING times the
# distance within which the CLOSEST share of the samples have a neighbour. It stops at CEILING, so
# that different people in a crowd do not count as alike.
FLOOR = 2.7
CLOSEST = 0.1
WIDENING = 2.0
CEILING = 6.0
# A sample joins a cluster if it lies within this many tolerances of the cluster's centre.
JOIN = 1.3
# Each sample is compared with at most this many others, its witnesses. The cap keeps the time
# linear in the number of samples.
WITNESSES = 192
# An unbroken stay over the whole recording counts as this many separate sightings.
STAY = 24.0
# A flat block repeats even while the thing in it moves. So a repeat counts only half if the block
# has this much contrast, in levels.
TEXTURE = 6.0
# SINGLE is the cost of a block that was seen once among USUAL samples. The cost halves at ENOUGH
# repeats and then levels off, since standing longer does not make an object the background.
SINGLE = 1.8
ENOUGH = 1.2
USUAL = 48
# The more samples there are, the more suspect a single sighting is. Its cost grows with this power
# of their number.
GROWTH = 0.7
# The cost of a sample in which everything around the location is moving.
MOTION = 0.6
# The next three costs only decide which samples start the later clusters. A sample pays up to
# VARIETY if it is within about VARIETY_LEVELS of an earlier cluster, so that the poses of one
# object do not use up all of a location's candidates.
VARIETY_LEVELS = 20.0
VARIETY = 1.5
# A sample pays this if it falls between the first and the last sighting of an earlier cluster,
# since it then probably shows a passer-by.
MEANWHILE = 1.5
# For the last cluster, a sample pays this for being darker by a factor of e. That lets in a rare
# view of the ground without the shadow that usually lies on it.
DARKNESS = 3.0


@dataclass(frozen=True)
class Clusters:
    """The clusters of some locations, the most plausible first.

    Attributes
    ----------
    shares
        (locations, clusters, samples): each sample's weight in each cluster. A cluster's weights
        sum to 1, or to 0 if it is unused.
    repeats, costs
        (locations, clusters): how often each was seen again, and how implausible it is.
    labels
        (locations, samples): each sample's cluster, or -1.
    tolerance
        (locations,): the levels within which two blocks are alike.
    """

    shares: Array
    repeats: Array
    costs: Array
    labels: Array
    tolerance: Array


def plenty(samples: int) -> float:
    """Return the number of witnesses as a multiple of the usual number."""
    return min(samples, WITNESSES) / USUAL


def rarity(repeats: Array, samples: int) -> Array:
    """Return the cost of having been seen again only ``repeats`` times."""
    enough = ENOUGH * max(plenty(samples), 1)
    return SINGLE * plenty(samples) ** GROWTH * enough / (enough + repeats)


def stay_weight(samples: float) -> float:
    """Return what a sighting counts for if the sample before it was one too."""
    return min(0.7, STAY / samples)


def cluster(
    scores: Array, texture: Array, darkness: Array, trust: Array, columns: int, most: int
) -> Clusters:
    """Take up to ``most`` clusters at each location, each around the best sample still free.

    Parameters
    ----------
    scores
        (locations, samples, components), scaled so that distances are in levels. The locations
        are listed row by row, from a grid that is ``columns`` wide.
    texture, darkness
        (locations, samples): each block's variance, and minus the logarithm of its brightness.
    trust
        (samples,): how much each sample counts, which must be above 0.
    """
    locations, samples, _ = scores.shape
    repeats, motion, tolerance = _recurrence(scores, texture, trust, columns)
    ranks = costs = rarity(repeats, samples) + MOTION * motion
    norms = np.einsum("lsc,lsc->ls", scores, scores)
    each = np.arange(locations)
    centres = np.zeros((locations, most), np.intp)
    shares = np.zeros((locations, most, samples), np.float32)
    labels = np.full((locations, samples), -1, np.int8)
    nearest, meanwhile = np.full_like(costs, np.inf), np.zeros(costs.shape, bool)
    for number in range(most):
        centres[:, number] = centre = ranks.argmin(axis=1)
        products = (scores @ scores[each, centre, :, None])[:, :, 0]
        squares = np.maximum(norms + norms[each, centre, None] - 2 * products, 0)
        relative = squares / np.square(tolerance)[:, None]
        joined = (relative < JOIN**2) & (labels < 0)
        shares[:, number] = joined * trust / (1 + relative**2)
        labels[joined] = number

        so_far = joined.cumsum(axis=1)
        meanwhile |= (so_far > 0) & (so_far < so_far[:, -1:])
        nearest = np.minimum(nearest, squares)
        ranks = costs + VARIETY / (1 + nearest / VARIETY_LEVELS**2) + MEANWHILE * meanwhile
        if number == most - 2:
            ranks += DARKNESS * darkness
        ranks[labels >= 0] = np.inf
    shares /= np.maximum(shares.sum(axis=2, keepdims=True), 1e-9)
    at = each[:, None], centres
    return Clusters(shares, repeats[at], costs[at], labels, tolerance)


def _recurrence(
    scores: Array, texture: Array, trust: Array, columns: int
) -> tuple[Array, Array, Array]:
    """Return each sample's repeats and the motion around it, and each location's tolerance."""
    locations, samples, _ = scores.shape
    count = min(samples, WITNESSES)
    witnesses = np.linspace(0, samples - 1, count).round().astype(int)
    own = (slice(None), witnesses, np.arange(count))
    norms = np.einsum("lsc,lsc->ls", scores, scores)[:, :, None]
    ones = np.ones_like(norms)
    others = np.concatenate([-2 * scores, ones, norms], axis=2)[:, witnesses]
    alike = np.concatenate([scores, norms, ones], axis=2) @ others.transpose(0, 2, 1)
    alike[own] = 1e6
    nearest = np.sort(alike.min(axis=1), axis=1)[:, int(CLOSEST * count)].clip(0) ** 0.5
    tolerance = np.minimum(np.hypot(FLOOR, WIDENING * nearest), CEILING)
    reach = (tolerance**4)[:, None, None]
    alike *= alike
    alike += reach
    np.divide(reach, alike, out=alike)

    # A match shows that nothing moved if the block has texture, or if its surroundings match too.
    distinct = texture / (texture + TEXTURE**2)
    still = smooth(alike.reshape(-1, columns, samples, count)).reshape(alike.shape)
    still *= still
    still *= still
    np.maximum(still, distinct[:, :, None], out=still)
    still *= alike
    alike[own] = 1
    stays = np.einsum("lsw,lsw,w->ls", still[:, :, 1:], alike[:, :, :-1], trust[witnesses][1:])
    repeats = np.maximum(still @ trust[witnesses] - (1 - stay_weight(count)) * stays, 0)
    novelty = 1 / (1 + 2 * repeats)
    if samples > count:
        # A reveal that falls between two witnesses still repeats from one frame to the next.
        steps = np.square(np.diff(scores, axis=1)).sum(axis=2)
        repeats[:, 1:] += distinct[:, 1:] / (1 + steps**2 / reach[:, 0])
    motion = smooth(smooth(novelty.reshape(-1, columns, samples)))
    return repeats, motion.reshape(locations, samples), tolerance
