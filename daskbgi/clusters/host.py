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
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import dask
from dask.system import CPU_COUNT
from distributed import Nanny, Scheduler, Security
from distributed.system import MEMORY_LIMIT

from daskbgi.clusters.settings import ClusterSettings
from daskbgi.errors import DaskbgiError, SetupError

LOOPBACK = "127.0.0.1"
# Each worker has one core, and these libraries would each take all of them.
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
DASK_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,  # costs CPU, and there is no dashboard to show it
}


@asynccontextmanager
async def local_workers(settings: ClusterSettings, scheduler: Scheduler) -> AsyncIterator[None]:
    """Run single-threaded worker processes, under nannies that restart them."""
    count = settings.workers or CPU_COUNT
    with tempfile.TemporaryDirectory(prefix="daskbgi-workers-") as folder:
        nannies = [
            Nanny(
                scheduler.address,
                name=f"local-{number}",
                nthreads=1,
                memory_limit=settings.memory or MEMORY_LIMIT // count,
                local_directory=folder,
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


async def start(
    settings: ClusterSettings, base: Path, stack: AsyncExitStack
) -> tuple[str, Security]:
    """Start the cluster, which lasts as long as ``stack``."""
    # Even on loopback, a scheduler without TLS runs the code of any user of the machine.
    security = Security.temporary()
    place: dict[str, str | None] = {"host": LOOPBACK}
    if settings.on_queue:
        place = {"interface": settings.interface}
    scheduler = Scheduler(
        protocol="tls",
        port=0,
        security=security,
        dashboard=False,
        dashboard_address=f"{LOOPBACK}:0",
        **place,
    )
    await stack.enter_async_context(scheduler)
    await stack.enter_async_context(local_workers(settings, scheduler))
    return scheduler.address, security


async def serve(settings: ClusterSettings, base: Path, answers: int) -> None:
    """Keep the cluster until standard input closes or a SIGTERM comes."""
    loop = asyncio.get_running_loop()
    stop = asyncio.Event()

    def await_end_of_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        loop.call_soon_threadsafe(stop.set)

    threading.Thread(target=await_end_of_input, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(stop.set))
    async with AsyncExitStack() as stack:
        answer: object
        try:
            answer = await start(settings, base, stack)
        except DaskbgiError as error:
            answer = error
        except (OSError, RuntimeError, ValueError) as error:
            answer = SetupError(f"cannot start the cluster: {error.__cause__ or error}")
        if not stop.is_set():
            os.write(answers, pickle.dumps(answer))
        await stop.wait()


def main() -> None:
    """Serve the run that started this process."""
    answers = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a worker prints is not an answer
    os.environ.update(ONE_THREAD)
    dask.config.set(DASK_SETTINGS)
    logging.disable(logging.CRITICAL)  # the run reports failures, each in one line
    settings, base = pickle.load(sys.stdin.buffer)
    asyncio.run(serve(settings, base, answers))


if __name__ == "__main__":
    main()
