"""What the empty scene looks like in one light, how it varies, and what in a frame is not it."""

from dataclasses import dataclass
from types import EllipsisType

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.regions import regions
from daskbgi.segmentation.auto import blobs, shadows
from daskbgi.segmentation.auto.filters import erode, mean, total
from daskbgi.segmentation.auto.light import WORTH, Lit
from daskbgi.segmentation.auto.shadows import Likeness, Texture

# The pairs of tones whose covariances are kept.
PAIRS = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))
# Levels of noise in each tone that are always allowed for, since codecs hide noise and then jump,
# and the share of the brightness that is allowed besides, for faint shade.
FLOOR_LEVELS = np.array([2.2, 1.5, 1.5], np.float32)[:, None, None]
FLOOR_SHARE = np.array([0.018, 0.011, 0.011], np.float32)[:, None, None]
# Log brightness under which detail is rounding.
FAINT = 0.004
# Pixels of nine that must differ for a place to be looked at, and the pixels looked at around it.
DENSE, MARGIN = 4, 8
# Times the threshold by which a pixel stands out from all that stirs around it, such as leaves.
CLEAR = 4 / 3
# Times its usual variance that a gust may add to a pattern that moves.
GUST = 6.0
# Times the energy of its detail by which a pattern can vary through moving.
SWAP = 5.0
# Share of the picture that is taken to be calm.
CALM = 0.2
# Times the threshold at which a pixel needs no support from those around it.
STARK = 4.0
# Share of its outline that an object must have of its own.
OWN_OUTLINE = 0.4
# Correlation with the background's texture, over a whole patch, at which the patch is light.
SEE_THROUGH = 0.5


@dataclass(frozen=True)
class Settings:
    """How to segment.

    Attributes
    ----------
    threshold, learning_rate
        As for :func:`daskbgi.foreground`.
    watched
        (rows, columns): false where nothing is ever an object. None stands for all true.
    speck
        How many stark pixels make an object, such as an insect.
    least
        How many pixels that stand out clearly make one.
    """

    threshold: float
    learning_rate: float
    watched: Array | None
    speck: int
    least: float


@dataclass(frozen=True)
class Finding:
    """The pixels of some frames that are not plain scenery, and their votes on shadows."""

    masks: Array
    votes: Array


