"""From the evidence of single pixels to solid objects."""

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.regions import regions
from daskbgi.segmentation.auto.filters import dilate, erode, total

# A pixel's score when it is surely an object's. A sum of 9 x 9 scores must fit 16 bits.
SURE = 16
# Share of a pixel's verdict that is its own score, beside the mean of those around it.
OWN = 0.25
# Share of the contrast within an object under which a pixel on its outline is blur.
BLUR = 0.6
# Share of the marked area under which a hole is filled.
HOLE = 0.25


def agreed(scores: Array) -> Array:
    """Return the pixels that their surroundings vote in, given int16 scores within ``SURE``."""
    return total(scores, 1, 1) + scores * round(OWN * 9**2) > 0


def solid(mask: Array, contrast: Array) -> Array:
    """Close the cracks of masks (frames, rows, columns), fill their holes, and trim their blur."""
    padded = np.zeros(np.add(mask.shape, (0, 2, 2)), bool)
    padded[:, 1:-1, 1:-1] = mask
    mask = mask | erode(dilate(padded, 1), 1)[:, 1:-1, 1:-1]
    gaps = regions(~mask)
    areas = np.bincount(gaps.ravel()).astype(np.float32)
    areas[gaps[:, [0, -1]]] = areas[gaps[..., [0, -1]]] = np.inf
    marked = np.array([np.count_nonzero(one) for one in mask], np.float32)
    mask |= areas.take(gaps) < HOLE * marked[:, None, None]
    # Whole numbers are summed twice as fast. 81 of them must fit 16 bits.
    levels = np.minimum(contrast * 200, 255).astype(np.uint16)
    inside, count = total(levels * mask, 1, 1), total(mask.view(np.uint8), 1, 1)
    weak = levels * count < inside * np.float32(BLUR)
    return mask & (~weak | erode(mask, 1))
