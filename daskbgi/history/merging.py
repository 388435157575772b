"""The ordered pass: for each place in the picture, which day's background to believe."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.result import LOW_CONFIDENCE
from daskbgi.history.differences import changed, light_between, share_by_region, solid
from daskbgi.history.pictures import resize
from daskbgi.history.verdicts import StoredDay

# Confidence by which an earlier day must be better to fill an undecided region.
BETTER = 0.2
# Side of the square, in preview pixels, by which a filled region grows, to hold its own seam.
MARGIN = 5
# A region goes as a whole where fewer than this share of its pixels say otherwise.
DISSENT = 0.3


@dataclass(frozen=True)
class Merge:
    """Which day each preview pixel comes from, and the share that changed on the last day."""

    source: Array
    change: float | None


def merge(nights: list[StoredDay], accept_after: int) -> Merge:
    """Go through days of one view, oldest first.

    A day replaces what is believed wherever it agrees with it, or knows better. Where it differs
    it only proposes a change, which is accepted once ``accept_after`` days in a row have shown it.
    A day that left the place undecided neither counts nor breaks the row.
    """
    decided = [night.confidence >= LOW_CONFIDENCE for night in nights]
    base = nights[-1].image
    days = [
        light_between(night.image, base, known & decided[-1]).apply(night.image)
        for night, known in zip(nights[:-1], decided, strict=False)
    ] + [base.astype(np.float32)]

    # With history enough, whatever stood there on the first day is no good start.
    long = len(days) > 2 * accept_after
    source = _typical(days) if long else np.zeros(base.shape[:2], int)
    believed = np.take_along_axis(np.stack(days), source[None, ..., None], 0)[0]
    sure = np.take_along_axis(np.stack([night.confidence for night in nights]), source[None], 0)[0]
    proposed, row = believed.copy(), np.zeros(source.shape, int)
    for number in range(0 if long else 1, len(days)):
        day, confidence, seen = days[number], nights[number].confidence, decided[number]
        differs = changed(day, believed)
        differs &= _as_wholes(differs, sure >= LOW_CONFIDENCE, differs)
        seen = np.where(differs, share_by_region(differs, seen, differs) > 0.5, seen)
        again = row > 0
        if (differs & again).any():
            again &= ~changed(day, proposed)
        row = np.where(seen, differs * (1 + row * again), row)
        proposed[differs & seen] = day[differs & seen]
        accepted = _as_wholes(differs, row >= accept_after, differs & seen)
        held = (differs & ~accepted) | solid(~seen & (sure > confidence + BETTER))
        taken = ~ndimage.maximum_filter(held, MARGIN) | ndimage.maximum_filter(accepted, 3)
        source[taken], believed[taken], sure[taken] = number, day[taken], confidence[taken]
        row[accepted] = 0
    return Merge(source, float(changed(*days[-2:]).mean()) if len(days) > 1 else None)


def _typical(days: list[Array]) -> Array:
    """Return the day that is nearest to the median of all, for each pixel's surroundings."""
    median = np.sort(days, axis=0)[len(days) // 2]
    return np.argmin([ndimage.uniform_filter(np.abs(d - median).sum(axis=2), 15) for d in days], 0)


def _as_wholes(regions: Array, marked: Array, counted: Array) -> Array:
    """Return ``marked`` within ``regions``, with each region that mostly agrees made uniform."""
    share = share_by_region(ndimage.maximum_filter(regions, MARGIN), marked, counted) * regions
    return (share > 1 - DISSENT) | ((share >= DISSENT) & solid(marked & regions))


def fill_in(nights: list[StoredDay], source: Array, load: Callable[[StoredDay], Array]) -> Array:
    """Fill the last day's full-size picture from the other days, brought to its light."""
    base = nights[-1]
    today = load(base)
    picture = today.copy()
    own = source == len(nights) - 1
    for number in np.unique(source[~own]):
        night = nights[number]
        agree = own & (night.confidence >= LOW_CONFIDENCE)
        first = light_between(night.image, base.image, agree)
        agree &= ~changed(first.apply(night.image), base.image.astype(np.float32))
        light = light_between(night.image, base.image, agree, seam=True)
        weight = resize(
            ndimage.uniform_filter((source == number).astype(np.float32), 3), today.shape
        )
        where = np.nonzero(weight > 1e-3)
        relit = light.apply(night.align(load(night)), where).clip(0, 255)
        change = weight[where][:, None] * (relit - today[where])
        picture[where] = to_bytes(picture[where] + change)
    return picture
