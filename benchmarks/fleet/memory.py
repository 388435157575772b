"""The peak memory of a run, against what its dry run projects.

The peak is the largest sum of the resident memory of all of its processes, five times a second.
"""

import json
import subprocess

import click
from PIL import Image

from benchmarks.fleet.sites import FIRST_DAY, record, run, site
from benchmarks.tables import markdown
from benchmarks.timing import DASKBGI
from daskbgi import synthetic


@click.command("memory", help=__doc__)
@click.option("--side", default=8192, show_default=True, help="Of the four stills, in pixels.")
def command(side: int) -> None:
    lines = []
    for label in (f"four stills of {side} x {side}", "six 1080p camera-days"):
        with site("cluster.workers = 2") as folder:
            if "stills" in label:
                (door := folder / f"recordings/{FIRST_DAY}/12/door").mkdir(parents=True)
                scene = synthetic.scene("walkers", 1, (512, 512), frames=40)
                for number in range(4):
                    still = Image.fromarray(scene.frame(10 * number)).resize((side, side))
                    still.save(door / f"0{number}.00.jpg")
            else:
                record(folder, (1080, 1920), cameras=6, days=1, files=12)
            dry = [*DASKBGI, "run", folder / "p.toml", f"--date={FIRST_DAY}", "--dry-run", "--json"]
            projected = json.loads(subprocess.check_output(dry))["projection"]["memory_bytes"]
            peak = max(held.total() for held in run(folder, 1).memory)
        lines.append([label, f"{projected / 1e9:.2f}", f"{peak / 1e9:.2f}"])
    click.echo(markdown("Memory", ["footage", "GB projected", "GB at the peak"], lines))
