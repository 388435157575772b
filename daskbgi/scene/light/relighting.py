"""Map samples onto the light of one state."""

import numpy as np

from daskbgi.core.frames import Array, to_bytes
from daskbgi.scene.cells import CELL, cut, detail, grid, levels, median_where, spread, strength
from daskbgi.scene.light.exposure import CLIPPED, MEASURED
from daskbgi.scene.light.transfer import fit
from daskbgi.scene.registration.view_search import PROBES
from daskbgi.scene.scene import Scene

ALIKE = 10  # levels within which two pictures of a place agree
MAPPED = 0.9  # trust in a sample from twilight or another state, if it maps perfectly
ROUGH = 0.12  # logarithm by which a relit sample is typically off when shadows pass for objects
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
    own = scene.states == state
    trust = (own & scene.typical).astype(np.float32)
    usual = np.flatnonzero(trust)
    if scene.warps is not None:
        trust[usual] = _sharpness(previews, usual)
    # Colour cannot be made from infrared, nor a day from a night.
    kindred = np.isin(scene.states, np.flatnonzero(np.array(scene.kinds) == scene.kinds[state]))
    fitted = np.flatnonzero(kindred & ((trust == 0) | (state in scene.uneven)))
    if scene.gains is None and not len(fitted):
        return previews, trust
    relit = previews.copy()
    if scene.gains is not None:
        _expose(relit, scene.gains, usual)
    if len(fitted) and scene.matched is not None:
        usual = usual[spread(len(usual), MEASURED)]
        wanted, known = _usual_levels(previews, usual, scene, state)
        shape = grid(*previews.shape[2:]).shape
        had = levels(previews[fitted]).reshape(-1, 3, *shape)
        known = scene.matched[fitted] & known
        changes, missed = fit(had, wanted.reshape(3, *shape), known.reshape(-1, *shape))
        for index, change in zip(fitted, changes, strict=True):
            relit[index] = to_bytes(change.apply(previews[index], CELL))
        rough = np.median(missed, axis=(1, 2)) / ROUGH
        earned = MAPPED * np.clip(1 - rough, 0, 1) * known.any(axis=1)
        trust[fitted] = np.where(trust[fitted] > 0, trust[fitted], earned)
    return relit, trust


def _usual_levels(previews: Array, usual: Array, scene: Scene, state: int) -> tuple[Array, Array]:
    """Return the typical level of each cell (3, cells), and which cells showed the scenery."""
    assert scene.matched is not None
    had, matched = levels(previews[usual]), scene.matched[usual]
    if scene.gains is not None:
        had *= scene.gains[usual, :, None]
    known = 4 * matched.sum(axis=0) >= len(usual)
    witnesses = np.where(known & (state not in scene.uneven), matched, True)
    return median_where(had.transpose(1, 2, 0), witnesses.T), known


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
    usual = np.sort(previews[unchanged], axis=0)[len(unchanged) // 2]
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
