"""Colour in terms to which a change of light simply adds, and that change in each frame.

The three *tones* of a pixel are the logarithm of its brightness, and its blueness and redness as
shares of that brightness. Shade moves the first and leaves the others nearly alone.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array, Colour
from daskbgi.scene.cells import blur

# Levels added to the brightness, so that noise in the dark does not look like a large change.
PEDESTAL = 32.0
# Pixels a side of the cells on which light is measured.
CELL = 8
# Cells over which the light is smoothed, pass by pass. The last is wider than a soft shadow's edge.
REACHES = (8.0, 4.0, 2.5)
# Tones within which a cell always counts as following the light.
LEAST = 0.04
# Share of the cells nearby at which their word counts half.
FEW = 0.15
# Variance of a tone over the picture under which it says little about the tone curve.
FLAT = np.array([0.02, 0.0002, 0.0002], np.float32)[:, None, None]
# What a difference in each tone is worth, where the three are added up.
WORTH = np.array([1, 2, 2], np.float32)[:, None, None]

_TO_YCC = np.linalg.inv(Colour("bt601").transform()[0])


class Lit(NamedTuple):
    """Frames with their light: the empty scene of each is ``contrast * background + field``.

    ``pictures`` are uint8 RGB (3, rows, columns). ``contrast`` is (frames, 3, 1, 1), and ``field``
    is (frames, 3, cell rows, cell columns) in tones.
    """

    pictures: list[Array]
    contrast: Array
    field: Array

    def only(self, some: slice | Array) -> "Lit":
        """Return some of the frames."""
        pictures = [self.pictures[index] for index in np.r_[some]]
        return Lit(pictures, self.contrast[some], self.field[some])

    def rests(self, background: Array) -> Array:
        """Return the tones (3, frames, rows, columns) less those of the relit background."""
        down, across = map(_stretch, background.shape[1:], self.field.shape[2:])
        across = np.ascontiguousarray(across.T)
        rests = tones(np.stack(self.pictures, axis=1, dtype=np.float32))
        for tone, planes in enumerate(rests):
            planes -= down @ (self.field[:, tone] @ across)
            planes -= self.contrast[:, tone] * background[tone]
        return rests


def tones(pictures: Array) -> Array:
    """Convert RGB (3, ...) to float32 tones of the same shape."""
    planes = _TO_YCC @ pictures.reshape(3, -1).astype(np.float32, copy=False)
    planes[0] += PEDESTAL
    planes[1:] /= planes[0]
    np.log(planes[0], out=planes[0])
    return planes.reshape(pictures.shape)


def _cells(pictures: list[Array]) -> Array:
    """Return the tones of the cells of uint8 pictures, as (pictures, 3, rows, columns).

    The pixel in the middle stands for a cell: in a crowd, a mean would mix ground and people.
    """
    rows, columns = (
        np.minimum(np.arange(0, n, CELL) + CELL // 2, n - 1) for n in pictures[0].shape[1:]
    )
    places = rows[:, None] * pictures[0].shape[2] + columns
    cells = [picture.reshape(3, -1).take(places, axis=1) for picture in pictures]
    return np.ascontiguousarray(tones(np.stack(cells, axis=1)).swapaxes(0, 1))


def nearest(pictures: list[Array], backgrounds: list[Array]) -> Array:
    """Tell for each uint8 frame which background's light it is most like."""
    if len(backgrounds) == 1:
        return np.zeros(len(pictures), int)
    cells = _cells(pictures)
    # The square root lets many small differences, which are light, outweigh a few large ones.
    gaps = [np.sqrt(_size(cells - one)).mean(axis=(1, 2, 3)) for one in _cells(backgrounds)]
    return np.argmin(gaps, axis=0)


def fit(pictures: list[Array], empty: Array) -> Lit:
    """Fit each uint8 frame's light to the empty scene, passing over what does not follow it."""
    (background,) = _cells([empty])
    rest = _cells(pictures) - background
    gain, spread = _commonest(rest[:, 0].reshape(len(rest), -1))
    limit = LEAST + 2 * spread
    weights = _trust(np.abs(rest[:, :1] - gain), limit)
    for _ in range(2):
        shares = weights / (weights.sum(axis=(2, 3), keepdims=True) + 1e-6)
        centred = background - _sum(shares * background)
        slope = _sum(shares * centred * rest) / (_sum(shares * centred**2) + FLAT)
        field = _sum(shares * (rest - slope * background))
        weights = _trust(_size(rest - slope * background - field), limit)
    rest -= slope * background
    for reach in REACHES:
        weights = _trust(_size(rest - field), limit)
        field = field + blur(weights * (rest - field), reach) / (blur(weights, reach) + FEW)
    return Lit(pictures, 1 + slope, field)


def _commonest(values: Array) -> tuple[Array, Array]:
    """Return the middle and the width of the narrowest third of each row of values."""
    ordered, third = np.sort(values, axis=1), values.shape[1] // 3
    widths = ordered[:, third:] - ordered[:, : values.shape[1] - third]
    every, first = np.arange(len(values)), widths.argmin(axis=1)
    middle, width = ordered[every, first + third // 2], widths[every, first]
    return middle.reshape(-1, 1, 1, 1), width.reshape(-1, 1, 1, 1)


def _size(differences: Array) -> Array:
    return (np.abs(differences) * WORTH).max(axis=1, keepdims=True)


def _trust(misfit: Array, limit: Array) -> Array:
    return np.square(np.maximum(1 - np.square(misfit / limit) / 2, 0))


def _sum(planes: Array) -> Array:
    return planes.sum(axis=(2, 3), keepdims=True)


@cache
def _stretch(pixels: int, cells: int) -> Array:
    places = np.clip((np.arange(pixels) + 0.5) / CELL - 0.5, 0, cells - 1)
    return np.maximum(1 - np.abs(places[:, None] - np.arange(cells)), 0).astype(np.float32)
