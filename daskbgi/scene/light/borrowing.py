"""Bring samples from another steady light into a state, for places that it never showed empty."""

import numpy as np

from daskbgi.core.filters import dilate, gap
from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.regions import regions
from daskbgi.scene.cells import CELL, cut, detail, grid, levels, textured, unit
from daskbgi.scene.light.exposure import CLIPPED
from daskbgi.scene.light.transfer import fit

APART = 20  # levels by which a mapped sample shows something else
SAME_SURFACE = 0.15  # correlation of fine detail over a region that two different things lack
REACHES = (6.0, 3.0, 2.0, 2.0, 1.5, 0.8)  # cells; a repeated pass carries a slope across a thing
OTHER = 0.4  # correlation under which a cell with detail shows another surface
DARK = 0.5  # share of the mean level at which a cell's gain counts half, as black stays black
KNOTS = np.linspace(0.02, 0.98, 13)  # the quantiles through which a tone curve is drawn


def borrowed(sample: Array, target: Array, known: Array) -> tuple[Array, float]:
    """Return a sample (3, rows, columns) in the light of ``target``, and the share that differs.

    ``known`` (cells,) marks where the two show the same surface.
    """
    options = np.array([sample, _level_matched(sample, target, known)])
    telling = _telling(sample, target)
    changes, _ = fit(options, target, np.array([known, known]), REACHES, sure=True, heeded=telling)
    lit = [to_bytes(change.apply(one, CELL)) for change, one in zip(changes, options, strict=True)]
    best = min(lit, key=lambda one: gap(one, target, axis=0).clip(0, APART).mean())
    differs = float(np.mean(gap(best, target, axis=0) > APART))
    # Where the sample is burnt out it shows nothing, which would pass for plain ground.
    unknown = _only_light(best, target) | (sample.min(axis=0) >= CLIPPED)
    return np.where(unknown, target, best), differs


def _telling(sample: Array, target: Array) -> Array:
    """Return how much the cells say of the light, from 0 to 1: (3, cell rows, cell columns)."""
    cells = cut(detail(np.array([sample, target])))
    alike = np.einsum("cp,cp->c", *unit(cells).swapaxes(0, 1)) > OTHER
    bright = np.square(np.square(levels(target[None])[0] / (DARK * target.mean() + 1)))
    telling = (alike | ~textured(cells).any(axis=1)) * bright / (1 + bright)
    return telling.reshape(3, *grid(*target.shape[1:]).shape)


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

    A lamp's pool of light or a shadow could otherwise pass for an object that one state lacks.
    """
    apart = gap(sample, target, axis=0) > APART
    numbers = regions(dilate(apart))
    own, other = np.tanh(detail(np.array([sample, target])))
    # The filter carries the ground's detail a little way into a thing.
    products = np.array([own * other, own * own, other * other]) * ~dilate(~apart)
    both, *alone = (np.bincount(numbers.ravel(), product.ravel()) for product in products)
    return (both >= SAME_SURFACE * np.sqrt(alone[0] * alone[1]))[numbers]
