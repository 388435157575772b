"""Bring samples from another steady light into a state, for places that it never showed empty."""

import numpy as np

from daskbgi.core.filters import dilate, gap
from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.regions import regions
from daskbgi.scene.cells import CELL, cut, detail
from daskbgi.scene.light.transfer import fit

APART = 20  # levels by which a mapped sample shows something else
SAME_SURFACE = 0.3  # correlation of fine detail over a region that two different things lack
KNOTS = np.linspace(0.02, 0.98, 13)  # the quantiles through which a tone curve is drawn


def borrowed(sample: Array, target: Array, known: Array, steady: Array) -> tuple[Array, Array]:
    """Return a sample (3, rows, columns) in the light of ``target``, and its misfit by cell.

    ``known`` (cells,) marks where the two show the same surface, and ``steady`` (rows, columns)
    where the target's own samples never changed.
    """
    options = np.array([sample, _toned(sample, target, known)])
    changes, missed = fit(options, target, np.array([known, known]), sure=True)
    lit = [to_bytes(change.apply(one, CELL)) for change, one in zip(changes, options, strict=True)]
    best = int(np.argmin([gap(one, target, axis=0).clip(0, APART).mean() for one in lit]))
    return np.where(steady & _only_light(lit[best], target), target, lit[best]), missed[best]


def _toned(sample: Array, target: Array, known: Array) -> Array:
    """Give a sample the target's levels, channel by channel, as a camera's response is curved."""
    had, wanted = (np.quantile(cut(each)[known], KNOTS, axis=(0, 2)).T for each in (sample, target))
    levels, planes = np.arange(256), []
    for plane, low, high in zip(sample, had, wanted, strict=True):
        curve = np.interp(levels, [0, *low], [0, *high])
        curve *= np.maximum(levels / max(low[-1], 1), 1)
        planes.append(to_bytes(curve).take(plane))
    return np.array(planes)


def _only_light(sample: Array, target: Array) -> Array:
    """Mark the regions in which two pictures differ, but show the same surface.

    A lamp's pool of light could otherwise pass for an object that the other state lacks.
    """
    numbers = regions(dilate(gap(sample, target, axis=0) > APART))
    own, other = np.tanh(detail(np.array([sample, target]))).reshape(2, -1)
    both, *alone = (
        np.bincount(numbers.ravel(), a * b) for a, b in ((own, other), (own, own), (other, other))
    )
    return (both > SAME_SURFACE * np.sqrt(alone[0] * alone[1]))[numbers] & (numbers > 0)
