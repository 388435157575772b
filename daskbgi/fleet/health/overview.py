"""What a run writes about the whole fleet: the page, and its own record."""

from concurrent.futures import Executor
from datetime import date, datetime
from typing import Any

from daskbgi import report
from daskbgi.fleet.camera_days import Outcome
from daskbgi.fleet.health import status
from daskbgi.fleet.plan.names import named_by
from daskbgi.fleet.plan.settings import Pipeline
from daskbgi.fleet.publish import latest, records
from daskbgi.io.places import Place, to_json


def publish(
    config: Pipeline, days: list[Outcome], errors: list[str], seconds: float, pool: Executor
) -> None:
    """Write the page for every camera in the output that is not excluded, and the run's record."""
    output = Place.at(config.output)
    stored = status.read_all(output, pool)
    cameras = [_camera(found) for found in stored if not named_by(found["camera"], config.exclude)]
    page = report.fleet_page(cameras, datetime.now(config.timezone))
    (output / records.PAGE).write(page.encode())
    counts = {
        state: sum(day.state == state for day in days)
        for state in ("done", "current", "kept", "empty", "failed")
    }
    run = {
        "format": records.FORMAT,
        "finished": records.now(),
        "seconds": seconds,
        "ok": not (errors or counts["failed"]),
        "camera_days": counts,
        "errors": errors[: records.MOST_LISTED],
    }
    (output / status.LAST_RUN).write(to_json(run))


def _camera(found: dict[str, Any]) -> report.CameraCard:
    folder = records.folder_name(found["camera"])
    nights = [
        report.NightBar(
            date.fromisoformat(day["date"]),
            day["status"],
            status.LEVELS[day["status"]],
            day["confidence"],
            day["change"],
            day["notes"],
            day["result"] and f"{folder}/{day['date']}/{records.BACKGROUND}",
        )
        for day in found["days"]
    ]
    pictures = (
        found["latest"] and f"{folder}/{name}" for name in (latest.THUMBNAIL, latest.PICTURE)
    )
    return report.CameraCard(found["camera"], nights, *pictures)
