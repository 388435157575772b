"""Choose among the candidates of all locations together."""

from functools import partial

import numpy as np

from daskbgi.core.filters import dilate, gap
from daskbgi.core.frames import Array
from daskbgi.core.regions import regions
from daskbgi.methods.auto.candidates import HALO, Patches
from daskbgi.methods.auto.labelling import regrets
from daskbgi.methods.auto.palette import suspicion

# A candidate pays OUTLINE for an outline that is as long as the side of a block, and never more
# than MOST_OUTLINE.
OUTLINE = 12.0
MOST_OUTLINE = 8.0
# Two neighbours pay up to SEAM if they disagree on the pixels that they share. They pay half of it
# if they differ by SEAM_LEVELS.
SEAM = 4.0
SEAM_LEVELS = 12.0
# A candidate pays this for each unit of the log odds that its colours belong to passing things.
PALETTE = 2.8
# The cost of a candidate that does not exist, which is so high that it is never chosen.
NEVER = 1e3
# The timid choice weighs outlines by TIMID. The bold choice weighs the evidence of time by BOLD.
TIMID = 0.2
BOLD = 0.08
# A candidate shows something else than the timid choice if they differ by this mean of levels.
UNLIKE = 4.0
# A region holds a parked object if the bold choice removes enough outline from it, in block sides.
# Enough is LEAST_OUTLINE plus BORDER_SHARE of the region's border, and that share falls the more
# often the bold choice was seen. Candidates that look like the object then pay PARKED.
LEAST_OUTLINE = 0.8
BORDER_SHARE = 0.15
PARKED = 4.0


def choose(found: Patches) -> Array:
    """Return how much more than the winner each candidate would cost: (rows, columns, candidates).

    In one sum of costs, a large object's area outvotes its outline. So a timid choice, led by
    time, is first set against a bold one, led by outlines. Each region where they differ is
    judged by its outline alone, and the final choice avoids the objects found so.
    """
    patches, used, shared = found.patches, found.sightings > 0, 2 * HALO
    across = _seams(patches[:, :-1, ..., -shared:], patches[:, 1:, ..., :shared])
    down = _seams(patches[:-1, ..., -shared:, :], patches[1:, ..., :shared, :])
    solve = partial(regrets, across=across, down=down)
    spatial = np.where(used, np.minimum(OUTLINE * found.outlines, MOST_OUTLINE), NEVER)
    trials = np.stack([found.costs + TIMID * spatial, BOLD * found.costs + spatial])
    timid, bold = ((*np.indices(best.shape), best) for best in solve(trials).argmin(axis=3))

    apart = gap(patches, patches[timid][:, :, None], axis=3).reshape(*used.shape, -1)
    unlike = apart.mean(axis=3, dtype=np.float32) > UNLIKE
    outlines = np.minimum(found.outlines, 1)
    objects = parked(unlike[bold], outlines[timid] - outlines[bold], found.sightings[bold])

    rivals = found.sightings.copy()
    rivals[timid] = 0
    own = found.sightings[timid]
    settled = np.square(own / (own + rivals.max(axis=2) + 1)) * ~objects
    costs = found.costs + spatial + PARKED * (objects[..., None] & ~unlike)
    return solve((costs + PALETTE * suspicion(patches, used, timid[2], settled))[None])[0]


def parked(differs: Array, removed: Array, sightings: Array) -> Array:
    """Mark the connected regions of ``differs`` in which enough outline is ``removed``."""
    numbers = regions(differs)
    border = dilate(~differs) & differs
    gain = np.bincount(numbers.ravel(), (removed - BORDER_SHARE * border / sightings).ravel())
    return (gain > LEAST_OUTLINE)[numbers] & differs


def _seams(one: Array, other: Array) -> Array:
    """Return the cost of the seam between each pair of candidates of two neighbouring locations."""
    size = int(np.prod(one.shape[3:]))
    one, other = (side.astype(np.float32).reshape(*side.shape[:3], size) for side in (one, other))
    squares = one @ other.swapaxes(2, 3) * -2
    squares += np.einsum("rckf,rckf->rck", one, one)[..., :, None]
    squares += np.einsum("rckf,rckf->rck", other, other)[..., None, :]
    return SEAM * squares / (squares + size * SEAM_LEVELS**2)
