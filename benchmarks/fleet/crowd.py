"""How busy a run keeps hundreds of workers.

The workers are real Dask workers of one thread, shared among four processes, and the scheduler is
another. They talk over TLS. The run is real and so is each camera-day's listing, but estimating and
publishing are replaced by a sleep. Occupancy is the time slept over the workers' time, from the
call of `run` to its return. The CPU time is that of the run and the scheduler, idling included.
"""

import asyncio
import gc
import logging
import multiprocessing
import os
import resource
import time
from contextlib import AsyncExitStack, ExitStack
from datetime import timedelta
from multiprocessing.connection import Connection
from typing import Any

import click
import dask
import psutil
from distributed import Client, Worker

import daskbgi
from benchmarks.fleet.sites import FIRST_DAY, record, site
from benchmarks.tables import markdown
from daskbgi.fleet import tasks
from daskbgi.runtime.host import start_scheduler
from daskbgi.runtime.workers import ENVIRONMENT, LOOPBACK

# With all workers in one process, each would mostly wait for the interpreter's lock.
PROCESSES = 4
TIMERS = ("tick", "system-monitor")


async def scheduler(pipe: Connection) -> None:
    async with AsyncExitStack() as stack:
        started = await start_scheduler(stack, host=LOOPBACK)
        pipe.send((started.address, started.security))
        await asyncio.to_thread(pipe.recv)


async def workers(pipe: Connection) -> None:
    address, security, count, seconds, folder = pipe.recv()

    def sleep(job: Any, *_: Any) -> Any:
        time.sleep(seconds)
        return job.ended("done")

    tasks.carry_out = sleep
    options = {"host": LOOPBACK, "dashboard_address": f"{LOOPBACK}:0", "local_directory": folder}
    options |= {"nthreads": 1, "memory_limit": 0}
    # Each worker would watch the one process that they share.
    dask.config.set({f"distributed.admin.{timer}.interval": "1h" for timer in TIMERS})
    crowd = [Worker(address, security=security, **options) for _ in range(count)]
    await asyncio.gather(*(worker.start() for worker in crowd))
    gc.freeze()  # a collection would go through the objects of them all, and stop them all
    await asyncio.to_thread(pipe.recv)
    os._exit(0)  # closing them one by one takes a minute


def serve(role: Any, pipe: Connection) -> None:
    logging.disable(logging.CRITICAL)
    asyncio.run(role(pipe))


def start(role: Any, stack: ExitStack) -> tuple[psutil.Process, Connection]:
    """Play a role in a process of its own, for as long as ``stack`` lasts."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=serve, args=(role, theirs), daemon=True)
    process.start()
    stack.callback(process.join)
    stack.callback(ours.send, None)
    return psutil.Process(process.pid), ours


@click.command("crowd", help=__doc__)
@click.option("--workers", "count", default=256, show_default=True)
@click.option("--days", default=40, show_default=True, help="For each of as many cameras.")
@click.option("--seconds", default=2.8, show_default=True, help="That a camera-day sleeps.")
def command(count: int, days: int, seconds: float) -> None:
    os.environ.update(ENVIRONMENT)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65_536), most_files))
    with site() as folder, ExitStack() as stack:
        record(folder, (16, 16), count, days, files=1, frames=4)
        host, pipe = start(scheduler, stack)
        address, security = pipe.recv()
        for number in range(PROCESSES):
            own = len(range(number, count, PROCESSES))
            start(workers, stack)[1].send((address, security, own, seconds, str(folder)))
        stack.enter_context(Client(address, security=security)).wait_for_workers(count, 300)

        def used() -> float:
            return time.process_time() + sum(host.cpu_times()[:2])

        began, before = time.perf_counter(), used()
        last = FIRST_DAY + timedelta(days - 1)
        summary = daskbgi.run(folder / "p.toml", start=FIRST_DAY, end=last)
        elapsed, cpu = time.perf_counter() - began, used() - before
    done = sum(day.state == "done" for day in summary.days)
    figures = {
        "workers": count,
        "camera-days done": f"{done:,}",
        "seconds": f"{elapsed:.0f}",
        "occupancy": f"{done * seconds / count / elapsed:.1%}",
        "CPU ms a camera-day at the centre": f"{1000 * cpu / done:.1f}",
    }
    click.echo(markdown("A crowd of workers", list(figures), [list(figures.values())]))
