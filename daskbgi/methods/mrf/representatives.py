"""One pass over the frames that keeps the distinct blocks of each location (section III-B)."""

from collections.abc import Iterator

import numpy as np

from daskbgi.core.frames import Array, to_bytes
from daskbgi.methods.blocks import split
from daskbgi.methods.candidates import Candidates, heaviest_first
from daskbgi.methods.contract import Tile
from daskbgi.methods.mrf.params import MrfParams

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# The histogram of differences, from which T2 comes, has this many bins for each level.
_BINS = 64
# The smallest of those differences, up to this share, are taken to be noise however busy the scene.
_QUIET = 0.05
# A block's sketch is the means of this many runs of its pixels. Comparing sketches quickly rules
# out most pairs of blocks. A longer sketch would rule out more, but cost more to compare.
_SKETCH = 12
# A representative with over this share of the samples is no passer-by, however short the clip.
_PASSING = 0.05


def blocks_of(tile: Tile, block: int) -> Iterator[Array]:
    """Yield each sample as uint8 (locations, 3, pixels), holding one chunk at a time."""
    for chunk in tile.chunks():
        for frame in np.moveaxis(split(chunk, block), 2, 0):
            yield frame.reshape(-1, 3, block * block)


def features(blocks: Array, grey: bool) -> Array:
    """Return the values by which RGB ``blocks`` (..., 3, pixels) are compared, as float32."""
    blocks = blocks.astype(np.float32, copy=False)
    return LUMA @ blocks if grey else blocks.reshape(*blocks.shape[:-2], 3 * blocks.shape[-1])


def mean_difference(one: Array, other: Array) -> Array:
    """Return the mean absolute difference (MAD) of matching rows."""
    gap = one - other
    return np.einsum("...i->...", np.abs(gap, out=gap)) / gap.shape[-1]


def correlation(one: Array, other: Array, noise: float) -> Array:
    """Return the correlation of matching rows. It nears 1 if both vary by less than ``noise``."""
    size = one.shape[-1]
    one, other = (rows - np.einsum("ij->i", rows)[:, None] / size for rows in (one, other))
    floor = size * noise**2 + 1e-3
    spreads = (np.vecdot(one, one) + floor) * (np.vecdot(other, other) + floor)
    return (np.vecdot(one, other) + floor) / np.sqrt(spreads)


def successive_differences(tile: Tile, params: MrfParams) -> Array:
    """Return the histogram of the MAD between co-located blocks of consecutive frames."""
    histogram = np.zeros(256 * _BINS, np.int64)
    before = None
    for blocks, follows in zip(blocks_of(tile, params.block), tile.clip.follows, strict=True):
        now = features(blocks, params.grey)
        if follows and before is not None:
            np.add.at(histogram, np.rint(mean_difference(now, before) * _BINS).astype(int), 1)
        before = now
    return histogram


def automatic_t2(histogram: Array) -> float:
    """Return 2 (μ + 2σ) over the middle quartiles of a histogram that is not empty."""
    total = histogram.sum()
    middle = np.diff(np.clip(histogram.cumsum(), total / 4, 3 * total / 4), prepend=total / 4)
    levels = np.arange(len(histogram)) / _BINS
    mean = np.average(levels, weights=middle)
    return float(2 * (mean + 2 * np.sqrt(np.average((levels - mean) ** 2, weights=middle))))


def quiet_level(histogram: Array) -> float:
    """Return the MAD of blocks in which nothing but noise changed."""
    return float(np.searchsorted(histogram.cumsum(), _QUIET * histogram.sum()) / _BINS)


