"""Levelling the steps that a mix has wherever its weights pass from some samples to others.

Two samples of the same ground differ a little, by shade, glow or exposure. A mix that changes from
one to the other shows that as an edge, often in the shape of whatever stood there. So the steps
between neighbouring pixels are taken from the samples that count at both, and the mix is bent to
follow them.
"""

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.poisson import integrated
from daskbgi.methods.mixing import PEDESTAL, weighted_sum

# Pixels over which a step is spread. Farther, the glow of headlights would creep into dark ground.
REACH = 3.5
# The weight, of 255, with which the mix's own step counts. It stays if no sample shows both sides.
OWN_STEP = 5.0

_NEIGHBOURS = (np.s_[..., 1:, :], np.s_[..., :-1, :]), (np.s_[..., 1:], np.s_[..., :-1])


def seam_gain(weights: Array, images: Array) -> Array:
    """Return the factor (3, rows, columns) that takes the seams out of a mix.

    ``weights`` is uint8 (samples, rows, columns), and ``images`` uint8 (samples, 3, rows, columns).
    """
    mixed = weighted_sum(weights, images) / weights.sum(axis=0, dtype=np.float32)
    lacks = []
    for after, before in _NEIGHBOURS:
        both = np.minimum(weights[after], weights[before]) >> 1  # halved, a product fits 16 bits
        steps = np.zeros_like(mixed[after])
        for weight, image in zip(both, images, strict=True):
            steps += np.subtract(image[after], image[before], dtype=np.int16) * weight
        total = both.sum(axis=0, dtype=np.float32)
        lacks.append((steps - total * (mixed[after] - mixed[before])) / (total + OWN_STEP / 2))
    return np.maximum(1 + integrated(lacks[0], lacks[1], REACH) / (mixed + PEDESTAL), 0)
