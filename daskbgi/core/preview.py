"""Previews: the small copies of pictures on which most decisions are made."""

import math

import numpy as np
from PIL import Image

from daskbgi.core.frames import Array

# The most pixels in a preview. A person across a street is still a few pixels wide.
PREVIEW_PIXELS = 45_000


def preview_factor(rows: int, columns: int) -> int:
    """Return how many times smaller a preview is: 1, or even, so that 4:2:0 chroma divides too."""
    ratio = math.sqrt(rows * columns / PREVIEW_PIXELS)
    return 1 if ratio <= 1 else 2 * math.ceil(ratio / 2)


def shrink(image: Array, factor: int) -> Array:
    """Average squares of ``factor`` pixels of uint8 (rows, columns[, 3]), rounding the size up."""
    return image if factor == 1 else np.asarray(Image.fromarray(image).reduce(factor))
