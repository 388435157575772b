"""The space that a 1080p day of real footage takes.

DAYS is a folder of whole days of stills, as CAMERA/YYYY-MM-DD/HHMMSS.jpg. Each camera's fullest day
is cut to 960 x 540 and tiled two by two, mirrored, which has more detail than an enlargement.
Space is counted in the file system's blocks, as `du` does, and in bytes as a bucket would hold it.
"""

import json
from pathlib import Path

import click
import numpy as np
from PIL import Image

from benchmarks.fleet.sites import FIRST_DAY, run, site
from benchmarks.tables import markdown


@click.command("disk", help=__doc__)
@click.argument("days", type=click.Path(exists=True, file_okay=False, path_type=Path))
def command(days: Path) -> None:
    lines = []
    with site("cluster.workers = 2") as folder:
        for camera in sorted(path for path in days.iterdir() if path.is_dir()):
            whole = max(sorted(camera.glob("*-*-*")), key=lambda day: len(list(day.iterdir())))
            for still in whole.glob("*.jpg"):
                hour, minute, second = (still.stem[start : start + 2] for start in (0, 2, 4))
                path = folder / f"recordings/{FIRST_DAY}/{hour}/{camera.name}/{minute}.{second}.jpg"
                path.parent.mkdir(parents=True, exist_ok=True)
                quarter = np.asarray(Image.open(still).convert("RGB"))[:540, :960]
                tiled = np.pad(quarter, ((0, 540), (0, 960), (0, 0)), "symmetric")
                Image.fromarray(tiled).save(path, quality=92)
        run(folder, 1)
        for day in sorted(folder.glob(f"out/*/{FIRST_DAY}")):
            files = [path.stat() for path in day.rglob("*") if path.is_file()]
            blocks = sum({facts.st_ino: facts.st_blocks for facts in files}.values())
            states = len(json.loads((day / "result.json").read_text())["states"])
            sizes = 512 * blocks, sum(facts.st_size for facts in files)
            lines.append([day.parent.name, states, *(f"{size / 1e6:.1f}" for size in sizes)])
    header = ["camera", "lighting states", "MB on disk", "MB in a bucket"]
    click.echo(markdown("A 1080p day on disk", header, lines))
