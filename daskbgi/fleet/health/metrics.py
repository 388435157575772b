"""What ``status`` returns, as Prometheus metrics."""

from datetime import datetime
from typing import Any

from daskbgi.fleet.health.status import LEVELS

_OF_A_CAMERA = (
    ("age_days", "age_days", "Days since the day that latest.png shows."),
    ("confidence_ratio", "confidence", "Mean confidence of the last day."),
    ("coverage_ratio", "coverage", "Share of the last day's footage that could be read."),
    ("change_ratio", "change", "Share of the picture that changed on the last day."),
    ("changes_pending", "changes_pending", "Changes that have not yet lasted long enough."),
    ("changes_accepted", "changes_accepted", "Changes that have been accepted so far."),
)


def prometheus(report: dict[str, Any]) -> str:
    """Write a status report in Prometheus's text format."""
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
    for name, key, meaning in _OF_A_CAMERA:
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
