"""Map samples onto the light of one state."""

import numpy as np
from PIL import Image

from daskbgi.frames import Array, to_bytes
from daskbgi.scene.cells import CELL, MATCH, cut, detail, levels, spread, unit
from daskbgi.scene.exposure import BLACK, has_colour
from daskbgi.scene.motion import FEWEST
from daskbgi.scene.placing import PROBES
from daskbgi.scene.scene import Scene

MAPPED = 0.5  # trust in a sample of another state that maps perfectly
ALIKE = 10  # levels within which two pictures of a place agree
THIN = 2  # pixels either side: a narrower difference is a shadow's edge and not an object
FOREIGN = 0.4  # share of the picture that may differ after mapping, at which trust ends
KNEE = 225  # level from which cameras compress highlights, and then clip them
NOISY = 3.0  # gain beyond which a mapped sample is more noise than picture, and trust falls


def relight(previews: Array, scene: Scene, state: int) -> tuple[Array, Array]:
    """Map every sample onto the median exposure of one lighting state.

    Parameters
    ----------
    previews
        Registered, uint8 (samples, 3, rows, columns). They are not changed.

    Returns
    -------
    previews
        The same array if there was nothing to correct.
    trust
        float32 (samples,): 1 in ``state``, less for samples mapped from another, and 0 for
        those that were dropped or cannot be mapped.
    """
    trust = (scene.states == state).astype(np.float32)
    others = [other for other in range(scene.states.max() + 1) if other != state]
    if scene.gains is None and not others:
        return previews, trust

    relit = previews.copy()
    if scene.gains is not None:
        _expose(relit, scene.gains, scene.states)
    target = _typical(relit, scene.states == state) if others else relit[0]
    for other in others:
        members = scene.states == other
        scale, offset, trust[members] = _mapping(_typical(relit, members), target)
        for index in np.flatnonzero(members & (trust > 0)):
            relit[index] = to_bytes(relit[index] * scale + offset)
    return relit, trust


