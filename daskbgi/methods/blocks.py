"""Cutting pictures into block locations, and putting them together again."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from daskbgi.core.frames import Array


def split(images: Array, block: int, halo: int = 0) -> Array:
    """Cut (..., channels, rows, columns) into (R, C, ..., channels, side, side).

    ``side`` is ``block + 2 * halo``. Edge pixels repeat where a block reaches past the picture.
    The result is a read-only view.
    """
    margins = [(halo, halo + -size % block) for size in images.shape[-2:]]
    if np.any(margins):
        images = np.pad(images, [(0, 0)] * (images.ndim - 2) + margins, mode="edge")
    side = block + 2 * halo
    windows = sliding_window_view(images, (side, side), axis=(-2, -1))[..., ::block, ::block, :, :]
    return np.moveaxis(windows, (-4, -3), (0, 1))


def join(blocks: Array, rows: int, columns: int) -> Array:
    """Lay (R, C, channels, side, side) out as one picture (channels, rows, columns)."""
    down, across, channels, side, _ = blocks.shape
    picture = blocks.transpose(2, 0, 3, 1, 4).reshape(channels, down * side, across * side)
    return picture[:, :rows, :columns]


def enlarge(grid: Array, factor: int, rows: int, columns: int) -> Array:
    """Repeat each value of (..., R, C) over a square of ``factor``, cut to rows and columns."""
    return grid.repeat(factor, axis=-1)[..., :columns].repeat(factor, axis=-2)[..., :rows, :]
