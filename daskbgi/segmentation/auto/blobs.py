"""From the evidence of single pixels to solid objects."""

import numpy as np
from scipy import ndimage

from daskbgi.core.frames import Array
from daskbgi.segmentation.auto.filters import dilate, erode, total

# A pixel's score when it is surely an object's. A sum of 9 x 9 x 9 scores must fit 16 bits.
SURE = 16
# Share of a pixel's verdict that is its own score, beside the mean of those around it.
OWN = 0.25
# Share of the contrast within an object under which a pixel on its outline is blur.
BLUR = 0.7
# Pixels of blur that are trimmed at most.
TRIMS = 2
# Share of the marked area under which a hole is filled.
HOLE = 0.25

_DIAGONALS = np.ones((3, 3), bool)


def agreed(scores: Array) -> Array:
    """Return the pixels that their surroundings vote in, given int16 scores within ``SURE``."""
    return total(scores, 1, 1, 2) + scores * round(OWN * 9**3) > 0


def numbered(mask: Array) -> tuple[Array, int]:
    """Number the connected parts of a mask from 1, and count them."""
    return ndimage.label(mask, _DIAGONALS, np.intp)


def solid(mask: Array, contrast: Array) -> Array:
    """Close a mask's cracks, fill its holes, and trim the blur from its outline."""
    mask = mask | erode(dilate(np.pad(mask, 1), 1), 1)[1:-1, 1:-1]
    gaps, count = ndimage.label(~mask, output=np.intp)
    if count > 1:
        small = np.bincount(gaps.ravel()) < HOLE * np.count_nonzero(mask)
        small[np.concatenate([gaps[0], gaps[-1], gaps[:, 0], gaps[:, -1]])] = False
        mask = mask | small.take(gaps)
    # Whole numbers are summed twice as fast. 81 of them must fit 16 bits.
    levels = np.minimum(contrast * 200, 255).astype(np.uint16)
    inside, count = total(levels * mask, 1, 2), total(mask.view(np.uint8), 1, 2)
    weak = levels * count < inside * np.float32(BLUR)
    for _ in range(TRIMS):
        mask = mask & (~weak | erode(mask, 1))
    return mask
