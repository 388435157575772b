"""Map samples onto the light of one state."""

from typing import NamedTuple

import numpy as np

from daskbgi.core.filters import median
from daskbgi.core.frames import Array, to_bytes
from daskbgi.scene.cells import CELL, cut, detail, levels, spread, strength
from daskbgi.scene.light.exposure import CLIPPED, MEASURED
from daskbgi.scene.light.kinds import DAY
from daskbgi.scene.light.transfer import PEDESTAL, fit
from daskbgi.scene.light.usual import cleared
from daskbgi.scene.light.weather import fogged
from daskbgi.scene.registration.view_search import PROBES
from daskbgi.scene.scene import Scene

ALIKE = 10  # levels within which two pictures of a place agree
MAPPED = 0.9  # trust in a sample from twilight or another state, if it maps perfectly
ROUGH = 0.2  # logarithm by which a quarter of a relit sample is off when shadows pass for objects
SPOTLIT = 0.012  # share of the cells that a lamp lights beyond what a smooth gain can follow
BLURRED = 0.5  # trust in the most smeared sample, which may still be the only view of a place
KNEE = 215  # level from which cameras compress highlights, and then clip them


class Relit(NamedTuple):
    """Samples in the light of one state.

    Attributes
    ----------
    images
        uint8 (samples, 3, rows, columns): the very previews, if there was nothing to correct.
    trust
        float32 (samples,): 1 in the state, less for samples that are mapped from another light or
        smeared by shake, and 0 for those that were dropped or cannot be mapped.
    usual
        If the state's light keeps changing, the picture (3, rows, columns) that all were fitted to.
    """

    images: Array
    trust: Array
    usual: Array | None = None


def relight(previews: Array, scene: Scene, state: int) -> Relit:
    """Map registered previews, uint8 (samples, 3, rows, columns), onto the light of one state."""
    own = scene.states == state
    trust = (own & scene.typical).astype(np.float32)
    usual = np.flatnonzero(trust)
    if scene.warps is not None:
        trust[usual] = _sharpness(previews, usual)
    # Colour cannot be made from infrared, nor a day from a night.
    kindred = np.isin(scene.states, np.flatnonzero(np.array(scene.kinds) == scene.kinds[state]))
    fitted = np.flatnonzero(kindred & ((trust == 0) | (state in scene.uneven)))
    if scene.gains is None and not len(fitted):
        return Relit(previews, trust)
    relit, target = previews.copy(), None
    if scene.gains is not None:
        _expose(relit, scene.gains, usual)
    if len(fitted) and scene.matched is not None:
        target = median(relit[usual[spread(len(usual), MEASURED)]])
        known = scene.matched[fitted] & (4 * scene.matched[usual].sum(axis=0) >= len(usual))
        if state in scene.uneven:
            clear = ~fogged(previews[fitted], target)
            if scene.kinds[state] != DAY:  # twilight would leave a patch of daylight
                clear = scene.typical[fitted]
            target = cleared(target, previews[fitted[clear]], known[clear])
        changes, missed = fit(previews[fitted], target, known, sure=state not in scene.uneven)
        for index, change in zip(fitted, changes, strict=True):
            relit[index] = to_bytes(change.apply(previews[index], CELL))
        missed = missed.reshape(known.shape)
        rough = np.quantile(missed, 0.75, axis=1) / ROUGH
        usable = known.any(axis=1)
        logs = np.log(levels(relit[usual]) + PEDESTAL)
        steady = np.ptp(logs, axis=0).max(axis=0) < ROUGH
        for other in set(scene.states[fitted]) - {state}:
            # What changed at the switch, and at no other time, is light.
            members = scene.states[fitted] == other
            usable[members] &= np.mean(steady & (missed[members].min(axis=0) > ROUGH)) < SPOTLIT
        earned = MAPPED * np.clip(1 - rough, own[fitted] / 2, 1) * usable
        trust[fitted] = np.where(trust[fitted] > 0, trust[fitted], earned)
    return Relit(relit, trust, target if state in scene.uneven else None)


def _sharpness(previews: Array, members: Array) -> Array:
    """Rate a shaking camera's samples from BLURRED to 1, as a jolt smears the frame it falls in."""
    sizes = np.array([strength(cut(detail(previews[[index]])))[:, 0] for index in members])
    sizes /= previews[members, 1, ::CELL, ::CELL].mean(axis=(1, 2))[:, None] + 1
    usual = np.median(sizes, axis=0)
    strong = usual >= np.median(usual)
    kept = np.median(sizes[:, strong] / (usual[strong] + 1e-9), axis=1)
    return np.clip(kept / (0.85 * np.quantile(kept, 0.9) + 1e-9), BLURRED, 1)


def _probes(members: Array) -> Array:
    return members[spread(len(members), PROBES)]


def _expose(previews: Array, gains: Array, members: Array) -> None:
    """Bring some samples of one state to its typical exposure, in place."""
    unchanged = members[np.argsort(np.abs(gains[members] - 1).max(axis=1), kind="stable")[:3]]
    usual = median(previews[unchanged])
    some = _probes(members)
    wanted = np.median(levels(previews[some]) * gains[some, :, None], axis=0)
    for index in members[(gains[members] != 1).any(axis=1)]:
        slope, lift = _touch_up(levels(previews[[index]])[0], wanted, gains[index, :, None])
        scaled = previews[index] * slope[..., None]
        scaled += lift[..., None]
        _spare_highlights(scaled, previews[index], usual)
        previews[index] = to_bytes(scaled)


def _spare_highlights(scaled: Array, raw: Array, usual: Array) -> None:
    """Take back as much of a correction as brings a highlight nearer to its usual level.

    Clipped pixels do not follow the exposure, and the sky does not follow the sun.
    """
    where = np.flatnonzero((raw > KNEE) | (scaled > KNEE))
    ends = raw.take(where), scaled.take(where)
    low, high = np.minimum(*ends), np.maximum(*ends)
    share = np.minimum((high - KNEE) / (CLIPPED - KNEE), 1)
    scaled.ravel()[where] += share * (np.clip(usual.take(where), low, high) - ends[1])


def _touch_up(had: Array, wanted: Array, gain: Array) -> tuple[Array, Array]:
    """Turn a gain into a slope and a lift, each (3, 1), as cameras change shadows by more.

    All cells that are nearly right count, plain ones too, unless most of the scenery is hidden.
    """
    missed = wanted - had * gain
    weights = (np.abs(missed).max(axis=0) < 2 * ALIKE) / (1 + np.square(missed / (ALIKE / 2)))
    if weights.mean() < 0.4:
        return gain, np.zeros_like(gain)
    weights *= had < CLIPPED
    weights /= weights.sum(axis=1, keepdims=True) + 1e-6
    middle = (weights * had).sum(axis=1, keepdims=True)
    variance = (weights * np.square(had - middle)).sum(axis=1, keepdims=True)
    tilt = (weights * (had - middle) * missed).sum(axis=1, keepdims=True) / (variance + ALIKE**2)
    return gain + tilt, (weights * missed).sum(axis=1, keepdims=True) - tilt * middle
