"""Resampling through a shift, or through a map that is nearly one within each small tile.

A shift is a product with two small matrices, which is several times as fast as Pillow.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import as_strided

from daskbgi.core.frames import Array, to_bytes

SIDE = 16  # pixels along a tile
ERROR = 0.08  # pixels by which a tile's corner may miss its place: less than Pillow's cubic does
PHASES = 256  # steps in a pixel
LOBES = 3  # of the Lanczos filter
AT_ONCE = 60_000  # pixels, so that they stay in the processor's cache

_READ = SIDE + 2 * LOBES - 1


def suits(matrix: Array, corners: Array) -> bool:
    """Tell whether a map (3, 3) turns and stretches little enough between ``corners`` (3, n)."""
    places = matrix @ corners
    depth = places[2, :, None, None]
    slopes = matrix[:2, :2] - places[:2].T[..., None] / depth * matrix[2, :2]
    return bool(np.abs(slopes / depth - np.eye(2)).sum(axis=2).max() * SIDE / 2 <= ERROR)


def covering(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Round a shape up to whole tiles."""
    return tuple(length + -length % SIDE for length in shape)


def resample(planes: Array, matrix: Array, shape: tuple[int, ...]) -> Array:
    """Resample (planes, rows, columns), which hold all that the ``covering`` tiles read."""
    down, across = (np.arange(SIDE / 2, length, SIDE) for length in covering(shape))
    terms = matrix[..., None, None]
    centres = terms[:, 0] * down[:, None] + terms[:, 1] * across + terms[:, 2]
    starts = centres[:2] / centres[2] - SIDE / 2
    firsts, phases = np.divmod(np.rint((starts - (LOBES - 1)) * PHASES).astype(int), PHASES)
    count, rows, columns = planes.shape
    places = (count, rows - _READ + 1, columns - _READ + 1)
    windows = as_strided(planes, (*places, _READ, _READ), planes.strides + planes.strides[1:])
    out = np.empty((count, len(down), SIDE, len(across), SIDE), planes.dtype)
    (left, right), line = _filters(), f"V{SIDE * planes.itemsize}"
    step = max(AT_ONCE // out[:, 0].size, 1)
    for top in range(0, len(down), step):
        some = slice(top, top + step)
        tiles = windows[:, *firsts[:, some]].astype(np.float32, copy=False)
        tiles = left[phases[0, some]] @ tiles @ right[phases[1, some]]
        tiles = to_bytes(tiles) if planes.dtype == np.uint8 else tiles
        # Moving a tile's row as one item is much faster than moving its pixels.
        out[:, some].view(line)[...] = tiles.view(line).swapaxes(2, 3)
    return out.reshape(count, len(down) * SIDE, -1)[:, : shape[0], : shape[1]]


def shift(pictures: Array, offsets: Array, shape: tuple[int, ...]) -> Array:
    """Resample each of (samples, planes, rows, columns) from its own corner, of (samples, 2).

    They hold all that the ``covering`` tiles read. A shift by whole pixels is exact.
    """
    firsts, phases = np.divmod(np.rint(offsets * PHASES).astype(int), PHASES)
    out = np.empty((*pictures.shape[:2], *shape), pictures.dtype)
    for number in np.flatnonzero(~phases.any(axis=1)):
        top, left = firsts[number]
        out[number] = pictures[number, :, top : top + shape[0], left : left + shape[1]]
    between, (down, across) = np.flatnonzero(phases.any(axis=1)), _filters()
    rows, columns = (length + _READ - SIDE for length in covering(shape))
    step = max(2 * AT_ONCE // (pictures.shape[1] * rows * columns), 1)
    for start in range(0, len(between), step):
        some = between[start : start + step]
        levels = np.empty((len(some), pictures.shape[1], rows, columns), np.float32)
        for own, number, (top, left) in zip(levels, some, firsts[some] - (LOBES - 1), strict=True):
            own[...] = pictures[number, :, top : top + rows, left : left + columns]
        levels = down[phases[some, 0], None, None] @ _windows(levels, 2).swapaxes(3, 4)
        lines = _windows(levels.reshape(len(some), -1, columns), 2)
        levels = np.empty((*lines.shape[:3], SIDE), np.float32)
        np.matmul(lines.swapaxes(1, 2), across[phases[some, 1], None], out=levels.swapaxes(1, 2))
        levels = to_bytes(levels) if pictures.dtype == np.uint8 else levels
        out[some] = levels.reshape(len(some), -1, *covering(shape))[..., : shape[0], : shape[1]]
    return out


def _windows(levels: Array, axis: int) -> Array:
    """View what each tile along ``axis`` reads, on a new last axis."""
    shape, strides = list(levels.shape), list(levels.strides)
    shape[axis], strides[axis] = shape[axis] // SIDE, strides[axis] * SIDE
    return as_strided(levels, (*shape, _READ), (*strides, levels.strides[axis]))


@cache
def _filters() -> tuple[Array, Array]:
    """Return for each phase the matrix that shifts a tile's rows, and the one for its columns."""
    offsets = np.arange(_READ) - np.arange(SIDE)[:, None] - (LOBES - 1)
    apart = offsets - np.arange(PHASES)[:, None, None] / PHASES
    weights = np.sinc(apart) * np.sinc(apart / LOBES) * (np.abs(apart) < LOBES)
    weights = (weights / weights.sum(axis=2, keepdims=True)).astype(np.float32)
    return weights, np.ascontiguousarray(weights.swapaxes(1, 2))
