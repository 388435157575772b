"""From the candidates of all locations to one choice, and from there to a Blend."""

from dataclasses import fields

import numpy as np

from daskbgi.frames import Array
from daskbgi.methods.auto.blending import agreement
from daskbgi.methods.auto.candidates import HALO, Candidates
from daskbgi.methods.auto.confidence import confidence
from daskbgi.methods.auto.labelling import regrets
from daskbgi.methods.auto.palette import suspicion
from daskbgi.methods.auto.params import Params
from daskbgi.methods.auto.rounds import more, undecided
from daskbgi.methods.blocks import enlarge, join, split
from daskbgi.methods.contract import Blend, Choices, Clip, PreviewTile

# The cost of one block side of outline, and the most that one location pays. A parked object's
# outline has to outweigh its whole area's lead in sightings.
OUTLINE = 12.0
MOST_OUTLINE = 8.0
# The cost of neighbours that disagree on their shared pixels, half of it at these levels.
SEAM = 3.5
SEAM_LEVELS = 12.0
# The cost of one unit of log odds that a candidate's colours pass by.
PALETTE = 2.0
# The cost of a candidate that does not exist.
NEVER = 1e3
# Sweeps of message passing for the first choice, which only feeds the palette, and for the last.
FIRST_SWEEPS = 3
SWEEPS = 6
DEBUG = {}


def reconstruct(tiles: list[tuple[PreviewTile, Candidates]], clip: Clip, params: Params) -> Blend:
    """Choose a candidate at every location, and weigh the samples against the picture they make."""
    found = Candidates(
        *(np.concatenate([getattr(own, f.name) for _, own in tiles]) for f in fields(Candidates))
    )
    previews = np.concatenate([tile.images[:, :, tile.rows] for tile, _ in tiles], axis=2)
    trust, factor = tiles[0][0].trust, tiles[0][0].factor
    shape = previews.shape[2:]

    regret = _regrets(found)
    chosen = regret.argmin(axis=2)
    at = (*np.indices(chosen.shape), chosen)
    cores = np.ascontiguousarray(found.patches[..., HALO:-HALO, HALO:-HALO])
    picture = np.ascontiguousarray(join(cores[at], *shape))
    agreed = agreement(previews, trust, picture, enlarge(found.tolerance, params.block, *shape))
    DEBUG.update(locals())
    labels = np.moveaxis(found.labels, 2, 0)
    seen = split(agreed.seen[None], params.block)[:, :, 0]
    return Blend(
        agreed.weights,
        confidence(cores, regret, agreed),
        Choices(params.block * factor, labels, chosen),
        more(clip, undecided(found, regret, seen), found.labels),
    )


def _regrets(found: Candidates) -> Array:
    """Return how much worse the whole picture gets with each candidate in place of the best."""
    patches, used, shared = found.patches, found.sightings > 0, 2 * HALO
    costs = found.costs + np.minimum(OUTLINE * found.outlines, MOST_OUTLINE)
    costs[~used] = NEVER
    across = _seams(patches[:, :-1, ..., -shared:], patches[:, 1:, ..., :shared])
    down = _seams(patches[:-1, ..., -shared:, :], patches[1:, ..., :shared, :])
    first = regrets(costs, across, down, FIRST_SWEEPS).argmin(axis=2)
    winning = np.arange(used.shape[2]) == first[..., None]
    own, rival = ((found.sightings * mask).max(axis=2) for mask in (winning, ~winning))
    settled = np.square(own / (own + rival + 1))
    return regrets(costs + PALETTE * suspicion(patches, used, first, settled), across, down, SWEEPS)


def _seams(one: Array, other: Array) -> Array:
    """Return the cost (rows, columns, candidates, candidates) of two sets of strips disagreeing."""
    size = int(np.prod(one.shape[3:]))
    one, other = (side.astype(np.float32).reshape(*side.shape[:3], size) for side in (one, other))
    squares = one @ other.swapaxes(2, 3) * -2
    squares += np.einsum("rckf,rckf->rck", one, one)[..., :, None]
    squares += np.einsum("rckf,rckf->rck", other, other)[..., None, :]
    return SEAM * squares / (squares + size * SEAM_LEVELS**2)
