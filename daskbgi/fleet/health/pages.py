"""From what is stored of a camera to its own page, and to its card on the fleet's page."""

from daskbgi import report
from daskbgi.core.version import __version__
from daskbgi.fleet.health import status
from daskbgi.fleet.publish import events, latest, previews, records
from daskbgi.fleet.publish.documents import Document, short_digest
from daskbgi.fleet.publish.journal import Page
from daskbgi.fleet.publish.upkeep import Standing
from daskbgi.io.pictures import encode_image
from daskbgi.io.places import Place

PAGE, LAST_THUMBNAIL = "camera.html", "thumbnail-last-day.jpg"
# Days on a camera's own page: a year, which takes about 150 kB.
MOST_DAYS = 366


def refresh(
    folder: Place, found: Document, days: list[Document], standing: Standing, old: Document
) -> Document:
    """Write a camera's page unless the ``old`` status vouches for it, and return what it adds.

    ``found`` is the camera's new status, and ``days`` are all its days.
    """
    days = days[-MOST_DAYS:]
    changes = [event for event in standing.events if event["last_seen"] >= days[0]["date"]]
    current = {
        "day": (latest.PICTURE, standing.latest),
        "night": (latest.NIGHT_PICTURE, standing.latest_night),
    }
    results = [page.facts.id for page in (*standing.pages, *standing.nights)]
    pictures = [notes.get("sha256") for _, notes in current.values()]
    stamp = short_digest([__version__, found["camera"], days, changes, results, pictures])
    added = {"page": stamp, "filled_from": _filled_from(standing.latest)}
    needed = [PAGE, LAST_THUMBNAIL] if _last_day_differs(found | added) else [PAGE]
    if stamp == old.get("page") and all((folder / name).exists() for name in needed):
        return added

    lights = {
        "day": _pictures(standing.pages, previews.MAIN),
        "night": _pictures(standing.nights, previews.NIGHT),
    }
    entries = [
        _entry(day, {k: v[day["date"]] for k, v in lights.items() if day["date"] in v})
        for day in days
    ]
    shown = {
        light: report.LatestPicture(path, notes["date"], _filled_from(notes))
        for light, (path, notes) in current.items()
        if notes
    }
    changes = [one | {k: events.path_of(one, k) for k in ("before", "after")} for one in changes]
    if LAST_THUMBNAIL in needed:
        _write_last_thumbnail(folder, days[-1]["date"])
    (folder / PAGE).write(
        report.camera_page(found["camera"], entries, shown, changes, stamp).encode()
    )
    return added


def card(found: Document, counted: bool) -> report.CameraCard:
    """Return the card of the camera with this status."""
    folder, last = records.folder_name(found["camera"]), found["days"][-1]["date"]
    current = found["latest"] and report.LatestPicture(
        f"{folder}/{latest.PICTURE}", found["latest"], found["filled_from"]
    )
    return report.CameraCard(
        found["camera"],
        [_entry(day, {}) for day in found["days"]],
        page=found["page"] and f"{folder}/{PAGE}",
        latest=current,
        thumbnail=f"{folder}/{latest.THUMBNAIL}",
        last_thumbnail=f"{folder}/{LAST_THUMBNAIL}" if _last_day_differs(found) else None,
        changes=[one for one in found["changes"] if one["last_seen"] == last],
        stamp=found["page"] or "",
        counted=counted,
    )


def _entry(day: Document, pictures: dict[str, tuple[str, str]]) -> report.DayEntry:
    facts = {key: day[key] for key in ("date", "status", "since", "confidence", "change", "notes")}
    return report.DayEntry(level=status.LEVELS[day["status"]], pictures=pictures, **facts)


def _pictures(pages: list[Page], light: str) -> dict[str, tuple[str, str]]:
    return {
        page.date: (
            f"{page.date}/{page.facts.picture}",
            previews.path_of(light, page.date, page.facts.id),
        )
        for page in pages
    }


def _filled_from(notes: Document) -> list[str]:
    return [date for date in notes.get("leaned_on", ()) if date != notes["date"]]


def _last_day_differs(found: Document) -> bool:
    """Tell whether the last day has a picture of its own, and latest.png is not just that."""
    last = found["days"][-1]
    has_picture = found["page"] and last["confidence"] is not None
    return bool(has_picture and (last["date"] != found["latest"] or found["filled_from"]))


def _write_last_thumbnail(folder: Place, date: str) -> None:
    if day := previews.Previews(folder, previews.MAIN).preview(date):
        (folder / LAST_THUMBNAIL).write(encode_image(day.rgb, ".jpg", quality=80))
