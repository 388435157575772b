"""From the candidates of all tiles to a Blend."""

from dataclasses import fields, replace
from typing import NamedTuple

import numpy as np

from daskbgi.core.filters import dilate, gap
from daskbgi.core.frames import Array
from daskbgi.core.result import Choices
from daskbgi.methods.auto.blending import STIR, Agreement, agreement, stirring
from daskbgi.methods.auto.candidates import HALO, Patches
from daskbgi.methods.auto.choice import choose
from daskbgi.methods.auto.confidence import RIVAL, confidence, judged, lead_of
from daskbgi.methods.auto.params import AutoParams
from daskbgi.methods.auto.pixels.contest import ALIKE
from daskbgi.methods.auto.pixels.refinement import MARGIN, MOST_SAMPLES, outlined, refine
from daskbgi.methods.auto.rounds import is_uncertain, more, undecided
from daskbgi.methods.blocks import enlarge, join, split
from daskbgi.methods.contract import Blend, Clip, PreviewTile
from daskbgi.methods.mixing import taking_part

# The confidence under which a pixel is judged on its own, and under which it is then looked at in
# the full-size samples.
DOUBT = 0.72
CLOSER = 0.55
# The log odds at which a pixel is beyond doubt.
CLEARED = 1.0
# The lead that the usual picture of a changing light is credited with: nothing outlined was left.
USUAL_LEAD = 8.0
# The most levels of tolerance there. With more, the shadows of all hours would be averaged.
# Of these few samples, though, hardly two would then agree on a cloud.
USUAL_TOLERANCE, FEW = 5.0, 8


class FirstLook(NamedTuple):
    """What the choice among candidates gives. All but ``regret`` are at the previews' size."""

    regret: Array
    picture: Array
    tolerance: Array
    stirs: Array
    agreed: Agreement
    confidence: Array


def first_look(previews: Array, trust: Array, found: Patches, usual: Array | None) -> FirstLook:
    """Choose a candidate at every location, unless a changing light has its ``usual`` picture."""
    shape, regret = previews.shape[2:], choose(found)
    cores = np.ascontiguousarray(found.patches[..., HALO:-HALO, HALO:-HALO])
    picture = join(cores[*np.indices(regret.shape[:2]), regret.argmin(axis=2)], *shape)
    lead = lead_of(cores, regret, shape)
    if usual is not None:
        picture, lead = usual, np.full_like(lead, USUAL_LEAD)
    middle, stir = stirring(previews, trust, picture)
    picture = np.where(stir > 0, middle, picture) if usual is None else picture
    tolerance = enlarge(found.tolerance, cores.shape[-1], *shape) + STIR * stir
    if usual is not None and np.count_nonzero(trust) > FEW:
        tolerance = np.minimum(tolerance, USUAL_TOLERANCE)
    agreed = agreement(previews, trust, picture, tolerance)
    return FirstLook(regret, picture, tolerance, stir > 0, agreed, confidence(lead, agreed))


def reconstruct(tiles: list[tuple[PreviewTile, Patches]], clip: Clip, params: AutoParams) -> Blend:
    """Make the picture, mend it pixel by pixel, and weigh the samples against it."""
    found = Patches(
        *(np.concatenate([getattr(own, f.name) for _, own in tiles]) for f in fields(Patches))
    )
    previews = np.concatenate([tile.images[:, :, tile.rows] for tile, _ in tiles], axis=2)
    tile = tiles[0][0]
    first = first_look(previews, tile.trust, found, tile.usual)
    request = None
    if not tile.last:
        seen = split(first.agreed.seen[None], params.block)[:, :, 0]
        # Under a changing light no two samples agree, and more of them would not either.
        worth = tile.usual is None and is_uncertain(first.confidence, first.stirs)
        request = more(clip, undecided(found, first.regret, seen) * worth, found.labels, tile.trust)
    labels, chosen = np.moveaxis(found.labels, 2, 0), first.regret.argmin(axis=2)
    choices = Choices(params.block * tile.factor, labels, chosen)
    blend = Blend(first.agreed.weights, first.confidence, choices, request)
    if blend.more or tile.usual is not None:
        return blend
    return _mended(blend, first, previews, tile)


def _mended(blend: Blend, first: FirstLook, previews: Array, tile: PreviewTile) -> Blend:
    """Judge the doubtful pixels one by one, and say where a closer look may find more."""
    some, agreed = taking_part(tile.trust, blend.weights, MOST_SAMPLES), first.agreed
    if len(some) < 2 or min(blend.confidence.shape) < MARGIN:
        return blend
    # Shrinking averages noise away, but also the contrast of whatever is small.
    images, alike = previews[some], ALIKE / (2 if tile.factor > 2 else 1)
    marks = outlined(images, first.picture, alike)
    asked = dilate(dilate((blend.confidence < DOUBT) & ~first.stirs | marks))
    picture, odds = refine(images, tile.trust[some], first.picture, blend.confidence, asked)
    changed = dilate((picture != first.picture).any(axis=0))
    if changed.any():
        # The tolerance was measured with what has now been removed, and would let it back in.
        agreed = agreement(previews, tile.trust, picture, first.tolerance * ~dilate(changed))
    # Where the two looks disagree, one of them is wrong, so the second's own verdict is no proof.
    overruled = gap(picture, first.picture, axis=0) > RIVAL
    sureness = judged(blend.confidence, np.where(overruled, np.minimum(odds, 0), odds), agreed)
    # An outline needs no closer look if the samples that lack it were judged to be passers-by.
    marks &= ~dilate(dilate(odds > CLEARED)) | changed
    doubt = np.maximum(marks / 2, (1 - sureness) * (sureness < CLOSER) * ~first.stirs)
    return replace(blend, weights=agreed.weights, confidence=sureness, doubt=doubt)
