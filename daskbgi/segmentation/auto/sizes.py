"""Between the footage's size and the smaller one at which the model works."""

import math
from functools import cache

import numpy as np

from daskbgi.core.frames import Array, Frame, to_rgb

# Pixels at most at the working size, which is 480 x 270 for 1080p.
WORK_PIXELS = 140_000
# Pixels at most of footage that is not halved. Video has its colour at half size anyway.
WHOLE_PIXELS = 45_000
# Pixels that are worked on at once. With fewer, threads mostly wait for the GIL. More overflow
# the processor's cache.
BATCH_PIXELS = 160_000


def work_factor(size: tuple[int, ...]) -> int:
    """Return how many times smaller than ``size`` the working size is."""
    pixels = size[0] * size[1]
    return max(math.ceil(math.sqrt(pixels / WORK_PIXELS)), 1 + (pixels > WHOLE_PIXELS))


def batches(count: int, size: tuple[int, ...]) -> list[slice]:
    """Deal ``count`` frames of a working size into batches."""
    each = max(BATCH_PIXELS // (size[0] * size[1]), 1)
    return [slice(first, min(first + each, count)) for first in range(0, count, each)]


def shrink(planes: Array, factor: int) -> Array:
    """Average squares of (..., rows, columns), uint8 or float, rounding the size up.

    It is several times as fast as Pillow, which would first copy a decoder's plane.
    """
    if factor == 1:
        return planes
    missing = [-length % factor for length in planes.shape[-2:]]
    if any(missing):
        planes = np.pad(planes, [(0, n) for n in [0] * (planes.ndim - 2) + missing], "edge")
    whole = planes.dtype == np.uint8
    kind = np.uint16 if whole and factor <= 16 else np.float32
    bands = planes.reshape(*planes.shape[:-2], -1, factor, planes.shape[-1]).sum(-2, kind)
    sums = bands[..., ::factor] + bands[..., 1::factor]
    for column in range(2, factor):
        sums += bands[..., column::factor]
    return ((sums + factor**2 // 2) // factor**2).astype(np.uint8) if whole else sums / factor**2


def working_copy(frame: Frame, factor: int) -> Array:
    """Return a frame as uint8 RGB (3, rows, columns) at the working size."""
    luma, *chroma = frame.planes
    halved = chroma[0].shape != luma.shape and factor % 2 == 0
    small = [shrink(plane, factor // 2 if halved else factor) for plane in chroma]
    return to_rgb([shrink(luma, factor), *small], frame.colour)


def enlarge(masks: Array, factor: int, size: tuple[int, ...]) -> Array:
    """Bring boolean (frames, rows, columns) to ``size``, with slopes in place of steps."""
    if factor == 1:
        return masks
    count, rows, columns = masks.shape
    padded = np.pad(masks, ((0, 0), (1, 1), (1, 1)), "edge").view(np.uint8)
    lines = (padded[..., :-2] + 2 * padded[..., 1:-1] + 4 * padded[..., 2:]).astype(np.uint16)
    around = (lines[:, :-2] + 8 * lines[:, 1:-1] + 64 * lines[:, 2:]).ravel()
    edge = np.flatnonzero((around > 0) & (around < 511))
    # A row of a square is moved as one item, which is much faster than moving its pixels.
    squares = _squares(factor)
    plain = masks.view(np.uint8).reshape(-1, 1, columns)
    large = squares[[0, 511], 0].take(plain).repeat(factor, axis=1)
    large[edge // columns, :, edge % columns] = squares[around[edge]]
    return large.view(bool).reshape(count, rows * factor, -1)[:, : size[0], : size[1]]


@cache
def _squares(factor: int) -> Array:
    """Return the square that a pixel becomes, for each of the 512 masks of nine pixels."""
    around = (np.arange(512)[:, None] >> np.arange(9) & 1).reshape(-1, 3, 3)
    places = (np.arange(factor) + 0.5) / factor + 0.5
    weights = np.maximum(1 - np.abs(places[:, None] - np.arange(3)), 0)
    return (weights @ around @ weights.T > 0.5).view(f"V{factor}")[..., 0]
