"""Generated recordings in Frigate's layout, and watching a run on them."""

import os
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import click
import psutil

from benchmarks.timing import DASKBGI
from daskbgi import synthetic

FIRST_DAY = date(2026, 5, 1)
# Seconds between looks at the processes.
LOOK = 0.2


@dataclass(frozen=True)
class Watched:
    """A run: CPU seconds by role, and at each look its time, those seconds and the bytes held."""

    seconds: float
    cpu: Counter[str]
    memory: list[Counter[str]]
    course: list[tuple[float, Counter[str]]]


@contextmanager
def site(settings: str = "") -> Iterator[Path]:
    """Yield a folder with a pipeline file ``p.toml``, which has ``settings`` at its top."""
    with tempfile.TemporaryDirectory(prefix="daskbgi-benchmark-") as name:
        Path(name, "p.toml").write_text(
            f'output = "out"\ntimezone = "UTC"\n{settings}\n'
            '[[source]]\nroot = "recordings"\nlayout = "frigate"\n'
        )
        yield Path(name)


def record(
    folder: Path,
    size: tuple[int, int],
    cameras: int,
    days: int,
    files: int,
    frames: int = 24,
    crf: int = 16,
) -> None:
    """Give each camera ``files`` segments a day: hard links to the two halves of one scene."""
    scene = synthetic.scene("walkers", 1, size, frames=frames)
    clips = [folder / f"clip{half}.mp4" for half in range(2)]
    for half, clip in enumerate(clips):
        synthetic.write_video(clip, map(scene.frame, range(half, frames, 2)), 1.2, 2, crf=crf)
    for day in range(days):
        for camera in range(cameras):
            for number in range(files):
                hour, second = divmod(number * 86_400 // files, 3600)
                place = folder / f"recordings/{FIRST_DAY + timedelta(day)}/{hour:02}/camera{camera}"
                place.mkdir(parents=True, exist_ok=True)
                os.link(clips[number % 2], place / "{:02}.{:02}.mp4".format(*divmod(second, 60)))


def run(folder: Path, days: int, *options: object) -> Watched:
    """Watch a whole process, with its own cluster, do the first ``days`` into an empty output."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    span = ["--from", FIRST_DAY, "--to", FIRST_DAY + timedelta(days - 1)]
    command = list(map(str, [*DASKBGI, "run", folder / "p.toml", *span, *options]))
    began = time.perf_counter()
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    used, memory, course = {}, [], []
    while process.status() != psutil.STATUS_ZOMBIE:
        held: Counter[str] = Counter()
        with suppress(psutil.Error):
            for one in (process, *process.children(recursive=True)):
                role = {os.getpid(): "run", process.pid: "scheduler"}.get(one.ppid(), "workers")
                used[one.pid] = role, sum(one.cpu_times()[:2])
                held[role] += one.memory_info().rss
        memory.append(held)
        course.append((time.perf_counter() - began, _by_role(used)))
        time.sleep(LOOK)
    used[process.pid] = "run", sum(process.cpu_times()[:2])  # with what it did since the last look
    if process.wait():
        raise click.ClickException(f"{' '.join(command)} failed")
    return Watched(time.perf_counter() - began, _by_role(used), memory, course)


def _by_role(used: dict[int, tuple[str, float]]) -> Counter[str]:
    cpu: Counter[str] = Counter()
    for role, seconds in used.values():
        cpu[role] += seconds
    return cpu
