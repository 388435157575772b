"""Which frames ``auto`` reads: a few spread evenly, then more while some region is undecided."""

import numpy as np

from daskbgi.frames import Array
from daskbgi.methods.auto.params import Params
from daskbgi.methods.contract import Clip
from daskbgi.sampling import Footage, Request, spread

# The first round reads as many frames as these pixels allow, within these bounds. The lower one
# sets the shortest reveal that is sure to be seen.
FIRST_PIXELS = 64_000_000
FEWEST, MOST = 40, 128
# In a short clip, samples closer than this many frames show little that is new.
SHORT_STRIDE = 16
SHORT_SAMPLES = 48
# A location is undecided if its winner still shows this much outline, in block sides, or if fewer
# samples than this agree on a tenth of its pixels.
OUTLINED = 0.15
LONELY = 1.6
# The share of undecided locations that is worth another round.
UNDECIDED = 0.01
# A round adds at most this many frames between two samples, and this multiple of the samples.
# None starts once there are this many.
BETWEEN = 7
GROWTH = 2
ENOUGH_SAMPLES = 140


def want(footage: Footage, samples: int | None, params: Params) -> Request:
    """Ask for the first round."""
    affordable = max(FEWEST, FIRST_PIXELS // (footage.rows * footage.columns))
    useful = max(SHORT_SAMPLES, footage.frames // SHORT_STRIDE)
    return spread(footage, samples or min(affordable, useful, MOST))


def more(clip: Clip, seen: Array, outlines: Array, unusual: Array) -> Request | None:
    """Ask for frames around the times at which the undecided locations looked unusual.

    Parameters
    ----------
    seen
        (R, C, block, block): how many samples agree on each pixel.
    outlines
        (R, C): the outline that each winner shows.
    unusual
        (samples, R, C) bool: the sample is not in its location's commonest cluster.
    """
    count = len(clip.places)
    undecided = (outlines > OUTLINED) | ((seen < LONELY).mean(axis=(2, 3)) > 0.1)
    if not 1 < count < min(ENOUGH_SAMPLES, clip.footage.frames) or undecided.mean() < UNDECIDED:
        return None
    interest = unusual[:, undecided].mean(axis=1)
    interest = np.maximum(interest[1:], interest[:-1])
    widths = np.diff(clip.places)
    gaps = np.flatnonzero((interest >= interest.max() / 2) & (widths * clip.footage.frames > 1.5))
    if not len(gaps):
        return None
    parts = 1 + min(BETWEEN, GROWTH * count // len(gaps))
    places = clip.places[gaps, None] + widths[gaps, None] * np.arange(1, parts) / parts
    return Request(tuple(places.ravel().tolist()), float(np.median(widths[gaps])) / parts / 2)
