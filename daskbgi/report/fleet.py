"""The page that shows every camera of a pipeline, problems first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from daskbgi.report.rendering import render

# Nights shown for a camera: two weeks, which keeps 1,000 cameras under 3 MB.
HISTORY = 14

# How bad a night is, worst first.
LEVELS = ("error", "warning", "ok")


@dataclass(frozen=True)
class NightBar:
    """What became of one day of one camera.

    Attributes
    ----------
    status
        A word or two for people, such as "ok", "moved" or "no footage".
    level
        One of ``LEVELS``.
    confidence, change
        From 0 to 1: the mean confidence, and the share of the picture that differs from the
        night before.
    notes
        Reasons and warnings, in plain words.
    picture
        The day's background, as a path relative to the page.
    """

    day: date
    status: str
    level: str
    confidence: float | None = None
    change: float | None = None
    notes: Sequence[str] = ()
    picture: str | None = None


@dataclass(frozen=True)
class CameraCard:
    """A camera's nights, at least one, oldest first. The paths are relative to the page."""

    name: str
    nights: Sequence[NightBar]
    thumbnail: str | None = None
    picture: str | None = None


def fleet_page(cameras: Iterable[CameraCard], written: datetime, errors: Sequence[str] = ()) -> str:
    """Return the HTML of a static page that needs nothing but the pictures that it links to.

    ``errors`` are those of the last run as a whole.
    """
    ranked = sorted(cameras, key=lambda one: (LEVELS.index(one.nights[-1].level), one.name))
    counts = Counter(camera.nights[-1].level for camera in ranked)
    return render(
        "fleet.html", cameras=ranked, counts=counts, written=written, errors=errors, history=HISTORY
    )
