"""Weighing every sample, pixel by pixel, by how well it agrees with the chosen picture."""

import numpy as np

from daskbgi.frames import Array, to_bytes

BASE = 8.0
WIDTH = 1.0
PASSES = 2


def agreement(previews: Array, trust: Array, reference: Array, tolerance: Array) -> Array:
    limit = BASE + WIDTH * tolerance
    for number in range(PASSES):
        reference = to_bytes(reference.copy())
        gap = (np.maximum(previews, reference) - np.minimum(previews, reference)).max(axis=1)
        gap = _dilate(gap)
        gap[trust <= 0] = 255
        gap -= gap.min(axis=0)
        weights = np.clip(2 - gap * (2 / limit), 0, 1) * (trust[:, None, None] ** 4).astype(
            np.float32
        )
        weights /= weights.max(axis=0)
        reference = np.einsum("src,skrc->krc", weights, previews) / weights.sum(axis=0)
    return to_bytes(weights * 255)


def _dilate(images: Array) -> Array:
    for _ in range(2):
        grown = images.copy(order="K")
        np.maximum(grown[:, 1:], images[:, :-1], out=grown[:, 1:])
        np.maximum(grown[:, :-1], images[:, 1:], out=grown[:, :-1])
        images = grown.swapaxes(1, 2)
    return images
