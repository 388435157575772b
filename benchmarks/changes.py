"""Measure `daskbgi changes` on real days, as they are and with things pasted in from some day on.

The stills are CAMERA/YYYY-MM-DD/HHMMSS.jpg. Each thing covers 0.5 to 5% of the picture, is lit like
the ground under it, and arrives on a day that follows one with daylight. It is found if exactly one
event has its place, and that event has its day. Events without pasting are false only where the
scene did not change, so look at their crops: --keep leaves them in a folder.
"""

import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import click
import numpy as np
from PIL import Image

import daskbgi
from benchmarks.cases.arrivals import FOUND, Arrival, arrivals
from benchmarks.tables import markdown

THINGS = 3  # in one copy of a camera's stills
Event = dict[str, Any]


def events_of(stills: Path, folder: Path, cameras: list[str]) -> list[Event]:
    """Run a pipeline over all days of some cameras, with its output in ``folder``."""
    folder.mkdir(parents=True)
    (file := folder / "pipeline.toml").write_text(
        f'output = "out"\ntimezone = "UTC"\n[[source]]\nroot = {json.dumps(str(stills))}\n'
        'layout = "{camera}/%Y-%m-%d/%H%M%S.jpg"\n'
    )
    for camera in cameras:
        days = sorted(day.name for day in (stills / camera).glob("*-*-*"))
        summary = daskbgi.run(file, start=days[0], end=days[-1], cameras=f"{camera}*")
        if not summary.ok:
            raise click.ClickException(f"{camera}: {summary.errors or summary.failed}")
    return daskbgi.changes(file)["changes"]


def daylight_days(results: Path) -> list[str]:
    records = (json.loads(path.read_text()) for path in sorted(results.glob("*/result.json")))
    return [record["date"] for record in records if record["states"][0]["label"] == "day"]


def paste(stills: Path, copy: Path, things: list[Arrival], usual: np.ndarray) -> None:
    for path in stills.glob("*/*.jpg"):
        (target := copy / path.parent.name / path.name).parent.mkdir(parents=True, exist_ok=True)
        if not (present := [thing for thing in things if thing.day <= path.parent.name]):
            target.symlink_to(path.resolve())
            continue
        still = np.asarray(Image.open(path).convert("RGB"))
        for thing in present:
            still = thing.pasted(still, usual)
        Image.fromarray(still).save(target, quality=92)


def outcome(thing: Arrival, events: list[Event]) -> str:
    """Say how a thing was reported. Events that lie within it, from its day on, are about it."""
    inside = np.zeros(events[0]["size"] if events else (1, 1), bool)
    inside[thing.box] = True
    about = [
        event
        for event in events
        if thing.overlap(event["box"]) >= FOUND
        or (event["first_seen"] >= thing.day and inside[_mask(event)].mean() > 0.5)
    ]
    if len(about) != 1:
        return "several" if about else "missed"
    if thing.overlap(about[0]["box"]) < FOUND:
        return "wrong box"
    return "found" if about[0]["first_seen"] == thing.day else "wrong day"


def _mask(event: Event) -> np.ndarray:
    return np.asarray(Image.open(event["mask"])) > 0


@click.command(help=__doc__)
@click.argument(
    "stills", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
)
@click.option("--copies", default=2, show_default=True, help="Of each camera, with 3 things each.")
@click.option("--seed", default=0, show_default=True)
@click.option("--keep", type=click.Path(path_type=Path), help="A new folder for all results.")
def main(stills: Path, copies: int, seed: int, keep: Path | None) -> None:
    cameras = sorted(one.name for one in stills.iterdir() if len(list(one.glob("*-*-*"))) > 1)
    with tempfile.TemporaryDirectory() as temporary:
        work = (keep or Path(temporary)).resolve()
        plain, out = events_of(stills, work / "plain", cameras), work / "plain/out"
        latest = [np.asarray(Image.open(out / camera / "latest.png")) for camera in cameras]
        things = {}
        for number, camera in enumerate(cameras):
            usual, days = latest[number], daylight_days(out / camera)[1:]
            pattern = latest[number - 1][len(latest[number - 1]) // 2 :]
            for copy in range(copies if days else 0):
                name, own_seed = camera + "+" * copy, 1000 * seed + 100 * number + copy
                things[name] = arrivals(usual.shape[:2], days, pattern, THINGS, own_seed)
                paste(stills / camera, work / "stills" / name, things[name], usual)
        pasted = events_of(work / "stills", work / "pasted", sorted({*cameras} & {*things}))
        results = {camera: Counter[str]() for camera in cameras}
        for name, some in things.items():
            own = [event for event in pasted if event["camera"] == name]
            results[name.rstrip("+")].update(outcome(thing, own) for thing in some)
    kinds = ["found", "wrong day", "wrong box", "several", "missed"]
    rows = [
        [
            camera,
            len(list((stills / camera).glob("*-*-*"))),
            sum(event["camera"] == camera for event in plain),
            *(results[camera][kind] for kind in kinds),
        ]
        for camera in cameras
    ]
    click.echo(markdown("Changes", ["camera", "days", "events as it is", *kinds], rows))
    total = sum(results.values(), Counter[str]())
    click.echo(f"found: {total['found']} of {total.total()}")


if __name__ == "__main__":
    main()
