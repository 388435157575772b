"""Which of two candidates holds an object: the one with an edge where the two begin to differ.

Time cannot tell a parked van from the road behind it. But just outside the van both candidates
show the same road, and only the one with the van has an edge there.
"""

import numpy as np

from daskbgi.core.filters import gap
from daskbgi.core.frames import Array

# Every candidate is compared with this many of the most plausible ones.
RIVALS = 4
# Two candidates agree within these levels, plus this share of their difference next door, which
# allows for an object's soft shadow.
SAME = 4.0
SHADE = 0.08
# Levels of difference below which an outline fades out.
FAINT = 8.0
# All dark things look alike, so agreement counts this much on black, and in full from these levels.
BLACK_SHARE = 0.5
LIT = 45.0
# Two patches that correlate this well show one thing in two lights. Outlines fade over this range.
SAME_THING = 0.95
FADE = 0.3
# How much of the evidence against its rival excuses a candidate.
EXCUSE = 0.7
# The length of outline, in block sides, that chance gives.
CHANCE = 0.05
# Sightings at which a rival's word counts half.
CREDIBLE = 1.0
# More outline, in block sides, that it takes for a passer-by's word to count against a fixture.
DOUBT = 0.1


def outline_evidence(patches: Array, sightings: Array) -> Array:
    """Return how much of an object's outline each candidate shows, in block sides.

    Parameters
    ----------
    patches
        uint8 (locations, candidates, 3, side, side).
    sightings
        (locations, candidates): 0 for an unused candidate.
    """
    used = sightings > 0
    rank = np.argsort(np.argsort(-sightings, axis=1, kind="stable"), axis=1)
    pairs = used[:, :, None] & (rank[:, :, None] > rank[:, None, :]) & (rank < RIVALS)[:, None, :]
    where, first, second = np.nonzero(pairs)
    # With pairs last, every step runs over long contiguous rows.
    one, other = (
        np.ascontiguousarray(np.moveaxis(patches[where, side], 0, -1)) for side in (first, second)
    )
    apart = gap(one, other, axis=0)
    light = one.max(axis=0)
    lengths = _votes(one, other, apart, light)
    lengths += _votes(*(array.swapaxes(-3, -2) for array in (one, other, apart, light)))
    lengths *= np.clip((SAME_THING - _correlation(one[1], other[1], apart)) / FADE, 0, 1)
    lengths /= 2 * (patches.shape[-1] - 2)
    table = np.zeros(pairs.shape, np.float32)
    table[where, first, second], table[where, second, first] = lengths - EXCUSE * lengths[::-1]
    credible = (sightings / (sightings + CREDIBLE))[:, None, :]
    doubt = DOUBT * np.maximum(credible.swapaxes(1, 2) - credible, 0)
    return ((table - CHANCE - doubt) * credible).max(axis=2).clip(0)


def _votes(one: Array, other: Array, apart: Array, light: Array) -> Array:
    """Count the outline pixels that cross the rows: (2, pairs), in ``one`` and in ``other``."""
    # Each vote looks at a pixel's neighbours above and below, and at two rows beyond each.
    edges = [gap(side[:, 3:-1, 1:-1], side[:, 1:-3, 1:-1], axis=0) for side in (one, other)]
    wide = np.add(apart[:, 2:], apart[:, :-2], dtype=np.uint16) + apart[:, 1:-1]
    wide = wide[1:] + wide[:-1]
    outside = np.minimum(wide[:-3], wide[3:]).astype(np.float32)
    apart = apart[:, 1:-1]
    inside = np.maximum(apart[3:-1], apart[1:-3]).astype(np.float32)
    # A thin line that one candidate lacks is more likely hidden by a flat object than parked.
    depth = np.minimum(apart[1:], apart[:-1])
    depth[:-1] = np.minimum(depth[:-1], depth[1:])
    depth = np.maximum(depth[3:], np.concatenate([depth[:1], depth[:-4]])).astype(np.float32)
    light = np.minimum(light[3:-1, 1:-1], light[1:-3, 1:-1]).astype(np.float32)

    outside /= 6 * SAME + 6 * SHADE * inside
    outside *= outside
    votes = np.subtract(*edges, dtype=np.float32)
    votes *= np.minimum(inside, 2 * depth) * np.minimum(
        BLACK_SHARE + light * ((1 - BLACK_SHARE) / LIT), 1
    )
    votes /= (inside * inside + FAINT**2) * (1 + outside * outside)
    net, total = votes.sum(axis=(0, 1)), np.abs(votes).sum(axis=(0, 1))
    return np.stack([total + net, total - net]) / 2


def _correlation(one: Array, other: Array, apart: Array) -> Array:
    """Return the correlation of planes' (side, side, pairs) fine detail, where they differ."""
    differ = np.maximum(apart[1:, 1:], apart[:-1, :-1]) > FAINT
    a, b = (
        np.subtract(side[1:, 1:], side[:-1, :-1], dtype=np.float32) * differ
        for side in (one, other)
    )
    aa, ab, bb = (np.einsum("rcp,rcp->p", *pair) for pair in ((a, a), (a, b), (b, b)))
    return ab / np.sqrt(aa * bb + 1)
