"""Measure real days: are their pictures sound, and are standing objects removed from them?

DAYS holds CAMERA/YYYY-MM-DD/HHMMSS.jpg, and each camera's hours of daylight in about.json. JUDGE is
the script that comes with that footage. Each day is taken as stills, and as a recorder's video.
"""

import runpy
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

import daskbgi
from benchmarks.cases.pasting import LEFT, paste, share_left
from benchmarks.tables import markdown
from daskbgi import synthetic
from daskbgi.core.filters import median
from daskbgi.core.frames import Array
from daskbgi.sources import read_image

FEWEST = 3  # daylight stills that a day needs to be judged


def _inputs(frames: Array, names: list[str], folder: Path) -> Iterator[tuple[str, Any]]:
    """Yield the frames as they are, and as one H.264 segment each."""
    yield "stills", frames
    for name, frame in zip(names, frames, strict=True):
        synthetic.write_video(folder / f"{name}.mp4", [frame] * 2, 1, crf=23, preset="ultrafast")
    yield "video", folder


def _day(day: Path, seed: int, judge: dict[str, Any], kinds: list[str]) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    if len(seen := judge["stills"](day)) < FEWEST:
        return counts
    paths = sorted(day.glob("*.jpg"))
    frames = np.array([read_image(path) for path in paths])
    names = [f"{day.name}_{path.stem}" for path in paths]
    small = [one[::16, ::16, ::-1].astype(int) for one in seen]
    daylight = np.array([any(np.abs(f[::16, ::16] - s).max() < 4 for s in small) for f in frames])
    pasted, things = paste(frames, daylight, seed)
    empty = median(frames[daylight])
    for footage in (frames, pasted):
        with tempfile.TemporaryDirectory() as folder:
            for kind, source in _inputs(footage, names, Path(folder)):
                image = daskbgi.estimate(source, states=False).image
                if footage is frames:
                    counts[kind, "days"] += 1
                    counts[kind, "sound"] += judge["sound"](image[..., ::-1].copy(), seen)
                else:
                    counts[kind, "objects"] += len(things)
                    counts[kind, "removed"] += sum(
                        share_left(image, empty, t) < LEFT for t in things
                    )
                if kind == kinds[-1]:
                    break
    return counts


@click.command(help=__doc__)
@click.argument("days", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("judge", type=click.Path(exists=True, dir_okay=False))
@click.option("--video/--no-video", default=True, help="Whether to try them as video too.")
@click.option("--seed", default=1000, show_default=True, help="For the pasted objects.")
def main(days: Path, judge: str, video: bool, seed: int) -> None:
    kinds, rules = ["stills", "video"][: 1 + video], runpy.run_path(judge)
    counts: Counter[tuple[str, str]] = Counter()
    for number, day in enumerate(sorted(days.glob("*/????-??-??"))):
        counts += (found := _day(day, seed + number, rules, kinds))
        click.echo(f"{day.parent.name} {day.name} {list(found.values())}", err=True)
    keys = ("days", "sound", "objects", "removed")
    lines = [[kind, *(counts[kind, key] for key in keys)] for kind in kinds]
    click.echo(markdown("Real days", ["Input", *map(str.capitalize, keys)], lines))


if __name__ == "__main__":
    main()
