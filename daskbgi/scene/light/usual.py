"""The usual picture of a state whose light keeps changing: its median, without what stood in it.

When the sun moves, no two samples of the ground agree, and whatever repeats is most likely parked.
So repeats count for nothing here. The median stays, except where it shows a closed outline that
some other time lacks.
"""

import numpy as np

from daskbgi.core.filters import dilate, gap, slopes
from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.regions import regions, rims
from daskbgi.scene.cells import CELL, blur, spread
from daskbgi.scene.light.transfer import PEDESTAL, REACHES, fit

TIMES = 12  # at which the scene is held against the median
LEVELS = (12, 24, 45, 75, 115)  # of difference at which regions are cut out
CLOSED = 0.28  # mean outline along a region's border, from -1 to 1, that marks a thing
LARGE = 4.0  # what is added to that for a region as large as the picture, as light covers much
CHANCE = 6.0  # pixels of outline that light alone gives a small region
BACKED = 0.6  # share of its difference from the median within which the next sample backs one
FAINT = 6.0  # levels of difference at which an outline counts half
HAZY = 0.85  # share of the edges around a region that a clear sample keeps
STARK = 60.0  # levels of difference from which on haze is less and less of an explanation
AROUND = 3.0  # pixels over which the light beside a region is carried into it
COARSE = 2  # passes of the fit, which leave its gain too smooth to take on a thing's colour


def cleared(picture: Array, samples: Array, known: Array) -> Array:
    """Return a median ``picture`` without its things.

    ``samples`` (samples, 3, rows, columns) are in time order, and ``known`` is as for ``fit``.
    """
    some = spread(len(samples), TIMES)
    changes, _ = fit(samples[some], picture, known[some], REACHES[:COARSE])
    others = np.array(
        [to_bytes(c.apply(s, CELL)) for c, s in zip(changes, samples[some], strict=True)]
    )
    edges, *other_edges = slopes(np.array([picture, *others])).max(axis=0).astype(np.float32)
    result, best = picture.copy(), np.zeros(picture.shape[1:], np.float32)
    for number, (other, kept) in enumerate(zip(others, other_edges, strict=True)):
        apart = gap(other, picture, axis=0)
        # The ground shows before a thing comes, after it goes, or in several samples in a row.
        # Anything else in a single sample is more likely a passer-by before a fixture.
        backed = np.ones(apart.shape, bool)
        if 0 < number < len(others) - 1:
            backed = (
                gap(others[[number - 1, number + 1]], other, axis=1).min(axis=0) < BACKED * apart
            )
        # Fog and dusk take edges away from the whole neighbourhood, and so prove nothing.
        had, kept = blur(np.array([edges, kept]) * (dilate(apart) < LEVELS[1]), 2 * AROUND)
        clear = np.minimum((kept + 0.1) / (HAZY * had + 0.1), 1) ** 2
        stark = (dilate(dilate(dilate(apart))) - np.float32(STARK)) / STARK
        clear = np.maximum(clear, stark.clip(0, 1))
        for level in LEVELS:
            merit = dilate(dilate(_things(apart > level, picture, other, clear, backed)))
            if (better := merit > best).any():
                np.copyto(result, _blended_in(other, picture, merit > 0), where=better)
                np.maximum(best, merit, out=best)
    return result


def _things(differs: Array, picture: Array, other: Array, clear: Array, backed: Array) -> Array:
    """Return for each pixel how well its region passes for a thing in ``picture``, or 0."""
    solid = dilate(~dilate(~differs))  # thin lines are edges that moved a little
    solid = ~dilate(~dilate(solid))
    numbers, (last, inside, outside) = regions(solid), rims(solid)
    thing, beside, ground, beyond = (
        each.reshape(3, -1).take(places, axis=1)
        for each in (picture, other)
        for places in (inside, outside)
    )
    # The edge has to be gone from the other sample, and from the picture once that is put in.
    left = np.add(gap(ground, beside, axis=0), gap(ground, beyond, axis=0), dtype=np.float32) / 2
    gone = gap(thing, beside, axis=0) * clear.take(outside) - left
    votes = (gone / (gap(thing, ground, axis=0) + np.float32(FAINT))).clip(-1, 1)
    owners = numbers.take(last)
    needed = CLOSED + LARGE * np.bincount(numbers.ravel())[owners] / numbers.size
    surplus = np.bincount(owners, votes - needed, numbers.max() + 1) - CHANCE
    surplus *= np.bincount(numbers.ravel(), backed.ravel() - 0.5) > 0
    return np.maximum(surplus, 0).astype(np.float32)[numbers]


def _blended_in(other: Array, picture: Array, inside: Array) -> Array:
    """Give another sample the light that the picture has just outside some regions."""
    ratio = np.log((picture + np.float32(PEDESTAL)) / (other + np.float32(PEDESTAL)))
    weights = ~inside / (1 + np.square(np.abs(ratio).max(axis=0) / np.float32(0.3)))
    near, far = (blur(np.array([weights, *(weights * ratio)]), n * AROUND) for n in (1, 3))
    sums = near + far / 20
    return to_bytes((other + np.float32(PEDESTAL)) * np.exp(sums[1:] / (sums[0] + 1e-3)) - PEDESTAL)
