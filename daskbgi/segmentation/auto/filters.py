"""Filters over three by three pixels, from which the wider ones are built."""

from collections.abc import Callable

import numpy as np

from daskbgi.core.frames import Array


def total(values: Array, *steps: int) -> Array:
    """Sum nine pixels that lie a step apart, once for each of ``steps``, in the same type.

    Steps of 1 and 3 sum a square of 9 by 9, and a further 9 makes that 27 by 27.
    """
    for step in steps:
        values = _combined(values, step, np.add)
    return values


def mean(values: Array, *steps: int) -> Array:
    """Return the average that goes with :func:`total`, of floats."""
    sums = total(values, *steps)
    sums *= 9.0 ** -len(steps)
    return sums


def dilate(mask: Array, *steps: int) -> Array:
    """Grow a boolean mask by the sum of ``steps``."""
    for step in steps:
        mask = _combined(mask, step, np.logical_or)
    return mask


def erode(mask: Array, *steps: int) -> Array:
    """Shrink a boolean mask by the sum of ``steps``, except along the picture's edges."""
    for step in steps:
        mask = _combined(mask, step, np.logical_and)
    return mask


def _combined(values: Array, step: int, combine: Callable[..., Array]) -> Array:
    """Work on the last two axes. A pixel stands in for a neighbour that lies outside."""
    for axis, stride in ((-1, 1), (-2, values.shape[-1])):
        reach = min(step, values.shape[axis] // 2)
        if not reach:
            values = combine(combine(values, values), values)
            continue
        # One long run is much faster than many rows. It is wrong at the edges, which are redone.
        flat, shift = values.reshape(-1), reach * stride
        out = np.empty(values.shape, values.dtype)
        inner = out.reshape(-1)[shift:-shift]
        combine(flat[: -2 * shift], flat[2 * shift :], out=inner)
        combine(inner, flat[shift:-shift], out=inner)
        source, target = values.swapaxes(0, axis), out.swapaxes(0, axis)
        first, last = source[:reach], source[-reach:]
        combine(combine(first, first), source[reach : 2 * reach], out=target[:reach])
        combine(combine(last, last), source[-2 * reach : -reach], out=target[-reach:])
        values = out
    return values
