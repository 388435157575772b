"""The usual picture of a state whose light keeps changing: its median, without what stood in it.

When the sun moves, no two samples of the ground agree, and whatever repeats is most likely parked.
So repeats count for nothing here. The median stays, except where it shows a closed outline that
some other time lacks.
"""

import numpy as np

from daskbgi.core.filters import dilate, median
from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.regions import boxes, regions, widened
from daskbgi.scene.cells import blur, spread
from daskbgi.scene.light.things import absences

TIMES = 12  # at which the scene is held against the median
PEDESTAL = 12  # levels added before a logarithm, so that noise in the dark makes no edges
ABSENT = 0.75  # share of the surest absence of a thing from which a sample may replace it
VIEWS = 3  # samples whose median replaces a thing, which leaves their own passers-by out
AROUND = 3  # pixels over which the light beside a thing is carried into its place
ODD = 0.2  # logarithm by which a pixel beside a thing departs from that light if it counts half


def cleared(picture: Array, samples: Array) -> Array:
    """Return a median ``picture`` without its things.

    ``samples`` are uint8 (samples, 3, rows, columns), in time order and in any light.
    """
    logs = np.log(np.arange(256, dtype=np.float32) + PEDESTAL)
    ours, theirs = logs.take(picture), logs.take(samples[spread(len(samples), TIMES)])
    absent = absences(ours, theirs)
    numbers, result = regions(dilate(dilate(absent.max(axis=0) > 0))), picture.copy()
    for number in np.unique(numbers[numbers > 0]):
        box, _ = widened(next(boxes(numbers == number, 1)), 2 * AROUND, picture.shape)
        thing = numbers[box] == number
        sureness = absent[:, *box][:, thing].sum(axis=1)
        views = theirs[:, :, *box][sureness >= ABSENT * sureness.max()]
        _replace(result[:, *box], ours[:, *box], views, thing, numbers[box] == 0)
    return result


def _replace(result: Array, picture: Array, views: Array, thing: Array, free: Array) -> None:
    """Put in the views that fit best around a thing, in the light that the picture has there."""
    if not (ring := free & dilate(dilate(dilate(thing)))).any():
        return
    gains = np.median((picture - views)[..., ring], axis=-1)[..., None, None]
    off = np.abs(picture - views - gains).max(axis=1, keepdims=True)
    best = np.argsort(off[:, 0, ring].mean(axis=1))[: VIEWS if len(views) >= VIEWS else 1]
    lit, weights = (views + gains)[best], free / (1 + np.square(off[best] / ODD))
    sums = np.concatenate([weights, weights * (picture - lit)], axis=1)
    sums = blur(sums, AROUND) + blur(sums, 3 * AROUND) / 20
    ground = to_bytes(np.exp(lit + sums[:, 1:] / (sums[:, :1] + 1e-3)) - PEDESTAL)
    np.copyto(result, median(ground), where=thing)
