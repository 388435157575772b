"""What follows a camera's last day in a run: its ``latest.png``, then its ``status.json``."""

from datetime import UTC, datetime
from typing import Any

from daskbgi.fleet.camera_days import Outcome
from daskbgi.fleet.health import status
from daskbgi.fleet.plan.cameras import Camera
from daskbgi.fleet.publish import latest, records
from daskbgi.fleet.publish.leases import Lease
from daskbgi.fleet.publish.records import Record
from daskbgi.io.places import to_json
from daskbgi.io.temporary import sweep
from daskbgi.report import HISTORY

Day = dict[str, Any]


def update(camera: Camera, outcomes: list[Outcome], lease: Lease) -> list[str]:
    """Bring a camera up to date after its ``outcomes``, and return what to warn of."""
    folder = lease.output / records.folder_name(camera.name)
    stored, notes = latest.refresh(folder, camera.recipe.accept_after)
    days = {record["date"]: _stored_day(record, notes) for record in stored}
    now = datetime.now(UTC)
    # A day that has not begun is not silent, and would hide the real ones until it came.
    outcomes = [o for o in outcomes if o.state != "empty" or datetime.fromisoformat(o.start) < now]
    asked = {outcome.date for outcome in outcomes}
    for day in status.read(folder).get("days", []):
        unchanged = day["result"] == days.get(day["date"], {}).get("result")
        if unchanged and day["status"] in ("failed", "silent") and day["date"] not in asked:
            days[day["date"]] = day
        elif unchanged and day["result"] and days[day["date"]]["change"] is None:
            days[day["date"]]["change"] = day["change"]
    for outcome in sorted(outcomes, key=lambda outcome: outcome.date):
        day = days.get(outcome.date) or _day(outcome.date, "silent", ["no recordings"])
        if outcome.state == "failed":
            days[outcome.date] = day | {"status": "failed", "notes": [outcome.reason]}
        elif outcome.state == "empty" and any(date < outcome.date for date in days):
            days[outcome.date] = day
    if not days:
        return []
    recent = [days[date] for date in sorted(days)[-HISTORY:]]
    content = {
        "format": records.FORMAT,
        "camera": camera.name,
        "root": str(camera.recorder.root),
        "latest": notes.get("date"),
        "days": recent,
    }
    (folder / status.STATUS).write(to_json(content))
    if not folder.is_remote:  # a bucket has no drafts
        sweep(folder)
    news = {outcome.date for outcome in outcomes if outcome.state == "done"} | {
        max(asked, default="")
    }
    return [
        f"{camera.name} {date}: {day['status']}: {day['notes'][0]}"
        for date, day in sorted(days.items())
        if date in news and day["status"] not in ("ok", "failed")
    ]


def _day(date: str, status: str, notes: list[str]) -> Day:
    unknown = dict.fromkeys(("result", "confidence", "coverage", "change"))
    return {"date": date, "status": status, "notes": notes, **unknown}


def _stored_day(record: Record, notes: Record) -> Day:
    verdict = notes["days"][record["date"]]
    skipped = [f"{record['skipped_count']:,} damaged files or stretches were skipped"]
    said = [verdict["note"]] * bool(verdict["note"]) + skipped * bool(record["skipped_count"])
    return _day(record["date"], verdict["status"], said + record["warnings"]) | {
        "result": record["id"],
        "confidence": record["confidence"]["mean"],
        "coverage": record["coverage"],
        "change": notes.get("change") if notes.get("date") == record["date"] else None,
    }
