"""A generated year of hourly stills as a daily series: ``python -m benchmarks.series``.

The peak memory for the whole year is set beside that for its first month.
"""

import tempfile
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import click
import numpy as np
import xarray
from PIL import Image

from benchmarks.tables import markdown
from benchmarks.timing import DASKBGI, timed
from daskbgi import synthetic

FIRST, MONTH = datetime(2025, 1, 1), 31
# Frames of the generated street that the stills are drawn from.
MOMENTS = 97


def record(folder: Path, days: int, size: tuple[int, int]) -> np.ndarray:
    """Write a street with walkers, dark nights and seasons, and return each day's true picture."""
    scene = synthetic.scene("walkers", 1, size, frames=MOMENTS)
    frame = cache(scene.frame)
    tints = [(1, 0.9 - 0.1 * np.cos(2 * np.pi * day / 365), 1) for day in range(days)]
    for day, tint in enumerate(tints):
        (own := folder / f"{FIRST + timedelta(day):%Y-%m-%d}").mkdir(parents=True)
        for hour in range(24):
            light = np.multiply(tint, 1 if 6 <= hour < 20 else (0.3, 0.22, 0.15))
            picture = frame(29 * (24 * day + hour) % MOMENTS) * light
            Image.fromarray(picture.astype(np.uint8)).save(own / f"{hour:02}0000.jpg", quality=90)
    return np.array([(scene.truth * tint).astype(np.uint8) for tint in tints])


@click.command(help=__doc__)
@click.option("--days", default=365, show_default=True)
@click.option("--size", nargs=2, default=(120, 160), show_default=True, help="Rows and columns.")
def main(days: int, size: tuple[int, int]) -> None:
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        truths = record(Path(scratch, "stills"), days, size)
        for count in sorted({min(MONTH, days), days}):
            store, folders = Path(scratch, f"{count}.zarr"), sorted(Path(scratch).glob("stills/*"))
            command = [*DASKBGI, "series", *folders[:count], "--every", "1d", "-o", store]
            cost = timed(command)
            made = xarray.open_dataset(store, engine="zarr")
            wrong = (np.abs(made.background - truths[:count]).mean("rgb") > 20).mean()
            rates = (24 * count / cost["seconds"], 24 * count / cost["cpu_seconds"])
            figures = (f"{figure:,.0f}" for figure in (24 * count, *cost.values(), *rates))
            pictures = int((~made.missing).sum())
            lines.append([str(pictures), *figures, f"{100 * float(wrong):.2f}"])
    head = ["days", "stills", "seconds", "CPU seconds", "peak MB", "stills a second"]
    title = f"A daily series of {size[1]} x {size[0]} stills"
    click.echo(markdown(title, [*head, "stills a CPU second", "wrong pixels, %"], lines))


if __name__ == "__main__":
    main()
