"""From the candidates of all tiles to a Blend."""

from dataclasses import fields

import numpy as np

from daskbgi.core.result import Choices
from daskbgi.methods.auto.blending import agreement
from daskbgi.methods.auto.candidates import HALO, Patches
from daskbgi.methods.auto.choice import choose
from daskbgi.methods.auto.confidence import confidence
from daskbgi.methods.auto.params import AutoParams
from daskbgi.methods.auto.rounds import more, undecided
from daskbgi.methods.blocks import enlarge, join, split
from daskbgi.methods.contract import Blend, Clip, PreviewTile


def reconstruct(tiles: list[tuple[PreviewTile, Patches]], clip: Clip, params: AutoParams) -> Blend:
    """Choose a candidate at every location, and weigh the samples against the picture they make."""
    found = Patches(
        *(np.concatenate([getattr(own, f.name) for _, own in tiles]) for f in fields(Patches))
    )
    previews = np.concatenate([tile.images[:, :, tile.rows] for tile, _ in tiles], axis=2)
    trust, factor = tiles[0][0].trust, tiles[0][0].factor
    shape = previews.shape[2:]

    regret = choose(found)
    chosen = regret.argmin(axis=2)
    cores = np.ascontiguousarray(found.patches[..., HALO:-HALO, HALO:-HALO])
    picture = np.ascontiguousarray(join(cores[*np.indices(chosen.shape), chosen], *shape))
    agreed = agreement(previews, trust, picture, enlarge(found.tolerance, params.block, *shape))
    seen = split(agreed.seen[None], params.block)[:, :, 0]
    return Blend(
        agreed.weights,
        confidence(cores, regret, agreed),
        Choices(params.block * factor, np.moveaxis(found.labels, 2, 0), chosen),
        more(clip, undecided(found, regret, seen), found.labels),
    )
