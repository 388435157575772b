"""Telling what changed in a scene from what the light did, between previews of two days."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import ndimage

from daskbgi.core.frames import Array
from daskbgi.history.pictures import resize

# Levels added before taking logarithms, so that noise in the blacks does not look like a ratio.
PEDESTAL = 12.0
# Log ratio within which a pixel always counts as the same surface under other light.
SAME_SURFACE = 0.06
# Pixels on which the light is fitted: it is smooth, so more would only cost time.
FIT_PIXELS = 5000
# Shares of the picture's width over which the gain is smoothed: to compare days, and at a seam.
BROAD, NEAR = 0.2, 0.05
# Levels by which a pixel must differ, after relighting, to have changed.
CHANGE_LEVELS = 10.0
# Preview pixels: the side of the least thing that counts, and of one that stands out from a shadow.
SPECK, THING = 3, 9
# Correlation of fine texture above which two patches are one surface.
SAME_TEXTURE = 0.7
# Share of a region's texture that shows through, above which light made at least part of it.
THROUGH = 0.2
# Standard deviation of fine detail, in log levels, above which it is texture and not noise.
TEXTURE = 0.005
# An outline is sharp if within five pixels the log ratio falls to this share, or by this step.
SHARP, STEP = 0.3, 0.35
# Log ratios that no shadow gives: between two channels, and in any one.
MOST_TINT, MOST_SHADE = 0.35, 1.0


@dataclass(frozen=True)
class LightChange:
    """A change of light: each channel goes to ``gain * (level + PEDESTAL) ** contrast``.

    ``contrast`` is (3,), and ``gain`` is (3, rows, columns), of any size.
    """

    contrast: Array
    gain: Array

    def apply(self, image: Array, where: Any = ...) -> Array:
        """Relight ``image[where]``, of uint8 RGB, giving float32 that may lie outside 0 to 255."""
        curves = (np.arange(256, dtype=np.float32) + PEDESTAL) ** self.contrast[:, None]
        pixels, gains = image[where], (resize(gain, image.shape)[where] for gain in self.gain)
        planes = [curves[k][pixels[..., k]] * gain for k, gain in enumerate(gains)]
        return np.stack(planes, axis=-1) - np.float32(PEDESTAL)


def light_between(
    source: Array, target: Array, trusted: Array, *, seam: bool = False
) -> LightChange:
    """Fit the light that takes ``source`` to ``target``, on those trusted pixels that agree.

    For a ``seam`` the gain also follows the light nearby, up to the edge of the trusted pixels.
    """
    step = max(1, round((trusted.size / FIT_PIXELS) ** 0.5))
    trusted = trusted[::step, ::step]
    trusted = trusted if trusted.any() else ~trusted
    planes = np.dstack([source[::step, ::step], target[::step, ::step]]).transpose(2, 0, 1)
    logs = np.log(planes.astype(np.float32, order="C") + PEDESTAL)
    before, after = logs[:3], logs[3:]
    ratio = after - before
    field = np.median(_at(ratio, trusted), axis=1)[:, None, None]
    for _ in range(3):
        error = np.abs(ratio - field).max(axis=0)
        agree = trusted & (error <= max(SAME_SURFACE, 2 * np.median(error[trusted])))
        # The broad trend is left out of the contrast, since the gain accounts for it.
        spreads = _at(logs - _spread(logs, agree, BROAD), agree).std(axis=1) + 0.01
        contrast = np.clip(spreads[3:] / spreads[:3], 0.5, 2)
        ratio = after - contrast[:, None, None] * before
        field = _spread(ratio, agree, BROAD)
    if seam:
        field = _spread(ratio, trusted, NEAR, field)
    return LightChange(contrast, np.exp(field))


def _at(planes: Array, where: Array) -> Array:
    # Much faster than planes[:, where].
    return planes.reshape(len(planes), -1).compress(where.ravel(), axis=1)


def _spread(planes: Array, known: Array, reach: float, fallback: Array | None = None) -> Array:
    """Average the known values nearby. Where there are none: ``fallback``, or else their mean."""
    if fallback is None:
        fallback = _at(planes, known).mean(axis=1)[:, None, None]
    down, across = (_blur(length, max(2, reach * known.shape[1] / 2)) for length in known.shape)
    weights = known.astype(np.float32)
    return (down @ (planes * weights) @ across + 1e-3 * fallback) / (down @ weights @ across + 1e-3)


@lru_cache(8)
def _blur(length: int, sigma: float) -> Array:
    """Return a Gaussian blur as a matrix, which at these widths is far faster than a filter."""
    return ndimage.gaussian_filter1d(np.eye(length, dtype=np.float32), sigma, mode="constant")


def changed(a: Array, b: Array) -> Array:
    """Return where things differ between two float RGB previews under much the same light.

    Edges may be a pixel apart. Shade and sun are no change: the texture shows through them, and
    on a plain surface their outline is soft.
    """
    shown = np.minimum(a, 255), np.minimum(b, 255)
    excess = np.maximum(_beyond(*shown), _beyond(*shown[::-1]))
    differs = solid(ndimage.uniform_filter(excess, 3) > CHANGE_LEVELS)
    if not differs.any():
        return differs
    logs = np.log(a + PEDESTAL), np.log(b + PEDESTAL)
    ratio = logs[0] - logs[1]
    size = ndimage.uniform_filter(_most(np.abs(ratio)), 2)
    low, high = ndimage.minimum_filter(size, 5), ndimage.maximum_filter(size, 5)
    sharp = (low < SHARP * high) | (high - low > STEP)
    no_light = (_most(ratio) + _most(-ratio) > MOST_TINT) | (size > MOST_SHADE)
    textured, alike = _texture(*(log @ np.full(3, 1 / 3, np.float32) for log in logs))
    alike &= ~no_light

    def outlined(regions: Array) -> Array:
        return share_by_region(regions, sharp, regions & ~ndimage.minimum_filter(regions, 3)) > 0.5

    core = ndimage.minimum_filter(differs, 5) & textured
    shows_through = share_by_region(differs, alike, core, THING**2) > THROUGH
    # A van may stand in a shadow, so that the two are one region.
    things = _opened(differs & ~alike & (textured | no_light), THING)
    things = solid(ndimage.binary_dilation(things, np.ones((3, 3)), THING, differs & ~alike))
    things = differs & ndimage.maximum_filter(outlined(things), 3)
    return things | (outlined(differs) & ~shows_through)


def _beyond(a: Array, b: Array) -> Array:
    """Return by how much each pixel of ``a`` lies outside the range of its 3 x 3 in ``b``."""
    padded = np.pad(b, ((1, 1), (1, 1), (0, 0)), mode="edge")
    bounds = []
    for pick in (np.minimum, np.maximum):
        down = pick(pick(padded[:-2], padded[1:-1]), padded[2:])
        bounds.append(pick(pick(down[:, :-2], down[:, 1:-1]), down[:, 2:]))
    return np.maximum(_most(np.maximum(bounds[0] - a, a - bounds[1])), 0)


def _most(image: Array) -> Array:
    # Much faster than image.max(axis=2).
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def _texture(a: Array, b: Array) -> tuple[Array, Array]:
    """Return where either of two log planes has texture, and where they have the same."""
    a, b = (ndimage.uniform_filter(plane, 2) - ndimage.uniform_filter(plane, 4) for plane in (a, b))
    ab, aa, bb = (ndimage.uniform_filter(x * y, 5) for x, y in ((a, b), (a, a), (b, b)))
    textured = np.maximum(aa, bb) > TEXTURE**2
    return textured, textured & (ab > SAME_TEXTURE * np.sqrt(np.abs(aa * bb)))


def _opened(mask: Array, side: int) -> Array:
    return ndimage.maximum_filter(ndimage.minimum_filter(mask, side), side)


def solid(mask: Array) -> Array:
    """Close the gaps and holes of a mask, and drop its specks."""
    if not mask.any():
        return mask
    mask = ndimage.minimum_filter(ndimage.maximum_filter(mask, 5), 5)
    return _opened(ndimage.binary_fill_holes(mask), SPECK)


def share_by_region(regions: Array, marked: Array, counted: Array, doubt: int = 0) -> Array:
    """Give each pixel of ``regions`` the share of its region's counted pixels that are marked.

    ``doubt`` unmarked pixels are added to each, so that a few marked by chance do not decide.
    """
    labels, count = ndimage.label(regions)
    hits, totals = (
        np.bincount(labels[m], minlength=count + 1) for m in (marked & counted, counted)
    )
    return (hits / np.maximum(totals + doubt, 1))[labels] * regions
