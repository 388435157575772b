"""The connected regions of a mask, and boxes around them."""

from collections.abc import Iterator

import numpy as np

from daskbgi.core.frames import Array

Box = tuple[slice, slice]


def regions(mask: Array, corners: bool = False) -> Array:
    """Give each region of masks (..., rows, columns) its own number, and 0 to the rest.

    With ``corners``, pixels that touch at a corner are connected. This joins whole runs of pixels,
    and is as quick as SciPy's, which is slow to import.
    """
    # A clear column and a clear row keep runs, and masks, apart.
    padded = np.zeros((*mask.shape[:-2], mask.shape[-2] + 1, width := mask.shape[-1] + 1), bool)
    padded[..., :-1, 1:] = mask
    flat = padded.ravel()
    starts, stops = np.flatnonzero(flat[1:] != flat[:-1]).reshape(-1, 2).T
    firsts = stops.searchsorted(starts + (width - corners), "right")
    counts = starts.searchsorted(stops + (width + corners)) - firsts
    parents = np.arange(len(starts))
    one = parents.repeat(counts)
    other = np.arange(len(one)) + (firsts + counts - counts.cumsum())[one]
    while len(one):
        parents[np.maximum(one, other)] = np.minimum(one, other)
        while ((grandparents := parents[parents]) != parents).any():
            parents = grandparents
        one, other = parents[one], parents[other]
        one, other = one[one != other], other[one != other]
    numbers = np.zeros(mask.shape, np.intp)
    numbers[mask] = (parents + 1).repeat(stops - starts)
    return numbers


def rims(masks: Array) -> tuple[Array, Array, Array]:
    """Return flat indices for each step out of masks (..., rows, columns).

    They are its last pixel among all masks, and within one picture the pixel before that and the
    one two beyond, which is past the blur of an edge. The picture's own edge is no border.
    """
    rows, columns = masks.shape[-2:]
    flat, found = masks.ravel(), []
    for stride, length in ((1, columns), (columns, rows)):
        first = np.flatnonzero(flat[:-stride] != flat[stride:]).astype(np.int32)
        line = first // stride % length
        first, line = first[line < length - 1], line[line < length - 1]
        place, out = first % (rows * columns), flat.take(first)
        before, after = place - stride * (line > 0), place + stride * (1 + (line < length - 2))
        found.append(np.where(out, [first, before, after], [first + stride, after, before]))
    last, inside, beyond = np.concatenate(found, axis=1, dtype=np.intp)
    return last, inside, beyond


def boxes(mask: Array, apart: int, most: int | None = None) -> Iterator[Box]:
    """Cover a mask with boxes that do not overlap, cutting wherever ``apart`` lines are clear.

    No side is longer than ``most``.
    """
    pending = [(slice(0, mask.shape[0]), slice(0, mask.shape[1]))] * bool(mask.any())
    while pending:
        box = pending.pop()
        rows, columns = (
            _runs(np.asarray(mask[box].any(axis=1 - axis)), box[axis].start, apart)
            for axis in (0, 1)
        )
        longest = max(rows[0], columns[0], key=lambda run: run.stop - run.start)
        if len(rows) == len(columns) == 1 and most and longest.stop - longest.start > most:
            middle = (longest.start + longest.stop) // 2
            halves = [slice(longest.start, middle), slice(middle, longest.stop)]
            rows, columns = (halves, columns) if longest is rows[0] else (rows, halves)
        parts = [(down, across) for down in rows for across in columns if mask[down, across].any()]
        if len(rows) == len(columns) == 1:
            yield parts[0]
        else:
            pending += parts


def _runs(used: Array, start: int, apart: int) -> list[slice]:
    places = np.flatnonzero(used) + start
    runs = np.split(places, np.flatnonzero(np.diff(places) > apart) + 1)
    return [slice(int(run[0]), int(run[-1]) + 1) for run in runs]


def widened(box: Box, margin: int, shape: tuple[int, ...]) -> tuple[Box, Box]:
    """Return a box with a margin, as far as the picture has one, and the box's place in that."""
    rows, columns = (
        slice(max(side.start - margin, 0), min(side.stop + margin, size))
        for side, size in zip(box, shape[-2:], strict=True)
    )
    inner = (
        slice(box[0].start - rows.start, box[0].stop - rows.start),
        slice(box[1].start - columns.start, box[1].stop - columns.start),
    )
    return (rows, columns), inner
