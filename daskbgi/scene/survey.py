"""Sort the samples of a recording by view and by light."""

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.scene.cells import CELL, grid, levels, spread
from daskbgi.scene.light import states as lighting
from daskbgi.scene.light.exposure import Light, measure
from daskbgi.scene.registration.dominant_view import frame
from daskbgi.scene.registration.warping import IDENTITY, warp_all
from daskbgi.scene.scene import DROPPED, Scene, shares_of

GLANCE = 128  # samples that have to look steady and evenly lit for the others to be taken as such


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
    plain = Scene(np.zeros(count, int))
    if count < 2 or min(rows, columns) < 3 * CELL:
        return plain
    if count > 2 * GLANCE:
        some = spread(count, GLANCE)
        glance = survey(previews[some], times[some], factor)
        if not glance.states.any() and glance.warps is None and glance.gains is None:
            return Scene(plain.states, warnings=glance.warnings)

    brightness, cells, shares = levels(previews), grid(rows, columns), shares_of(times)
    framing = frame(previews, brightness, times, factor)
    labels, lights = np.full(count, -1), []
    for members, matched, warps in framing.groups:
        for index in np.flatnonzero((warps != IDENTITY).any(axis=(1, 2))):
            aligned = warp_all(previews[members[[index]]], warps[[index]])
            brightness[members[index]] = levels(aligned)[0]
        lights.append(measure(brightness[members], matched, cells))
        found = lighting.group(lights[-1])
        labels[members] = np.where(found < 0, -1, found + labels.max() + 1)

    kept, matched, _ = map(np.concatenate, zip(*framing.groups, strict=True))
    light = Light(*map(np.concatenate, zip(*lights, strict=True)))
    states, gains, grey = np.full(count, DROPPED), np.ones((count, 3), np.float32), []
    if labels.max() >= 0:
        states[kept] = lighting.rank(labels[kept], light, shares[kept])
    for state in range(states.max() + 1):
        own = states[kept] == state
        # Against its own state a sample's light is even, where against all it need not be.
        members = kept[own] if states.max() else kept
        alone = measure(brightness[members], matched[own], cells) if states.max() else light
        gains[members] = lighting.gains(alone, shares[members])
        if light.colour[own].mean() < 0.5:
            grey.append(state)
    states[kept] = _borrow(states, times)[kept]
    drifts = gains if (gains != 1).any() else None
    return Scene(states, framing.warps, framing.warnings, drifts, tuple(grey))


def _borrow(states: Array, times: Array) -> Array:
    """Give samples whose light was not seen the state of the nearest in time."""
    known = np.flatnonzero(states >= 0)
    if not len(known):
        return np.zeros_like(states)
    nearest = np.interp(times, times[known], np.arange(len(known))).round().astype(int)
    return np.where(states >= 0, states, states[known[nearest]])
