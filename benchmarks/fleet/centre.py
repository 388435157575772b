"""CPU time and memory of the run and the scheduler over many tiny camera-days.

The days are real, from listing to latest.png, but have two frames of 16 x 16 and use the median.
The CPU time of a run of one camera is subtracted, which is the start. So is what the two processes
use in as many seconds while they only wait, which is measured on a cluster of the same size.
"""

import time

import click
import psutil

from benchmarks.fleet.sites import record, run, site
from benchmarks.tables import markdown
from daskbgi.runtime.connection import connect
from daskbgi.runtime.settings import ClusterSettings

CENTRE = ("run", "scheduler")
IDLE_SECONDS = 15
# Seconds in which the cluster finishes starting, before its idling is measured.
SETTLING = 3


def idle_share(workers: int) -> float:
    """Return the share of a core that a client and its scheduler use while a task sleeps."""
    with connect(ClusterSettings(workers=workers)) as connection:
        connection.result(connection.call("settle", time.sleep, SETTLING))
        processes = [psutil.Process(), *psutil.Process().children()]
        before = sum(sum(process.cpu_times()[:2]) for process in processes)
        connection.result(connection.call("sleep", time.sleep, IDLE_SECONDS))
        return (sum(sum(process.cpu_times()[:2]) for process in processes) - before) / IDLE_SECONDS


@click.command("centre", help=__doc__)
@click.option("--cameras", default=100, show_default=True, type=click.IntRange(2))
@click.option("--days", default=10, show_default=True, help="With 1,000 cameras: 10,000 in all.")
@click.option("--workers", default=2, show_default=True)
def command(cameras: int, days: int, workers: int) -> None:
    with site(f'cluster.workers = {workers}\nmethod = "median"') as folder:
        record(folder, (16, 16), cameras, days, files=1, frames=4)
        first, whole = run(folder, days, "--camera", "camera0"), run(folder, days)
    count = (cameras - 1) * days
    used = sum(whole.cpu[role] - first.cpu[role] for role in CENTRE)
    idle = idle_share(workers) * (whole.seconds - first.seconds)
    figures = {
        "camera-days": f"{cameras * days:,}",
        "seconds": f"{whole.seconds:.0f}",
        "CPU ms a camera-day at the centre": f"{1000 * used / count:.1f}",
        "beyond idle": f"{1000 * (used - idle) / count:.1f}",
        "on the workers": f"{1000 * (whole.cpu['workers'] - first.cpu['workers']) / count:.0f}",
    }
    for role in (*CENTRE, "workers"):
        held = [look[role] / 1e6 for look in whole.memory]
        quarters = (max(held[: len(held) * quarter // 4]) for quarter in range(1, 5))
        figures[f"{role}: peak MB by quarter"] = " / ".join(f"{peak:.0f}" for peak in quarters)
    click.echo(markdown("The centre", list(figures), [list(figures.values())]))
