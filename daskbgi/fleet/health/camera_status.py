"""What follows a camera's last day in a run: its history, its page and its status."""

from datetime import UTC, datetime

from daskbgi.fleet.camera_days import Outcome
from daskbgi.fleet.health import pages, status
from daskbgi.fleet.plan.cameras import Camera
from daskbgi.fleet.publish import documents, previews, records, upkeep
from daskbgi.fleet.publish.documents import DateText, Document, Shape
from daskbgi.fleet.publish.journal import Page
from daskbgi.fleet.publish.leases import Lease
from daskbgi.history.tracking import Rules
from daskbgi.io.places import Place, to_json
from daskbgi.io.temporary import sweep

GAPS = f"{previews.FOLDER}/gaps.json"
# Days in status.json, and events at most: a run reads that file for every camera of the fleet.
RECENT_DAYS, RECENT_EVENTS = 14, 20
SILENT = "no recordings"


class _Gaps(Shape):
    """The days that had no recordings, and those that failed, with the reason."""

    empty: list[DateText]
    failed: dict[DateText, str]


def update(camera: Camera, outcomes: list[Outcome], lease: Lease) -> list[str]:
    """Bring a camera up to date after its ``outcomes``, and return what to warn of."""
    folder, recipe = lease.output / records.folder_name(camera.name), camera.recipe
    now = datetime.now(UTC)
    # A day that has not begun is not silent, and would hide the real ones until it came.
    outcomes = [o for o in outcomes if o.state != "empty" or datetime.fromisoformat(o.start) < now]
    asked = {outcome.date for outcome in outcomes}
    rules = Rules(recipe.accept_after, camera.ignore)
    standing = upkeep.refresh(folder, rules, asked, str(recipe.usual_since or ""))
    old = status.read(folder)
    if not (standing.pages or old or any(outcome.state == "failed" for outcome in outcomes)):
        return []
    days = _days(standing, _gaps(folder, old, outcomes, camera))
    if not days:
        return []
    recent, last = days[-RECENT_DAYS:], days[-1]["date"]
    if camera.outage:
        silent = recent[-1]["status"] == "silent"
        since = recent[-1]["since"] if silent else last
        recent[-1] = recent[-1] | {"status": "failed", "notes": [camera.outage], "since": since}
    # A backfill from an archive does not change where the camera records.
    current = any(outcome.date >= last and outcome.state != "failed" for outcome in outcomes)
    events = [event for event in standing.events if event["last_seen"] >= recent[0]["date"]]
    content = {
        "format": records.FORMAT,
        "camera": camera.name,
        "root": old["root"] if old and not current else str(camera.recorder.root),
        "latest": standing.latest.get("date"),
        "latest_night": standing.latest_night.get("date"),
        "days": recent,
        "changes": events[-RECENT_EVENTS:],
        "changes_pending": sum(event["pending"] for event in standing.events),
        "changes_accepted": sum(event["accepted"] for event in standing.events),
    }
    content |= pages.refresh(folder, content, days[:-RECENT_DAYS] + recent, standing, old)
    if content != old:
        (folder / status.STATUS).write(to_json(content))
    if not folder.is_remote:  # a bucket has no drafts
        for name in ("", "changes", previews.FOLDER, *previews.FOLDERS):
            sweep(folder / name)
    news = {o.date for o in outcomes if o.state == "done"} | {max(asked, default="")}
    return [
        f"{camera.name} {day['date']}: {day['status']}: {status.reasons(day)[0]}"
        for day in days
        if day["date"] in news and day["status"] not in ("ok", "failed") and not camera.outage
    ]


def _gaps(folder: Place, old: Document, outcomes: list[Outcome], camera: Camera) -> Document:
    """Add a run's outcomes to the stored gaps. Without that file, ``status.json`` has the last."""
    stored, rows = documents.load(folder / GAPS, _Gaps), old.get("days", [])
    known = stored or {
        "empty": [day["date"] for day in rows if day["status"] == "silent"],
        "failed": {d["date"]: "; ".join(d["notes"]) for d in rows if d["status"] == "failed"},
    }
    asked = {outcome.date for outcome in outcomes}
    failed = {date: why for date, why in known["failed"].items() if date not in asked}
    for outcome in outcomes:
        if outcome.state == "failed":
            reason = status.without_paths(outcome.reason, camera.recorder.root, folder)
            failed[outcome.date] = status.cause_first(reason)
    empty = {*known["empty"]} - asked | {o.date for o in outcomes if o.state == "empty"}
    gaps = {"format": records.FORMAT, "empty": sorted(empty), "failed": failed}
    if gaps != stored:
        (folder / GAPS).write(to_json(gaps))
    return gaps


def _days(standing: upkeep.Standing, gaps: Document) -> list[Document]:
    """Return a row for every day since the camera's first, oldest first."""
    days = {page.date: _stored_day(page, page.date in standing.dates) for page in standing.pages}
    for date, why in gaps["failed"].items():
        days[date] = days.get(date, _blank(date)) | {"status": "failed", "notes": [why]}
    first = min(days, default=None)
    days |= {d: _blank(d) for d in gaps["empty"] if first and d > first and d not in days}
    rows: list[Document] = []
    for date in sorted(days):
        day = days[date]
        if status.LEVELS[day["status"]] == "error":
            goes_on = rows and rows[-1]["status"] == day["status"]
            day["since"] = rows[-1]["since"] if goes_on else date
        rows.append(day)
    return rows


def _blank(date: str) -> Document:
    unknown = dict.fromkeys(("result", "confidence", "coverage", "change", "view"))
    return {"date": date, "status": "silent", "since": date, "notes": [SILENT], **unknown}


def _stored_day(page: Page, present: bool) -> Document:
    verdict, facts = page.conclusion.verdict, page.facts
    return {
        "date": page.date,
        "status": verdict.status,
        "since": verdict.since,
        "notes": [*filter(None, [verdict.note]), *facts.notes],
        "result": facts.id if present else None,
        "confidence": facts.confidence,
        "coverage": facts.coverage,
        "change": page.conclusion.change,
        "view": verdict.view,
    }
