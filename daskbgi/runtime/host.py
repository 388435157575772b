"""The process that holds a cluster that we start: its scheduler, and its nannies or queue jobs.

It reads the settings from standard input and answers with the scheduler's address and keys. When
its input closes it stops the workers and removes their files, so that happens even if the run is
killed. Being a process of its own also spares the caller's script a ``__main__`` guard, and leaves
the caller's logging and environment alone.
"""

import asyncio
import logging
import os
import pickle
import signal
import sys
import tempfile
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Nanny, Scheduler, Security
from distributed.system import MEMORY_LIMIT

from daskbgi.core.errors import DaskbgiError, SetupError
from daskbgi.io.places import Place
from daskbgi.io.temporary import private_folder
from daskbgi.runtime.settings import ClusterSettings
from daskbgi.runtime.workers import LOOPBACK

# Bytes a worker needs for 1080p. With less than this a core, some cores get no worker.
LEAST_MEMORY = 1_000_000_000


@asynccontextmanager
async def local_workers(settings: ClusterSettings, scheduler: Scheduler) -> AsyncIterator[None]:
    """Run single-threaded worker processes, under nannies that restart them."""
    fitting = MEMORY_LIMIT // (settings.memory or LEAST_MEMORY)
    count = settings.workers or max(1, min(CPU_COUNT, fitting))
    nannies = [
        Nanny(
            scheduler.address,
            name=f"local-{number}",
            nthreads=1,
            memory_limit=settings.memory or MEMORY_LIMIT // count,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",
            security=scheduler.security,
            silence_logs=logging.CRITICAL,
        )
        for number in range(count)
    ]
    try:
        await asyncio.gather(*(nanny.start() for nanny in nannies))
        yield
    finally:
        await asyncio.gather(*(nanny.close(timeout=1) for nanny in nannies))


async def start_scheduler(stack: AsyncExitStack, **place: Any) -> Scheduler:
    """Start a scheduler on a free port of the ``host`` or ``interface`` in ``place``."""
    scheduler = Scheduler(
        port=0,
        protocol="tls",  # without it, even on loopback, any user of the machine can run code as us
        security=Security.temporary(),
        dashboard=False,
        dashboard_address=f"{LOOPBACK}:0",
        **place,
    )
    return await stack.enter_async_context(scheduler)


async def start(settings: ClusterSettings, base: Path, stack: AsyncExitStack) -> Scheduler:
    """Start the cluster, which lasts as long as ``stack``."""
    temp = Place(tempfile.gettempdir())
    folder = stack.enter_context(private_folder(temp, "daskbgi-workers-")).path
    dask.config.set({"temporary-directory": folder})
    tempfile.tempdir = folder  # job scripts pass through it
    if not settings.on_queue:
        scheduler = await start_scheduler(stack, host=LOOPBACK)
        await stack.enter_async_context(local_workers(settings, scheduler))
        return scheduler
    if not find_spec("dask_jobqueue"):
        raise SetupError(f"a {settings.kind} cluster needs dask-jobqueue: install the hpc extra")
    from daskbgi.runtime.pool import queue_workers

    interface = settings.interface or dask.config.get(f"jobqueue.{settings.kind}.interface", None)
    scheduler = await start_scheduler(stack, interface=interface)
    await stack.enter_async_context(queue_workers(settings, scheduler, base))
    return scheduler


async def serve(settings: ClusterSettings, base: Path, answers: int) -> None:
    """Keep the cluster until standard input closes or a SIGTERM comes."""
    loop = asyncio.get_running_loop()
    stop = asyncio.Event()

    def request_stop(*_: object) -> None:
        with suppress(RuntimeError):  # the loop has closed already
            loop.call_soon_threadsafe(stop.set)

    threading.Thread(target=lambda: request_stop(os.read(0, 1)), daemon=True).start()
    signal.signal(signal.SIGTERM, request_stop)
    async with AsyncExitStack() as stack:
        answer: object
        try:
            scheduler = await start(settings, base, stack)
            answer = scheduler.address, scheduler.security
        except DaskbgiError as error:
            answer = error
        except (OSError, RuntimeError, ValueError) as error:
            answer = SetupError(f"cannot start the cluster: {error.__cause__ or error}")
        with suppress(BrokenPipeError):
            os.write(answers, pickle.dumps(answer))
        await stop.wait()


def main() -> None:
    """Serve the run that started this process."""
    answers = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a worker prints is not an answer
    logging.disable(logging.CRITICAL)  # the run reports failures, each in one line
    try:
        settings, base = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):  # the run was ended before it had asked
        return
    asyncio.run(serve(settings, base, answers))
