"""Fill a thing's place in a picture from samples that were taken in another light."""

from typing import NamedTuple

import numpy as np

from daskbgi.core.filters import dilate, median
from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.regions import Box, boxes, regions, rims, widened
from daskbgi.scene.cells import blur
from daskbgi.scene.light.plateaus import size
from daskbgi.scene.light.things import LOGS, PEDESTAL

VIEWS = 3  # samples whose median replaces a thing, which leaves their own passers-by out
AROUND = 3  # pixels over which the light beside a thing is carried into its place
WIDER = 0.05  # weight of the light from three times as far, which reaches into a large thing
ODD = 0.2  # logarithm by which a pixel beside a thing departs from that light if it counts half
PARTS = 8  # pixels beyond a place within which further parts of its thing are sought
LEAST = 0.08  # logarithm by which such a part differs from the ground
CLEARER = 2.5  # times as much as the surroundings differ, and the samples that have the thing


class Place(NamedTuple):
    """A box, and in it the masks of a thing, of all that is no thing, and of its surroundings."""

    box: Box
    thing: Array
    free: Array
    ring: Array


def places(things: Array) -> list[Place]:
    """Return the places of the things in a mask, each with a margin for its blur."""
    numbers, found = regions(dilate(dilate(things))), []
    for number in np.unique(numbers[numbers > 0]):
        box, _ = widened(next(boxes(numbers == number, 1)), 2 * AROUND, numbers.shape)
        thing, free = numbers[box] == number, numbers[box] == 0
        found.append(Place(box, thing, free, free & dilate(dilate(dilate(thing)))))
    return [place for place in found if place.ring.any()]


def complete(things: Array, picture: Array, samples: Array, lack: Array, place: Place) -> None:
    """Add to the mask ``things`` what adjoins one of them, and came and went together with it.

    That is often its shadow, or a part of nearly the ground's colour. ``lack`` (samples,) marks
    the samples without the thing.
    """
    box, inner = widened(place.box, PARTS, things.shape)
    thing = np.zeros_like(things[box])
    thing[inner] = place.thing
    ours, views = LOGS.take(picture[:, *box]), LOGS.take(samples[:, :, *box])
    change = ours - views
    change -= np.median(change[..., ~thing], axis=-1)[..., None, None]
    off = size(change.swapaxes(0, 1))
    lacked, had = off[lack].min(axis=0), np.sort(off, axis=0)[len(off) // 4]
    usual = np.maximum(had, np.median(lacked[~thing]))
    core = things[box] & thing
    numbers = regions(core | (lacked > np.maximum(LEAST, CLEARER * usual)), corners=True)
    whole = np.isin(numbers, numbers[core])
    # If those samples have the stronger outline, it is another thing that came when this one left.
    last, *sides = rims(whole)
    both = np.concatenate([ours[None], views[lack]]).reshape(-1, 3, whole.size).swapaxes(0, 1)
    edges = size(both[..., sides[0]] - both[..., sides[1]]) @ ~thing.take(last)
    things[box] |= whole & (edges[0] >= edges[1:].min())


def fill(picture: Array, samples: Array, place: Place) -> None:
    """Put in the samples that fit best around a thing, in the light that ``picture`` has there."""
    box, thing, free, ring = place
    ours, views = LOGS.take(picture[:, *box]), LOGS.take(samples[:, :, *box])
    views += np.median((ours - views)[..., ring], axis=-1)[..., None, None]
    off = np.abs(ours - views).max(axis=1, keepdims=True)
    best = np.argsort(off[:, 0, ring].mean(axis=1))[: VIEWS if len(views) >= VIEWS else 1]
    views, weights = views[best], free / (1 + np.square(off[best] / ODD))
    known = np.concatenate([weights, weights * (ours - views)], axis=1)
    sums = np.sum([WIDER**step * blur(known, AROUND * 3**step) for step in range(3)], axis=0)
    ground = to_bytes(np.exp(views + sums[:, 1:] / (sums[:, :1] + 1e-6)) - PEDESTAL)
    np.copyto(picture[:, *box], median(ground), where=thing)
