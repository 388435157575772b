"""What each sample would cost in place of the picture, by the networks' verdicts."""

import numpy as np

from daskbgi.core.filters import neighbours, smooth
from daskbgi.core.frames import Array
from daskbgi.methods.auto.pixels.clues import clues
from daskbgi.methods.auto.pixels.contest import Contest
from daskbgi.methods.auto.pixels.verdicts import verdicts

MOST_COST = 5.0  # of one pixel, so that a few that are misjudged do not decide a region
UNJUDGED = 1.0  # the cost of a pixel that differs from the picture and has no verdict
OTHER_LIGHT = 3.0  # the cost of a sample that has no trust
# Pixels of all samples up to which each gets a verdict. Neighbours have much the same clues, so of
# more only a quarter do, in a pattern that changes from sample to sample.
ONE_BY_ONE = 8000


def costs_of(contest: Contest, trust: Array, asked: Array) -> tuple[Array, Array]:
    """Return the costs (samples, rows, columns), and the log odds that the picture is right.

    Only the ``asked`` pixels are judged. The odds are NaN where no sample contradicts the picture.
    """
    wanted = judged = contest.differs & asked
    if thinned := np.count_nonzero(wanted) > ONE_BY_ONE:
        judged = np.zeros_like(wanted)
        for first in range(4):
            quarter = np.s_[first::4, first % 2 :: 2, first // 2 :: 2]
            judged[quarter] = wanted[quarter]
    chosen = np.flatnonzero(judged)
    number, pixel = np.divmod(chosen, asked.size)
    own, rival = verdicts(clues(contest, chosen))
    sums = np.array([np.bincount(pixel, each, asked.size) for each in (rival, None)], np.float32)
    sums = sums.reshape(2, *asked.shape)
    sums += smooth(sums, axis=1)
    with np.errstate(invalid="ignore"):
        odds = np.where(wanted.any(axis=0), sums[0] / sums[1], np.float32(np.nan))
    cost = _surprise(own) - (_surprise(rival) + _surprise(odds.take(pixel))) / 2
    cost = cost.clip(-MOST_COST, MOST_COST) + OTHER_LIGHT * (1 - trust[number])
    costs = np.zeros(wanted.shape, np.float32)
    costs.put(chosen, cost - UNJUDGED)
    if thinned:
        others = np.flatnonzero(wanted > judged)
        total, count = (neighbours(x, np.add, 1).take(others) for x in (costs, judged.view("u1")))
        costs.put(others, total / np.maximum(count, 1))
    costs += contest.differs * np.float32(UNJUDGED)
    return costs, odds


def _surprise(odds: Array) -> Array:
    """Return minus the logarithm of the probability that goes with log ``odds``."""
    return np.log1p(np.exp(-odds, dtype=np.float32))
