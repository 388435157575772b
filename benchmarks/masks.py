"""Score and time `daskbgi foreground` beside OpenCV's MOG2 and KNN, and print the tables."""

import os
import sys
import tempfile
from pathlib import Path
from statistics import mean, median

import click
import imageio.v3 as iio
import numpy as np

from benchmarks.tables import markdown
from benchmarks.timing import DASKBGI, timed
from daskbgi.synthetic import write_video

CONTENDERS = ("auto", "gaussian", "mog2", "knn")
_RECIPES = Path(__file__).with_name("mask_recipes.py")

_only = click.option(
    "--only", type=click.Choice(CONTENDERS), multiple=True, help="Run only this. May be repeated."
)


@click.group(help=__doc__)
def main() -> None:
    pass


def command_of(contender: str, source: Path, output: Path) -> list[object]:
    """Return the command with which a contender writes the masks of ``source``."""
    if contender in ("mog2", "knn"):
        return [sys.executable, _RECIPES, contender, source, output]
    return [*DASKBGI, "foreground", source, "-o", output, "--model", contender]


def f_measure(masks: Path, truths: Path) -> float:
    """Score masks as CDnet does: 255 is object, up to 50 is background, the rest is unknown."""
    hits = errors = 0
    for path in truths.glob("*.png"):
        truth, mask = iio.imread(path, mode="L"), iio.imread(masks / f"mask-{path.name}") > 127
        hits += (mask & (truth == 255)).sum()
        errors += (mask & (truth <= 50)).sum() + (~mask & (truth == 255)).sum()
    return float(2 * hits / (2 * hits + errors))


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@_only
def quality(folder: Path, only: tuple[str, ...]) -> None:
    """Measure F on FOLDER's cases, each with input.mp4 and CDnet's masks in truth/."""
    cases = sorted(truths.parent for truths in folder.glob("*/truth"))
    lines = []
    for contender in only or CONTENDERS:
        scores, times = [], []
        for case in cases:
            with tempfile.TemporaryDirectory() as scratch:
                masks = Path(scratch, "masks")
                times.append(timed(command_of(contender, case / "input.mp4", masks)))
                scores.append(f_measure(masks, case / "truth"))
        spent = (f"{mean(one[key] for one in times):.1f}" for key in ("seconds", "cpu_seconds"))
        lines.append([contender, *(f"{score:.3f}" for score in (*scores, mean(scores))), *spent])
    header = ["Model", *(case.name for case in cases), "Mean", "Seconds", "CPU seconds"]
    click.echo(markdown("F-measure, and the mean time a clip", header, lines))


@main.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--repeats", default=3, show_default=True, help="Runs of which the median counts.")
@_only
def clips(folder: Path, repeats: int, only: tuple[str, ...]) -> None:
    """Time whole processes that turn each of FOLDER's input.mp4 into PNG masks, on two cores.

    A contender's start-up is its time for two frames of 32 x 32 pixels.
    """
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    videos, lines = sorted(folder.glob("*/input.mp4")), []
    with tempfile.TemporaryDirectory() as scratch:
        write_video(tiny := Path(scratch, "tiny.mp4"), np.full((2, 32, 32, 3), 128, np.uint8))
        for contender in only or ("auto", "mog2", "knn"):
            start_up, *runs = (_median_run(contender, one, repeats) for one in (tiny, *videos))
            seconds, cpu_seconds = zip(*runs, strict=True)
            figures = (start_up[0], *seconds, mean(seconds), mean(cpu_seconds))
            lines.append([contender, *(f"{figure:.2f}" for figure in figures)])
    header = ["Model", "Start-up", *(video.parent.name for video in videos), "Mean", "Mean CPU"]
    click.echo(markdown("Seconds by the clock, start-up included", header, lines))


def _median_run(contender: str, video: Path, repeats: int) -> tuple[float, float]:
    """Return the seconds by the clock and of CPU in which a contender writes PNG masks."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as scratch:
            runs.append(timed(command_of(contender, video, Path(scratch, "masks"))))
    return median(run["seconds"] for run in runs), median(run["cpu_seconds"] for run in runs)


@main.command()
@click.argument("video", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_only
def speed(video: Path, only: tuple[str, ...]) -> None:
    """Time whole processes that turn VIDEO into a mask video, on two cores and auto also on one."""
    cores = sorted(os.sched_getaffinity(0))
    lines = []
    for contender in only or CONTENDERS:
        for count in (1, 2) if contender == "auto" else (2,):
            os.sched_setaffinity(
                0, cores[:count]
            )  # children inherit it, and size their pools by it
            with tempfile.TemporaryDirectory() as scratch:
                figures = timed(command_of(contender, video, Path(scratch, "masks.mkv")))
            lines.append([contender, count, *(f"{figure:.1f}" for figure in figures.values())])
    os.sched_setaffinity(0, cores)
    click.echo(markdown(video.name, ["Model", "Cores", "Seconds", "CPU seconds", "MB"], lines))


if __name__ == "__main__":
    main()