class Representatives:
    """The running mean, variance and weight of the distinct blocks at some locations."""

    def __init__(self, locations: int, params: MrfParams) -> None:
        assert params.t2 is not None and params.noise is not None, "calibrate first"
        self.params, self.t2, self.noise = params, params.t2, params.noise
        shape = (params.representatives, locations)
        # The slots are the first axis, so that unused ones never take up physical memory.
        self.means = np.zeros((*shape, 3, params.block**2), np.float32)
        self.squares = np.zeros(self.means.shape, np.float32)
        self.sketches = np.zeros((*shape, _SKETCH), np.float32)
        self.weights = np.zeros(shape, np.int32)
        self.born = np.zeros(shape, np.int32)
        self.samples = 0
        size = params.block**2 * (1 if params.grey else 3)
        runs = np.arange(size) * _SKETCH // size
        self.pooling = np.eye(_SKETCH, dtype=np.float32)[runs] * (_SKETCH / size)

    def add(self, blocks: Array) -> Array:
        """Take in one frame's ``blocks`` (locations, 3, pixels), and return the slot of each."""
        blocks = blocks.astype(np.float32)
        seen = features(blocks, self.params.grey)
        sketch = seen @ self.pooling
        matches = self._matches(seen, sketch)
        fresh = ~matches.any(axis=0)
        # A block like no other takes an unused slot, or else the oldest of the lightest.
        spare = (self.weights * (self.samples + 1.0) + self.born).argmin(axis=0)
        slots = np.where(fresh, spare, (matches * self.weights).argmax(axis=0))
        new = slots[fresh], np.flatnonzero(fresh)
        self.weights[new], self.squares[new], self.born[new] = 0, 0, self.samples

        at = slots, np.arange(len(slots))
        self.weights[at] += 1
        share = (1 / self.weights[at].astype(np.float32))[:, None]
        self.sketches[at] += (sketch - self.sketches[at]) * share
        means = self.means[at]
        blocks -= means
        step = blocks * share[..., None]
        self.means[at] = np.add(means, step, out=means)
        self.squares[at] += np.multiply(np.subtract(blocks, step, out=step), blocks, out=step)
        self.samples += 1
        return slots

    def _matches(self, seen: Array, sketch: Array) -> Array:
        """Tell which representatives (slots, locations) pass both tests against ``seen``."""
        # The MAD of two sketches never exceeds that of their blocks, so this loses no match.
        matches = (mean_difference(self.sketches, sketch) < self.t2 + 0.01) & (self.weights > 0)
        near = np.nonzero(matches)
        known, seen = features(self.means[near], self.params.grey), seen[near[1]]
        close = mean_difference(known, seen) < self.t2
        if not self.params.grey:
            # Across channels, any two flat blocks of one hue would correlate.
            known, seen = (LUMA @ rows.reshape(-1, *self.means.shape[2:]) for rows in (known, seen))
        alike = correlation(known, seen, self.noise) > self.params.t1
        matches[near] = close & alike
        return matches


def collect(tile: Tile, params: MrfParams) -> Candidates:
    """Return the representatives of every location of ``tile``, without the passers-by."""
    side, found, slots = params.block, None, []
    for blocks in blocks_of(tile, side):
        found = found or Representatives(len(blocks), params)
        slots.append(found.add(blocks).astype(np.int16))
    assert found is not None
    labels = np.stack(slots)
    evicted = np.arange(len(labels))[:, None] < np.take_along_axis(found.born, labels, axis=0)
    labels[evicted] = -1

    weights = found.weights.T
    passing = min(params.prune, _PASSING * len(labels))
    lasting = (weights > passing) | (weights.max(axis=1, keepdims=True) <= passing)
    weights, labels, order = heaviest_first(weights * lasting, labels)
    kept = order[weights > 0], np.nonzero(weights)[0]
    variances = found.squares[kept] / found.weights[kept].astype(np.float32)[:, None, None]
    columns = -(-tile.clip.columns // side)
    return Candidates(
        weights.reshape(-1, columns, params.representatives),
        to_bytes(found.means[kept]).reshape(-1, 3, side, side),
        variances.astype(np.float16).reshape(-1, 3, side, side),
        labels.reshape(len(labels), -1, columns),
    )
