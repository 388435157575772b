"""Split one kind of light into the states that a switch or a cloud makes, and rank all states.

Light that changes gradually, as a day's does, stays one state. Only a clear gap parts two.
"""

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.scene.cells import otsu
from daskbgi.scene.light.exposure import Light
from daskbgi.scene.light.kinds import DAY, NIGHT

MOST = 4  # states at most
APART = 0.15  # logarithm of brightness, root mean square over the zones, between two states
DISTINCT = 3.5  # times the scatter within them by which two states differ
BETWEEN = 0.12  # share of the samples that may lie halfway between two states
SWITCHED = 1.6  # times that those two limits are eased if the light jumps once and for good
RARE = 0.05  # share of the samples under which a light is only a passage between others
OPEN = 0.5  # share of the cells in which scenery shows, if little hides or shades it
ENOUGH = 0.1  # share of the time for which a light is seen well enough to be shown
POOR = 0.7  # share of the best state's visible detail under which a state is dim or foggy


def split(light: Light, most: int) -> Array:
    """Number the states of one kind of light from 0, with -1 where the light was not seen."""
    zones = np.nan_to_num(light.pattern) + light.gain.mean(axis=1, keepdims=True)
    known = np.isfinite(zones[:, 0])
    states = np.where(known, 0, -1)
    state = 0
    while state <= states.max() < most - 1:
        members = np.flatnonzero(states == state)
        upper = _halves(zones[members], light.seen[members]) if len(members) > 1 else None
        if upper is None:
            state += 1
        else:
            states[members[upper]] = states.max() + 1
    return states


def _halves(zones: Array, seen: Array) -> Array | None:
    """Mark one of two groups of samples that a gap parts, if there is such a gap."""
    centred = zones - zones.mean(axis=0)
    along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    upper = along > otsu(along)
    groups = upper, ~upper
    if min(map(np.sum, groups)) < max(RARE * len(zones), min(2, len(zones) // 2)):
        return None
    centres = [np.median(zones[group], axis=0) for group in groups]
    apart = _size(centres[0] - centres[1])
    scatter = max(np.median(_size(zones[g] - c)) for g, c in zip(groups, centres, strict=True))
    high, low = (np.median(along[group]) for group in groups)
    between = np.mean(np.abs(along - (high + low) / 2) < (high - low) / 4)
    # The shade of leaves and passers-by comes and goes, where a light lasts.
    changes = np.count_nonzero(np.diff(upper))
    lasts = changes <= max(2, min(map(np.sum, groups)) / 3)
    real = lasts or min(np.median(seen[group]) for group in groups) > OPEN
    jump = np.abs(np.diff(along))[np.diff(upper)].min()
    slack = SWITCHED if changes == 1 and jump > (high - low) / 2 else 1
    clear = between <= slack * BETWEEN and apart > max(APART, DISTINCT * scatter / slack**1.5)
    return upper if real and clear else None


def _size(differences: Array) -> Array:
    return np.sqrt(np.square(differences).mean(axis=-1))


def rank(kinds: list[str], counts: Array, lengths: Array, details: Array) -> Array:
    """Order states: the one to show, then the others by length.

    ``counts`` are their samples, ``lengths`` their shares of the time, and ``details`` how
    strongly each shows the scenery's detail. A clear day goes first, then a night in colour.
    """
    names = np.array(kinds)
    fit = np.ones(len(names), bool)
    for better in (names == DAY, names == NIGHT):
        if counts[fit & better].sum() > 1 or lengths[fit & better].sum() >= ENOUGH:
            fit &= better
    fit &= lengths >= ENOUGH * lengths[fit].sum()
    fit &= details >= POOR * details[fit].max()
    # Detail only settles a near tie.
    merit = lengths * details**0.15 * fit
    return np.lexsort((-lengths, np.arange(len(names)) != merit.argmax()))


def labels(kinds: list[str], levels: Array) -> list[str]:
    """Name each state. Several lights with no night among them are brighter and darker."""
    if len(kinds) == 1 or set(kinds) != {DAY}:
        return kinds
    middle = np.sqrt(levels.min() * levels.max())
    return ["brighter" if level >= middle else "darker" for level in levels]
