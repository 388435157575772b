"""Colours that were seen passing through well-known locations are suspect everywhere.

This tells a flat jacket or a blurred leaf, which repeats as a wall does, from the wall.
"""

import numpy as np

from daskbgi.core.filters import gap
from daskbgi.core.frames import Array

# Colours are counted in this many bins of brightness, of red minus green, and of blue minus green.
# A bin of either difference is CHROMA_LEVELS wide.
BINS = (16, 24, 24)
CHROMA_LEVELS = 8
# A rival's pixel shows something that passed if it differs from the winner by this many levels.
PASSING = 20
# A passing pixel counts for this much of a staying one, because a location has several rivals.
PASSING_WEIGHT = 1 / 3
# Every colour is credited with this share of the picture, both as passing and as staying. That
# keeps rare colours neutral.
PRIOR = 0.001
# The log odds stay within these bounds. The lower one is near 0 because a familiar colour proves
# little, since objects often share the scene's colours.
ODDS = (-0.5, 3.0)


def suspicion(patches: Array, used: Array, chosen: Array, settled: Array) -> Array:
    """Return the mean log odds (rows, columns, candidates) that a candidate's colours pass by.

    ``chosen`` is a first choice at each location. ``settled`` (0 to 1) says how far to trust it.
    """
    pixels = np.ascontiguousarray(patches[..., 1::3, 1::3])
    red, green, blue = np.moveaxis(pixels, 3, 0).astype(np.int16)
    brightness = (np.sqrt((red + green + blue) / np.float32(766)) * BINS[0]).astype(np.int16)
    chroma = ((level - green) // CHROMA_LEVELS + BINS[1] // 2 for level in (red, blue))
    bins = np.ravel_multi_index((brightness, *chroma), BINS, mode="clip")
    at = (*np.indices(chosen.shape), chosen)
    passes = gap(pixels, pixels[at][:, :, None], axis=3) > PASSING
    passing = _histogram(bins, passes * (used * settled[..., None])[..., None, None])
    staying = _histogram(bins[at], np.broadcast_to(settled[..., None, None], bins[at].shape))
    prior = PRIOR * bins[at].size
    odds = np.clip(np.log((PASSING_WEIGHT * passing + prior) / (staying + prior)), *ODDS)
    return odds[bins].mean(axis=(3, 4))


def _histogram(bins: Array, weights: Array) -> Array:
    counts = np.bincount(bins.ravel(), weights.ravel(), np.prod(BINS)).reshape(BINS)
    for axis in range(3):
        counts = counts + 0.3 * (np.roll(counts, 1, axis) + np.roll(counts, -1, axis))
    return counts.ravel().astype(np.float32)
