"""Resample pictures through affine maps, and reckon with such maps."""

import numpy as np
from PIL import Image

from daskbgi.core.frames import Array
from daskbgi.scene.scene import Scene

IDENTITY = np.eye(2, 3)
_MARGIN = 4  # pixels: the reach of the widest filter, and one for rounding


def warp(plane: Array, matrix: Array, shape: tuple[int, ...]) -> Array:
    """Resample a plane through an affine map, repeating its edges.

    Parameters
    ----------
    plane
        uint8 or float32 (rows, columns). The result has the same type.
    matrix
        (2, 3), from (row, column, 1) of the result to (row, column) of ``plane``. The origin is
        the top left corner. A shift by whole pixels is exact.
    shape
        Rows and columns of the result.
    """
    rows, columns = shape
    reached = matrix @ _corners(shape)
    margin = int(max(0, -reached.min(), (reached.max(axis=1) - plane.shape).max())) + _MARGIN
    padded = np.pad(plane, margin, mode="edge")
    top, left = matrix[:, 2] + margin
    if not np.array_equal(matrix[:, :2], IDENTITY[:, :2]):
        # Pillow's cubic is sharp, but moves lines by up to 0.1 pixel: too much to measure by.
        kind = Image.Resampling.BICUBIC if plane.dtype == np.uint8 else Image.Resampling.BILINEAR
        terms = (matrix[1, 1], matrix[1, 0], left, matrix[0, 1], matrix[0, 0], top)
        picture = Image.fromarray(padded)
        return np.asarray(picture.transform((columns, rows), Image.Transform.AFFINE, terms, kind))
    if top % 1 == left % 1 == 0:
        return padded[int(top) : int(top) + rows, int(left) : int(left) + columns]
    box = (left, top, left + columns, top + rows)
    return np.asarray(
        Image.fromarray(padded).resize((columns, rows), Image.Resampling.LANCZOS, box)
    )


def register(previews: Array, scene: Scene) -> Array:
    """Align uint8 previews (samples, 3, rows, columns) to the common view."""
    return previews if scene.warps is None else warp_all(previews, scene.warps)


def warp_all(pictures: Array, warps: Array) -> Array:
    """Warp each of (samples, planes, rows, columns) by its own map. Copies only if one moves."""
    moved = np.flatnonzero((warps != IDENTITY).any(axis=(1, 2)))
    aligned = pictures.copy() if len(moved) else pictures
    for index in moved:
        aligned[index] = [warp(plane, warps[index], plane.shape) for plane in pictures[index]]
    return aligned


def chain(outer: Array, inner: Array) -> Array:
    """Return the maps (..., 2, 3) that apply ``inner`` and then ``outer``."""
    return outer[..., :2] @ inner + outer * [0, 0, 1]


def invert(matrix: Array) -> Array:
    """Return the inverse of one map."""
    return np.linalg.inv(np.vstack([matrix, [0, 0, 1]]))[:2]


def distance(first: Array, second: Array, shape: tuple[int, ...]) -> Array:
    """Return how far apart two maps put the picture's corners, in pixels (root mean square)."""
    return np.sqrt(np.square((first - second) @ _corners(shape)).sum(axis=-2).mean(axis=-1))


def _corners(shape: tuple[int, ...]) -> Array:
    rows, columns = shape[-2:]
    return np.array([[0, 0, rows, rows], [0, columns, 0, columns], [1, 1, 1, 1]])
