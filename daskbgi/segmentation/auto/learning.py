"""Learning how the empty scene looks and varies during one stretch of time.

It starts from the background of the whole recording, and learns only from pixels that no object
covers. So something that stands still through the whole stretch is never learned.
"""

from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.segmentation.auto import shadows
from daskbgi.segmentation.auto.filters import dilate, mean
from daskbgi.segmentation.auto.scenery import PAIRS, Scenery

# Rounds of finding the objects and measuring the rest. The second lets in more of swaying leaves.
ROUNDS = 2
# The most that a first guess may take each tone's standard deviation to be: more is a crowd.
WILDEST = np.array([0.2, 0.04, 0.04], np.float32)[:, None, None]
# The variance of each tone, for a variance of 1 in R, G and B. Most variation is of brightness.
TONE_SHARES = np.array([0.7, 0.1, 0.1], np.float32)[:, None, None]


class Settings(NamedTuple):
    """The user's choices. ``watched`` is false where nothing is an object, or else None."""

    threshold: float
    learning_rate: float
    watched: Array | None


def learn(
    background: Array, variance: Array | None, rests: Array, frames: int, settings: Settings
) -> Scenery:
    """Return the scenery of a stretch.

    Parameters
    ----------
    background
        Tones (3, rows, columns).
    variance
        (rows, columns) in squared levels, or None to go by the samples alone.
    rests
        (samples, 3, rows, columns): how some of the frames differ from the relit background.
    frames
        How many frames those samples stand for.
    """
    rules = settings.threshold, settings.watched
    given = np.zeros((len(PAIRS), *background.shape[1:]), np.float32)
    if variance is not None:
        given[:3] = variance * np.exp(-2 * background[0]) * TONE_SHARES
    guess = given.copy()
    guess[:3] = np.maximum(given[:3], _two_sided(rests))
    kept = np.zeros(shadows.DEPTHS, np.float32)
    scenery = Scenery(background, guess, guess[0] / 2, kept, *rules)
    shift = np.zeros_like(background)
    for round_left in reversed(range(ROUNDS)):
        findings = [scenery.find(rest - shift, final=False) for rest in rests]
        empty = np.stack([~dilate(finding.mask, 1, 2) for finding in findings])
        # Where objects are the rule, the gaps between them are likely to be missed objects.
        seen = empty.mean(axis=0, dtype=np.float32)
        weights = empty * np.square(np.minimum(2 * seen, 1))
        count = weights.sum(axis=0)
        learned = 1 - np.float32(1 - settings.learning_rate) ** (frames / len(rests) * count)
        shift = np.einsum("sij,stij->tij", weights, rests) * (learned / (count + 1))
        covariance, noise = _moments(rests, shift, weights)
        if not round_left:
            # Shadows were not known until now, so that they and what resembles them stay unlearned.
            kept = shadows.tally(np.mean([finding.votes for finding in findings], axis=0))
            if variance is not None:
                covariance += (1 - mean(learned, 1, 3)) * (given - covariance)
        scenery = Scenery(background + shift, covariance, noise, kept, *rules)
    return scenery


def _two_sided(rests: Array) -> Array:
    """Guess each tone's variance from the side on which the samples stray less.

    Water and leaves stray to both sides of the background, and a standing object to one.
    """
    # Extremes of a few samples each, and the milder of those, pass over a stray object.
    parts = [rests[start::3] for start in range(min(3, len(rests)))]
    below = np.max([part.min(axis=0) for part in parts], axis=0)
    above = np.min([part.max(axis=0) for part in parts], axis=0)
    reach = np.maximum(np.minimum(-below, above), 0)
    return np.minimum(mean(5 * reach * reach, 1, 2), WILDEST**2)


def _moments(rests: Array, shift: Array, weights: Array) -> tuple[Array, Array]:
    """Return the weighted covariances about ``shift``, and the variance of the detail.

    A pixel pools its samples with its neighbours', and adds one sample's worth from farther off.
    """
    sums = np.zeros((len(PAIRS) + 2, *shift.shape[1:]), np.float32)
    for rest, weight in zip(rests, weights, strict=True):
        off = rest - shift
        weighted = off * weight
        for out, (one, other) in zip(sums, PAIRS, strict=False):
            out += weighted[one] * off[other]
        sums[-2] += np.square(shadows.detail_of(off[0])) * weight
        sums[-1] += weight
    near = mean(sums, 1)
    far = mean(near, 3, 9)
    moments = (near[:-1] + far[:-1] / (far[-1] + 0.01)) / (near[-1] + 1)
    return moments[:-1], moments[-1]
