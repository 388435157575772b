"""Resample pictures through affine or perspective maps, and reckon with such maps."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from daskbgi.core.frames import Array
from daskbgi.scene.registration import tiles

IDENTITY = np.eye(2, 3)
_MARGIN = 4  # pixels: the reach of the widest filter, and one for rounding
_BATCH = 32  # pictures that are warped at once, which bounds the memory


class Box(NamedTuple):
    """A rectangle of pixels."""

    top: int
    left: int
    rows: int
    columns: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.rows), slice(self.left, self.left + self.columns)

    def overlap(self, other: "Box") -> "Box | None":
        """Return what two boxes have in common, if anything."""
        top, left = max(self.top, other.top), max(self.left, other.left)
        rows = min(self.top + self.rows, other.top + other.rows) - top
        columns = min(self.left + self.columns, other.left + other.columns) - left
        return Box(top, left, rows, columns) if min(rows, columns) > 0 else None

    def within(self, outer: "Box") -> tuple[slice, slice]:
        """Return where this box lies in a picture of a larger one."""
        return self._replace(top=self.top - outer.top, left=self.left - outer.left).slices


def warp(plane: Array, matrix: Array, shape: tuple[int, ...], sharp: bool = False) -> Array:
    """Resample a plane through a map, repeating its edges.

    Parameters
    ----------
    plane
        uint8 or float32 (rows, columns), or several as (planes, rows, columns). The result has the
        same type.
    matrix
        (2, 3) or, with perspective, (3, 3): from (row, column, 1) of the result to the place in
        ``plane``. The origin is the top left corner. A shift by whole pixels is exact.
    shape
        Rows and columns of the result.
    sharp
        Whether to resample floats as uint8 always is, for looking at and not for measuring.
    """
    return warp_each(plane[None], matrix[None], shape, sharp)[0]


def warp_each(pictures: Array, maps: Array, shape: tuple[int, ...], sharp: bool = False) -> Array:
    """Do as :func:`warp` to each of (samples, [planes,] rows, columns) with its own map.

    Many shifts take little longer to set up than one.
    """
    if pictures.ndim == 3:
        return warp_each(pictures[:, None], maps, shape, sharp)[:, 0]
    maps = square(maps)
    maps = maps / maps[:, 2:, 2:]
    plain = (maps[:, :, :2] == np.eye(3, 2)).all(axis=(1, 2))
    # One missing value would spoil its whole tile.
    finite = pictures.dtype == np.uint8 or np.isfinite(pictures).all()
    plain &= finite | (maps[:, :2, 2] % 1 == 0).all(axis=1)
    if plain.all() and len(maps):
        padded, origin = _reached(pictures, project(maps, _corners(tiles.covering(shape))))
        return tiles.shift(padded, maps[:, :2, 2] + origin, shape)
    out = np.empty((*pictures.shape[:2], *shape), pictures.dtype)
    if plain.any():
        out[plain] = warp_each(pictures[plain], maps[plain], shape)
    for number in np.flatnonzero(~plain):
        out[number] = _turned(pictures[number], maps[number], shape, sharp, bool(finite))
    return out


def _turned(
    planes: Array, matrix: Array, shape: tuple[int, ...], sharp: bool, finite: bool
) -> Array:
    """Resample (planes, rows, columns) through any map (3, 3)."""
    rows, columns = shape
    reach = _corners(tiles.covering(shape))
    # Tiles and Pillow's cubic are sharp, but move lines by up to 0.1 pixel: too much to measure by.
    sharp = sharp or planes.dtype == np.uint8
    slight = finite and sharp and tiles.suits(matrix, reach)
    padded, origin = _reached(planes, project(matrix, reach if slight else _corners(shape)))
    matrix = shifted(origin) @ matrix
    if slight:
        return tiles.resample(padded, matrix, shape)
    kind = Image.Resampling.BICUBIC if sharp else Image.Resampling.BILINEAR
    terms = matrix[[1, 0, 2]][:, [1, 0, 2]].ravel().tolist()[:8]
    form = Image.Transform.PERSPECTIVE if any(terms[6:]) else Image.Transform.AFFINE
    return np.array(
        [Image.fromarray(one).transform((columns, rows), form, terms, kind) for one in padded]
    )


def _reached(planes: Array, places: Array) -> tuple[Array, list[int]]:
    """Cut out what resampling between ``places`` reads, and tell where the planes' corner is.

    The two are (..., rows, columns) and (..., 2, points).
    """
    slices, widths, origin = [], [], []
    for along, length in zip(places.swapaxes(0, -2), planes.shape[-2:], strict=True):
        first, stop = math.floor(along.min()) - _MARGIN, math.ceil(along.max()) + _MARGIN
        start, end = min(max(first, 0), length - 1), max(min(stop, length), 1)
        slices.append(slice(start, end))
        widths.append((max(start - first, 0), max(stop - end, 0)))
        origin.append(widths[-1][0] - start)
    # On a preview, np.pad would take as long as the resampling.
    part, ((above, below), (left, right)) = planes[..., slices[0], slices[1]], widths
    bottom, end = above + part.shape[-2], left + part.shape[-1]
    padded = np.empty((*planes.shape[:-2], bottom + below, end + right), planes.dtype)
    band = padded[..., above:bottom, :]
    band[..., :left], band[..., left:end], band[..., end:] = part[..., :1], part, part[..., -1:]
    padded[..., :above, :], padded[..., bottom:, :] = band[..., :1, :], band[..., -1:, :]
    return padded, origin


def covered(maps: Array, shape: tuple[int, ...], size: tuple[float, ...]) -> Array:
    """Tell which pixels of a result each map (n, 3, 3) finds inside a picture of ``size``."""
    down, across, depth = maps.swapaxes(0, 1)
    # Each of the picture's four sides cuts a row of the result at one column.
    sides = np.stack([down, across, size[0] * depth - down, size[1] * depth - across])
    heights = sides[..., :1] * (np.arange(shape[0]) + 0.5) + sides[..., 2:]
    slopes = np.where(sides[..., 1:2] == 0, 1e-12, sides[..., 1:2])
    cuts = -heights / slopes
    first = np.where(slopes > 0, cuts, -np.inf).max(axis=0)[..., None]
    last = np.where(slopes < 0, cuts, np.inf).min(axis=0)[..., None]
    centres = np.arange(shape[1]) + 0.5
    return (centres >= first) & (centres <= last)


def square(maps: Array) -> Array:
    """Return maps (..., 2 or 3, 3) as (..., 3, 3)."""
    if maps.shape[-2] == 3:
        return maps
    whole = np.zeros((*maps.shape[:-2], 3, 3))
    whole[..., :2, :], whole[..., 2, 2] = maps, 1
    return whole


def shifted(by: ArrayLike) -> Array:
    """Return the map (3, 3) that adds so many rows and columns."""
    matrix = np.eye(3)
    matrix[:2, 2] = by
    return matrix


def enlarged(maps: Array, factor: float) -> Array:
    """Restate maps for pictures ``factor`` times as large, as (..., 3, 3)."""
    return square(maps) * [[1, 1, factor], [1, 1, factor], [1 / factor, 1 / factor, 1]]


def project(maps: Array, points: Array) -> Array:
    """Return where maps (..., 2 or 3, 3) take (row, column, 1) of points (3, n): (..., 2, n)."""
    places = square(maps) @ points
    return places[..., :2, :] / places[..., 2:, :]


def farthest(maps: Array, shape: tuple[int, ...]) -> Array:
    """Return the most rows and the most columns by which any of the maps moves a pixel."""
    points = np.array([(row, column, 2) for row in range(3) for column in range(3)]).T / 2
    points *= [[shape[0]], [shape[1]], [1]]
    return np.abs(project(maps, points) - points[:2]).max(axis=(0, 2))


def warp_all(pictures: Array, warps: Array) -> Array:
    """Warp each of (samples, planes, rows, columns) by its own map. Copies only if one moves."""
    moved = np.flatnonzero((square(warps) != np.eye(3)).any(axis=(1, 2)))
    aligned = pictures.copy() if len(moved) else pictures
    for start in range(0, len(moved), _BATCH):
        some = moved[start : start + _BATCH]
        aligned[some] = warp_each(pictures[some], warps[some], pictures.shape[2:])
    return aligned


def chain(outer: Array, inner: Array) -> Array:
    """Return the maps (..., 2, 3) that apply ``inner`` and then ``outer``."""
    return outer[..., :2] @ inner + outer * [0, 0, 1]


def invert(maps: Array) -> Array:
    """Return the inverse of maps (..., 2, 3)."""
    return np.linalg.inv(square(maps))[..., :2, :]


def distance(first: Array, second: Array, shape: tuple[int, ...]) -> Array:
    """Return how far apart two maps put the picture's corners, in pixels (root mean square)."""
    return np.sqrt(np.square((first - second) @ _corners(shape)).sum(axis=-2).mean(axis=-1))


def _corners(shape: tuple[int, ...]) -> Array:
    rows, columns = shape[-2:]
    return np.array([[0, 0, rows, rows], [0, columns, 0, columns], [1, 1, 1, 1]])
