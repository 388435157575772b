"""From the candidates of all locations to a choice, and from there to a Blend."""

import numpy as np

from daskbgi.frames import Array
from daskbgi.methods.auto.blending import agreement
from daskbgi.methods.auto.candidates import HALO, Candidates
from daskbgi.methods.auto.labelling import beliefs
from daskbgi.methods.auto.params import Params
from daskbgi.methods.blocks import enlarge, join
from daskbgi.methods.contract import Blend, Choices, Clip

OUTLINE = 10.0
OUTLINE_CAP = 4.0
SEAM = 4.0
SEAM_LEVEL = 15.0
NEVER = 1e3
DEBUG = {}


def reconstruct(tiles: list[Candidates], clip: Clip, params: Params) -> Blend:
    patches, support, cost, outline, tolerance, labels = (
        np.concatenate([getattr(tile, name) for tile in tiles])
        for name in ("patches", "support", "cost", "outline", "tolerance", "labels")
    )
    previews = np.concatenate([tile.previews for tile in tiles], axis=2)
    rows, columns = previews.shape[2:]
    costs = cost + np.minimum(OUTLINE * outline, OUTLINE_CAP)
    costs[support <= 0] = NEVER
    shared = 2 * HALO
    across = _seams(patches[:, :-1, ..., -shared:], patches[:, 1:, ..., :shared])
    down = _seams(patches[:-1, ..., -shared:, :], patches[1:, ..., :shared, :])
    regret = beliefs(costs, across, down)
    chosen = regret.argmin(axis=2)
    at = (*np.indices(chosen.shape), chosen)
    DEBUG.update(locals())
    reference = join(patches[at][..., HALO:-HALO, HALO:-HALO], rows, columns)
    weights = agreement(
        previews, tiles[0].trust, reference, enlarge(tolerance, params.block, rows, columns)
    )
    confidence = np.ones((rows, columns), np.float32)
    choices = Choices(params.block * tiles[0].factor, np.moveaxis(labels, 2, 0), chosen)
    return Blend(weights, confidence, choices)


def _seams(one: Array, other: Array) -> Array:
    size = np.prod(one.shape[3:])
    one, other = (side.reshape(*side.shape[:3], size) for side in (one, other))
    squares = -2 * one @ other.swapaxes(2, 3)
    squares += np.einsum("rckf,rckf->rck", one, one)[..., :, None]
    squares += np.einsum("rckf,rckf->rck", other, other)[..., None, :]
    squares = np.maximum(squares, 0) / float(size)
    return SEAM * squares / (squares + SEAM_LEVEL**2)
