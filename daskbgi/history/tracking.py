"""Following things from day to day, until they have lasted or have gone again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.result import LOW_CONFIDENCE
from daskbgi.history.days import DayPreview
from daskbgi.history.differences import Thing, blemishes, likeness, things
from daskbgi.history.filling import MARGIN, Transfer
from daskbgi.history.masks import Region, grown, shrunk
from daskbgi.history.suspects import LEAST_PIXELS, distance
from daskbgi.scene.light.transfer import PEDESTAL

# Share of the picture under which a thing is kept out of the latest picture, but not reported.
LEAST_REPORTED = 0.003
# A thing still stands if today is nearer to it than this share of the way to what was before.
STILL_THERE = 0.7
# Lead beyond which a thing has plainly appeared or vanished, and not just changed.
PLAIN_LEAD = 0.1
# The same for a thing too small to report. Most of those are only the play of light.
SMALL_LEAD = 0.5
# Likeness by which a poor day must be nearer to a thing than to what was before, to show it.
LIKER = 0.3
# Confidence by which an earlier day must be better to fill an undecided place.
BETTER = 0.2
# Days for which a place that is never seen empty again is filled from the last day that saw it.
LONGEST_FILL = 14
# Logarithm within which two nights light a place alike.
SAME_LAMPS = 0.2

Kind = Literal["appeared", "vanished", "changed"]


@dataclass(frozen=True)
class Rules:
    """How long a change must last, where none is reported, and whether the days are nights."""

    accept_after: int = 3
    ignore: Region | None = None
    nights: bool = False


@dataclass(frozen=True)
class Change:
    """A thing that differs from the day ``before``, on as many ``days`` in a row.

    If it is ``held``, that earlier day is shown in its place until the change is ``accepted``.
    """

    kind: Kind
    region: Region
    before: str
    first_seen: str
    last_seen: str
    days: int
    accepted: bool
    held: bool
    reported: bool


@dataclass(frozen=True)
class Patch:
    """A region that is taken from an earlier day, and for how many days it has been."""

    date: str
    region: Region
    age: int


@dataclass(frozen=True)
class Belief:
    """The scene as it is taken to be: one day with ``patches``, and the changes still ``open``.

    ``passed`` are the poor days since then, which may yet tell when a thing came.
    """

    date: str
    patches: tuple[Patch, ...] = ()
    open: tuple[Change, ...] = ()
    passed: tuple[str, ...] = ()

    @property
    def dates(self) -> set[str]:
        """The days that the next one will be compared with."""
        changes = (date for one in self.open for date in (one.before, one.last_seen))
        return {self.date, *self.passed, *changes, *(patch.date for patch in self.patches)}


class Followed(NamedTuple):
    """A new belief, the changes that were settled, and the share of the picture that changed."""

    belief: Belief
    settled: tuple[Change, ...]
    share: float


def follow(
    belief: Belief, day: DayPreview, earlier: dict[str, DayPreview], rules: Rules
) -> Followed:
    """Compare a day with what is believed. ``earlier`` holds the belief's ``dates``.

    What has appeared is held back until ``accept_after`` days in a row have shown it. What has
    vanished goes at once. A day that left a place undecided neither counts nor breaks the row.
    """
    today, nowhere = day.image.astype(np.float32), np.zeros(day.shape, bool)
    busy = np.any([nowhere, *(one.region.mask(day.shape) for one in belief.open)], axis=0)

    @cache
    def relit(date: str) -> Array:
        transfer, image = Transfer.between(earlier[date], day, busy), earlier[date].image
        return np.stack([transfer.apply(image, day.shape, broadly) for broadly in (False, True)])

    def seen(date: str) -> Array:
        return relit(date)[0]

    sources = [Patch(belief.date, Region.of(~nowhere), 0), *belief.patches]
    source, befores, sure = np.zeros(day.shape, int), np.stack([today] * 2), day.confidence.copy()
    for number, patch in enumerate(sources):
        mask = grown(patch.region.mask(day.shape), MARGIN)
        source[mask], befores[..., mask] = number, relit(patch.date)[..., mask]
        sure[mask] = earlier[patch.date].at(day.shape).confidence[mask]

    def donor(mask: Array) -> str:
        return sources[np.bincount(source[mask]).argmax()].date

    stands = {change: _continued(change, day, seen) for change in belief.open}
    for change in belief.open:
        if change.held and stands[change]:
            mask = grown(change.region.mask(day.shape), MARGIN)
            befores[..., mask] = relit(change.last_seen)[..., mask]
    found = things(befores[0], befores[1], today)
    covered = np.any([nowhere, *(thing.mask for thing in found)], axis=0)
    going, ended = [], []
    for change, after in stands.items():
        if after and covered[change.region.mask(day.shape)].mean() < 0.5:
            going.append(after)
        else:
            ended.append(change)

    wanted = ~rules.ignore.mask(day.shape) if rules.ignore else ~nowhere
    new = [
        _begun(thing, day, donor(thing.mask), sure, wanted)
        for thing in found
        if _is_decided(day.confidence, thing.mask)
    ]
    new = [_backdated(one, belief.passed, day, seen) for one in new]
    changes = [replace(one, accepted=one.days >= rules.accept_after) for one in going + new]
    held = [one.region.mask(day.shape) for one in changes if one.held and not one.accepted]
    held += _seen_better(day, befores[0], sure, found)
    if rules.nights:  # a new lamp cannot be painted out: its light is all around it
        held = [mask for mask in held if _is_lit_alike(day, earlier[donor(mask)], mask)]
    hold, longest = np.any([nowhere, *held], axis=0), max(LONGEST_FILL, rules.accept_after)
    patches = tuple(
        Patch(patch.date, Region.of(mask), patch.age + 1)
        for number, patch in enumerate(sources)
        if (mask := hold & (source == number)).any() and patch.age < longest
    )
    moved = [one.region.mask(day.shape) for one in ended + new if one.reported]
    return Followed(
        Belief(day.date, patches, tuple(one for one in changes if not one.accepted)),
        tuple(one for one in ended + [one for one in changes if one.accepted] if one.reported),
        float(np.any([nowhere, *moved], axis=0).mean()),
    )


def _is_decided(confidence: Array, mask: Array) -> bool:
    return bool(np.mean(confidence[mask] >= LOW_CONFIDENCE) > 0.5)


def _continued(change: Change, day: DayPreview, seen: Callable[[str], Array]) -> Change | None:
    """Return a change as it stands after one more day, or None if that day does not show it."""
    mask, today = change.region.mask(day.shape), day.image.astype(np.float32)
    if not mask.any():
        return None
    thing, ground = (
        distance(seen(date), today)[mask].mean() for date in (change.last_seen, change.before)
    )
    if not _is_decided(day.confidence, mask):
        return change if ground > STILL_THERE * thing else None
    if thing < STILL_THERE * ground:
        return replace(change, last_seen=day.date, days=change.days + 1)
    return None


def _backdated(
    change: Change, passed: tuple[str, ...], day: DayPreview, seen: Callable[[str], Array]
) -> Change:
    """Look for a new change on the days that were too poor to be used, such as foggy ones."""
    mask, today = change.region.mask(), day.image.astype(np.float32)
    mask &= ~shrunk(mask, 2)  # an outline shows in fog, when colours no longer do
    for date in reversed(passed if mask.any() else ()):
        thing, ground = (likeness(one, seen(date), mask) for one in (today, seen(change.before)))
        if thing < max(ground, 0) + LIKER:
            break
        change = replace(change, first_seen=date)
    return change


def _begun(thing: Thing, day: DayPreview, before: str, sure: Array, wanted: Array) -> Change:
    kind: Kind = "changed"
    if abs(thing.lead) > PLAIN_LEAD:
        kind = "appeared" if thing.lead > 0 else "vanished"
    # What goes from a place that was undecided was a remnant, and never part of the scene.
    real = kind == "appeared" or _is_decided(sure, thing.mask)
    counts = (thing.mask & wanted).mean() >= max(LEAST_REPORTED, thing.mask.mean() / 2)
    region, reported = Region.of(thing.mask), bool(real and counts)
    held = thing.lead > (PLAIN_LEAD if thing.mask.mean() >= LEAST_REPORTED else SMALL_LEAD)
    return Change(kind, region, before, day.date, day.date, 1, False, held, reported)


def _seen_better(day: DayPreview, before: Array, sure: Array, found: list[Thing]) -> list[Array]:
    """Return the places that a day left undecided, and got otherwise than a day that saw them."""
    worse = (day.confidence < LOW_CONFIDENCE) & (sure > day.confidence + BETTER)
    if worse.sum() < LEAST_PIXELS:
        return []
    masks = [thing.mask for thing in found if thing.lead > PLAIN_LEAD]
    masks += blemishes(before, day.image.astype(np.float32))
    return [mask for mask in masks if worse[mask].mean() > 0.5]


def _is_lit_alike(day: DayPreview, other: DayPreview, mask: Array) -> bool:
    """Tell whether the lamps around a region are those of another night, apart from exposure."""
    ratio = np.log((day.image[1] + PEDESTAL) / (other.at(day.shape).image[1] + PEDESTAL))
    around = grown(mask, 2 * MARGIN + 2) & ~grown(mask, MARGIN)
    return not around.any() or np.median(np.abs(ratio[around] - np.median(ratio))) < SAME_LAMPS
