"""The regions in which two pictures differ, drawn in many ways, of which the best are kept later.

No one level fits all. A faint thing is whole only at a low one, and a thing amid other change
stands alone only at a high one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from daskbgi.core.frames import Array
from daskbgi.history.masks import filled, grown, shrunk

# Levels by which a thing may differ.
LEVELS = (12.0, 17.0, 24.0, 34.0, 48.0, 68.0, 96.0)
# Preview pixels that the least thing covers.
LEAST_PIXELS = 30
# Preview pixels around a region that it takes to examine it.
AROUND = 6
# Factor that brings differences of colour to about the size of those of brightness.
COLOUR = 2


class Suspect(NamedTuple):
    """A region that differs, as a ``mask`` of a ``box`` that also holds its surroundings."""

    box: tuple[slice, slice]
    mask: Array

    def whole(self, shape: tuple[int, ...]) -> Array:
        """Return it as a mask of the whole picture."""
        mask = np.zeros(shape, bool)
        mask[self.box] = self.mask
        return mask


def distance(before: Array, after: Array) -> Array:
    """Return by how many levels two float (3, rows, columns) differ around each pixel."""
    return np.abs(ndimage.uniform_filter(after - before, (0, 3, 3))).max(axis=0)


def solid(mask: Array) -> Array:
    """Take the thin parts from a mask, and fill its holes."""
    return filled(grown(shrunk(mask, 2), 2))


def suspects(before: Array, after: Array) -> Iterator[Suspect]:
    """Yield what differs between two float (3, rows, columns). A place may come many times."""
    apart, size = distance(before, after), np.abs(after - before).max(axis=0)
    for level in LEVELS:
        broad, fine = apart > level, size > level
        if np.count_nonzero(broad) < LEAST_PIXELS:
            return
        # Light and dark parts cancel in a distance, which leaves only a thin frame of a white van
        # with a window. So the second way joins the parts before it takes away what is thin.
        for mask in (broad, filled(broad | (fine & grown(broad, 1)))):
            labels, _ = ndimage.label(solid(mask))
            for number, (down, across) in enumerate(ndimage.find_objects(labels), 1):
                box = _widened(down), _widened(across)
                part = labels[box] == number
                part &= shrunk(part, 1) | fine[box]
                if np.count_nonzero(part) >= LEAST_PIXELS:
                    yield Suspect(box, part)


def suspects_by_colour(before: Array, after: Array) -> Iterator[Suspect]:
    """Yield what differs in colour. That parts a thing from its shadow, and from busy ground."""
    return suspects(*(COLOUR * (one - one.mean(axis=0)) for one in (before, after)))


def _widened(span: slice) -> slice:
    return slice(max(span.start - AROUND, 0), span.stop + AROUND)
