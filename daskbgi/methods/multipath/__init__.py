"""Ortego's method: clusters of still blocks, joined by growth along several paths.

D. Ortego's master's thesis of 2014; the journal version is D. Ortego, J. C. SanMiguel and
J. M. Martínez, Computer Vision and Image Understanding 147, 2016.
"""

from dataclasses import asdict

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.sampling import Footage, Request
from daskbgi.methods import bursts
from daskbgi.methods.candidates import Candidates, assemble
from daskbgi.methods.contract import Clip, Method, Picture, Tile
from daskbgi.methods.multipath import motion
from daskbgi.methods.multipath.growth import Growth
from daskbgi.methods.multipath.params import Calibrated, MultipathParams
from daskbgi.methods.multipath.temporal import analyse

# The histograms take only every fourth row and every second column, which shows their shape as well
# as all pixels would.
ROW_STEP, COLUMN_STEP = 4, 2
# For the confidence, a candidate that costs this many levels more is e times less likely.
COST_SCALE = 2.0


def want(footage: Footage, samples: int | None, params: MultipathParams) -> Request:
    """Ask for every frame of a short clip, and bursts of a long one."""
    return bursts.request(footage, samples, params.burst)


def measure(tile: Tile, params: MultipathParams) -> Array:
    """Return this tile's share of the histograms (3, samples, 256) of the difference images."""
    rows = slice(-tile.top % ROW_STEP, None, ROW_STEP)
    greys = np.concatenate(
        [motion.grey(chunk[:, :, rows, ::COLUMN_STEP]) for chunk in tile.chunks()]
    )
    kinds = motion.differences(greys, motion.consecutive(tile.clip.follows), params.k)
    counts = [[np.bincount(image.ravel(), minlength=256) for image in kind] for kind in kinds]
    return np.array(counts, np.int32)


def calibrate(histograms: list[Array], clip: Clip, params: MultipathParams) -> Calibrated:
    """Find the threshold of each difference image."""
    levels = motion.kapur(np.sum(histograms, axis=0))
    levels = levels.clip(params.threshold_min, params.threshold_max).astype(np.uint8)
    return Calibrated(**asdict(params), thresholds=levels)


def reconstruct(
    tiles: list[tuple[Candidates, Array]], clip: Clip, params: MultipathParams
) -> Picture:
    """Grow the background from the least active locations, which take their largest cluster."""
    candidates = Candidates.stack([found for found, _ in tiles])
    activity = np.concatenate([activity for _, activity in tiles])
    chosen, costs = Growth(candidates, activity == activity.min(), params).run()
    return assemble(candidates, chosen, -costs / COST_SCALE, clip)


METHOD = Method(MultipathParams, want, analyse, reconstruct, measure, calibrate)
