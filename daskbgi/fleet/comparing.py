"""Telling what changed in a scene from what the light did, between previews of two days."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from daskbgi.fleet.pictures import resize
from daskbgi.frames import Array

# Levels added before taking logarithms, so that noise in the blacks does not look like a ratio.
PEDESTAL = 12.0
# Log ratio within which a pixel always counts as the same surface under other light.
SAME_SURFACE = 0.06
# Shares of the picture's width over which the gain is smoothed: to compare days, and at a seam.
BROAD, NEAR = 0.2, 0.05
# Levels by which a pixel must differ, after relighting, to have changed.
CHANGE_LEVELS = 10.0
# Preview pixels: the side of the least thing that counts, and of one that stands out from a shadow.
SPECK, THING = 3, 9
# Correlation of fine texture above which two patches are one surface.
SAME_TEXTURE = 0.75


@dataclass(frozen=True)
class Light:
    """A change of light: each channel goes to ``gain * (level + PEDESTAL) ** contrast``."""

    contrast: Array
    gain: Array

    def apply(self, image: Array) -> Array:
        """Relight uint8 RGB of any size, giving float32."""
        curves = (np.arange(256, dtype=np.float32)[:, None] + PEDESTAL) ** self.contrast
        planes = [
            curves[:, k][image[..., k]] * resize(self.gain[..., k].copy(), image.shape)
            for k in range(3)
        ]
        return np.clip(np.dstack(planes) - PEDESTAL, 0, 255)


def light_between(source: Array, target: Array, trusted: Array, *, seam: bool = False) -> Light:
    """Fit the light that takes ``source`` to ``target``, on those trusted pixels that agree.

    For a ``seam`` the gain also follows the light nearby, up to the edge of the trusted pixels.
    """
    before, after = (np.log(image.astype(np.float32) + PEDESTAL) for image in (source, target))
    trusted = trusted if trusted.any() else ~trusted
    contrast = np.ones(3, np.float32)
    ratio = after - before
    field = np.median(ratio[trusted], axis=0)
    for _ in range(3):
        error = np.abs(ratio - field).max(axis=2)
        agree = trusted & (error <= max(SAME_SURFACE, 2 * np.median(error[trusted])))
        spreads = [_fine(levels, agree).std(axis=0) + 0.01 for levels in (after, before)]
        contrast = np.clip(spreads[0] / spreads[1], 0.5, 2)
        ratio = after - contrast * before
        field = _spread(ratio, agree, BROAD, ratio[agree].mean(axis=0))
    if seam:
        field = _spread(ratio, trusted, NEAR, field)
    return Light(contrast.astype(np.float32), np.exp(field).astype(np.float32))


def _fine(levels: Array, where: Array) -> Array:
    """Return ``levels`` at ``where``, less their broad trend, which the gain accounts for."""
    return (levels - _spread(levels, where, BROAD, levels[where].mean(axis=0)))[where]


def _spread(values: Array, known: Array, reach: float, fallback: Array) -> Array:
    """Average the known values nearby, going over to ``fallback`` where there are none."""
    rows, columns = known.shape
    step = max(1, round(reach * columns / 4))
    starts = np.arange(0, rows, step), np.arange(0, columns, step)
    weighted = np.dstack([values, np.ones_like(values[..., 0])]) * known[..., None]
    cells = np.add.reduceat(np.add.reduceat(weighted, starts[0], 0), starts[1], 1) / step**2
    cells = ndimage.gaussian_filter(cells, (2, 2, 0), mode="constant")
    sums = np.dstack([resize(cells[..., k].copy(), (rows, columns)) for k in range(4)])
    return (sums[..., :3] + 1e-3 * fallback) / (sums[..., 3:] + 1e-3)


def changed(a: Array, b: Array) -> Array:
    """Return where things differ between two float RGB previews under the same light.

    Edges may be a pixel apart, and a shadow is no change: the texture shows through it.
    """
    excess = np.maximum(_beyond(a, b), _beyond(b, a))
    differs = solid(ndimage.uniform_filter(excess, 3) > CHANGE_LEVELS)
    if not differs.any():
        return differs
    alike = _correlation(a.mean(axis=2), b.mean(axis=2)) > SAME_TEXTURE
    inner = ndimage.minimum_filter(differs, 5)
    shadows = share_by_region(differs, alike, inner) > 0.5
    things = ndimage.maximum_filter(_opened(shadows & ~alike, THING), 5)
    return differs & (~shadows | things)


def _beyond(a: Array, b: Array) -> Array:
    low, high = ndimage.minimum_filter(b, (3, 3, 1)), ndimage.maximum_filter(b, (3, 3, 1))
    return np.maximum(np.maximum(a - high, low - a).max(axis=2), 0)


def _correlation(a: Array, b: Array) -> Array:
    a, b = (plane - ndimage.uniform_filter(plane, 3) for plane in (a, b))
    ab, aa, bb = (ndimage.uniform_filter(x * y, 5) for x, y in ((a, b), (a, a), (b, b)))
    return ab / np.sqrt(np.maximum(aa * bb, 1e-4))


def _opened(mask: Array, side: int) -> Array:
    return ndimage.maximum_filter(ndimage.minimum_filter(mask, side), side)


def solid(mask: Array) -> Array:
    """Close the gaps and holes of a mask, and drop its specks."""
    if not mask.any():
        return mask
    mask = ndimage.minimum_filter(ndimage.maximum_filter(mask, 5), 5)
    return _opened(ndimage.binary_fill_holes(mask), SPECK)


def share_by_region(regions: Array, marked: Array, counted: Array) -> Array:
    """Give each pixel of ``regions`` the share of its region's counted pixels that are marked."""
    labels, count = ndimage.label(regions)
    hits, totals = (
        np.bincount(labels[m], minlength=count + 1) for m in (marked & counted, counted)
    )
    return (hits / np.maximum(totals, 1))[labels] * regions
