"""Switching regions of a picture over to better samples, along lines where the two agree."""

import numpy as np

from daskbgi.core.filters import dilate, gap, smooth
from daskbgi.core.frames import Array
from daskbgi.core.regions import boxes, widened
from daskbgi.methods.auto.labelling import regrets
from daskbgi.methods.edges import smoother

PROMISING = -0.25  # mean cost over 3 by 3 pixels under which a switch is worth trying
MARGIN = 5  # pixels around those, in which a switch finds its border
RIVALS = 7  # samples that compete with the picture in one box
SEAM = 2.5  # the cost of switching at a pixel where two samples plainly differ
SEAM_LEVELS = 30.0  # levels by which they then do
SWEEPS = 8  # of the solver, which leaves a patchwork if it is stopped early
# A region is switched if its outline and these add up to more than RELUCTANCE: GAIN times the cost
# that a pixel saves, and BACKED times the rise in the root of the share of samples that back it.
GAIN, BACKED, RELUCTANCE = 0.35, 1.6, 0.3
FLAT = 0.4  # share of a rise in backing that counts, since flat things such as coats repeat too
# Levels by which the pixels differ that get a second hearing, without their surroundings.
PLAIN = 36


def switched(images: Array, picture: Array, verdicts: Array, tolls: Array, alike: Array) -> Array:
    """Return the picture with those regions replaced that cost less in some of the samples.

    Parameters
    ----------
    images, picture
        uint8 (samples, 3, rows, columns) and (3, rows, columns).
    verdicts, tolls
        (samples, rows, columns): what each sample costs in place of the picture by the clues, and
        what it pays on top of that to be tried at all.
    alike
        (rows, columns): the levels within which two views agree.
    """
    trial, costs = picture.copy(), verdicts + tolls
    for core in boxes(smooth(costs.min(axis=0)) < PROMISING, MARGIN):
        box, _ = widened(core, MARGIN, picture.shape)
        some = _rivals(costs[:, *box])
        if not some:
            continue
        options = np.concatenate([trial[None, :, *box], images[:, :, *box][some]])
        own = np.pad(costs[:, *box][some] + 0.01, [(1, 0), (0, 0), (0, 0)])
        seams = gap(options[:, None], options, axis=2) - alike[box] / np.float32(2)
        seams = (SEAM * (seams / SEAM_LEVELS).clip(0, 1)).transpose(2, 3, 0, 1)
        across, down = seams[:, 1:] + seams[:, :-1], seams[1:] + seams[:-1]
        best = regrets(own.transpose(1, 2, 0)[None], across, down, SWEEPS).argmin(axis=3)
        trial[:, *box] = np.take_along_axis(options, best[None], axis=0)[0]
    changed = gap(trial, picture, axis=0) > alike
    if not changed.any():
        return picture
    # Costs add up over a region, so by them alone a large flat object could win.
    trial, lean = np.where(changed, trial, picture), np.zeros_like(costs[0])
    lean[changed] = _lean(
        *(each[..., changed] for each in (images, trial, picture, verdicts, alike))
    )
    taken = smoother(trial, picture, lean)
    # A thing is often refused for the doubtful ripples or shade that were switched along with it.
    cores = dilate(smooth(lean) > 0) & (gap(trial, picture, axis=0) > PLAIN) & ~taken
    if cores.any():
        taken |= cores & smoother(np.where(cores, trial, picture), picture, lean)
    return np.where(taken, trial, picture)


def _lean(images: Array, new: Array, old: Array, costs: Array, alike: Array) -> Array:
    """Return what speaks for the ``new`` levels of some pixels, besides their region's outline."""
    apart = gap(images, new, axis=1)
    cost = np.take_along_axis(costs, apart.argmin(axis=0)[None], axis=0)[0]
    backing = [np.sqrt((each <= alike).mean(axis=0)) for each in (apart, gap(images, old, axis=1))]
    rise = BACKED * np.subtract(*backing)
    return np.minimum(rise, FLAT * rise) - GAIN * cost - RELUCTANCE


def _rivals(costs: Array) -> list[int]:
    """Pick the samples that gain most, each counted where those before it gain less."""
    gains, picked = np.maximum(-costs, 0).reshape(len(costs), -1), list[int]()
    gains = gains[:, gains.any(axis=0)]
    while len(picked) < RIVALS and (totals := gains.sum(axis=1)).max() > SEAM:
        picked.append(int(totals.argmax()))
        gains = np.maximum(gains - 0.7 * gains[picked[-1]], 0)
        gains[picked[-1]] = 0
    return picked
