"""Weighing every sample, pixel by pixel, by how well it agrees with the chosen picture."""

from dataclasses import dataclass

import numpy as np

from daskbgi.core.filters import dilate, gap, median, smooth
from daskbgi.core.frames import Array, to_bytes
from daskbgi.methods.mixing import weighted_sum
from daskbgi.scene.cells import blur, spread
from daskbgi.scene.light.relighting import MAPPED

# Levels beyond the location's tolerance at which a sample stops counting, and their upper bound.
# Up to half as far it counts in full.
LIMIT = 12.0
MOST_LIMIT = 85.0
# The limit is wider by up to these levels where this share of the samples backs the picture. A rare
# view of the ground would be outweighed by the things that resemble it.
WIDER = 13.0
BACKED = 0.4
# Where the scene itself stirs, as water and leaves do, no two samples match closely. It does so
# where samples typically lie these levels from their median, which differs from the picture only in
# detail finer than these pixels. The limit then grows by this multiple of their spread.
STIRRING = 5.0
DETAIL = 2.5
STIR = 3.5
# Most pixels within this reach stir too, which they do not around a fish or a glinting line.
BREADTH = 5.0
# Samples from which that median is taken.
FEW = 21
# The power of its trust by which a sample counts. One from another light is then a last resort.
TRUST_POWER = 32
# Up to this trust it does not count at all beside a better one, as it would inflate the variance.
LENT = MAPPED + 0.001
# Levels within which a sample backs a pixel closely.
CLOSE = 10


@dataclass(frozen=True)
class Agreement:
    """uint8 ``weights`` (samples, rows, columns); and for each pixel how many samples were
    ``seen`` to agree, and the share of all samples that is ``close``."""

    weights: Array
    seen: Array
    close: Array


def stirring(previews: Array, trust: Array, picture: Array) -> tuple[Array, Array]:
    """Return the samples' median, and their spread in levels where the scene stirs, or else 0."""
    own = np.flatnonzero(trust >= 0.9 * trust.max())
    some = previews[own[spread(len(own), FEW)]]
    middle = median(some)
    scatter = smooth(smooth(median(gap(some, middle, axis=1)).astype(np.float32)))
    off = np.abs(blur(np.subtract(picture, middle, dtype=np.float32), DETAIL)).max(axis=0)
    plain = blur((off < STIRRING + scatter / 4).astype(np.float32), DETAIL) > 0.95
    restless = scatter > STIRRING
    broad = blur((blur(restless.astype(np.float32), BREADTH) > 0.6).astype(np.float32), BREADTH)
    return middle, scatter * (plain & restless & (broad > 0.03))


def agreement(previews: Array, trust: Array, picture: Array, tolerance: Array) -> Agreement:
    """Weigh the samples against ``picture`` (3, rows, columns), then against their own mean."""
    _, gaps = _gaps(previews, trust, picture)
    backing = (gaps < 1.5 * CLOSE).sum(axis=0, dtype=np.uint16) / np.float32((trust > 0).sum())
    limit = LIMIT + tolerance + WIDER * np.minimum(backing / BACKED, 1)
    limit = to_bytes(np.minimum(limit, MOST_LIMIT))
    weights, _ = _weights(gaps, limit, trust)
    total = weighted_sum(weights, previews)
    plain, gaps = _gaps(previews, trust, to_bytes(total / weights.sum(axis=0, dtype=np.uint32)))
    close = (plain <= CLOSE).sum(axis=0, dtype=np.uint16) / np.float32((trust > 0).sum())
    return Agreement(*_weights(gaps, limit, trust), close)


def _gaps(previews: Array, trust: Array, picture: Array) -> tuple[Array, Array]:
    """Return each sample's gap to the picture: as it is, and beyond that of the closest sample."""
    plain = np.stack([gap(preview, picture, axis=0) for preview in previews])
    plain[trust <= 0] = 255
    # An object's edge covers part of a preview pixel, so a gap next door counts too, by half.
    gaps = dilate(plain, axis=1) // 2
    gaps += np.minimum(plain, 255 - gaps)
    gaps -= gaps.min(axis=0)
    return plain, gaps


def _weights(gaps: Array, limit: Array, trust: Array) -> tuple[Array, Array]:
    half = limit // 2
    steps = np.minimum(limit - np.minimum(gaps, limit), half)
    seen = steps.sum(axis=0, dtype=np.uint32) / half.astype(np.float32)
    steps *= 255 // half
    for index in np.flatnonzero(trust < 1):
        steps[index] = np.ceil(steps[index] * np.float32(max(trust[index], 0.5) ** TRUST_POWER))
    steps[trust <= 0] = 0
    lent = trust <= LENT
    steps[lent] *= ~steps[~lent].any(axis=0)
    steps[trust.argmax()] |= ~steps.any(axis=0)
    return steps, seen
