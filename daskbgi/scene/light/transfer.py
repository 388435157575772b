"""Map one lighting state onto another, keeping the objects that stand in only one of them."""

from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.scene.cells import CELL, cut, detail, levels, unit
from daskbgi.scene.light.exposure import BLACK, PARKED
from daskbgi.scene.registration.warping import IDENTITY, warp

MAPPED = 0.9  # trust in a sample of another state that maps perfectly
ALIKE = 10  # levels within which two pictures of a place agree
CLOSE = 0.88  # correlation of a match, when it is the best of hundreds of pairs
SHARED = 0.1  # share of the cells that have to match for a change of light to be fitted
TONE = 12.0  # levels over which a tone curve is smoothed
SMOOTH = 0.07  # logarithm by which light changes from one cell to the next, away from a shadow
THIN = 2  # pixels either side: a narrower difference is a shadow's edge and not an object
ROUGH = 0.2  # share of the picture that the model misses, at which shadows pass for objects
NOISY = 3.0  # gain beyond which a mapped sample is more noise than picture, and trust falls


class Mapping(NamedTuple):
    """A change of light: a tone curve (3, 256), then a factor and an offset for each pixel."""

    curves: Array
    field: Array
    offset: Array | float
    trust: float

    def __call__(self, preview: Array) -> Array:
        """Map a uint8 preview (3, rows, columns), to unclipped floats."""
        return np.array(list(map(np.take, self.curves, preview))) * self.field + self.offset


def mapping(sources: Array, targets: Array) -> Mapping | None:
    """Fit the change between a few registered previews of two states; None if they share nothing.

    A smooth model is fitted to the cells that show the same surface in both. Wherever the
    surface is the same, the offset takes up what the model misses, such as shadows. Where an
    object stands in only one state the model alone applies, so what it hides survives.
    """
    usual, settled = map(np.array, zip(_usual(sources), _usual(targets), strict=True))
    means, shared = _shared_levels(sources, targets)
    if shared.mean() < SHARED:
        return None
    had, wanted = np.where(shared, means, levels(usual)) + BLACK
    ratios, shape = np.log(wanted / had), usual.shape[2:]

    # The curve and the field can each pass for the other, so they take turns.
    tone = np.zeros_like(ratios)
    for _ in range(4):
        broad = _field(ratios - tone, shared, shape, 4).reshape(3, -1)
        curves = _tone(had[:, shared], (ratios - broad)[:, shared])
        tone = np.take_along_axis(curves, (had - BLACK).astype(int), axis=1)
    fine = np.exp(_field(ratios - tone, shared, shape, 0.5), dtype=np.float32)
    field = np.array([warp(plane, IDENTITY / CELL, shape) for plane in fine])
    model = Mapping((np.exp(curves) * (np.arange(256) + BLACK)).astype("f4"), field, -BLACK, 0)

    missed = usual[1] - np.clip(model(usual[0]), 0, 255)
    settled = settled[0] & settled[1]
    foreign = _foreign(detail(usual), missed) & settled
    quiet = min(1, NOISY / np.exp(np.median(ratios[:, shared]))) ** 2
    rough = np.mean((np.abs(missed).max(axis=0) > ALIKE) & settled & ~foreign)
    trust = MAPPED * quiet * np.clip(2 - foreign.mean() / PARKED, 0, 1) * max(0, 1 - rough / ROUGH)
    return model._replace(offset=missed * (settled & ~foreign) - BLACK, trust=float(trust))


def _usual(previews: Array) -> tuple[Array, Array]:
    """Return the median picture, and the pixels in which most samples agree with it."""
    ordered = np.sort(previews.astype(np.int32), axis=0)
    median = ordered[len(ordered) // 2]
    agreeing = (np.abs(ordered - median) <= ALIKE).mean(axis=0).min(axis=0)
    return median.astype(np.uint8), _around(agreeing, THIN) > 0.7


def _shared_levels(sources: Array, targets: Array) -> tuple[Array, Array]:
    """Return each cell's levels (2, 3, cells) over the pairs that match, and where enough do."""
    first, second = unit(cut(detail(sources))), unit(cut(detail(targets)))
    pairs = first @ second.swapaxes(1, 2) > CLOSE
    count = pairs.sum(axis=(1, 2))
    had = np.einsum("cs,skc->kc", pairs.sum(axis=2), levels(sources))
    wanted = np.einsum("cs,skc->kc", pairs.sum(axis=1), levels(targets))
    return (np.array([had, wanted]) / np.maximum(count, 1)).astype(
        np.float32
    ), count > 0.03 * pairs[0].size


def _tone(had: Array, ratios: Array) -> Array:
    """Smooth the cells' log ratios (3, cells) over their levels, into curves (3, 256)."""
    near = np.exp(-np.abs(np.arange(0, 256)[:, None] - had[:, None]) / TONE, dtype=np.float32)
    weights = np.ones_like(ratios)
    for _ in range(2):
        curves = (near @ (weights * ratios)[..., None] / (near @ weights[..., None]))[..., 0]
        fitted = np.take_along_axis(curves, (had - BLACK).astype(int), axis=1)
        weights = 1 / (1 + np.square((ratios - fitted) / SMOOTH))
    return curves


def _field(ratios: Array, shared: Array, shape: tuple[int, ...], reach: float) -> Array:
    """Smooth the shared cells' log ratios over ``reach`` cells, and fill in the others.

    Plain cells join in where they continue a neighbour, which an object does not.
    """
    down, across = shape[0] // CELL, shape[1] // CELL
    ratios, known = ratios.reshape(3, down, across), shared.reshape(down, across).copy()
    below, beside = (np.abs(np.diff(ratios, axis=axis)).max(axis=0) < SMOOTH for axis in (1, 2))
    for _ in range(down):
        known[1:] |= known[:-1] & below
        known[:-1] |= known[1:] & below
        known[:, 1:] |= known[:, :-1] & beside
        known[:, :-1] |= known[:, 1:] & beside
    near = [np.exp(-np.abs(np.subtract.outer(range(n), range(n))) / reach) for n in (down, across)]
    weights = known
    for _ in range(3):
        smooth = near[0] @ (ratios * weights) @ near[1] / (near[0] @ weights @ near[1] + 1e-300)
        weights = known / (1 + np.square(np.abs(ratios - smooth).max(axis=0) / SMOOTH))
    return smooth


def _foreign(fine: Array, missed: Array) -> Array:
    """Find the pixels where two pictures show different things, and not just different light."""
    first, second = np.tanh(fine)
    both, one, other = (_around(product, THIN) for product in (first * second, first**2, second**2))
    same = both > 0.6 * np.sqrt((one + 0.02) * (other + 0.02))
    differs = (np.abs(missed).max(axis=0) > ALIKE) & ~same
    return _around(_around(differs, THIN) > 0.75, 2 * THIN) > 1e-3


def _around(picture: Array, radius: int) -> Array:
    """Return the mean of the square around each pixel."""
    size = 2 * radius + 1
    padded = np.pad(picture.astype(np.float32), radius, mode="edge")
    rows = np.mean([padded[step : step + picture.shape[0]] for step in range(size)], axis=0)
    return np.mean([rows[:, step : step + picture.shape[1]] for step in range(size)], axis=0)