class Scenery:
    """One Gaussian a pixel over the three tones, with the texture of the mean.

    Parameters
    ----------
    background
        Tones (3, rows, columns).
    covariance
        (6, rows, columns), in the order of ``PAIRS``.
    noise
        (rows, columns): the variance of the detail.
    kept
        The share of the texture that stays, for each depth of shadow.
    """

    def __init__(
        self, background: Array, covariance: Array, noise: Array, kept: Array, settings: Settings
    ) -> None:
        self.background, self._kept, self._settings = background, kept, settings
        threshold, watched = settings.threshold, settings.watched
        floor = np.square(FLOOR_LEVELS * np.exp(-background[0])) + np.square(FLOOR_SHARE)
        variances = covariance[:3] + floor
        self._whitening = _whitening(*variances, *covariance[3:]) / np.float32(threshold)
        if watched is not None:
            self._whitening *= watched
        detail = shadows.detail_of(background[0])
        energy, tint = shadows.energy_of(detail * detail), np.sqrt(variances[1:].mean(axis=0))
        self._texture = Texture(detail, energy, noise + FAINT**2, tint)
        stir = mean((covariance[:3] * WORTH**2).sum(axis=0), 1, 3, 9)
        # Where a pattern moves, as leaves do against the sky, a gust can swap light and dark.
        # The sensor's noise, which the calmest places show, is no such movement.
        dimness = np.exp(-2 * mean(background[0], 1, 3, 9))
        moving = np.maximum(stir - 2 * np.quantile((stir / dimness)[::4, ::4], CALM) * dimness, 0)
        stir += GUST * np.minimum(moving, SWAP * mean(energy, 3, 9))
        self._stir = (stir + floor[0]) * np.float32(threshold**2)

    def find(self, lit: Lit, *, final: bool = True) -> Finding:
        """Find the objects in some frames. Their masks are (frames, rows, columns).

        While the scenery is being learned, outlines are left rough, and shadows are marked too.
        """
        rest = lit.rests(self.background)
        masks, votes = np.zeros(rest.shape[1:], bool), np.zeros((2, shadows.DEPTHS))
        distance = self._distance(rest)
        changed = distance > 1
        window = _around((total(changed.view(np.uint8), 1) >= DENSE) | (distance > STARK**2))
        if window is None:
            return Finding(masks, votes)
        rest, changed = np.ascontiguousarray(rest[window]), np.ascontiguousarray(changed[window])
        texture = Texture(*(np.ascontiguousarray(plane[window]) for plane in self._texture))
        pixels = np.flatnonzero(changed)
        likeness = shadows.compare(rest, lit.contrast[:, 0], texture, pixels)
        if not final:
            votes = shadows.votes(likeness, erode(changed, 1).take(pixels))

        scores = (np.minimum(distance[window], 2) * blobs.SURE).astype(np.int16) - blobs.SURE
        solid = 1 - shadows.only_light(likeness, self._kept)
        scores.put(pixels, np.minimum(scores.take(pixels), (2 * solid - 1) * blobs.SURE))
        contrast = np.square(rest[0]) + WORTH[1] ** 2 * (np.square(rest[1]) + np.square(rest[2]))
        standing = contrast / self._stir[window]
        stark = (standing > STARK**2) & (scores == blobs.SURE)
        stark &= total(stark.view(np.uint8), 1) >= self._settings.speck
        worth = (standing.take(pixels) > CLEAR**2) * solid
        worth /= self._settings.least
        worth[stark.take(pixels)] = 1  # it has enough stark neighbours
        found = _objects(blobs.agreed(scores) | stark, pixels, worth, likeness)
        if final and (part := _around(found)):
            found[part] = blobs.solid(found[part], np.sqrt(contrast[part]))
        elif not final:
            # A shadow that was learned would pass for noise, and hide whoever walks there.
            found |= erode(changed & (scores < 0), 1)
        masks[window] = found
        return Finding(masks, votes)

    def _distance(self, rest: Array) -> Array:
        """Return the square of each pixel's Mahalanobis distance, in units of the threshold."""
        factors = iter(self._whitening)
        squares, term, product = np.empty_like(rest)
        squares[...] = 0
        for count in (1, 2, 3):
            np.multiply(rest[0], next(factors), out=term)
            for plane in rest[1:count]:
                term += np.multiply(plane, next(factors), out=product)
            squares += np.square(term, out=term)
        return squares


def _objects(mask: Array, pixels: Array, worth: Array, likeness: Likeness) -> Array:
    """Keep the parts of a mask that stand out, hide the texture, and have outlines of their own.

    A patch of light fails the last two. So does the place of something that has left, although
    the background shows it: there the outline is the background's.
    """
    parts = regions(mask, corners=True)
    part, count = parts.take(pixels), parts.max()

    def sums(values: Array) -> Array:
        return np.bincount(part, values, count + 1)

    outline = ~erode(mask, 1).take(pixels)
    own = outline * (~likeness.old_edge - np.float32(OWN_OUTLINE))
    keep = (sums(worth) >= 1) & (sums(own) >= 0)
    keep &= sums(likeness.textured * (likeness.correlation - SEE_THROUGH)) <= 0
    keep[0] = False
    return keep.take(parts)


def _around(masks: Array) -> tuple[EllipsisType, slice, slice] | None:
    """Return one box around all the masks, with a margin, or None if they are empty."""
    mask = np.asarray(masks.any(axis=0))
    rows = np.flatnonzero(mask.any(axis=1))
    if not len(rows):
        return None
    columns = np.flatnonzero(mask[rows[0] : rows[-1] + 1].any(axis=0))
    down, across = (slice(max(on[0] - MARGIN, 0), on[-1] + MARGIN + 1) for on in (rows, columns))
    return ..., down, across


def _whitening(aa: Array, bb: Array, cc: Array, ab: Array, ac: Array, bc: Array) -> Array:
    """Return the inverse of each pixel's Cholesky factor, row by row without its zeros."""
    b_on_a, c_on_a = ab / aa, ac / aa
    b_left = bb - b_on_a * ab
    c_on_b = (bc - b_on_a * ac) / b_left
    c_left = cc - c_on_a * ac - c_on_b**2 * b_left
    a, b, c = 1 / np.sqrt([aa, b_left, c_left])
    return np.stack([a, -b_on_a * b, b, (c_on_b * b_on_a - c_on_a) * c, -c_on_b * c, c])
