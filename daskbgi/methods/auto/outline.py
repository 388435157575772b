"""Tell which of two candidates holds an object: the one with an edge where they begin to differ.

Time cannot tell a parked van from the road behind it. But just outside the van both candidates
show the same road, and only the one with the van has an edge there.
"""

import numpy as np

from daskbgi.core.filters import gap
from daskbgi.core.frames import Array

# Every candidate is compared with this many of the most plausible ones.
RIVALS = 4
# Two candidates agree at a pixel if they differ by less than SAME levels, plus SHADE times their
# difference at the pixels beside it. The second term allows for an object's soft shadow.
SAME = 4.0
SHADE = 0.08
# An outline counts for less and less once the candidates differ by under this many levels.
FAINT = 8.0
# All dark things look alike. So agreement on black counts only for BLACK_SHARE, and it counts in
# full from LIT levels upwards.
BLACK_SHARE = 0.5
LIT = 45.0
# Two patches that correlate as well as SAME_THING show one thing in two lights, and have no
# outline. Outlines count in full once the correlation is lower than that by FADE.
SAME_THING = 0.95
FADE = 0.3
# This share of a rival's own outline is subtracted from the candidate's.
EXCUSE = 0.7
# This length of outline, in block sides, arises by chance and is subtracted.
CHANCE = 0.05
# The evidence from a rival counts half if the rival has this many sightings.
CREDIBLE = 1.0
# Up to this much more outline, in block sides, is needed if the rival was seen less often than the
# candidate. A passer-by should not easily make a fixture look like an object.
DOUBT = 0.1


def outline_evidence(patches: Array, sightings: Array) -> Array:
    """Return how much of an object's outline each candidate shows, in block sides.

    Parameters
    ----------
    patches
        uint8 (locations, candidates, 3, side, side).
    sightings
        (locations, candidates): how often each was seen, or 0 if it is unused.
    """
    used = sightings > 0
    rank = np.argsort(np.argsort(-sightings, axis=1, kind="stable"), axis=1)
    pairs = used[:, :, None] & (rank[:, :, None] > rank[:, None, :]) & (rank < RIVALS)[:, None, :]
    where, first, second = np.nonzero(pairs)
    # With the pairs on the last axis, every step runs over long contiguous rows.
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
    """Count the pixels of outline between rows, in ``one`` and in ``other``, as (2, pairs)."""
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
    """Correlate the fine detail of two planes (side, side, pairs), at the pixels that differ."""
    differ = np.maximum(apart[1:, 1:], apart[:-1, :-1]) > FAINT
    a, b = (
        np.subtract(side[1:, 1:], side[:-1, :-1], dtype=np.float32) * differ
        for side in (one, other)
    )
    aa, ab, bb = (np.einsum("rcp,rcp->p", *pair) for pair in ((a, a), (a, b), (b, b)))
    return ab / np.sqrt(aa * bb + 1)
