"""Judging each day of a camera against how that camera usually looks."""

from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.history.days import FAINT_COLOUR, DayPreview
from daskbgi.scene.light.kinds import INFRARED, NIGHT
from daskbgi.scene.light.transfer import PEDESTAL

# Mean level, of 255, below which a picture is dark; and the same as a share of the usual one.
DARK_LEVEL, DARK_SHARE = 16, 0.25
# Clarity, in per cent of the brightness, under which a picture is blank. Thick fog has 0.5.
BLANK = 0.2
# Share of the usual clarity under which a picture that does not show the usual view is covered.
COVERED_SHARE = 0.15
# Shares of the usual brightness, and of the usual confidence, below which a day is poor.
DIM_SHARE, UNSURE_SHARE = 0.5, 0.5
# Shares of the usual clarity under which a day is hazy, and foggy. Dull days keep 0.7.
HAZY, FOGGY = 0.5, 0.35
# A lens is out of focus if three quarters of its view are under this share of the usual sharpness.
SOFT = 0.85
# A place is hidden if this share of its detail is left, and a view if this share of its detail is.
HIDDEN_DETAIL, HIDDEN_SHARE = 0.25, 0.3
# Share of the picture that such a cover takes up, and the logarithm by which it alters the level.
HIDDEN_AREA, BLOT = 0.25, 0.2
# Logarithm by which a dark cover, but no storm cloud, darkens a part of the picture.
BLACKOUT = 1.0
# The least level of snow and fog, in every channel.
WHITE = 160
# Share of the expected samples that must have been readable.
LEAST_COVERAGE = 0.25
# Poor days in a row from which a picture that shows the whole view is used all the same.
POOR_STREAK = 3
# Days for which a move is reported, so that one on a Friday is still seen after a holiday.
MOVE_SHOWN = 7
# The usual picture gives way to a day with this share of its clarity, or after so many sound days.
AS_CLEAR, USUAL_FOR = 0.85, 3


class Flaw(NamedTuple):
    """What is wrong with a day, and what follows once that has lasted ``POOR_STREAK`` days.

    The pictures are then ``used``; and if the flaw is only ``weather``, it becomes the usual.
    """

    status: str
    note: str
    used: bool = False
    weather: bool = False


DARK = Flaw("dark", "the picture is dark")
COVERED = Flaw("covered", "the picture shows no detail: is the lens covered?")
UNREADABLE = Flaw("poor", "under a quarter of the footage could be read", used=True)
NO_DAYLIGHT = Flaw("poor", "the scene was seen only by night")
NO_COLOUR = Flaw("poor", "the scene was not seen in colour: is infrared stuck on?", used=True)
BLURRED = Flaw("poor", "the picture is blurred: is the lens dirty or out of focus?")
FOGGED = Flaw("poor", "little can be made out: fog, or a misted lens")
HIDDEN = Flaw("poor", "much of the view shows no detail: is the lens partly covered?")
WEATHER = Flaw("poor", "haze or snow hides much of the view", used=True, weather=True)
DIM = Flaw("poor", "the scene was seen only in dim light", used=True)
GLIMPSED = Flaw("poor", "only one or two samples showed the scene in this light", used=True)
UNSURE = Flaw("poor", "most of the scene stayed undecided", used=True)


@dataclass(frozen=True)
class Verdict:
    """What was made of a day, which is also all that judging the next one needs.

    Attributes
    ----------
    status, note, since
        One of ok, moved, poor, dark and covered; why; and the day on which that began.
    streak
        How many days in a row, this one included, have had that status and note.
    used, anew
        Whether the day is fit to be shown, and whether it cannot be compared with those before.
    usual, usual_for
        The day that shows how the camera should look, and the sound days since then.
    view, moved_from
        The first day of this view, and the day that showed the view before it.
    """

    status: str = "ok"
    note: str = ""
    since: str = ""
    streak: int = 0
    used: bool = False
    anew: bool = False
    usual: str | None = None
    usual_for: int = 0
    view: str | None = None
    moved_from: str | None = None


def judge(
    day: DayPreview, usual: DayPreview | None, last: Verdict, *, nights: bool, stale: bool
) -> Verdict:
    """Judge a day, given the verdict on the one before and the ``usual`` day that this names.

    Among ``nights`` darkness and a change of lamps are no faults, and whatever lasts is accepted.
    A usual day that is ``stale`` still tells a move, but not whether a picture is poor.
    """
    if usual and (usual.setup != day.setup or day.is_tiny or usual.is_tiny or not day.label):
        usual = None
    usual = usual and usual.at(day.shape)
    same = day.shows(usual) if usual else None
    unlike = bool(usual and _is_other_light(day, usual, same))
    moved = bool(usual and same is False and not unlike and _are_both_sharp(day, usual))
    flaw = _fault(day, usual, same, nights)
    if usual and not (flaw or stale or moved or (nights and unlike)):
        flaw = _other_light(day, usual) if unlike else _decline(day, usual, nights)
    if flaw:
        verdict = _followed(last, day, flaw.status, flaw.note)
        lasting = verdict.streak >= POOR_STREAK and day.label is not None
        if not (lasting and (flaw.weather or (nights and flaw.status == "poor"))):
            used = lasting and flaw.used
            return replace(verdict, used=used, anew=used and (not last.used or day.is_tiny))
    if day.label is None:  # it may be spoiled, so it proves nothing
        return _followed(last, day, "ok", "")

    verdict = replace(last, view=last.view or day.date)
    if moved:
        verdict = replace(verdict, view=day.date, moved_from=last.usual)
    verdict = replace(_sound(verdict, day), used=True)
    after_poor = last.status == "poor" and last.used
    if not usual or flaw or stale or moved or unlike or usual.clarity_beside(day) < HAZY:
        return replace(verdict, anew=True, usual=day.date, usual_for=0)
    if day.clarity_beside(usual) < AS_CLEAR and last.usual_for < USUAL_FOR:
        return replace(verdict, anew=after_poor, usual_for=last.usual_for + 1)
    return replace(verdict, anew=after_poor, usual=day.date, usual_for=0)


