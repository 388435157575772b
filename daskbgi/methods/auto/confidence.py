"""How sure each pixel is: how well it was seen, and how clearly it beat its rivals."""

import numpy as np

from daskbgi.core.filters import gap, smooth
from daskbgi.core.frames import Array
from daskbgi.methods.auto.blending import Agreement
from daskbgi.methods.blocks import join

# Levels by which a candidate must differ at a pixel to be a rival there, as in the pEPs metric.
RIVAL = 20
# The lead of a winner that has no rival.
MOST_LEAD = 30.0
# Log odds of being right: this much with no lead and no close sample, plus this much if all
# samples are close, plus the logarithm of the lead.
BASE = -1.9
CLOSE_ODDS = 2.0
# The doubt left by one agreeing sample. Each further one multiplies it.
UNSEEN = 0.5
# What the network's log odds count for, beside those of the first look.
VERDICT = 0.9
# Log odds taken off where a sample contradicts the picture, so that a remnant errs on the low side.
# They grow by up to HARD as the share of the picture in doubt grows to MUCH, since the same
# evidence is wrong more often in a picture that is hard throughout.
CAUTION = 0.85
HARD, MUCH = 1.2, 0.12


def lead_of(cores: Array, regret: Array, shape: tuple[int, ...]) -> Array:
    """Return by how much each pixel's candidate beat the best one that differs from it there.

    ``cores`` (R, C, candidates, 3, block, block) are the candidates without their halo, and
    ``regret`` (R, C, candidates) is what each would cost in place of the winner.
    """
    winners = cores[*np.indices(regret.shape[:2]), regret.argmin(axis=2)]
    differs = gap(cores, winners[:, :, None], axis=3) > RIVAL
    leads = np.where(differs, regret[..., None, None], MOST_LEAD).min(axis=2, keepdims=True)
    return join(leads, *shape)[0]


def confidence(lead: Array, agreed: Agreement) -> Array:
    """Return the confidence of the first look: float32 (rows, columns) from 0 to 1."""
    odds = np.exp(BASE + CLOSE_ODDS * agreed.close) * (1 + lead)
    return (odds / (1 + odds) * (1 - UNSEEN**agreed.seen)).astype(np.float32)


def judged(first: Array, odds: Array, agreed: Agreement) -> Array:
    """Return the confidence after some pixels were given log ``odds`` of being right."""
    asked = ~np.isnan(odds)
    both = np.log(first / (1 - first) + 1e-3) + VERDICT * smooth(np.nan_to_num(odds))
    caution = CAUTION + HARD * min(np.mean(asked & (both < CAUTION)) / MUCH, 1)
    second = np.minimum(1 / (1 + np.exp((caution - both) / 2)), 1 - UNSEEN**agreed.seen)
    return np.where(asked, second, first).astype(np.float32)
