"""Resample pictures through the affine maps that a survey found."""

import numpy as np
from PIL import Image

from daskbgi.frames import Array
from daskbgi.scene.scene import Scene


def warp(plane: Array, matrix: Array, shape: tuple[int, int]) -> Array:
    """Resample a uint8 plane to ``shape`` through ``matrix``, repeating its edges."""
    corners = matrix @ [[0, 0, shape[0], shape[0]], [0, shape[1], 0, shape[1]], [1, 1, 1, 1]]
    pad = int(max(0, -corners.min(), (corners.max(axis=1) - plane.shape).max())) + 2
    (a, b, c), (d, e, f) = matrix
    picture = Image.fromarray(np.pad(plane, pad, mode="edge"))
    data = (e, d, f + pad, b, a, c + pad)
    return np.asarray(
        picture.transform(shape[::-1], Image.Transform.AFFINE, data, Image.Resampling.BICUBIC)
    )


def register(previews: Array, scene: Scene) -> Array:
    """Align the previews to the common view."""
    if scene.warps is None:
        return previews
    return np.array(
        [
            [warp(plane, matrix, plane.shape) for plane in preview]
            for preview, matrix in zip(previews, scene.warps, strict=True)
        ]
    )
