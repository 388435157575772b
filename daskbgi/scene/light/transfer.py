"""Fit one light to another: a gain that varies smoothly over the picture.

The fit is made cell by cell. It follows whatever changes gradually from cell to
cell, as sun, cloud and glare do, and passes over what has an outline, as an object does.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from daskbgi.core.filters import pool
from daskbgi.core.frames import Array
from daskbgi.core.regions import regions
from daskbgi.scene.cells import CELL, blur, cut, detail, grid, levels, median_where, strength

PEDESTAL = 4.0  # levels added before a logarithm, so that noise in the dark stays small
SMOOTH = 0.06  # logarithm by which light changes from one cell to the next, away from a shadow
WIDE = 0.12  # share of the picture that only light changes so smoothly
LEAST = 0.08  # logarithm within which a cell always counts as following the light
SCATTER = 3.0  # times the usual misfit that is added to that
REACHES = (6.0, 3.0, 1.5, 0.8, 0.6)  # cells over which the gain is smoothed, pass by pass
BROAD = REACHES[:2]  # the passes that are too broad to follow a thing
SURE = 0.3  # the least weight of a cell that surely shows the same surface
FEW = 0.08  # share of the cells nearby at which their word counts half
TELLING = 6  # cells that it takes to measure a change of contrast
MOST_CONTRAST = 2.0  # factor by which the weather changes contrast


class LightChange(NamedTuple):
    """A change of light: the logarithm of each cell's gain, (3, cell rows, cell columns)."""

    field: Array

    def apply(self, picture: Array, cell: float) -> Array:
        """Relight uint8 (3, rows, columns), whose cells are ``cell`` pixels wide, as float32."""
        down, across = map(_stretch, picture.shape[1:], self.field.shape[1:], (cell, cell))
        relit = down @ np.exp(self.field) @ across.T
        relit *= picture + np.float32(PEDESTAL)
        relit -= np.float32(PEDESTAL)
        return relit


def fit(
    pictures: Array,
    target: Array,
    known: Array,
    reaches: tuple[float, ...] = REACHES,
    sure: bool = False,
    heeded: Array | float = 1.0,
) -> tuple[list[LightChange], Array]:
    """Fit the changes of light that take some pictures to one other.

    Parameters
    ----------
    pictures, target
        Levels (pictures, 3, rows, columns) and (3, rows, columns), at the size of a preview.
    known
        (pictures, cells): the cells that probably show the same surface in both. Without any, all
        cells are taken to.
    reaches
        The cells over which the gain is smoothed in each pass.
    sure
        Whether the gain has to follow the ``known`` cells, however far off they are.
    heeded
        (3, cell rows, cell columns): how much each cell's channels say of the light, up to 1.

    Returns
    -------
    changes
        One for each picture.
    missed
        (pictures, cell rows, cell columns): the logarithm by which each relit cell is still off.
    """
    count, ratios = len(pictures), _ratios(pictures, target)
    known = known | ~known.any(axis=1, keepdims=True)
    gain = median_where(ratios.reshape(count, 3, -1), known[:, None])[..., None, None]
    field = np.broadcast_to(gain, ratios.shape).astype(np.float32)
    lit = np.maximum(_wide(ratios), SURE * sure * known.reshape(count, *ratios.shape[2:]))
    for reach in reaches:
        off = np.abs(ratios - field).max(axis=1)
        limit = LEAST + SCATTER * median_where(off.reshape(count, -1), known)[:, None, None]
        weights = np.maximum(np.square(np.maximum(1 - np.square(off / limit), 0)), lit)
        weights = (weights[:, None] * heeded).astype(np.float32)
        field += blur(weights * (ratios - field), reach) / (blur(weights, reach) + FEW)
    return list(map(LightChange, field)), np.abs(ratios - field).max(axis=1)


def contrast_between(picture: Array, target: Array, known: Array) -> float:
    """Return the power for :func:`toned` that gives a picture the contrast of another.

    Haze and sun change it from day to day. It is measured on the ``known`` cells, as for ``fit``.
    """
    if known.sum() < TELLING:
        return 1.0
    both = np.stack([picture, target])
    contrasts = strength(cut(detail(both))).T / (levels(both).mean(axis=1) + PEDESTAL)
    had, wanted = contrasts[:, known] + 1e-6
    return float(np.clip(np.median(wanted / had), 1 / MOST_CONTRAST, MOST_CONTRAST))


def toned(picture: Array, contrast: float) -> Array:
    """Raise uint8 levels to a power, keeping white, as float32."""
    shares = (np.arange(256, dtype=np.float32) + PEDESTAL) / (255 + PEDESTAL)
    return ((255 + PEDESTAL) * shares**contrast - PEDESTAL).clip(0).take(picture)


def _ratios(pictures: Array, target: Array) -> Array:
    """Return each cell's median log ratio, in which the edge of a thing leaves no halo."""
    wanted, had = (pool(each, np.float32) + 4 * PEDESTAL for each in (target, pictures))
    side, (down, across) = CELL // 2, grid(*target.shape[1:]).shape
    ratios = (wanted / had)[..., : down * side, : across * side]
    ratios = ratios.reshape(-1, 3, down, side, across, side).swapaxes(3, 4)
    return np.log(np.sort(ratios.reshape(-1, 3, down, across, side * side))[..., side * side // 2])


def _wide(ratios: Array) -> Array:
    """Mark wide areas over which the ratio changes smoothly, as it does over a wall or the sky."""
    below, beside = (np.abs(np.diff(ratios, axis=axis)).max(axis=1) < SMOOTH for axis in (2, 3))
    smooth = np.zeros_like(ratios[:, 0], bool)
    smooth[:, :-1, :-1] = below[..., :-1] & beside[:, :-1]
    numbers = regions(smooth.reshape(-1, smooth.shape[2])).reshape(smooth.shape)
    wide = smooth & (np.bincount(numbers.ravel())[numbers] > WIDE * smooth[0].size)
    wide[:, 1:] |= wide[:, :-1].copy()  # their neighbours below and beside are as smooth
    wide[..., 1:] |= wide[..., :-1] & beside
    return wide


@cache
def _stretch(pixels: int, cells: int, cell: float) -> Array:
    """Return the matrix (pixels, cells) that interpolates between the centres of cells."""
    places = np.clip((np.arange(pixels) + 0.5) / cell - 0.5, 0, cells - 1)
    return np.maximum(1 - np.abs(places[:, None] - np.arange(cells)), 0).astype(np.float32)
