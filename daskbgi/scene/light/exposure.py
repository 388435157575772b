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
GREY = 3.0  # levels of colour, beyond a uniform tint, that infrared pictures stay under
COLOURED = 0.15  # share of the scenery that has colour in a colour picture
PARKED = 0.35  # share of the picture that parked things cover at most


class Light(NamedTuple):
    """The light on each sample of a view. NaN stands for what could not be seen."""

    gain: Array  # (samples, 3): logarithm of the exposure, against the usual
    scatter: Array  # (samples,): how far the cells depart from that gain, as a median
    pattern: Array  # (samples, zones): logarithm of each zone's brightness, beyond the gain
    colour: Array  # (samples,): whether the scenery shows in colour
    tinted: Array  # (samples,): whether anything does, which rules out infrared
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
    return Light(
        measured,
        scatter,
        np.transpose(pattern),
        has_colour(levels[..., grid.inner], matched[:, grid.inner]),
        _colours(levels).max(axis=(1, 2)) > 4 * GREY,
        level,
        seen.mean(axis=1),
    )


def has_colour(levels: Array, matched: Array) -> Array:
    """Tell which samples show the scenery in colour, and not in infrared or another grey.

    Coloured things in front of grey scenery do not count: the colour has to repeat from sample
    to sample, in cells that the all-grey samples show as well or over more than a parked thing.
    """
    colours = _colours(levels)
    grey = (np.abs(colours).max(axis=1) > GREY).mean(axis=1) < COLOURED / 2
    shared = matched[~grey] & (4 * matched[grey].sum(axis=0) >= grey.sum())
    known = shared.sum(axis=0) >= np.clip(len(shared), 1, 3)
    # A few grey samples are more likely a clear view of grey scenery than a night.
    share = 2 * PARKED if 0 < grey.sum() < max(len(grey) / 5, min(3, len(shared) - 1)) else COLOURED
    needed = share * max(known.sum(), len(known) / (3 if len(shared) > 2 else 1.5))
    in_shared = np.sum(known & _lasting(colours[~grey], shared)) > needed
    all_over = len(shared) > 5 and _lasting(colours[~grey], shared | True).mean() > PARKED
    return ~grey & (in_shared or all_over)


def _colours(levels: Array) -> Array:
    """Return how far each channel of each cell departs from its sample's uniform tint."""
    brightness = levels.mean(axis=1, keepdims=True)
    return levels - np.median(levels / (brightness + 1e-3), axis=2, keepdims=True) * brightness


def _lasting(colours: Array, chosen: Array) -> Array:
    """Find the cells that lean to one colour in nearly all of the chosen samples."""
    leaning = np.concatenate([colours > GREY, colours < -GREY], axis=1) & chosen[:, None]
    return leaning.sum(axis=0).max(axis=0) > 0.75 * chosen.sum(axis=0)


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
