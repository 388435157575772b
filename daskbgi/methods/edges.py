"""The edges that a candidate would bring into the picture: on its borders, and inside it."""

from collections.abc import Callable

import numpy as np

from daskbgi.core.filters import dilate, gap, slopes
from daskbgi.core.frames import Array
from daskbgi.core.regions import regions, rims
from daskbgi.methods.candidates import Candidates, difference

# Levels of difference at which an outline counts half.
FAINT = 6.0
# Steps along a rim that count as no evidence, so that a speck's outline decides little.
SHORT_RIM = 2.4
# Levels of difference from which a pixel counts in full. The faint fringe of a thing says little.
STARK = 60.0
# A shadow can fill a patch of light, and so take an outline away. The lighter of two pictures is
# therefore credited with this many outlines for a factor of e, as far as a shadow explains their
# difference: these are the logarithms of its depth, and of the spread between its channels.
LIGHTER = 2.5
SHADOW_DEPTH, SHADOW_TINT = 0.6, 0.25
# Levels added before a logarithm, since ratios of dark levels are noise.
BLACK = 16.0

# Steps (rows, columns) to the neighbours above, on the right, below and on the left.
SIDES = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
# Levels beyond which two candidates differ at a pixel. They are means, so little noise is left.
_DIFFERENT = 5
# Share of the samples from which an outline counts in full. A passer-by's says little.
_LASTING = 0.1


def discontinuity(one: Array, other: Array) -> Array:
    """Return the mean absolute difference between lines of pixels (lines, 3, length)."""
    return np.abs(one - other).mean(axis=(1, 2))


def dissimilarity(one: Array, other: Array) -> Array:
    """Return 1 less the mean cosine between the RGB vectors of lines (lines, 3, length)."""
    one, other = one + 1, other + 1  # black has no direction of its own
    lengths = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    return 1 - ((one * other).sum(axis=1) / lengths).mean(axis=1)


def borders(candidates: Candidates, compare: Callable[[Array, Array], Array]) -> Array:
    """Compare all candidates of neighbouring locations along the border that they share.

    Entry ``[number, side, slot]`` belongs to the location that has candidate ``number`` on that
    one of its ``SIDES``. Number -1 stands for no neighbour, and gives zeros.
    """
    means = candidates.means
    lines = [means[:, :, 0], means[..., -1], means[:, :, -1], means[..., 0]]
    table = np.zeros((len(means) + 1, len(SIDES), candidates.counts.max()), np.float32)
    homes = np.argwhere(candidates.weights)[:, :2]
    counts, first = np.pad(candidates.counts, 1), np.pad(candidates.first, 1)
    for side, step in enumerate(SIDES):
        across = tuple((homes - step + 1).T)
        for slot in range(table.shape[-1]):
            numbers = np.flatnonzero(counts[across] > slot)
            pair = lines[side][first[across][numbers] + slot], lines[side - 2][numbers]
            table[numbers, side, slot] = compare(*(line.astype(np.float32) for line in pair))
    return table


def outlines(candidates: Candidates) -> Array:
    """Return how much more of an object's outline each slot holds than its location's first.

    A block that an object partly covers joins its outer neighbours as well as the background
    does. But the two differ in a region whose rim is an edge in the one with the object. The
    result is that edge's contrast times its length in block sides, like a discontinuity.
    """
    excess = np.zeros(candidates.weights.shape, np.float32)
    for slot, has, blocks in candidates.by_slot():
        heaviest = candidates.means[candidates.first[has]]
        for turned in (blocks, heaviest), (blocks.swapaxes(2, 3), heaviest.swapaxes(2, 3)):
            rim = np.diff(difference(*turned).max(axis=1) > _DIFFERENT)
            own, other = (
                difference(x[..., 1:], x[..., :-1]).sum(axis=1, dtype="i2") for x in turned
            )
            excess[has, slot] += ((own - other) * rim).sum(axis=(1, 2)) / (3 * blocks.shape[-1])
    return excess * np.minimum(candidates.weights / (_LASTING * len(candidates.labels)), 1)


def smoother(trial: Array, picture: Array, lean: Array | float = 0.0) -> Array:
    """Mark the regions in which two pictures differ and ``trial`` has less of an outline.

    Both are uint8 (3, rows, columns). A whole outline counts 1 to 2. Other evidence for ``trial``
    is given for each pixel as ``lean``, and is averaged over the region.
    """
    apart = gap(trial, picture, axis=0)
    grown = dilate(apart > 0)
    numbers, (last, before, beyond) = regions(grown), rims(~dilate(~grown))
    inside = np.where(apart.take(before) > apart.take(last), before, last)
    old, new = (
        gap(each.take(inside, axis=1), each.take(beyond, axis=1), axis=0)
        for each in (picture.reshape(3, -1), trial.reshape(3, -1))
    )
    votes = (np.subtract(old, new, dtype=np.float32) / (apart.take(inside) + FAINT)).clip(-1, 1)
    weights = np.minimum(apart / np.float32(STARK), 1)
    steps, length = (
        np.bincount(numbers.take(last), weights.take(inside) * each, numbers.max() + 1)
        for each in (votes, 1)
    )
    # A soft or ragged rim says little, but the edges just inside it do.
    old, new = slopes(np.array([picture, trial])).max(axis=0).astype(np.float32)
    votes = ((old - new) / (dilate(apart) + np.float32(FAINT))).clip(-1, 1)
    votes *= dilate(weights) * dilate(dilate(dilate(~grown)))
    edges = np.bincount(numbers.ravel(), votes.ravel())
    ratios = np.log((trial + np.float32(BLACK)) / (picture + np.float32(BLACK)))
    ratio, tint = ratios.mean(axis=0), np.ptp(ratios, axis=0)
    shadowy = np.exp(-np.square(ratio / SHADOW_DEPTH) - np.square(tint / SHADOW_TINT))
    lean = lean + LIGHTER * ratio * shadowy
    other, area = (np.bincount(numbers.ravel(), (weights * x).ravel()) for x in (lean, 1))
    return ((steps + edges) / (2 * (length + SHORT_RIM)) + other / (area + 1e-6) > 0)[numbers]
