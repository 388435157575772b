"""``daskbgi.status``: how each camera is doing, read from what the runs left in the output."""

from collections.abc import Container
from concurrent.futures import Executor, ThreadPoolExecutor
from datetime import date, datetime
from typing import Any

from daskbgi.core.errors import SetupError
from daskbgi.fleet.plan import settings
from daskbgi.fleet.plan.names import composed
from daskbgi.fleet.publish.leases import PRIVATE
from daskbgi.fleet.publish.records import FORMAT, folder_name
from daskbgi.io.locations import Location
from daskbgi.io.places import Place

STATUS, LAST_RUN = "status.json", f"{PRIVATE}/last-run.json"
# Every status of a camera's day, worst first, and how bad it is.
LEVELS = {
    "failed": "error",
    "silent": "error",
    "dark": "warning",
    "covered": "warning",
    "moved": "warning",
    "poor": "warning",
    "ok": "ok",
}
# Threads that read the cameras' files, which in a bucket take a request each.
READERS = 16


def read(folder: Place) -> dict[str, Any]:
    """Return what the last run knew of one camera, or nothing: also for a copy of its folder."""
    found = (folder / STATUS).read_json()
    names = folder.name, folder_name(str(found.get("camera")))
    own = len({composed(name).casefold() for name in names}) == 1
    return found if own and found.get("format") == FORMAT else {}


def read_all(output: Place, pool: Executor, skip: Container[str] = ()) -> list[dict[str, Any]]:
    """Return that for every camera, but for the folders in ``skip``."""
    try:
        names = [e.name for e in output.entries() if e.is_folder and e.name not in skip]
    except OSError as error:
        raise SetupError(f"cannot read {output}: {error.strerror or error}") from error
    return [found for found in pool.map(_if_readable, (output / name for name in names)) if found]


def _if_readable(folder: Place) -> dict[str, Any]:
    try:
        return read(folder)
    except PermissionError:  # such as lost+found, when the output is a disk of its own
        return {}
    except OSError as error:
        raise SetupError(f"cannot read {folder}: {error.strerror or error}") from error


def status(pipeline: Location) -> dict[str, Any]:
    """Return the last run and the state of each camera, problems first.

    This reads only the output: no recordings, and no cluster. docs/pipelines.md lists the keys.
    """
    config = settings.load(pipeline)
    output, today = Place.at(config.output), datetime.now(config.timezone).date()
    with ThreadPoolExecutor(READERS) as pool:
        stored = read_all(output, pool)
    cameras = [_row(found, today) for found in stored if config.wants(found["camera"])]
    cameras.sort(key=lambda row: (list(LEVELS).index(row["status"]), row["camera"]))
    last_run = (output / LAST_RUN).read_json() or None
    return {"output": str(output), "last_run": last_run, "cameras": cameras}


def _row(found: dict[str, Any], today: date) -> dict[str, Any]:
    last, latest = found["days"][-1], found["latest"]
    return {
        "camera": found["camera"],
        **{key: value for key, value in last.items() if key != "result"},
        "latest": latest,
        "age_days": latest and (today - date.fromisoformat(latest)).days,
        "history": {day["date"]: day["status"] for day in found["days"]},
    }


def prometheus(report: dict[str, Any]) -> str:
    """Write what :func:`status` returns in Prometheus's text format."""
    lines = []

    def gauge(name: str, meaning: str, samples: list[tuple[dict[str, str], Any]]) -> None:
        lines.extend([f"# HELP daskbgi_{name} {meaning}", f"# TYPE daskbgi_{name} gauge"])
        for labels, value in samples:
            if value is not None:
                pairs = ({"output": report["output"]} | labels).items()
                text = ",".join(f'{key}="{_escaped(label)}"' for key, label in pairs)
                lines.append(f"daskbgi_{name}{{{text}}} {value + 0}")

    rows, run = report["cameras"], report["last_run"]
    states = [
        ({"camera": r["camera"], "status": s}, r["status"] == s) for r in rows for s in LEVELS
    ]
    gauge("camera_status", "1 for the status of the camera's last day.", states)
    for name, key, meaning in (
        ("age_days", "age_days", "Days since the day that latest.png shows."),
        ("confidence_ratio", "confidence", "Mean confidence of the last day."),
        ("coverage_ratio", "coverage", "Share of the last day's samples that could be read."),
        ("change_ratio", "change", "Share of the picture that changed on the last day."),
    ):
        gauge(f"camera_{name}", meaning, [({"camera": row["camera"]}, row[key]) for row in rows])
    if run:
        finished = datetime.fromisoformat(run["finished"]).timestamp()
        gauge("last_run_timestamp_seconds", "When the last run ended.", [({}, round(finished))])
        gauge("last_run_duration_seconds", "How long it took.", [({}, run["seconds"])])
        gauge("last_run_success", "1 if nothing failed in it.", [({}, run["ok"])])
        counts = [({"state": state}, count) for state, count in run["camera_days"].items()]
        gauge("last_run_camera_days", "Its camera-days, by outcome.", counts)
    return "\n".join(lines) + "\n"


def _escaped(label: str) -> str:
    return label.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
