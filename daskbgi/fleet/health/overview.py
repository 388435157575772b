"""What a run writes about the whole fleet: the page, and its own record."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from datetime import datetime

from daskbgi import report
from daskbgi.core.errors import DaskbgiError
from daskbgi.fleet.camera_days import Outcome
from daskbgi.fleet.health import pages, status
from daskbgi.fleet.plan.settings import Pipeline
from daskbgi.fleet.publish import records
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
    """Write the page for every camera that the pipeline selects, and the run's record."""
    output = Place.at(config.output)
    folders = [output, *(Place.at(source.root) for source in config.source)]
    roots, asked = set(map(str, folders[1:])), {day.camera for day in days}
    cameras = [
        pages.card(found, counted=found["root"] in {*roots, ""} or found["camera"] in asked)
        for found in status.read_all(output, pool)
        if config.wants(found["camera"])
    ]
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
