"""Camera-days an hour at 1080p, on two workers.

The run is a whole process with its own cluster, on two days of generated recordings a camera.
Camera-days an hour go by the clock, and include starting the cluster. The CPU time of a camera-day
is that of all processes, less that of a run of two camera-days, which is mostly the start. Two
busy cores do 7,200 divided by it in an hour.

The start varies by more than the centre spends on all the days. So the centre's share of a core is
taken from the middle three fifths of the run, and multiplied by the seconds that a day takes.

Decoding follows the bit rate, so there are two kinds of footage. One has keyframes of about 270 kB,
as a real 1080p camera's are. The other keeps all of the generated noise, in about 930 kB.
"""

import click

from benchmarks.fleet.centre import CENTRE, idle_share
from benchmarks.fleet.sites import record, run, site
from benchmarks.tables import markdown

DAYS = 2
# The quality at which x264 gives each size of keyframe.
CRFS = {"270": 26, "930": 16}


def measure(keyframes: str, cameras: int, files: int) -> dict[str, object]:
    """Return one line of the table."""
    count = cameras * DAYS
    with site("cluster.workers = 2") as folder:
        record(folder, (1080, 1920), cameras, DAYS, files, crf=CRFS[keyframes])
        first, whole = run(folder, DAYS, "--camera", "camera0"), run(folder, DAYS)
    each = {role: (whole.cpu[role] - first.cpu[role]) / (count - DAYS) for role in whole.cpu}
    pace, edge = (whole.seconds - first.seconds) / (count - DAYS), len(whole.course) // 5
    (start, before), (end, after) = whole.course[edge], whole.course[-edge]
    share = sum(after[role] - before[role] for role in CENTRE) / (end - start)
    return {
        "keyframes, kB": keyframes,
        "camera-days": count,
        "an hour, by the clock": f"{count / whole.seconds * 3600:,.0f}",
        "CPU s a camera-day": f"{sum(each.values()):.2f}",
        "an hour, by CPU time": f"{7200 / sum(each.values()):,.0f}",
        "ms at the centre": f"{1000 * share * pace:.1f}",
        "beyond idle": f"{1000 * (share - idle_share(2)) * pace:.1f}",
        "peak MB": f"{max(held.total() for held in whole.memory) / 1e6:,.0f}",
    }


@click.command("speed", help=__doc__)
@click.option("--cameras", default=15, show_default=True, type=click.IntRange(2))
@click.option("--files", default=12, show_default=True, help="Segments in a camera-day.")
@click.option("--keyframes", type=click.Choice(list(CRFS)), help="Only this kind, in kB.")
def command(cameras: int, files: int, keyframes: str | None) -> None:
    lines = [measure(kind, cameras, files) for kind in ([keyframes] if keyframes else CRFS)]
    click.echo(markdown("A fleet at 1080p", list(lines[0]), [list(one.values()) for one in lines]))
