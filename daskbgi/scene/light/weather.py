"""Light that keeps changing, as it does outdoors: is it so, and which samples are typical of it?"""

import numpy as np

from daskbgi.core.filters import median
from daskbgi.core.frames import Array
from daskbgi.scene.cells import FAINT, cut, detail, repeating, spread, strength
from daskbgi.scene.cells import levels as cell_levels
from daskbgi.scene.light.transfer import PEDESTAL, fit

PROBES = 12  # samples on which the light is judged
STEADY = 0.06  # share of the cells that repeat exactly under steady light, even behind a crowd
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
    even = levels * np.exp(-np.nan_to_num(gains[some]))[..., None]
    pairs = np.triu_indices(len(some), 1)
    if (
        len(some) < 2
        or not matched[some].any()
        or max(np.median(repeating(one, one)[pairs]) for one in (levels, even)) > STEADY
    ):
        return False
    _, missed = fit(previews[some], median(previews[some]), matched[some], sure=True)
    return bool(np.median(np.quantile(missed, 0.9, axis=(1, 2))) < EXPLAINED)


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
