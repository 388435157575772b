"""Propose regions of a picture that another sample may lack.

Light multiplies what it falls on, so the steps in a logarithm are nearly the same at any hour. The
picture's steps that a sample lacks are added up again into a layer (Poisson's equation). A thing
stands out of that layer as a plateau, and the sample's own light and passers-by are not in it.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from daskbgi.core.filters import dilate
from daskbgi.core.frames import Array
from daskbgi.core.poisson import integrated

NOISE = 0.02  # logarithm of a step from pixel to pixel that noise makes
OWN = 0.4  # share of a changed step by which the picture's has to be the larger to count in full
REACH = 100.0  # pixels over which the layer fades, so that an edge that is not closed leaves little
HEIGHTS = (0.05, 0.1, 0.2, 0.4, 0.8)  # logarithms at which plateaus are cut out
COLOURED = 2.0  # times that a change of colour counts, as light makes less of it than of brightness


def size(colours: Array) -> Array:
    """Return the length of the vectors along the first axis."""
    return np.sqrt(np.einsum("c...,c...->...", colours, colours))


def colour(colours: Array) -> Array:
    """Return the length of the vectors along the first axis, without their brightness."""
    return size(colours - colours.mean(axis=0))


def layers(picture: Array, samples: Iterable[Array]) -> Iterator[Array]:
    """Yield what the picture's steps that each sample lacks add up to.

    All are logarithms (3, rows, columns).
    """
    steps = [np.diff(picture, axis=axis) for axis in (1, 2)]
    strengths = [size(step) - NOISE for step in steps]
    for sample in samples:
        losses = []
        for axis, own, strength in zip((1, 2), steps, strengths, strict=True):
            other = np.diff(sample, axis=axis)
            lost = own - other
            lost *= ((strength - size(other)) / (OWN * (size(lost) + NOISE))).clip(0, 1)
            losses.append(lost)
        yield integrated(losses[0], losses[1], REACH)


def plateaus(layer: Array) -> Array:
    """Return masks (masks, rows, columns) of where a layer is high, bright, dark or coloured.

    A thing of many colours is whole in the first. The others part a thing from its neighbours.
    """
    bright = layer.sum(axis=0) / np.float32(3**0.5)
    kinds = np.array([size(layer), bright, -bright, COLOURED * colour(layer)])
    levels = np.zeros(kinds.shape, np.uint8)
    for least in HEIGHTS:
        levels += kinds > least
    # Windows and wheels leave holes in a vehicle, and thin lines are edges that moved a little.
    levels[0] = ~dilate(~dilate(levels[0]))
    levels = dilate(~dilate(~np.pad(levels, ((0, 0), (1, 1), (1, 1))), 1), 1)[:, 1:-1, 1:-1]
    return np.array([one > level for one in levels for level in range(max(one.max(), 1))])
