"""Three-pixel filters on two adjacent axes. SciPy's take longer to import than these to run."""

from collections.abc import Callable

import numpy as np

from daskbgi.core.frames import Array


def _over_3x3(values: Array, axis: int, combine: Callable[..., Array]) -> Array:
    """Combine each value with its neighbours along ``axis`` and the next. Edges repeat."""
    for along in (axis, axis + 1):
        out = np.empty_like(values)
        source, target = values.swapaxes(0, along), out.swapaxes(0, along)
        combine(source[1:], source[:-1], out=target[1:])
        combine(source[0], source[0], out=target[:1])
        combine(target[:-1], source[1:], out=target[:-1])
        combine(target[-1], source[-1], out=target[-1:])
        values = out
    return values


def smooth(values: Array, axis: int = 0) -> Array:
    """Return the mean of each 3 by 3 neighbourhood of floats."""
    total = _over_3x3(values, axis, np.add)
    total *= 1 / 9
    return total


def dilate(values: Array, axis: int = 0) -> Array:
    """Return the maximum of each 3 by 3 neighbourhood."""
    return _over_3x3(values, axis, np.maximum)


def gap(one: Array, other: Array, axis: int) -> Array:
    """Return the largest difference between uint8 levels over the channels on ``axis``."""
    difference = np.maximum(one, other)
    difference -= np.minimum(one, other)
    return difference.max(axis=axis)
