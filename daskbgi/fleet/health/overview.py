"""What a run writes about the whole fleet: the page, and its own record."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from datetime import date, datetime
from typing import Any

from daskbgi import report
from daskbgi.core.errors import DaskbgiError
from daskbgi.fleet.camera_days import Outcome
from daskbgi.fleet.health import status
from daskbgi.fleet.plan.names import named_by
from daskbgi.fleet.plan.settings import Pipeline
from daskbgi.fleet.publish import latest, records
from daskbgi.io.places import Place, to_json


@contextmanager
def recording_failure(config: Pipeline, pool: Executor) -> Iterator[None]:
    """Record a run that ends in an error, so that the last good one is not taken for the last."""
    began = time.monotonic()
    try:
        yield
    except Exception as error:
        with suppress(OSError, DaskbgiError):
            if (Place.at(config.output) / status.LAST_RUN).exists():
                publish(config, [], [str(error)], round(time.monotonic() - began, 3), pool)
        raise


def publish(
    config: Pipeline, days: list[Outcome], errors: list[str], seconds: float, pool: Executor
) -> None:
    """Write the page for every camera in the output that is not excluded, and the run's record."""
    output = Place.at(config.output)
    stored = status.read_all(output, pool)
    cameras = [_camera(found) for found in stored if not named_by(found["camera"], config.exclude)]
    folders = [output, *(Place.at(source.root) for source in config.source)]
    shown = [status.without_paths(error, *folders) for error in errors[: records.MOST_LISTED]]
    page = report.fleet_page(cameras, datetime.now(config.timezone), shown)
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
            status.reasons(day),
            day["result"] and f"{folder}/{day['date']}/{records.BACKGROUND}",
        )
        for day in found["days"]
    ]
    pictures = (
        found["latest"] and f"{folder}/{name}" for name in (latest.THUMBNAIL, latest.PICTURE)
    )
    return report.CameraCard(found["camera"], nights, *pictures)
