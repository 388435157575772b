"""Map samples onto the light of one state."""

from typing import NamedTuple

import numpy as np

from daskbgi.core.filters import gap, median
from daskbgi.core.frames import Array, to_bytes
from daskbgi.scene.cells import CELL, cut, detail, levels, matching, spread, strength
from daskbgi.scene.light.borrowing import borrowed
from daskbgi.scene.light.exposure import CLIPPED, MEASURED
from daskbgi.scene.light.kinds import DAY
from daskbgi.scene.light.transfer import BROAD, REACHES, fit
from daskbgi.scene.light.usual import cleared
from daskbgi.scene.light.weather import fogged
from daskbgi.scene.registration.view_search import PROBES
from daskbgi.scene.scene import Scene

ALIKE = 10  # levels within which two pictures of a place agree
MAPPED = 0.9  # trust in a sample from twilight or another state, if it maps perfectly
UNLIKE = 0.36  # share of a mapped sample that still differs when the two lights are too unlike
RECOGNISED = 0.3  # share of the detail that a sample has to show for its light to be mapped
REPEATING = 0.5  # share of the cells that keep their detail if no sun moves shadows over them
DIM = 0.55  # share of the brightness under which a sample is mapped with too much of its noise
EVENER = 0.95  # share of the scatter under which a broad fit of the light helps; flicker bands stay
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
    others = np.flatnonzero(kindred & (trust == 0))
    if state in scene.uneven:
        return _under_changing_light(previews, scene, state, trust, np.flatnonzero(kindred))
    if scene.gains is None and not len(others):
        return Relit(previews, trust)
    relit = previews.copy()
    if scene.gains is not None:
        _expose(relit, scene.gains, usual)
    if len(others):
        target = median(relit[_probes(usual)])
        least = RECOGNISED * matching(target[None], target).sum()
        for index, known in zip(others, matching(previews[others], target), strict=True):
            if known.sum() > least:
                relit[index], differs = borrowed(previews[index], target, known)
                bright = min(previews[index].mean() / (DIM * target.mean() + 1), 1)
                trust[index] = MAPPED * bright * max(1 - (differs / UNLIKE) ** 4, 0)
    return Relit(relit, trust)


def _under_changing_light(
    previews: Array, scene: Scene, state: int, trust: Array, fitted: Array
) -> Relit:
    """Fit each of some samples to the state's usual picture, with a gain that varies smoothly."""
    usual = np.flatnonzero(trust)
    # The median of two is their mean, which has the ghosts of both.
    some = usual[spread(len(usual), 1 if len(usual) == 2 else MEASURED)]
    target = median(previews[some])
    known = matching(previews[fitted], target)
    # Where a thing hid the ground in the brightest hours, a plain median has a dark patch.
    even = _fitted(previews[some], target, known[np.searchsorted(fitted, some)], BROAD)
    middle = median(even)
    if gap(even, middle, axis=1).mean() < EVENER * gap(previews[some], target, axis=1).mean():
        target = middle
    # At night, twilight would leave a patch of daylight.
    by_day = scene.kinds[state] == DAY
    clear = ~fogged(previews[fitted], target) if by_day else scene.typical[fitted]
    target = cleared(target, previews[fitted[clear]])
    relit = previews.copy()
    relit[fitted] = _fitted(previews[fitted], target, known, REACHES)
    trust[fitted[trust[fitted] == 0]] = MAPPED
    # Where the ground looks alike throughout, as under cloud, what repeats can still be believed.
    repeats = (
        len(scene.kinds) == 1 and scene.matched is not None and scene.matched.mean() > REPEATING
    )
    return Relit(relit, trust, None if repeats else target)


def _fitted(samples: Array, target: Array, known: Array, reaches: tuple[float, ...]) -> Array:
    pairs = zip(fit(samples, target, known, reaches)[0], samples, strict=True)
    return np.array([to_bytes(change.apply(sample, CELL)) for change, sample in pairs])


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
