"""Which frames ``auto`` reads: a few spread evenly, then more while some region is undecided."""

from dataclasses import replace

import numpy as np

from daskbgi.core.filters import smooth
from daskbgi.core.frames import Array
from daskbgi.core.result import LOW_CONFIDENCE
from daskbgi.core.sampling import Footage, Request, spread
from daskbgi.methods.auto.candidates import Patches
from daskbgi.methods.auto.params import AutoParams
from daskbgi.methods.contract import Clip
from daskbgi.scene.cells import blur

# The first round reads as many frames as these pixels allow, within these bounds. The lower one
# sets the shortest reveal that is sure to be seen.
FIRST_PIXELS = 64_000_000
FEWEST, MOST = 40, 128
# In a short clip, samples closer than this many frames show little that is new.
SHORT_STRIDE = 16
SHORT_SAMPLES = 48
# A clip with fewer pixels than this decodes in some 50 ms, so it is sampled exactly. Keyframes
# save nothing there, and an encoder puts them where the view is busiest.
TINY_PIXELS = 20_000_000
# A pixel is undecided if fewer samples than this agree on it.
LONELY = 1.6
# A location is undecided if its winner shows this much outline, in block sides, while a rival
# with fewer sightings than this came within this cost. So must a third of its neighbours be.
OUTLINED = 0.15
GLIMPSED = 2.5
CLOSE_CALL = 4.0
# Another round is worth its time if this share of the picture is undecided, and this share is
# uncertain. What lies within FRINGE pixels of leaves or water does not count as uncertain, since
# more samples would only show more poses.
UNDECIDED = 0.006
UNCERTAIN = 0.025
FRINGE = 3.0
# A round adds up to this many frames in each stretch that matters, if all of those are no more
# than this share of the samples so far. More would tilt the vote on the light, so it then adds
# this many in every stretch. None starts once there are this many samples.
AIMED = 5
AIMED_SHARE = 0.6
EVEN = 2
ENOUGH_SAMPLES = 100
# A light with fewer samples than this, and under half of all, gets more whatever they show.
SCARCE = 12
# A lull between two events gets more samples if it holds fewer than two, since a single one could
# be a passer-by. Up to this many lulls, the likeliest first, share this many samples, and none gets
# over half of them. One under this share of the footage is mostly a pause within one event.
LULLS = 4
IN_LULLS = 12
SHORTEST_LULL = 0.002


def want(footage: Footage, samples: int | None, params: AutoParams) -> Request:
    """Ask for the first round."""
    affordable = max(FEWEST, FIRST_PIXELS // (footage.rows * footage.columns))
    useful = max(SHORT_SAMPLES, footage.frames // SHORT_STRIDE)
    request = spread(footage, samples or min(affordable, useful, MOST))
    tiny = footage.frames * footage.rows * footage.columns < TINY_PIXELS
    return replace(request, slack=0) if tiny else request


def in_lulls(lulls: Array, places: Array) -> Request | None:
    """Ask for frames in the ``lulls`` (lulls, 2) that the samples at ``places`` have missed."""
    lengths = lulls[:, 1] - lulls[:, 0]
    held = np.diff(np.searchsorted(places, lulls), axis=1)[:, 0]
    missed = np.flatnonzero((held < 2) & (lengths >= SHORTEST_LULL))
    if not len(missed):
        return None
    missed = missed[:LULLS]
    each = IN_LULLS // max(len(missed), 2)
    steps = lengths[missed, None] / (each + 1)
    wanted = lulls[missed, :1] + steps * np.arange(1, each + 1)
    return Request(tuple(np.sort(wanted, axis=None).tolist()), float(steps.min()) / 4)


def undecided(found: Patches, regret: Array, seen: Array) -> Array:
    """Return the share (R, C) of each location that more samples might decide otherwise.

    ``seen`` (R, C, block, block) is how many samples agree on each pixel.
    """
    outlined = np.where(regret == 0, found.outlines, 0).max(axis=2) > OUTLINED
    glimpsed = ((regret > 0) & (regret < CLOSE_CALL) & (found.sightings < GLIMPSED)).any(axis=2)
    contested = smooth((outlined & glimpsed).astype(np.float32)) > 0.3
    return np.maximum(contested, (seen < LONELY).mean(axis=(2, 3)))


def is_uncertain(confidence: Array, stirs: Array) -> bool:
    """Tell whether enough of the scene that holds still is uncertain for another round."""
    calm = blur(stirs.astype(np.float32), FRINGE) < 0.1
    return bool(np.mean((confidence < LOW_CONFIDENCE) & calm) >= UNCERTAIN)


def more(clip: Clip, doubt: Array, labels: Array, trust: Array) -> Request | None:
    """Ask for frames around the times at which the undecided locations looked unusual.

    ``doubt`` (R, C) comes from :func:`undecided`, and ``labels`` is (R, C, samples). Frames are
    asked for only beside samples that have ``trust``, so that none is spent on another light.
    """
    count, widths, shown = len(clip.places), np.diff(clip.places), trust > 0
    room = (widths * clip.footage.frames > 1.5) & (shown[1:] | shown[:-1])
    scarce = shown.sum() < min(SCARCE, count / 2)
    if count >= ENOUGH_SAMPLES or not (scarce or doubt.mean() >= UNDECIDED) or not room.any():
        return None
    interest = np.tensordot(doubt, labels != 0, axes=2)
    interest = np.maximum(interest[1:], interest[:-1]) * room
    gaps, added = np.flatnonzero(interest >= interest.max() / 2), AIMED
    if scarce or len(gaps) * AIMED > AIMED_SHARE * count:
        gaps, added = np.flatnonzero(room), EVEN
    steps = widths[gaps, None] / (added + 1)
    places = clip.places[gaps, None] + steps * np.arange(1, added + 1)
    return Request(tuple(places.ravel().tolist()), float(np.median(steps)) / 2)
