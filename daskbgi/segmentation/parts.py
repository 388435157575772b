"""A part: the finished masks of one stretch of time, encoded, with the objects in them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.segmentation.output.formats import Bits, Stored
from daskbgi.sources import Problem


@dataclass(frozen=True)
class MaskPart:
    """What a task returns.

    Attributes
    ----------
    times
        (masks,): seconds from the start of the recording.
    pieces
        The masks, as the output's format encoded them.
    objects
        (objects, 8): the number of the mask within this part, and then as :func:`objects_in`.
    """

    times: Array
    pieces: list[bytes]
    objects: Array
    skipped: list[Problem]


@dataclass(frozen=True)
class Packer:
    """Makes parts. ``ignored`` is true where nothing is foreground, or else None."""

    form: Bits | Stored
    with_objects: bool
    ignored: Array | None

    def pack(self, masks: Iterable[tuple[float, Array]], skipped: list[Problem]) -> MaskPart:
        """Encode pairs of a time and a mask. ``skipped`` may grow while they are being made."""
        times: list[float] = []
        objects: list[tuple[float, ...]] = []

        def noted() -> Iterator[Array]:
            for time, found in masks:
                mask = found if self.ignored is None else found > self.ignored
                if self.with_objects:
                    objects.extend((len(times), *one) for one in objects_in(mask))
                times.append(time)
                yield mask

        pieces = self.form.encode(noted())
        return MaskPart(np.array(times, float), pieces, np.reshape(objects, (-1, 8)), skipped)


def objects_in(mask: Array) -> Iterator[tuple[float, ...]]:
    """Yield top, left, bottom, right, the centroid's row and column, and the area of each object.

    Pixels that touch at a corner are connected. A box ends before its bottom and its right.
    """
    from scipy import ndimage

    # Most rows and columns are empty. Without all but one of each run, objects still lie apart.
    rows, columns = _occupied(mask, 1), _occupied(mask, 0)
    if not len(rows):
        return
    numbers, _ = ndimage.label(mask[rows].take(columns, axis=1), np.ones((3, 3)))
    for number, box in enumerate(ndimage.find_objects(numbers), 1):
        own, down, across = numbers[box] == number, rows[box[0]], columns[box[1]]
        in_rows, in_columns = own.sum(axis=1), own.sum(axis=0)
        area = in_rows.sum()
        centroid = in_rows @ down / area, in_columns @ across / area
        yield down[0], across[0], down[-1] + 1, across[-1] + 1, *centroid, area


def _occupied(mask: Array, along: int) -> Array:
    lines = np.asarray(mask.any(axis=along))
    return np.flatnonzero(lines | np.r_[False, lines[:-1]])
