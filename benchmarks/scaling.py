"""Time and memory of ``daskbgi estimate`` as the length and the file count grow tenfold.

Run ``python -m benchmarks.scaling``. Every input repeats the same 20 seconds of 720p, and both
sizes of a pair get the same number of samples, so that only their size differs.
"""

import os
import tempfile
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.cases.large import remux
from benchmarks.tables import markdown
from benchmarks.timing import DASKBGI, timed
from daskbgi import synthetic
from daskbgi.io.pictures import write_image

RATE, GOP_SECONDS, GOPS, SEGMENT_GOPS = 5, 2, 10, 5
SAMPLES, RUNS = 48, 3


def video(suffix: str) -> Callable[[Path, int], Path]:
    """Return a maker of one long file in this container."""

    def make(folder: Path, minutes: int) -> Path:
        order = [index % GOPS for index in range(minutes * 60 // GOP_SECONDS)]
        remux(folder.parent / "seed.mp4", path := folder / f"long{suffix}", order)
        return path

    return make


def segments(folder: Path, count: int) -> Path:
    """Lay out ten-second files as Frigate does."""
    start, seconds = datetime(2025, 3, 9), SEGMENT_GOPS * GOP_SECONDS
    for index in range(count):
        time = start + timedelta(seconds=seconds * index)
        path = folder / time.strftime("%Y-%m-%d/%H/door/%M.%S.mp4")
        path.parent.mkdir(parents=True, exist_ok=True)
        os.link(folder.parent / f"{index % 2}.mp4", path)
    return folder


def stills(folder: Path, count: int) -> Path:
    """Fill a folder with numbered JPEGs."""
    for index in range(count):
        os.link(folder.parent / f"{index % GOPS}.jpg", folder / f"{index}.jpg")
    return folder


CASES = [
    ("MP4, minutes", video(".mp4"), 10),
    ("MPEG-TS, minutes", video(".ts"), 10),
    ("segments", segments, 8640),
    ("JPEGs", stills, 10_000),
]


def measure(make: Callable[[Path, int], Path], size: int, root: Path) -> dict[str, float]:
    """Return the figures of the fastest run on an input of this size."""
    with tempfile.TemporaryDirectory(dir=root) as folder:
        source = make(Path(folder), size)
        command = [*DASKBGI, "estimate", source, "-o", root / "out.png", "--samples", SAMPLES]
        return min((timed(command) for _ in range(RUNS)), key=lambda run: run["seconds"])


def main() -> None:
    """Print a table of each input at its usual size and at ten times that."""
    scene = synthetic.scene("walkers-parked", size=(720, 1280), frames=RATE * GOP_SECONDS * GOPS)
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        synthetic.write_video(root / "seed.mp4", scene, RATE, RATE * GOP_SECONDS, crf=28)
        for half in range(2):
            order = range(half * SEGMENT_GOPS, (half + 1) * SEGMENT_GOPS)
            remux(root / "seed.mp4", root / f"{half}.mp4", order)
        for index in range(GOPS):
            write_image(root / f"{index}.jpg", scene.frame(index * len(scene) // GOPS))
        lines = []
        for label, make, usual in CASES:
            for size in (usual, 10 * usual):
                run = measure(make, size, root)
                lines.append((label, f"{size:,}", f"{run['seconds']:.2f}", round(run["megabytes"])))
    print(markdown("Scaling", ("Input", "Size", "Seconds", "MB"), lines))


if __name__ == "__main__":
    main()
