"""Frame differences: their thresholds, the motion filter (3.2.2) and the activity (3.3.1)."""

from collections.abc import Iterator

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.methods import bursts
from daskbgi.methods.candidates import difference

# A clip with fewer samples than this is taken for a handful of photographs, between which a
# difference is no sign of motion.
FEWEST_SAMPLES = 16
# A block is still if its difference is within this multiple of the smallest at its location. Noise
# alone stays below that.
QUIET = 1.5


def grey(frames: Array) -> Array:
    """Return (R + 2G + B) / 4 of uint8 (samples, 3, rows, columns)."""
    total = np.add(frames[:, 0], frames[:, 2], dtype=np.uint16)
    total += frames[:, 1]
    total += frames[:, 1]
    total >>= 2
    return total.astype(np.uint8)


def consecutive(follows: Array) -> Array:
    """Mark the samples that the motion filter takes to continue the one before."""
    return follows & (len(follows) >= FEWEST_SAMPLES)


def partners(follows: Array, k: int) -> Array:
    """Return the sample that each is compared with: ``k`` before it, or else later in its burst."""
    first, last = bursts.bounds(follows)
    own = np.arange(len(follows))
    back, ahead = np.maximum(own - k, first), np.minimum(own + k, last)
    return np.where(own - back >= ahead - own, back, ahead)


def differences(greys: Array, follows: Array, k: int) -> Iterator[Array]:
    """Yield how ``greys`` differ from their partners, from the first one and from the last."""
    yield difference(greys, greys[partners(follows, k)])
    yield difference(greys, greys[0])
    yield difference(greys, greys[-1])


def kapur(counts: Array) -> Array:
    """Return the level of each histogram (..., 256) that maximises the entropy of both sides."""
    counts = counts.astype(np.float64)
    low, low_logs = counts.cumsum(-1), (counts * np.log(np.maximum(counts, 1))).cumsum(-1)
    high, high_logs = low[..., -1:] - low, low_logs[..., -1:] - low_logs
    with np.errstate(divide="ignore", invalid="ignore"):
        entropy = np.log(low * high) - low_logs / low - high_logs / high
    return np.where(low * high > 0, entropy, -1).argmax(axis=-1)


def still_blocks(moved: Array, thresholds: Array, block: int) -> Array:
    """Mark the blocks (locations, samples) of difference images in which no pixel moved.

    A location that never rests keeps its quietest samples.
    """
    peaks = _block_maxima(moved, block).reshape(len(moved), -1).T
    return peaks <= np.maximum(thresholds, QUIET * peaks.min(axis=1, keepdims=True))


def activity(changed: Array, block: int) -> Array:
    """Return each block's highest count of changes, from masks (samples, rows, columns)."""
    return _block_maxima(changed.sum(axis=0, dtype=np.int32), block)


def _block_maxima(images: Array, block: int) -> Array:
    rows = range(0, images.shape[-2], block)
    images = np.stack([images[..., top : top + block, :].max(axis=-2) for top in rows], axis=-2)
    return np.maximum.reduceat(images, np.arange(0, images.shape[-1], block), axis=-1)
