"""Fit one light to another: a tone curve, and a gain that varies smoothly over the picture.

The fit is made on the mean levels of cells. It follows whatever changes gradually from cell to
cell, as sun, cloud and glare do, and passes over what has an outline, as an object does.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.scene.cells import blur, median_where

PEDESTAL = 8.0  # levels added before a logarithm, so that noise in the dark stays small
SMOOTH = 0.06  # logarithm by which light changes from one cell to the next, away from a shadow
LEAST = 0.05  # logarithm within which a cell always counts as following the light
REACHES = (6.0, 3.0, 1.5, 0.8, 0.6)  # cells over which the gain is smoothed, pass by pass
FEW = 0.08  # share of the cells nearby at which their word counts half
FLAT = 0.01  # variance of log levels under which a picture says little about the tone curve


class LightChange(NamedTuple):
    """A change of light. Each channel goes to ``exp(field) * (level + PEDESTAL) ** contrast``.

    ``contrast`` is (3,), and ``field`` is (3, cell rows, cell columns).
    """

    contrast: Array
    field: Array

    def apply(self, picture: Array, cell: float) -> Array:
        """Relight uint8 (3, rows, columns), whose cells are ``cell`` pixels wide, as float32."""
        curves = (np.arange(256, dtype=np.float32) + PEDESTAL) ** self.contrast[:, None]
        down, across = map(_stretch, picture.shape[1:], self.field.shape[1:], (cell, cell))
        relit = down @ np.exp(self.field) @ across.T
        for plane, curve, levels in zip(relit, curves, picture, strict=True):
            plane *= curve.take(levels)
        relit -= np.float32(PEDESTAL)
        return relit


def fit(had: Array, wanted: Array, known: Array) -> tuple[list[LightChange], Array]:
    """Fit the changes of light that take some pictures to one other.

    Parameters
    ----------
    had, wanted
        The levels of cells: (pictures, 3, rows, columns) and (3, rows, columns).
    known
        (pictures, rows, columns): the cells that surely show the same surface in both. Without
        any, all cells are taken to.

    Returns
    -------
    changes
        One for each picture.
    missed
        (pictures, rows, columns): the logarithm by which each relit cell is still off.
    """
    count = len(had)
    logs = np.log(had + PEDESTAL, dtype=np.float32)
    ratios = np.log(wanted + PEDESTAL, dtype=np.float32) - logs
    known = known | ~known.any(axis=(1, 2), keepdims=True)
    flat = known.reshape(count, -1)
    gain = median_where(ratios.reshape(count, 3, -1), flat[:, None])[..., None, None]
    field = np.broadcast_to(gain, ratios.shape).astype(np.float32)
    scatter = median_where(np.abs(ratios - field).max(axis=1).reshape(count, -1), flat)
    limit = (LEAST + 2 * scatter)[:, None, None].astype(np.float32)
    lit = _continued(ratios, known)
    tilt = np.zeros((count, 3, 1, 1), np.float32)
    for reach in REACHES:
        rest = ratios - tilt * logs - field
        off = np.square(np.abs(rest).max(axis=1) / limit)
        weights = np.where(lit, 1 / (1 + off / 4), np.square(np.maximum(1 - off / 2, 0)))[:, None]
        if reach >= REACHES[1]:
            # The curve and the field can pass for each other, so it is fitted to local contrast.
            # Against the mean of both pictures, the noise of neither flattens the slope.
            middle, mean = (
                blur(weights * x, reach) / (blur(weights, reach) + 1e-6) for x in (logs, rest)
            )
            local = logs - middle + (rest - mean) / 2
            spread = (weights * local**2).mean(axis=(1, 2, 3), keepdims=True)
            step = (weights * local * (rest - mean)).mean(axis=(1, 2, 3), keepdims=True) / (
                spread + FLAT
            )
            tilt, field = tilt + step, field - step * middle
            rest = ratios - tilt * logs - field
        field += blur(weights * rest, reach) / (blur(weights, reach) + FEW)
    changes = list(map(LightChange, 1 + tilt[..., 0, 0], field))
    return changes, np.abs(ratios - tilt * logs - field).max(axis=1)


def _continued(ratios: Array, known: Array) -> Array:
    """Add to the known cells those that continue them smoothly, as plain walls and the sky do."""
    known = known.copy()
    below, beside = (np.abs(np.diff(ratios, axis=axis)).max(axis=1) < SMOOTH for axis in (2, 3))
    for _ in range(known.shape[1]):
        known[:, 1:] |= known[:, :-1] & below
        known[:, :-1] |= known[:, 1:] & below
        known[..., 1:] |= known[..., :-1] & beside
        known[..., :-1] |= known[..., 1:] & beside
    return known


@cache
def _stretch(pixels: int, cells: int, cell: float) -> Array:
    """Return the matrix (pixels, cells) that interpolates between the centres of cells."""
    places = np.clip((np.arange(pixels) + 0.5) / cell - 0.5, 0, cells - 1)
    return np.maximum(1 - np.abs(places[:, None] - np.arange(cells)), 0).astype(np.float32)
