"""Find where a picture is in doubt, and hold it against the samples there."""

from typing import NamedTuple

import numpy as np

from daskbgi.core.filters import dilate, gap
from daskbgi.core.frames import Array
from daskbgi.core.regions import boxes, widened
from daskbgi.methods.auto.pixels.contest import ALIKE, Contest, Witnesses
from daskbgi.methods.auto.pixels.costs import costs_of
from daskbgi.methods.auto.pixels.switching import switched
from daskbgi.methods.blocks import enlarge
from daskbgi.scene.cells import blur

OUTLINED = 0.18  # outline, for each pixel around, that a sample has to take away to raise a doubt
MARGIN = 8  # pixels of surroundings that the clues draw on
MOST_SAMPLES = 32  # that take part; 48 take half as long again, and mend no more
ROUNDS = 3  # a core that several samples uncover piece by piece needs the later ones
# The cost of overruling the first look where it was certain, and where it knew nothing.
CERTAIN, UNCERTAIN = 2.2, -1.1
SWITCHED = 0.6  # the confidence that a pixel goes into the next round with, once it has changed


class Refined(NamedTuple):
    """The new ``picture``, and the log ``odds`` that each pixel is right, or NaN if not judged."""

    picture: Array
    odds: Array


def refine(images: Array, trust: Array, picture: Array, prior: Array, doubt: Array) -> Refined:
    """Replace the pixels of a picture for which some sample is more likely to show the scene.

    Parameters
    ----------
    images, trust
        uint8 (samples, 3, rows, columns), in time order and in one light, and (samples,).
    picture, prior
        The first look, uint8 (3, rows, columns), and its confidence (rows, columns).
    doubt
        The pixels to judge.
    """
    first, picture = picture, picture.copy()
    odds = np.full(prior.shape, np.nan, np.float32)
    for _ in range(ROUNDS):
        before = picture.copy()
        for core in boxes(doubt, MARGIN):
            box, inner = widened(core, MARGIN, prior.shape)
            asked = np.zeros_like(doubt[box])
            asked[inner] = doubt[core]
            window = Witnesses(np.ascontiguousarray(images[:, :, *box]))
            contest = Contest(window, picture[:, *box].copy())
            picture[:, *box], found = _round(contest, trust, prior[box], asked)
            np.copyto(odds[box], found, where=asked)
        changed = (picture != before).any(axis=0)
        if not changed.any():
            break
        # What has changed alters the clues only nearby.
        prior = np.where(changed, np.float32(SWITCHED), prior)
        doubt = blur(changed.astype(np.float32), 2.0) > 0.01
        # A place that has gone back to the first look would only go to and fro.
        doubt &= ~dilate(changed & (gap(picture, first, axis=0) <= ALIKE))
    return Refined(picture, np.where(changed, 0, odds))


def outlined(images: Array, picture: Array, alike: float) -> Array:
    """Mark where the picture shows an outline, over ``alike`` levels, that some sample lacks."""
    outlines = Contest(Witnesses(images, alike), picture).outlines
    return enlarge(blur(np.subtract(*outlines), 1.0).max(axis=0) > OUTLINED, 2, *picture.shape[1:])


def _round(contest: Contest, trust: Array, prior: Array, asked: Array) -> Refined:
    """Improve the ``asked`` pixels of one window. The odds are those of the picture before."""
    costs, odds = costs_of(contest, trust, asked)
    tolls = contest.differs * ((UNCERTAIN + (CERTAIN - UNCERTAIN) * np.square(prior)) * asked)
    picture = switched(contest.window.images, contest.picture, costs, tolls, contest.window.alike)
    return Refined(picture, odds)
