"""The page that shows every camera of a pipeline, problems first, and the page of one camera."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from daskbgi.report.rendering import link, render

# Days shown on a camera's card: two weeks, which keeps 1,000 cameras under 3 MB.
HISTORY = 14

# How bad a day is, worst first, and what the page calls the cameras whose last day is so.
LEVELS = {"error": "with errors", "warning": "to check", "ok": "fine"}

# A change, with the keys that docs/changes.md lists. Its `before` and `after` are paths.
ChangeEntry = Mapping[str, Any]


@dataclass(frozen=True)
class DayEntry:
    """What became of one day of one camera. All paths are relative to the page that shows it.

    Attributes
    ----------
    status, since
        A word for people, such as "ok" or "moved", and the day on which that began.
    level
        One of ``LEVELS``.
    confidence, change
        From 0 to 1: the mean confidence, and the share of the picture that changed.
    notes
        Reasons and warnings, in plain words.
    pictures
        For "day" and "night", where there is one: the paths of the background and of its preview.
    """

    date: str
    status: str
    level: str
    since: str | None = None
    confidence: float | None = None
    change: float | None = None
    notes: Sequence[str] = ()
    pictures: Mapping[str, tuple[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class LatestPicture:
    """A camera's current background, which is of one ``date`` but for places from other days."""

    path: str
    date: str
    filled_from: Sequence[str] = ()


@dataclass(frozen=True)
class CameraCard:
    """A camera on the fleet's page.

    Attributes
    ----------
    days
        At least one, oldest first.
    page
        The camera's own page.
    latest, thumbnail
        Its current background, and a small copy of that.
    last_thumbnail
        A small copy of its last day's own background, where that is not the current one.
    changes
        The changes that its last day shows.
    stamp
        A word that changes when the pictures do, so that a browser shows no old copy.
    counted
        False for a camera that records elsewhere than this pipeline looks.
    """

    name: str
    days: Sequence[DayEntry]
    page: str | None = None
    latest: LatestPicture | None = None
    thumbnail: str | None = None
    last_thumbnail: str | None = None
    changes: Sequence[ChangeEntry] = ()
    stamp: str = ""
    counted: bool = True


def fleet_page(cameras: Iterable[CameraCard], written: datetime, errors: Sequence[str] = ()) -> str:
    """Return the HTML of a static page that needs nothing but the pictures that it links to.

    ``errors`` are those of the last run as a whole.
    """
    order = list(LEVELS)
    ranked = sorted(cameras, key=lambda one: (order.index(one.days[-1].level), _natural(one.name)))
    own = [camera for camera in ranked if camera.counted]
    return render(
        "fleet.html",
        cameras=own,
        others=[camera for camera in ranked if not camera.counted],
        counts=Counter(camera.days[-1].level for camera in own),
        levels=LEVELS,
        written=written,
        errors=errors,
        history=HISTORY,
    )


def _natural(name: str) -> tuple[str, str]:
    """Sort as people do: 2 before 10, and without regard to case or accents."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"\d+", lambda number: number[0].zfill(20), plain), name


def camera_page(
    name: str,
    days: Sequence[DayEntry],
    latest: Mapping[str, LatestPicture],
    changes: Sequence[ChangeEntry],
    stamp: str = "",
) -> str:
    """Return the HTML of the page that steps through one camera's days and compares them.

    ``latest`` has the current background for "day" and for "night", where there is one.
    """
    data = {
        "days": [
            vars(day)
            | {"pictures": {k: [link(p, stamp) for p in v] for k, v in day.pictures.items()}}
            for day in days
        ],
        "latest": {light: link(picture.path, stamp) for light, picture in latest.items()},
        "changes": changes,
    }
    return render("camera.html", name=name, latest=latest, data=data, stamp=stamp)
