"""Levelling the steps that a mix has wherever its weights pass from some samples to others.

Two samples of the same ground differ a little, by shade, glow or exposure. A mix that changes from
one to the other shows that as an edge, often in the shape of whatever stood there. So the steps
between neighbouring pixels are taken from the samples that count at both, and the mix is bent to
follow them: a screened Poisson equation (Bhat, Curless, Cohen and Zitnick, 2008).
"""

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.methods.mixing import PEDESTAL

# Pixels over which a step is spread. Farther, the glow of headlights would creep into dark ground.
REACH = 3.5
# The weight, of 255, with which the mix's own step counts. It stays if no sample shows both sides.
OWN_STEP = 5.0

_NEIGHBOURS = (np.s_[..., 1:, :], np.s_[..., :-1, :]), (np.s_[..., 1:], np.s_[..., :-1])


def seam_gain(weights: Array, images: Array) -> Array:
    """Return the factor (3, rows, columns) that takes the seams out of a mix.

    ``weights`` is uint8 (samples, rows, columns), and ``images`` uint8 (samples, 3, rows, columns).
    """
    mixed = np.zeros(images.shape[1:], np.float32)
    for weight, image in zip(weights, images, strict=True):
        mixed += np.multiply(image, weight, dtype=np.uint16)
    mixed /= weights.sum(axis=0, dtype=np.float32)
    pull = np.zeros_like(mixed)
    for after, before in _NEIGHBOURS:
        both, steps = np.minimum(weights[after], weights[before]), np.zeros_like(mixed[after])
        for weight, image in zip(both >> 1, images, strict=True):  # halved, a product fits 16 bits
            steps += np.subtract(image[after], image[before], dtype=np.int16) * weight
        total = (both >> 1).sum(axis=0, dtype=np.float32)
        lack = (steps - total * (mixed[after] - mixed[before])) / (total + OWN_STEP / 2)
        pull[after] += lack
        pull[before] -= lack
    return np.maximum(1 + _bent(pull) / (mixed + PEDESTAL), 0)


def _bent(pull: Array) -> Array:
    """Solve the screened Poisson equation for planes (..., rows, columns), by cosine transform."""
    (down, tall), (across, wide) = map(_waves, pull.shape[-2:])
    return down.T @ (down @ pull @ across.T / (tall[:, None] + wide + REACH**-2)) @ across


def _waves(length: int) -> tuple[Array, Array]:
    """Return the orthonormal cosines along a side, and what a second difference scales each by."""
    steps = np.arange(length)
    waves = np.cos(np.pi / length * np.outer(steps, steps + 0.5))
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    return waves.astype(np.float32), (2 - 2 * np.cos(np.pi / length * steps)).astype(np.float32)