def is_moved(day: DayPreview, usual: DayPreview) -> bool | None:
    """Tell whether two pictures show different views, or None if light or haze may hide it."""
    if same := day.shows(usual):
        return False
    unlike = _is_other_light(day, usual, same)
    return (same is False and not unlike and _are_both_sharp(day, usual)) or None


def _sound(last: Verdict, day: DayPreview) -> Verdict:
    """Return the verdict on a day without a flaw."""
    if not (last.view and last.moved_from) or days_between(last.view, day.date) >= MOVE_SHOWN:
        return _followed(last, day, "ok", "")
    note = f"the view is not that of {last.moved_from}"
    return replace(_followed(last, day, "moved", note), since=last.view)


def _followed(last: Verdict, day: DayPreview, status: str, note: str) -> Verdict:
    goes_on = last.streak and (status, note) == (last.status, last.note)
    since, streak = (last.since, last.streak + 1) if goes_on else (day.date, 1)
    return replace(
        last, status=status, note=note, since=since, streak=streak, used=False, anew=False
    )


def days_between(first: str, second: str) -> int:
    """Return by how many days the second of two ISO dates is later."""
    return (date.fromisoformat(second) - date.fromisoformat(first)).days


def _fault(
    day: DayPreview, usual: DayPreview | None, same: bool | None, nights: bool
) -> Flaw | None:
    """Find the faults that leave nothing to see, which show from a camera's first day on."""
    by_night = nights or day.label in (NIGHT, INFRARED)
    if not nights and day.brightness < DARK_LEVEL:
        return DARK
    if usual and not by_night and day.brightness < DARK_SHARE * usual.brightness:
        return DARK
    if not day.is_tiny and not same and day.clarity < BLANK:
        return COVERED
    if usual and not same and (day.is_noise or day.clarity < COVERED_SHARE * usual.clarity):
        return COVERED
    return UNREADABLE if day.coverage < LEAST_COVERAGE else None


def _is_other_light(day: DayPreview, usual: DayPreview, same: bool | None) -> bool:
    """Tell night or infrared from day. A dim room's label may waver while its look does not."""
    for one, other in ((day, usual), (usual, day)):
        # A new view may well be a drab one.
        if one.is_greyer(other) and (same is not False or one.colour[1] < FAINT_COLOUR):
            return True
    dark = [one.label in (NIGHT, INFRARED) for one in (day, usual)]
    levels = sorted(one.brightness for one in (day, usual))
    return dark[0] != dark[1] and not (day.lies_on(usual) and levels[0] > DIM_SHARE * levels[1])


def _are_both_sharp(day: DayPreview, usual: DayPreview) -> bool:
    return min(day.clarity, usual.clarity) > FOGGY * max(day.clarity, usual.clarity)


def _other_light(day: DayPreview, usual: DayPreview) -> Flaw | None:
    """Say what is wrong with a day in another kind of light, unless that is the better one."""
    if day.is_greyer(usual):
        return NO_COLOUR
    return NO_DAYLIGHT if day.label in (NIGHT, INFRARED) and not usual.is_greyer(day) else None


def _decline(day: DayPreview, usual: DayPreview, nights: bool) -> Flaw | None:
    """Say in what way a day is clearly worse than the usual one, if it is."""
    if flaw := _lost_detail(day, usual, nights):
        return flaw
    if not nights and day.brightness < DIM_SHARE * usual.brightness:
        return DIM
    if day.glimpsed and not usual.glimpsed:
        return GLIMPSED
    return UNSURE if day.confidence.mean() < UNSURE_SHARE * usual.confidence.mean() else None


def _is_blacked_out(shade: Array, blank: Array) -> bool:
    """Find a dark cover even over the sky, where there is no detail to lose."""
    darker = np.quantile(shade.max(axis=0), 0.8) - shade.max(axis=0)
    return bool(np.mean(blank & (darker > BLACKOUT)) > HIDDEN_SHARE)


def _lost_detail(day: DayPreview, usual: DayPreview, nights: bool) -> Flaw | None:
    """Compare the detail cell by cell. Each counts by how much it usually has."""
    weights = usual.busy / (usual.busy.sum() + 1e-6)
    shade = np.log((day.levels + PEDESTAL) / (usual.levels + PEDESTAL))
    blank = day.busy < HIDDEN_DETAIL * usual.clarity
    if not nights and _is_blacked_out(shade, blank):
        return HIDDEN
    if weights @ (day.sharpness < SOFT * usual.sharpness) > 3 / 4:
        return BLURRED
    if (clarity := day.clarity_beside(usual)) < FOGGY:
        return FOGGED
    hidden = day.busy < HIDDEN_DETAIL * min(clarity, 1) * usual.busy
    # A cover blots out the plain places too, whereas a bus that leaves takes only its own detail.
    blotted = blank & (np.abs(shade).max(axis=0) > BLOT)
    if weights @ hidden < HIDDEN_SHARE or np.mean(hidden | blotted) < HIDDEN_AREA:
        return WEATHER if clarity < HAZY else None
    white = day.levels.min(axis=0) > np.maximum(WHITE, usual.levels.min(axis=0))
    return WEATHER if weights @ (hidden & ~white) < HIDDEN_SHARE / 2 else HIDDEN
