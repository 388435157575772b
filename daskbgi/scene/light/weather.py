"""Light that keeps changing, as it does outdoors: is it so, and which samples are typical of it?"""

import numpy as np

from daskbgi.core.filters import median
from daskbgi.core.frames import Array
from daskbgi.scene.cells import FAINT, cut, detail, repeating, spread, strength
from daskbgi.scene.cells import levels as cell_levels
from daskbgi.scene.light.transfer import PEDESTAL, fit

PROBES = 12  # samples on which the light is judged
STEADY = 0.06  # share of the cells that repeat exactly under steady light, even behind a crowd
STILL = 0.22  # share that does so only if no sun or sky changes, as under a roof
EXPLAINED = 0.2  # logarithm within which a change of light explains nine tenths of a picture
HAZY = 0.7  # share of a state's best detail under which a sample is foggy, wet or dim
FOG = 0.5  # share of the usual contrast under which fog would pass for bare ground
ODD = 1.8  # times the usual distance from the typical light that marks twilight
NEAR = 0.08  # logarithm of a distance that is never odd


def is_uneven(previews: Array, gains: Array, matched: Array) -> bool:
    """Tell whether the light on some samples changes from place to place.

    It does if one gain for each sample does not make them alike, and a smooth field of gains does.
    ``gains`` is (samples, 3) and ``matched`` (samples, cells).
    """
    some = spread(len(previews), PROBES)
    levels = cell_levels(previews[some])
    if len(some) < 2 or not matched[some].any() or _repeated(levels, gains[some]) > STEADY:
        return False
    _, missed = fit(previews[some], median(previews[some]), matched[some], sure=True)
    return bool(np.median(np.quantile(missed, 0.9, axis=(1, 2))) < EXPLAINED)


def is_still(levels: Array, gains: Array) -> bool:
    """Tell whether much of a day repeats exactly, by its cell levels (samples, 3, cells)."""
    some = spread(len(levels), PROBES)
    return len(some) > 2 and _repeated(levels[some], gains[some]) > STILL


def _repeated(levels: Array, gains: Array) -> float:
    """Return the share of cells that repeat in a usual pair of samples, but for their exposure."""
    even = levels * np.exp(-np.nan_to_num(gains))[..., None]
    pairs = np.triu_indices(len(levels), 1)
    return max(float(np.median(repeating(one, one)[pairs])) for one in (levels, even))


def clarity(previews: Array) -> Array:
    """Return how much fine detail each sample shows, in levels: a geometric mean over its cells."""
    sizes = (strength(cut(detail(preview[None]))) for preview in previews)
    return np.exp([np.log(size + FAINT).mean() for size in sizes])


def fogged(previews: Array, usual: Array) -> Array:
    """Tell which samples have far less contrast than the ``usual`` picture, for their level."""
    own, wanted = (
        clarity(each) / (each[..., ::4, ::4].mean(axis=(1, 2, 3)) + PEDESTAL)
        for each in (previews, usual[None])
    )
    return own < FOG * min(wanted[0], own.max())


def typical(levels: Array, details: Array) -> Array:
    """Tell which samples of a state are clear, and near its usual light."""
    clear = details >= HAZY * np.quantile(details, 0.8)
    logs = np.log(levels + PEDESTAL)
    away = np.abs(logs - np.median(logs[clear], axis=0)).max(axis=1).mean(axis=1)
    return clear & (away <= max(NEAR, ODD * np.median(away[clear])))
