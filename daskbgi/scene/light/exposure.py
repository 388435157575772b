"""Measure the light on each sample, from the cells in which it shows the scenery."""

from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.scene.cells import Grid, median_where, spread
from daskbgi.scene.registration.alignment import FEWEST

BLACK = 2.0  # levels added before a logarithm, so that noise in the dark stays small
CLIPPED = 245  # level of a cell above which it no longer follows the light
DARK = 12.0  # level under which noise and glare outweigh the light
MEASURED = 128  # samples at most that set a cell's usual level
EVEN = 2.5  # times its scatter over the cells that a change of exposure has to be
HELD = 0.35  # share of a state's time at one exposure that makes it the typical one
DRIFTING = 0.07  # logarithm of a gain that few samples reach if the exposure is constant
STEADY = 0.012  # logarithm of a gain that is not worth dividing out: 1.5 levels at mid-grey
OFTEN = 0.15  # share of the samples that have to reach such a gain for the exposure to drift
SEEN = 0.25  # share of the cells from which a lone sample's gain is believed


class Light(NamedTuple):
    """The light on each sample of a view. NaN stands for what could not be seen."""

    gain: Array  # (samples, 3): logarithm of the exposure, against the usual
    scatter: Array  # (samples,): how far the cells depart from that gain, as a median
    pattern: Array  # (samples, zones): logarithm of each zone's brightness, beyond the gain
    level: Array  # (samples,): brightness of the scenery
    seen: Array  # (samples,): share of the cells that told all this


def measure(levels: Array, matched: Array, grid: Grid) -> Light:
    """Split cell levels (samples, 3, cells) into the scenery and the light, by median polish.

    Only cells that are ``matched`` (samples, cells) count. Where they are too few, as on plain
    walls, the cells that follow one gain stand in for them, provided that most do.
    """
    logs = np.log(levels + np.float32(BLACK))
    some = spread(len(logs), MEASURED)
    known = matched[some].any(axis=0)
    witnesses = np.where(known, matched[some], True).T
    gain = np.zeros((len(logs), 3, 1), np.float32)
    for _ in range(2):
        usual = median_where((logs - gain)[some].transpose(1, 2, 0), witnesses)
        change = logs - usual
        seen = _seen(change[:, 1], usual[1], matched)
        unclipped = (
            seen[:, None] & (np.maximum(levels, np.exp(usual)) < CLIPPED) & (usual > np.log(DARK))
        )
        usable = np.where(unclipped.sum(axis=2, keepdims=True) >= FEWEST, unclipped, seen[:, None])
        measured = median_where(change, usable)
        gain = np.nan_to_num(measured)[..., None]

    # A channel that is nearly black says little, so it leans on the others.
    bright = np.exp(usual)
    share = np.square(bright.mean(axis=1))
    common = (measured @ share / share.sum())[:, None]
    measured = common + (measured - common) * share / (share + DARK**2)
    rest = ((change - gain) * (bright / (bright.sum(axis=0) + 3 * DARK))).sum(axis=1)
    scatter = median_where(np.abs(rest), seen)
    # A few cells that disagree have matched by chance.
    measured[(seen.mean(axis=1) < 0.15) & (scatter > 0.1)] = np.nan
    zones = [(rest[:, zone], seen[:, zone]) for zone in grid.zones.T > 0 if zone.any()]
    pattern = [np.where(m.sum(axis=1) >= 2, median_where(r, m), np.nan) for r, m in zones]
    level = bright.mean() * np.exp(measured.mean(axis=1) + np.nan_to_num(pattern).mean(axis=0))
    return Light(measured, scatter, np.transpose(pattern), level, seen.mean(axis=1))


def gains(light: Light, shares: Array) -> Array:
    """Return the factors (samples, 3) that bring the samples of a state to its typical exposure.

    That is one that was held for long, or else the median, and so never lies between two. Samples
    that show more count more, as a camera's automatic exposure follows what stands before it.
    """
    known = np.isfinite(light.level)
    if not known.any():
        return np.ones_like(light.gain)
    level = light.gain[known].mean(axis=1)
    weights = (shares * (1 + light.seen) ** 6)[known]
    middle = np.quantile(level, 0.5, weights=weights, method="inverted_cdf")
    some = level[spread(len(level), MEASURED)]
    held = (np.abs(some[:, None] - level) < STEADY) @ weights
    if held.max() > HELD * weights.sum():
        middle = some[held.argmax()]
    away = np.median(light.gain[known][np.abs(level - middle) < STEADY / 2], axis=0) - light.gain
    # Shade from things in front darkens unevenly, and must not be brightened into scenery.
    size = np.abs(away).max(axis=1)
    clear = size > np.maximum(STEADY, EVEN * light.scatter)
    if np.mean(clear & (size > DRIFTING)) < OFTEN:
        clear = (size > np.maximum(DRIFTING, 2 * EVEN * light.scatter)) & (light.seen > SEEN)
    return np.exp(np.where(clear[:, None], away, 0))


def _seen(change: Array, usual: Array, matched: Array) -> Array:
    """Return the cells that tell the light on each sample: none, if too few do."""
    few = matched.sum(axis=1) < 2 * FEWEST
    middle = np.median(change[few], axis=1, keepdims=True)
    # Tight enough that something flat in front of the scenery does not pass for it.
    follow = np.abs(change[few] - middle) < 0.03 + 0.15 * np.subtract(
        *np.quantile(usual, [0.8, 0.2])
    )
    seen = matched.copy()
    seen[few] = np.where(follow.mean(axis=1, keepdims=True) > 0.6, follow, matched[few])
    return seen & (seen.sum(axis=1, keepdims=True) >= FEWEST)