def _expose(previews: Array, gains: Array, states: Array) -> None:
    """Apply the gains in place, without dimming a clipped highlight below its usual level."""
    for state in range(states.max() + 1):
        members = np.flatnonzero(states == state)
        unchanged = members[np.argsort(np.abs(gains[members] - 1).max(axis=1), kind="stable")[:3]]
        usual = np.sort(previews[unchanged], axis=0)[len(unchanged) // 2]
        for index in members[(gains[members] != 1).any(axis=1)]:
            scaled = previews[index] * gains[index, :, None, None]
            where = np.flatnonzero(previews[index] > KNEE)
            clipped = (previews[index].take(where) - KNEE) / np.float32(255 - KNEE)
            scaled.ravel()[where] += clipped * np.maximum(usual.take(where) - scaled.take(where), 0)
            previews[index] = to_bytes(scaled)


def _typical(previews: Array, members: Array) -> Array:
    """Return each pixel's most usual level, float32: the middle of its tightest third."""
    numbers = np.flatnonzero(members)
    ordered = np.sort(previews[numbers[spread(len(numbers), PROBES)]].astype(np.int32), axis=0)
    span = min(len(ordered) - 1, max(2, len(ordered) // 3))
    first = (ordered[span:] - ordered[: len(ordered) - span]).argmin(axis=0)
    return np.take_along_axis(ordered, first[None] + span // 2, axis=0)[0].astype(np.float32)


def _mapping(source: Array, target: Array) -> tuple[Array, Array, float]:
    """Return the scale and offset for each pixel that map one light onto another, and the trust.

    A smooth model is fitted to the cells that show the same surface in both pictures. Wherever
    the surface is the same, the offset also takes up what the model misses, such as shadows.
    Where an object stands in only one picture the model alone applies, so the object survives.
    """
    pair = np.stack([source, target]).astype(np.uint8)
    fine, means = detail(pair), levels(pair)
    units = unit(cut(fine))
    shared = (units[:, 0] * units[:, 1]).sum(axis=1) > MATCH
    had, wanted = has_colour(means, np.stack([shared, shared]))
    if shared.sum() < 2 * FEWEST or had != wanted:
        return source, source, 0.0

    slope, lift = _tone(means, shared)
    toned = np.maximum(means[0] * slope + lift, 0)
    field = _field(np.log((means[1] + BLACK) / (toned + BLACK)), shared, source.shape[1:])
    scale, offset = field * slope[..., None], field * lift[..., None]
    missed = target - np.clip(source * scale + offset, 0, 255)
    foreign = _foreign(fine, missed)
    trust = MAPPED * max(0, 1 - foreign.mean() / FOREIGN) * min(1, NOISY / np.median(scale)) ** 2
    return scale, offset + missed * ~foreign, float(trust)


def _tone(means: Array, shared: Array) -> tuple[Array, Array]:
    """Fit a gain and a lift, each (3, 1), to the shared cells, by repeated medians of pairs."""
    numbers = np.flatnonzero(shared)
    had, wanted = means[:, :, numbers[spread(len(numbers), 64)]]
    gain = np.median((wanted + BLACK) / (had + BLACK), axis=1, keepdims=True)
    rise, run = wanted[:, :, None] - wanted[:, None], had[:, :, None] - had[:, None]
    # Pairs too alike to give a slope vote for the plain gain.
    slopes = (rise * run + ALIKE * gain[..., None]) / (run**2 + ALIKE)
    slope = np.clip(np.median(np.median(slopes, axis=2), axis=1, keepdims=True), gain / 2, gain * 2)
    return slope, np.median(wanted - slope * had, axis=1, keepdims=True)


def _field(ratios: Array, shared: Array, shape: tuple[int, ...]) -> Array:
    """Spread the log ratios (3, cells) of the shared cells over the picture, as factors.

    Plain cells join in where they continue their neighbours, which an object does not.
    """
    down, across = shape[0] // CELL, shape[1] // CELL
    near = [np.exp(-np.abs(np.subtract.outer(range(n), range(n))) * 1.5) for n in (down, across)]
    ratios, known = ratios.reshape(3, down, across), shared.reshape(down, across)
    weights = known.astype(float)
    for _ in range(4):
        smooth = near[0] @ (ratios * weights) @ near[1] / (near[0] @ weights @ near[1] + 1e-300)
        off = np.abs(ratios - smooth).max(axis=0)
        weights = np.where(known, 1 / (1 + np.square(off / 0.05)), off < 0.04)
    size = (across * CELL, down * CELL)
    planes = [Image.fromarray(np.exp(plane, dtype=np.float32)) for plane in smooth]
    field = np.array([plane.resize(size, Image.Resampling.BILINEAR) for plane in planes])
    return np.pad(field, ((0, 0), (0, shape[0] - size[1]), (0, shape[1] - size[0])), mode="edge")


def _foreign(fine: Array, missed: Array) -> Array:
    """Find the pixels where two pictures show different things, and not just different light."""
    first, second = np.tanh(fine)
    both, one, other = (_around(product, THIN) for product in (first * second, first**2, second**2))
    same = both > 0.6 * np.sqrt((one + 0.02) * (other + 0.02))
    differs = (np.abs(missed).max(axis=0) > ALIKE) & ~same
    return _around(_around(differs, THIN) > 0.85, 2 * THIN) > 1e-3


def _around(picture: Array, radius: int) -> Array:
    """Return the mean of the square around each pixel."""
    size = 2 * radius + 1
    padded = np.pad(picture.astype(np.float32), radius, mode="edge")
    rows = sum(padded[step : step + picture.shape[0]] for step in range(size))
    return sum(
        np.asarray(rows)[:, step : step + picture.shape[1]] for step in range(size)
    ) / np.float32(size**2)
