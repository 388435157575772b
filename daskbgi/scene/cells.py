"""Fine detail, compared cell by cell: the evidence for everything that a survey decides.

A cell whose detail correlates with another's shows the same surface in the same place, whatever
the light. A cell that does not says nothing, as it may be hidden, so only matches are counted.
"""

from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from daskbgi.core.frames import Array

CELL = 8  # pixels: small enough to fit the gaps in a crowd
MATCH = 0.8  # correlation that unrelated cells rarely reach
FAINT = 0.2  # levels, root mean square: weaker detail is rounding and compression
OVERLAY = 0.13  # share of the height, at the top and at the bottom, where clocks and names are put
EXACT = 2.0  # levels within which a cell repeats if neither it nor the light has changed
UNCHANGED = 0.1  # share of the cells that repeat so in one light, and never by chance
ZONES = 4  # a side: the coarse grid on which evidence has to be spread


def spread(count: int, most: int) -> Array:
    """Return at most ``most`` indices, spread evenly over ``count``."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def detail(previews: Array) -> Array:
    """Band-pass the brightness of uint8 (samples, 3, rows, columns), as float32 levels.

    The blur takes out noise and aliasing; subtracting the surroundings takes out the light.
    """
    count, _, rows, columns = previews.shape
    fine = np.zeros((count, rows, columns), np.float32)
    for out, (red, green, blue) in zip(fine, previews.reshape(count, 3, -1), strict=True):
        # Flat 16-bit arithmetic is several times faster than rows of floats.
        level = green.astype(np.int16) * 2 + red + blue
        for step in (1, columns):
            level = level[:-step] + level[step:]
            level = level[:-step] + level[step:]
        level >>= 3
        around = level[:-2] + level[1:-1] + level[2:]
        around = around[: -2 * columns] + around[columns:-columns] + around[2 * columns :]
        edge = columns + 1
        out.ravel()[2 * edge : -2 * edge] = 9 * level[edge:-edge] - around
        out *= 1 / 72
    fine[..., :2] = fine[..., -2:] = 0
    return fine


def levels(previews: Array) -> Array:
    """Return the mean of each cell of (samples, 3, rows, columns): float32 (samples, 3, cells)."""
    count, _, rows, columns = previews.shape
    down, across = rows // CELL, columns // CELL
    bands = previews[:, :, : down * CELL, : across * CELL].reshape(count, 3, down, CELL, -1)
    sums = bands.sum(axis=3, dtype=np.uint16).reshape(-1, CELL)
    return np.einsum("cp->c", sums).reshape(count, 3, -1) / np.float32(CELL**2)


def median_where(values: Array, chosen: Array) -> Array:
    """Return the median along the last axis of the chosen values, or NaN if there are none."""
    ordered = np.sort(np.where(chosen, values, np.nan), axis=-1)
    count = np.broadcast_to(np.sum(chosen, axis=-1, keepdims=True), (*ordered.shape[:-1], 1))
    middle = np.concatenate([np.maximum(count - 1, 0) // 2, count // 2], axis=-1)
    return np.take_along_axis(ordered, middle, axis=-1).mean(axis=-1)


def blur(planes: Array, reach: float) -> Array:
    """Smooth small float32 planes (..., rows, columns) with a Gaussian of ``reach`` pixels."""
    rows, columns = planes.shape[-2:]
    across = planes.reshape(-1, columns) @ _nearness(columns, reach).T
    return _nearness(rows, reach) @ across.reshape(planes.shape)


@lru_cache(256)
def _nearness(length: int, reach: float) -> Array:
    """Return a Gaussian blur as a matrix, which at these sizes is far faster than a filter."""
    weights = np.exp(
        -0.5 * np.square(np.subtract.outer(np.arange(length), np.arange(length)) / reach)
    )
    weights[weights < 1e-6] = 0  # tiny floats are slow
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def otsu(values: Array) -> float:
    """Return the highest value of the lower of the two groups that they fall into (Otsu, 1979)."""
    ordered = np.sort(values)
    sizes = np.arange(1, len(ordered))
    sums = np.cumsum(ordered - ordered.mean())[:-1]
    return ordered[np.argmax(sums**2 / (sizes * sizes[::-1]))]


def cut(pictures: Array) -> Array:
    """Cut (samples, rows, columns) into (cells, samples, pixels), leaving out any remainder."""
    count, rows, columns = pictures.shape
    down, across = rows // CELL, columns // CELL
    whole = np.ascontiguousarray(pictures[:, : down * CELL, : across * CELL])
    # Moving a cell's row as one item is much faster than moving its pixels.
    lines = whole.view(f"V{CELL * whole.itemsize}").reshape(count, down, CELL, across)
    cells = np.ascontiguousarray(lines.transpose(1, 3, 0, 2))
    return cells.view(whole.dtype).reshape(down * across, count, CELL * CELL)


def paste(cells: Array, shape: tuple[int, ...]) -> Array:
    """Put one picture's (cells, pixels) together again; the remainder is zero."""
    down, across = shape[0] // CELL, shape[1] // CELL
    picture = np.zeros(shape, cells.dtype)
    tiles = cells.reshape(down, across, CELL, CELL).swapaxes(1, 2)
    picture[: down * CELL, : across * CELL] = tiles.reshape(down * CELL, across * CELL)
    return picture


