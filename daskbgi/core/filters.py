"""Small filters on arrays. SciPy's take longer to import than these to run."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from daskbgi.core.frames import Array


def neighbours(values: Array, combine: Callable[..., Array], axis: int, step: int = 1) -> Array:
    """Combine each value with those ``step`` away along ``axis`` and the next.

    A value stands in for a neighbour that lies outside.
    """
    for along in (axis + 1, axis):
        reach = min(step, values.shape[along] // 2)
        if not (reach and values.size):
            values = combine(combine(values, values), values)
            continue
        # One long run is much faster than many rows. It is wrong at the edges, which are redone.
        out = np.empty(values.shape, values.dtype)
        flat, shift = values.reshape(-1), reach * out.strides[along] // out.itemsize
        inner = out.reshape(-1)[shift:-shift]
        combine(flat[: -2 * shift], flat[2 * shift :], out=inner)
        combine(inner, flat[shift:-shift], out=inner)
        source, target = values.swapaxes(0, along), out.swapaxes(0, along)
        first, last = source[:reach], source[-reach:]
        combine(combine(first, first), source[reach : 2 * reach], out=target[:reach])
        combine(combine(last, last), source[-2 * reach : -reach], out=target[-reach:])
        values = out
    return values


def smooth(values: Array, axis: int = 0) -> Array:
    """Return the mean of each 3 by 3 neighbourhood of floats."""
    total = neighbours(values, np.add, axis)
    total *= 1 / 9
    return total


def dilate(values: Array, axis: int = 0) -> Array:
    """Return the maximum of each 3 by 3 neighbourhood."""
    return neighbours(values, np.maximum, axis)


def gap(one: Array, other: Array, axis: int) -> Array:
    """Return the largest difference between uint8 levels over the channels on ``axis``."""
    difference = np.maximum(one, other)
    difference -= np.minimum(one, other)
    return difference.max(axis=axis)


def pool(values: Array, kind: DTypeLike | None = None) -> Array:
    """Add up each 2 by 2 values of the last two axes, as ``kind``. An odd edge repeats."""
    odd = [(0, side % 2 * (axis >= values.ndim - 2)) for axis, side in enumerate(values.shape)]
    if np.any(odd):
        values = np.pad(values, odd, mode="edge")
    tall = np.add(values[..., ::2, :], values[..., 1::2, :], dtype=kind)
    return tall[..., ::2] + tall[..., 1::2]


def slopes(images: Array) -> Array:
    """Return the gap across each pixel of (samples, 3, ...), down and across: (2, samples, ...)."""
    found = np.zeros((2, len(images), *images.shape[2:]), np.uint8)
    found[0, :, 1:-1] = gap(images[:, :, 2:], images[:, :, :-2], axis=1)
    found[1, ..., 1:-1] = gap(images[..., 2:], images[..., :-2], axis=1)
    return found


def ranked(frames: Array, rank: int) -> Array:
    """Return ``np.sort(frames, axis=0)[rank]`` for uint8, bit by bit: several times quicker."""
    level = np.zeros(frames.shape[1:], np.uint8)
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        trial = level | bit
        below = np.zeros(level.shape, np.min_scalar_type(len(frames)))
        for frame in frames:
            below += (frame < trial).view(np.uint8)
        level |= (below <= rank) * np.uint8(bit)
    return level


def median(frames: Array) -> Array:
    """Return the median of uint8 pictures along the first axis, with halves rounded up."""
    upper = ranked(frames, len(frames) // 2)
    if len(frames) % 2:
        return upper
    return upper - (upper - ranked(frames, len(frames) // 2 - 1)) // 2
