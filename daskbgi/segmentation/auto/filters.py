"""Filters over three by three pixels, from which the wider ones are built."""

import numpy as np

from daskbgi.core.filters import neighbours
from daskbgi.core.frames import Array


def total(values: Array, *steps: int) -> Array:
    """Sum nine pixels that lie a step apart, once for each of ``steps``, in the same type.

    Steps of 1 and 3 sum a square of 9 by 9, and a further 9 makes that 27 by 27.
    """
    for step in steps:
        values = neighbours(values, np.add, -2, step)
    return values


def mean(values: Array, *steps: int) -> Array:
    """Return the average that goes with :func:`total`, of floats."""
    sums = total(values, *steps)
    sums *= 9.0 ** -len(steps)
    return sums


def dilate(mask: Array, *steps: int) -> Array:
    """Grow a boolean mask by the sum of ``steps``."""
    for step in steps:
        mask = neighbours(mask, np.logical_or, -2, step)
    return mask


def erode(mask: Array, *steps: int) -> Array:
    """Shrink a boolean mask by the sum of ``steps``, except along the picture's edges."""
    for step in steps:
        mask = neighbours(mask, np.logical_and, -2, step)
    return mask
