"""Bring samples from another steady light into a state, for places that it never showed empty."""

import numpy as np

from daskbgi.core.filters import dilate, gap
from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.regions import regions
from daskbgi.scene.cells import CELL, cut, detail
from daskbgi.scene.light.exposure import CLIPPED
from daskbgi.scene.light.transfer import fit

APART = 20  # levels by which a mapped sample shows something else
SAME_SURFACE = 0.3  # correlation of fine detail over a region that two different things lack
KNOTS = np.linspace(0.02, 0.98, 13)  # the quantiles through which a tone curve is drawn


def borrowed(sample: Array, target: Array, known: Array) -> tuple[Array, float]:
    """Return a sample (3, rows, columns) in the light of ``target``, and the share that differs.

    ``known`` (cells,) marks where the two show the same surface.
    """
    options = np.array([sample, _level_matched(sample, target, known)])
    changes, _ = fit(options, target, np.array([known, known]), sure=True)
    lit = [to_bytes(change.apply(one, CELL)) for change, one in zip(changes, options, strict=True)]
    best = min(lit, key=lambda one: gap(one, target, axis=0).clip(0, APART).mean())
    differs = float(np.mean(gap(best, target, axis=0) > APART))
    # Where the sample is burnt out it shows nothing, which would pass for plain ground.
    unknown = _only_light(best, target) | (sample.min(axis=0) >= CLIPPED)
    return np.where(unknown, target, best), differs


def _level_matched(sample: Array, target: Array, known: Array) -> Array:
    """Give a sample the target's levels, channel by channel, as a camera's response is curved."""
    had, wanted = (np.quantile(cut(each)[known], KNOTS, axis=(0, 2)).T for each in (sample, target))
    levels, planes = np.arange(256), []
    for plane, low, high in zip(sample, had, wanted, strict=True):
        curve = np.interp(levels, [0, *low], [0, *high])
        curve *= np.maximum(levels / max(low[-1], 1), 1)
        planes.append(to_bytes(curve).take(plane))
    return np.array(planes)


def _only_light(sample: Array, target: Array) -> Array:
    """Mark where two pictures show the same surface, even if they differ.

    A lamp's pool of light could otherwise pass for an object that the other state lacks.
    """
    numbers = regions(dilate(gap(sample, target, axis=0) > APART))
    own, other = np.tanh(detail(np.array([sample, target])))
    products = np.array([own * other, own * own, other * other])
    both, *alone = (np.bincount(numbers.ravel(), product.ravel()) for product in products)
    return (both > SAME_SURFACE * np.sqrt(alone[0] * alone[1]))[numbers] | (numbers == 0)
