"""Sort the samples of a recording by view and by light."""

from dataclasses import replace

import numpy as np

from daskbgi.core.errors import InputError
from daskbgi.core.frames import Array
from daskbgi.scene.cells import CELL, grid, levels, spread
from daskbgi.scene.damage import damaged
from daskbgi.scene.light import states as lighting
from daskbgi.scene.light.exposure import gains, measure
from daskbgi.scene.light.kinds import DAY, kinds_of
from daskbgi.scene.light.weather import clarity, is_still, is_uneven, typical
from daskbgi.scene.registration.dominant_view import blank, dominant_view
from daskbgi.scene.registration.warping import IDENTITY, warp_all
from daskbgi.scene.scene import DROPPED, Scene, shares_of

GLANCE = 128  # samples that have to look steady and evenly lit for the others to be taken as such
SCATTERED = 0.038  # logarithm by which the scenery departs from one gain, if that will not do

_BLANK = "are blank (darkness, thick fog or something before the lens) and were left out"
_ELSEWHERE = "show another view (the camera was moved, or two cameras are mixed) and were left out"
_DAMAGED = "are smeared or partly grey, as lost data leaves a picture, and were left out"
_BUMPED = "were taken with the camera slightly moved, and were aligned to the rest"
_LOST = "little fixed scenery was found: the camera may move, or the scene is hardly ever seen"


def survey(previews: Array, times: Array, factor: int = 8) -> Scene:
    """Find the dominant view, the camera's shake and the lighting states.

    Parameters
    ----------
    previews
        uint8 (samples, 3, rows, columns), in time order.
    times
        Seconds (samples,).
    factor
        How many pixels of the footage lie along one of a preview.

    Raises
    ------
    InputError
        If the camera moves throughout.
    """
    count, _, rows, columns = previews.shape
    times = np.asarray(times, float)
    plain = Scene(np.zeros(count, int), [DAY], [DAY], np.ones(count, bool))
    if min(rows, columns) < 3 * CELL:
        return plain
    if count > 2 * GLANCE:
        some = spread(count, GLANCE)
        glance = survey(previews[some], times[some], factor)
        if (
            not glance.states.any()
            and glance.warps is None
            and glance.gains is None
            and not glance.uneven
        ):
            return replace(
                plain, labels=glance.labels, kinds=glance.kinds, warnings=glance.warnings
            )
    brightness = levels(previews)
    empty = blank(previews, brightness)
    broken, kinds = np.zeros(count, bool), np.full(count, "", object)
    broken[~empty] = damaged(_part(previews, ~empty))
    whole = ~(empty | broken)
    kinds[whole] = kinds_of(_part(previews, whole), brightness[whole])
    if count == 1:
        return replace(plain, labels=[str(kinds[0])], kinds=[str(kinds[0])])

    shares, cells = shares_of(times), grid(rows, columns)
    states, warps = np.full(count, DROPPED), np.tile(IDENTITY, (count, 1, 1))
    matched, bumped = np.zeros((count, len(cells.inner)), bool), np.zeros(count, bool)
    names, lost = sorted(set(kinds[whole])), []
    # Day and night share too little detail to be aligned to each other, so each has its own view.
    for kind in names:
        own = np.flatnonzero(kinds == kind)
        try:
            view = dominant_view(_part(previews, own), brightness[own], shares[own], factor)
        except InputError:
            if 2 * len(own) >= whole.sum():
                raise
            continue
        warps[own], matched[own], bumped[own] = view.warps, view.matched, view.bumped
        lost.append(view.lost)
        own, templates = own[view.kept], view.templates[view.kept]
        brightness[own] = levels(warp_all(_part(previews, own), templates))
        # A whole day has sun and cloud, and a whole night has lamps that go off. Each stays one.
        found = np.zeros(len(own), int)
        if len(names) == 1:
            found = _switched(_part(previews, own), brightness[own], matched[own])
        states[own] = states.max() + 1 + _borrow(found, times[own])
    if states.max() < 0:
        raise InputError("the camera moves throughout, and a background needs a fixed camera")

    members = states == np.arange(states.max() + 1)[:, None]
    factors, usual, uneven = np.ones((count, 3), np.float32), states >= 0, []
    details = np.ones(len(members))
    for number, state in enumerate(members):
        light = measure(brightness[state], matched[state], cells)
        scattered = np.count_nonzero(light.scatter > SCATTERED) > state.sum() / 2
        if len(names) > 1:
            uneven.append(kinds[state][0] != DAY or not is_still(brightness[state], light.gain))
        else:
            uneven.append(
                scattered and is_uneven(_part(previews, state), light.gain, matched[state])
            )
        if uneven[-1] or len(members) > 1:
            sizes = clarity(previews[state])
            details[number] = np.quantile(sizes, 0.8)
        if uneven[-1]:
            usual[state] = typical(brightness[state], sizes)
        else:
            factors[state] = gains(light, shares[state])
    of_state = [str(kinds[state][0]) for state in members]
    order = lighting.rank(of_state, members.sum(axis=1), members @ shares, details)
    of_state, members = [of_state[index] for index in order], members[order]
    level = np.array([np.median(brightness[state].mean(axis=(1, 2))) for state in members])

    notes = {
        "blank": (empty, _BLANK),
        "damaged": (broken, _DAMAGED),
        "another view": (whole & (states < 0), _ELSEWHERE),
        "camera moved slightly": (bumped & (states >= 0), _BUMPED),
    }
    return Scene(
        np.where(states < 0, DROPPED, members.argmax(axis=0)),
        lighting.labels(of_state, level + 1),
        of_state,
        usual,
        warps if (warps != IDENTITY).any() else None,
        [_LOST] * all(lost),
        {reason: note for reason, note in notes.items() if note[0].any()},
        factors if (factors != 1).any() else None,
        matched,
        tuple(np.flatnonzero(np.array(uneven)[order]).tolist()),
    )


def _switched(previews: Array, brightness: Array, matched: Array) -> Array:
    """Number the states that switches make. If the commonest is itself unsteady, it is weather."""
    light = measure(brightness, matched, grid(*previews.shape[2:]))
    found = lighting.split(light, lighting.MOST)
    if found.max() <= 0:
        return found
    most = found == np.bincount(found[found >= 0]).argmax()
    return found * (not is_uneven(previews[most], light.gain[most], matched[most]))


def _part(previews: Array, which: Array) -> Array:
    """Return ``previews[which]``, without a copy if that is all of them."""
    return previews if len(np.arange(len(previews))[which]) == len(previews) else previews[which]


def _borrow(states: Array, times: Array) -> Array:
    """Give samples whose light was not seen the state of the nearest in time."""
    known = np.flatnonzero(states >= 0)
    if not len(known):
        return np.zeros_like(states)
    nearest = np.interp(times, times[known], np.arange(len(known))).round().astype(int)
    return np.where(states >= 0, states, states[known[nearest]])
