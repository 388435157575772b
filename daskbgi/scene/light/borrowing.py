"""Bring samples from another steady light into a state, for places that it never showed empty."""

import numpy as np

from daskbgi.core.filters import dilate, gap
from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.regions import regions, rims
from daskbgi.scene.cells import CELL, cut, detail, spread
from daskbgi.scene.light.transfer import fit

WITNESSES = 6  # samples of the other lights that are searched for what they lack
APART = 20  # levels by which a mapped sample shows something else
LARGE = 0.04  # share of the picture from which a region needs no outline
CRISP = 0.75  # share of a thing's difference that shows at its outline, where a glare fades out
KEPT = 0.8  # share of a thing's outline that the ground's own texture may have
SAME_SURFACE = 0.3  # correlation of fine detail over a region that two different things lack
KNOTS = np.linspace(0.02, 0.98, 13)  # the quantiles through which a tone curve is drawn


def borrowed(samples: Array, target: Array, known: Array) -> tuple[Array, Array]:
    """Return ``target`` as each of some samples has it, and the share in which the lights differ.

    A sample (3, rows, columns) has a say only where the target shows a thing that some of them
    lack. ``known`` (samples, cells) marks where they show the same surface as the target.
    """
    some = spread(len(samples), WITNESSES)
    lit = [_mapped(samples[number], target, known[number]) for number in some]
    differs = [np.mean(gap(one, target, axis=0) > APART) for one in lit]
    lacked = np.array([_lacked(one, target) for one in lit])
    # What only one of them lacks is more likely behind a passer-by.
    things = dilate(dilate((lacked[1:] & lacked[:-1] if len(lit) > 1 else lacked).max(axis=0)))
    lent = np.array([target] * len(samples))
    if things.any():
        for picture, sample, same in zip(lent, samples, known, strict=True):
            np.copyto(picture, _mapped(sample, target, same), where=things)
    return lent, np.interp(np.arange(len(samples)), some, differs)


def _mapped(sample: Array, target: Array, known: Array) -> Array:
    """Return a whole sample in the light of ``target``."""
    options = np.array([sample, _level_matched(sample, target, known)])
    changes, _ = fit(options, target, np.array([known, known]), sure=True)
    lit = [to_bytes(change.apply(one, CELL)) for change, one in zip(changes, options, strict=True)]
    return min(lit, key=lambda one: gap(one, target, axis=0).clip(0, APART).mean())


def _level_matched(sample: Array, target: Array, known: Array) -> Array:
    """Give a sample the target's levels, channel by channel, as a camera's response is curved."""
    had, wanted = (np.quantile(cut(each)[known], KNOTS, axis=(0, 2)).T for each in (sample, target))
    levels, planes = np.arange(256), []
    for plane, low, high in zip(sample, had, wanted, strict=True):
        curve = np.interp(levels, [0, *low], [0, *high])
        curve *= np.maximum(levels / max(low[-1], 1), 1)
        planes.append(to_bytes(curve).take(plane))
    return np.array(planes)


def _lacked(sample: Array, target: Array) -> Array:
    """Mark the regions that differ, have their outline in the target, and are another surface.

    A lamp's pool of light or its shadows could otherwise pass for an object that one state lacks.
    """
    apart = gap(sample, target, axis=0)
    solid = dilate(~dilate(dilate(~dilate(apart > APART))))  # without holes or thin lines
    numbers, (last, inside, outside) = regions(solid), rims(solid)
    own, other = np.tanh(detail(np.array([sample, target])))
    heights, both, *alone = _means(numbers, [apart, own * other, own * own, other * other], numbers)
    steps = [
        gap(one[:, inside], one[:, outside], axis=0)
        for one in np.reshape([target, sample], (2, 3, -1))
    ]
    edges, kept = _means(numbers.take(last), steps, numbers)
    # A large region may take in some badly mapped ground, which hides its outline.
    outlined = np.bincount(numbers.ravel()) > LARGE * numbers.size
    outlined |= edges > np.maximum(kept / KEPT, CRISP * heights)
    return (outlined & (both < SAME_SURFACE * np.sqrt(alone[0] * alone[1])))[numbers] & solid


def _means(owners: Array, values: list[Array], numbers: Array) -> Array:
    """Average each of some arrays for each region in ``numbers``, by the region of each item."""
    owners, count = owners.ravel(), numbers.max() + 1
    sums = np.array([np.bincount(owners, each.ravel(), count) for each in values])
    return sums / np.bincount(owners, minlength=count).clip(1)
