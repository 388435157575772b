"""Group samples into a few lighting states, and choose the one to show."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from daskbgi.core.frames import Array
from daskbgi.scene.cells import median_where, spread
from daskbgi.scene.light.exposure import MEASURED, Light

MOST = 4  # states at most
APART = 0.11  # logarithm of brightness, root mean square over the zones, between two states
FLICKER = 3.0  # times the change from sample to sample by which two states differ at least
WINDOW = 5  # samples in a row that tell the light together, where each shows little
SWITCH = 0.2  # logarithm of a jump in gain that is a switch and not a drift
DRIFT = 0.15  # weight of a drift in gain, which is divided out exactly, against a change of pattern
RARE = 0.05  # share of the samples under which a state is only a passage between others
OPEN = 0.5  # share of the cells in which scenery shows, if little hides or shades it
STARK = 0.55  # logarithm of a change in brightness that is a state however little is seen
ENOUGH = 0.1  # share of the samples in which colour or good light is seen well enough to be shown
DIM = 50  # level under which a state is poorly seen, if another is twice as bright
EVEN = 2.5  # times its scatter over the cells that a change of exposure has to be
HELD = 0.35  # share of a state's time at one exposure that makes it the typical one
DRIFTING = 0.07  # logarithm of a gain that few samples reach if the exposure is constant
STEADY = 0.012  # logarithm of a gain that is not worth dividing out: 1.5 levels at mid-grey


def group(light: Light) -> Array:
    """Label the samples of one view by their light, from 0; -1 where it was not seen."""
    known = np.flatnonzero(np.isfinite(light.level))
    labels = np.full(len(light.level), -1)
    gain = light.gain.mean(axis=1)
    features = light.pattern + DRIFT * gain[:, None]
    for colour in np.unique(light.colour[known]):
        kind = known[light.colour[known] == colour]
        plateaus = _plateaus(gain[kind])
        for plateau in np.unique(plateaus):
            members = kind[plateaus == plateau]
            hidden = len(members) > 4 * WINDOW and np.median(light.seen[members]) < OPEN / 2
            labels[members] = (
                labels.max() + 1 + _patterns(features[members], WINDOW if hidden else 1)
            )
    return labels


def rank(labels: Array, light: Light, shares: Array) -> Array:
    """Merge rare labels into their like, and number the states: 0 to show, then by size.

    ``shares`` is the part of the recording that each sample stands for.
    """
    labels = labels.copy()
    while True:
        names, counts = np.unique(labels[labels >= 0], return_counts=True)
        members = labels == names[:, None]
        level, grey = median_where(light.level, members), median_where(light.colour, members) < 0.5
        pattern = np.nan_to_num(light.pattern)
        pattern += (np.log(light.level) - pattern.mean(axis=1))[:, None]
        centres = median_where(pattern.T[:, None], members).T
        apart = _apart(centres, centres) + 10 * (grey != grey[:, None]) + np.diag(counts * np.inf)
        nearest = apart.min(axis=1, initial=np.inf)
        # Shade cast by what hides the scene differs in each sample, where a real light repeats.
        scatter = median_where(_apart(centres, pattern), members)
        repeated = (counts > 2) & (nearest > FLICKER**2 * scatter)
        lasting = counts >= WINDOW * np.maximum(np.count_nonzero(np.diff(members), axis=1), 2)
        several = (counts > 1) | (counts.sum() < 4)
        open_view = several & (median_where(light.seen, members) > OPEN)
        passing = (nearest < APART) | ((counts < RARE * counts.sum()) & (nearest < 1))
        passing |= ~(repeated | lasting | open_view) & (nearest < STARK)
        if len(names) <= MOST and not passing.any():
            break
        lost = np.argmin(np.where(passing if passing.any() else True, counts * nearest, np.inf))
        labels[members[lost]] = names[apart[lost].argmin()]

    tinted = members @ light.tinted.astype(float) > counts / 3
    fit, lengths = np.ones(len(names), bool), members @ shares
    for better in (level >= min(DIM, level.max(initial=0) / 2), ~grey, tinted):
        if lengths[fit & better].sum() >= ENOUGH * lengths.sum():
            fit &= better
    # Brightness only settles a near tie.
    merit = lengths * level**0.15
    order = np.lexsort((-lengths, merit != merit[fit].max(initial=0)))
    states = np.full(len(labels), -1)
    for state, index in enumerate(order):
        states[members[index]] = state
    return states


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
    if np.mean(clear & (size > DRIFTING)) < 3 * RARE:
        clear = (size > np.maximum(DRIFTING, 2 * EVEN * light.scatter)) & (light.seen > OPEN / 2)
    return np.exp(np.where(clear[:, None], away, 0))


def _plateaus(gain: Array) -> Array:
    """Number the levels between which the gain jumps, with hardly a sample on the way."""
    ordered = np.sort(gain)
    skip = 1 + int(RARE * len(gain))
    # Few samples of a drift leave wide gaps too, so a jump has to stand out from the other steps.
    usual = np.quantile(np.diff(ordered), 0.5, method="lower") if len(gain) > 2 else STARK / 8
    jumps = ordered[skip:] - ordered[:-skip] > max(SWITCH, 5 * skip * usual)
    widest = sliding_window_view(np.diff(ordered, append=ordered[-1]), skip)
    cuts = np.flatnonzero(jumps) + widest[:-1][jumps].argmax(axis=1)
    return np.searchsorted(np.unique(ordered[cuts]), gain)


def _patterns(features: Array, window: int) -> Array:
    """Cluster samples by how the light falls on the zones, as a running median sees it."""
    padded = np.pad(features, ((window // 2, window // 2), (0, 0)), mode="reflect")
    nearby = sliding_window_view(padded, window, axis=0)
    features = median_where(nearby, np.isfinite(nearby))
    some = features[spread(len(features), MEASURED)]
    apart = _apart(some, some)
    # Light lasts, while the shade of leaves and passers-by differs from one sample to the next.
    stride = max(1, len(some) // 32)
    soon = np.concatenate([np.diag(apart, lag * stride) for lag in (window, window + 1)])
    limit = max(APART, FLICKER * np.quantile(soon, 0.3, method="lower")) if len(some) > 2 else APART
    if np.quantile(apart, 1 - RARE) < limit:
        return np.zeros(len(features), int)

    from sklearn.cluster import AgglomerativeClustering

    found = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=limit
    ).fit_predict(apart)
    centres = median_where(
        some.T[:, None], (found == np.unique(found)[:, None]) & np.isfinite(some.T[:, None])
    )
    return _apart(features, centres.T).argmin(axis=1)


def _apart(first: Array, second: Array) -> Array:
    """Return the root mean square difference of each pair of rows, over the zones seen in both.

    The zone that differs most is left out, as one shadow is no change of light.
    """
    squares = np.square(first[:, None] - second)
    seen = np.isfinite(squares).sum(axis=2)
    squares = np.nan_to_num(squares)
    return np.sqrt(
        np.maximum(squares.sum(axis=2) - squares.max(axis=2), 0) / np.maximum(seen - 1, 8)
    )
