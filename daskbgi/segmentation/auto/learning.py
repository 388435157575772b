"""Learning how the empty scene looks and varies during one stretch of time.

It starts from the background of the whole recording, and learns only from pixels that no object
covers. So something that stands still through the whole stretch is never learned.
"""

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.segmentation.auto import shadows
from daskbgi.segmentation.auto.filters import dilate, mean
from daskbgi.segmentation.auto.light import Lit
from daskbgi.segmentation.auto.scenery import PAIRS, Scenery, Settings
from daskbgi.segmentation.auto.sizes import batches

# Rounds of finding the objects and measuring the rest. The second lets in more of swaying leaves.
ROUNDS = 2
# Times the given variance with which they start: that is of the samples which agreed best.
WIDER = 2.0
# Levels beyond which a guessed standard deviation is that of a crowd, and not of the scenery.
WILDEST = 20.0
# Samples under which a slow object cannot be told from restless scenery.
FEW = 8
# Levels of standard deviation, over a wide area, that only leaves and water reach.
STIRRING = 10.0
# The variance of each tone, for a variance of 1 in R, G and B. Most variation is of brightness.
TONE_SHARES = np.array([0.7, 0.1, 0.1], np.float32)[:, None, None]


def learn(
    background: Array,
    variance: Array | None,
    samples: Lit,
    frames: int,
    settings: Settings,
) -> Scenery:
    """Return the scenery of a stretch.

    Parameters
    ----------
    background
        Tones (3, rows, columns).
    variance
        (rows, columns) in squared levels, or None to go by the samples alone.
    samples
        Some of the frames, each with its light.
    frames
        How many frames those samples stand for.
    """
    count = len(samples.pictures)
    some = [samples.only(batch) for batch in batches(count, background.shape[1:])]
    rests = samples.rests(background)
    given = np.zeros((len(PAIRS), *background.shape[1:]), np.float32)
    brightness = np.exp(background[:1])
    variance = _completed(variance, rests[0] * brightness)
    given[:3] = mean(variance, 1) / brightness**2 * TONE_SHARES
    guess = given * WIDER
    kept = np.zeros(shadows.DEPTHS, np.float32)
    scenery = Scenery(background, guess, guess[0] / 2, kept, settings)
    for round_left in reversed(range(ROUNDS)):
        findings = [scenery.find(lit, final=False) for lit in some]
        empty = ~dilate(np.concatenate([finding.masks for finding in findings]), 1, 2)
        # Where objects are the rule, the gaps between them are likely to be missed objects.
        seen = empty.mean(axis=0, dtype=np.float32)
        weights = empty * np.square(np.minimum(2 * seen, 1))
        seen = weights.sum(axis=0)
        learned = 1 - np.float32(1 - settings.learning_rate) ** (frames / count * seen)
        shift = np.einsum("sij,tsij->tij", weights, rests) * (learned / (seen + 1))
        covariance, noise = _moments(rests, shift, weights)
        if not round_left:
            kept = shadows.tally(np.sum([finding.votes for finding in findings], axis=0) / count)
            covariance += (1 - mean(learned, 1, 3)) * (given - covariance)
        scenery = Scenery(background + shift, covariance, noise, kept, settings)
    return scenery


def _completed(variance: Array | None, levels: Array) -> Array:
    """Add the samples' own restlessness where a variance is missing, or lies among leaves.

    There the background may show the pose of one gust, which has no variance.
    """
    if variance is None:
        return _restlessness(levels)
    stirs = mean(variance, 1, 3, 9, 27) > STIRRING**2
    return np.maximum(variance, _restlessness(levels) * stirs) if stirs.any() else variance


def _restlessness(levels: Array) -> Array:
    """Guess the variance from how far samples stray from the background and from each other.

    Water and leaves do both. A standing object does only the first.
    """
    if len(levels) < FEW:
        return np.zeros_like(levels[0])
    strays, steps = np.square(levels), np.square(levels - np.roll(levels, 1, axis=0))
    stray, step = (np.sort(squares, axis=0)[(len(levels) - 1) // 2] for squares in (strays, steps))
    return np.minimum(np.minimum(2 * stray, step / 2), WILDEST**2)


def _moments(rests: Array, shift: Array, weights: Array) -> tuple[Array, Array]:
    """Return the weighted covariances about ``shift``, and the variance of the detail.

    A pixel pools its samples with its neighbours', and adds one sample's worth from farther off.
    """
    sums = np.zeros((len(PAIRS) + 2, *shift.shape[1:]), np.float32)
    for batch in batches(len(weights), shift.shape[1:]):
        off, weight = rests[:, batch] - shift[:, None], weights[batch]
        detail = shadows.detail_of(off[0])
        pairs = [(off[one], off[other]) for one, other in PAIRS] + [(detail, detail)]
        for out, pair in zip(sums, pairs, strict=False):
            out += np.einsum("sij,sij,sij->ij", weight, *pair)
    sums[-1] = weights.sum(axis=0)
    near = mean(sums, 1)
    far = mean(near, 3, 9)
    moments = (near[:-1] + far[:-1] / (far[-1] + 0.01)) / (near[-1] + 1)
    return moments[:-1], moments[-1]