def strength(cells: Array) -> Array:
    """Return the root mean square of each cell's pixels."""
    return np.sqrt(np.einsum("...p,...p->...", cells, cells)) / CELL


def textured(cells: Array) -> Array:
    """Tell which of (cells, samples, pixels) have detail that stands out from the noise."""
    sizes = strength(cells)
    noise = np.partition(sizes, len(sizes) // 10, axis=0)[len(sizes) // 10]
    return sizes > np.clip(2 * noise, FAINT, 4 * FAINT)


def unit(cells: Array) -> Array:
    """Scale each cell to length 1, or to 0 if it is featureless."""
    size = strength(cells)
    return cells * ((size > FAINT) / (CELL * np.maximum(size, FAINT)))[..., None]


def matching(pictures: Array, other: Array) -> Array:
    """Tell in which cells (pictures, cells) some pictures show the same surface as ``other``."""
    wanted = unit(cut(detail(other[None])))
    return np.array(
        [(unit(cut(detail(one[None]))) * wanted).sum(axis=(1, 2)) > MATCH for one in pictures]
    )


def pair_matches(cells: Array) -> Array:
    """Tell which pairs of different samples match in each cell: bool (cells, samples, samples)."""
    units = unit(cells)
    return (units @ units.swapaxes(1, 2) > MATCH) & ~np.eye(cells.shape[1], dtype=bool)


def consensus(cells: Array, matches: Array) -> Array:
    """Average in each cell the largest group of matching samples; zero where none match."""
    every = np.arange(len(cells))
    leader = matches.sum(axis=2, dtype=np.uint8).argmax(axis=1)
    group = matches[every, leader].astype(np.float32)
    group[every, leader] = group.any(axis=1)
    group /= np.maximum(group.sum(axis=1, keepdims=True), 1)
    return (group[:, None] @ cells)[:, 0]


def repeating(first: Array, second: Array) -> Array:
    """Return the share of cells that repeat exactly, for each pair of two sets of cell levels.

    Black and white cells do not count, as they are the same in any light.
    """
    telling = (first.max(axis=1) > 5 * EXACT) & (first.min(axis=1) < 255 - 5 * EXACT)
    same = np.array([np.abs(second - one).max(axis=1) < EXACT for one in first])
    return (same & telling[:, None]).mean(axis=2)


def same_light(first: Array, second: Array) -> Array:
    """Tell which pairs of two sets of cell levels (samples, 3, cells) are in exactly one light."""
    return repeating(first, second) > UNCHANGED


class Grid:
    """Where the cells of a picture lie."""

    def __init__(self, rows: int, columns: int) -> None:
        self.shape = (rows // CELL, columns // CELL)
        index = np.indices(self.shape).reshape(2, -1).T
        self.centres = (index + 0.5) * CELL
        self.inner = np.abs(self.centres[:, 0] / rows - 0.5) < 0.5 - OVERLAY
        zone = (index * ZONES // self.shape) @ [ZONES, 1]
        self.zones = (zone[:, None] == np.arange(ZONES**2)).astype(np.float32)

    def cover(self, chosen: ArrayLike) -> Array:
        """Return the share of zones in which a tenth of the cells are chosen, bool (..., cells)."""
        filled = np.matmul(chosen, self.zones) > 0.1 * self.zones.sum(axis=0)
        return filled.sum(axis=-1) / np.count_nonzero(self.zones.any(axis=0))


grid = cache(Grid)
