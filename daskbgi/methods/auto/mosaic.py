"""Candidates for crowded locations, pieced together from each pixel's most recurrent value.

In a crowd no sample may show a whole block clear, though each pixel shows again and again.
"""

import numpy as np

from daskbgi.core.filters import smooth
from daskbgi.core.frames import Array
from daskbgi.methods.auto.clustering import stay_weight

# At most VOTERS samples vote on each pixel, and the values of TRIALS of them are put to the vote.
VOTERS = 64
TRIALS = 16
# A pixel repeats if it is within this many levels in every channel.
MATCH = 7
# A slow, flat object repeats pixel by pixel, so pixels prove less than whole blocks do. A pixel's
# unbroken stay counts for PIXEL_STAY of a block's, and its repeat for PIXEL_REPEAT of a block's.
PIXEL_STAY = 0.3
PIXEL_REPEAT = 0.5


def longest_absence(seen: Array) -> Array:
    """Mark each location's longest run of samples without a sighting, which may wrap around."""
    samples = seen.shape[1]
    clock = np.arange(2 * samples)
    last = np.maximum.accumulate(np.where(np.tile(seen, 2), clock, -1), axis=1)
    waited = (clock - last)[:, samples:]
    end = waited.argmax(axis=1)[:, None]
    return (end - clock[:samples]) % samples < waited.max(axis=1)[:, None]


def mosaic(blocks: Array, where: Array, allowed: Array) -> tuple[Array, Array]:
    """Return a patch (len(where), 3, side, side) for some locations, and how often it repeats.

    Parameters
    ----------
    blocks
        uint8 (locations, samples, 3, side, side).
    allowed
        (len(where), samples) bool: the samples to use at each location of ``where``.
    """
    count = allowed.sum(axis=1)
    order = np.argsort(~allowed, axis=1, kind="stable")
    each = np.arange(len(where))
    voters = np.minimum(count, VOTERS)
    seats = np.arange(voters.max())[:, None]
    times = order[each, np.minimum(seats * count // voters, count - 1)]
    # With the locations on the last axis, every step below runs over long contiguous rows.
    levels = np.ascontiguousarray(blocks[where, times].transpose(2, 0, 3, 4, 1))
    voting = (seats < voters)[:, None, None]
    discount = np.float32(1 - stay_weight(min(blocks.shape[1], VOTERS) / PIXEL_STAY))
    best = np.full(levels.shape[2:], -1, np.float32)
    patch = np.zeros((3, *best.shape), np.uint8)
    trials = min(TRIALS, len(seats))
    for trial in range(trials):
        seat = (voters * (trial + 0.5) / trials).astype(int)
        value = np.ascontiguousarray(blocks[where, times[seat, each]].transpose(1, 2, 3, 0))
        # In uint8, levels below the lowest wrap around, so one comparison tests both bounds.
        lowest = np.clip(value, MATCH, 255 - MATCH) - MATCH
        match = voting & ((levels - lowest[:, None]).max(axis=0) <= 2 * MATCH)
        seen = match.view(np.uint8).sum(axis=0, dtype=np.uint8)
        stayed = (match[1:] & match[:-1]).view(np.uint8).sum(axis=0, dtype=np.uint8)
        score = np.sqrt(seen - discount * stayed)
        score += smooth(score)
        np.copyto(patch, value, where=score > best)
        np.maximum(best, score, out=best)
    # This is the harmonic mean, since a patch is only as good as its worst pixels.
    sightings = 1 / np.square(2 / best).mean(axis=(0, 1))
    return np.moveaxis(patch, 3, 0), PIXEL_REPEAT * np.maximum(sightings - 1, 0)
