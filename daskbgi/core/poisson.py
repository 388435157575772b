"""From steps between neighbouring pixels to the picture that has them."""

from functools import lru_cache

import numpy as np

from daskbgi.core.frames import Array


def integrated(down: Array, across: Array, reach: float) -> Array:
    """Return the planes (..., rows, columns) that best have these steps, and fade within ``reach``.

    ``down`` and ``across`` are as ``np.diff`` gives them along the last two axes. This solves the
    screened Poisson equation by cosine transform (Bhat, Curless, Cohen and Zitnick, 2008).
    """
    sources = np.zeros((*across.shape[:-1], down.shape[-1]), np.float32)
    for planes, steps in ((sources.swapaxes(-1, -2), down.swapaxes(-1, -2)), (sources, across)):
        planes[..., 1:] += steps
        planes[..., :-1] -= steps
    (left, tall), (right, wide) = map(_cosines, sources.shape[-2:])
    return left.T @ (left @ sources @ right.T / (tall[:, None] + wide + reach**-2)) @ right


@lru_cache(8)
def _cosines(length: int) -> tuple[Array, Array]:
    """Return the cosine transform as a matrix, and by how much a second difference scales each."""
    angles = np.pi * np.arange(length) / length
    waves = np.cos(np.outer(angles, np.arange(length) + 0.5))
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    return waves.astype(np.float32), (2 - 2 * np.cos(angles)).astype(np.float32)
