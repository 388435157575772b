"""Measure `daskbgi run`: camera-days an hour, where the CPU goes, and memory.

Each run is a whole process with its own cluster, on generated recordings in Frigate's layout.
Many small camera-days show the overhead and that memory stays flat; a few at 1080p show the cost
of real ones. Camera-days an hour, and their projection to 1,000 cameras on the same workers,
include starting the cluster. The CPU time of that start is shown apart, from a run of one
camera-day. `daskbgi estimate` writes the same background, confidence, variance and states from the
same footage, as a process and as a call in a running one; a run also makes latest.png and a page.
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

import click
import psutil
from click.testing import CliRunner

from benchmarks.tables import markdown
from benchmarks.timing import DASKBGI, timed
from daskbgi import synthetic
from daskbgi.cli.commands import estimate

FIRST_DAY, DAYS = date(2026, 5, 1), 2
# Seconds between looks at the processes.
LOOK = 0.2


def record(folder: Path, size: tuple[int, int], cameras: int, files: int) -> None:
    """Give each camera ``files`` segments a day: hard links to the two halves of one scene."""
    scene = synthetic.scene("walkers", 1, size, frames=24)
    clips = [folder / f"clip{half}.mp4" for half in range(2)]
    for half, clip in enumerate(clips):
        synthetic.write_video(clip, map(scene.frame, range(half, 24, 2)), rate=1.2, gop=2)
    for day in range(DAYS):
        for camera in range(cameras):
            for number in range(files):
                hour, second = divmod(number * 86_400 // files, 3600)
                place = folder / f"recordings/{FIRST_DAY + timedelta(day)}/{hour:02}/camera{camera}"
                place.mkdir(parents=True, exist_ok=True)
                os.link(clips[number % 2], place / "{:02}.{:02}.mp4".format(*divmod(second, 60)))


def watch(command: list[object]) -> tuple[float, Counter[str], list[int]]:
    """Run a command, and return its seconds, CPU seconds by role, and bytes of memory over time."""
    began = time.perf_counter()
    run = psutil.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    used, memory = {}, []
    while run.poll() is None:
        total = 0
        with suppress(psutil.Error):
            for process in (run, *run.children(recursive=True)):
                role = {os.getpid(): "run", run.pid: "scheduler"}.get(process.ppid(), "workers")
                used[process.pid] = role, sum(process.cpu_times()[:2])
                total += process.memory_info().rss
        memory.append(total)
        with suppress(psutil.TimeoutExpired):
            run.wait(LOOK)
    if run.returncode:
        raise click.ClickException(f"{' '.join(map(str, command))} failed")
    cpu: Counter[str] = Counter()
    for role, seconds in used.values():
        cpu[role] += seconds
    return time.perf_counter() - began, cpu, memory


def alone(folder: Path) -> tuple[float, float]:
    """Return the CPU seconds of one camera-day through ``estimate``: the process, and the call."""
    wanted = {"--output": "o.png", "--confidence": "c.png", "--variance": "v.tif", "--states": "s"}
    words = [f"{folder}/recordings/{FIRST_DAY}/*/camera0/*.mp4"]
    words += [f"{option}={folder / name}" for option, name in wanted.items()]
    process = min(timed([*DASKBGI, "estimate", *words])["cpu_seconds"] for _ in range(2))
    for _ in range(2):  # the first call pays for the imports
        began = time.process_time()
        CliRunner().invoke(estimate.command, words, catch_exceptions=False)
    return process, time.process_time() - began


def run(folder: Path, workers: int, *options: object) -> tuple[float, Counter[str], list[int]]:
    """Watch a run on the recordings in ``folder``, with an empty output."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    (folder / "p.toml").write_text(
        f'output = "out"\ntimezone = "UTC"\ncluster.workers = {workers}\n'
        '[[source]]\nroot = "recordings"\nlayout = "frigate"\n'
    )
    return watch([*DASKBGI, "run", folder / "p.toml", *options])


def measure(size: tuple[int, int], count: int, files: int, workers: list[int]) -> list[list[str]]:
    """Return a line of the table for each number of workers."""
    lines, cameras = [], -(-count // DAYS)
    count = cameras * DAYS
    with tempfile.TemporaryDirectory(prefix="daskbgi-benchmark-") as name:
        folder = Path(name)
        record(folder, size, cameras, files)
        process, call = alone(folder)
        for number in workers:
            click.echo(f"{count} camera-days of {size[0]} rows, {number} workers", err=True)
            first = run(folder, number, "--date", FIRST_DAY, "--camera", "camera0")[1].total()
            days = ["--from", FIRST_DAY, "--to", FIRST_DAY + timedelta(DAYS - 1)]
            seconds, cpu, memory = run(folder, number, *days)
            each = (cpu.total() - first) / (count - 1)
            lines.append(
                [
                    f"{size[1]}x{size[0]}, {files} files",
                    *map(str, (count, number)),
                    f"{count / seconds * 3600:,.0f}",
                    f"{seconds / count * 1000 / 60:,.0f}",
                    *(f"{cpu[role] / cpu.total():.0%}" for role in ("scheduler", "run")),
                    f"{max(memory[: len(memory) // 2]) / 1e6:,.0f} / {max(memory) / 1e6:,.0f}",
                    *(f"{value:.2f}" for value in (first - each, each, process, call)),
                ]
            )
    return lines


@click.command(help=__doc__)
@click.option("--camera-days", default=200, show_default=True, help="How many small ones.")
@click.option("--large", default=6, show_default=True, help="How many at 1080p.")
@click.option("--files", default=12, show_default=True, help="Segments in a 1080p camera-day.")
def main(camera_days: int, large: int, files: int) -> None:
    lines = measure((120, 160), camera_days, 2, [1, 2]) if camera_days else []
    lines += measure((1080, 1920), large, files, [2]) if large else []
    header = [
        *("footage a day", "camera-days", "workers", "camera-days an hour"),
        *("minutes for 1,000 cameras (projected)", "scheduler's CPU", "run's own CPU"),
        *("peak MB: first half / all", "CPU s: start", "a camera-day"),
        *("`estimate` process", "`estimate` call"),
    ]
    click.echo(markdown("Fleet", header, lines))


if __name__ == "__main__":
    main()
