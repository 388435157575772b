"""Map samples onto the light of one state."""

import numpy as np

from daskbgi.core.frames import Array, to_bytes
from daskbgi.scene.cells import CELL, cut, detail, levels, spread, strength
from daskbgi.scene.light.exposure import CLIPPED
from daskbgi.scene.light.transfer import ALIKE, mapping
from daskbgi.scene.registration.view_search import PROBES
from daskbgi.scene.scene import Scene

BLURRED = 0.5  # trust in the most smeared sample, which may still be the only view of a place
KNEE = 215  # level from which cameras compress highlights, and then clip them


def relight(previews: Array, scene: Scene, state: int) -> tuple[Array, Array]:
    """Map every sample onto the typical exposure of one lighting state.

    Parameters
    ----------
    previews
        Registered, uint8 (samples, 3, rows, columns). They are not changed.

    Returns
    -------
    previews
        The same array if there was nothing to correct.
    trust
        float32 (samples,): 1 in ``state``, less for samples that are mapped from another or
        smeared by shake, and 0 for those that were dropped or cannot be mapped.
    """
    trust = (scene.states == state).astype(np.float32)
    if scene.warps is not None:
        trust[trust > 0] = _sharpness(previews, np.flatnonzero(trust))
    others = [other for other in range(scene.states.max() + 1) if other != state]
    if scene.gains is None and not others:
        return previews, trust

    relit = previews.copy()
    if scene.gains is not None:
        _expose(relit, scene.gains, scene.states)
    targets = _probes(np.flatnonzero(trust))
    for other in others:
        members = np.flatnonzero(scene.states == other)
        # Colour cannot be made from infrared, nor the reverse: materials change their brightness.
        alike = (other in scene.grey) == (state in scene.grey)
        if alike and (change := mapping(relit[_probes(members)], relit[targets])):
            trust[members] = change.trust
            for index in members:
                relit[index] = to_bytes(change(relit[index]))
    return relit, trust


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


def _expose(previews: Array, gains: Array, states: Array) -> None:
    """Bring the samples of each state to its typical exposure, in place."""
    for state in range(states.max() + 1):
        members = np.flatnonzero(states == state)
        unchanged = members[np.argsort(np.abs(gains[members] - 1).max(axis=1), kind="stable")[:3]]
        usual = np.sort(previews[unchanged], axis=0)[len(unchanged) // 2]
        changed = members[(gains[members] != 1).any(axis=1)]
        if not len(changed):
            continue
        some = _probes(members)
        wanted = np.median(levels(previews[some]) * gains[some, :, None], axis=0)
        for index in changed:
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
