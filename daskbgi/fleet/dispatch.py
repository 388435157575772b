"""Keeping the cluster busy with a bounded number of camera-days, whichever of them fail."""

import errno
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path

from distributed import KilledWorker

from daskbgi.core.errors import SetupError
from daskbgi.fleet import camera_days
from daskbgi.fleet.camera_days import CameraDay, Outcome
from daskbgi.fleet.plan.cameras import Camera
from daskbgi.fleet.plan.settings import Pipeline
from daskbgi.fleet.publish.leases import Lease
from daskbgi.runtime.connection import connect
from daskbgi.runtime.time_limits import LimitedCluster, Limits, Stopped, limited

# Camera-days in flight by default, however large the cluster: each ends as pictures held here.
MOST_IN_FLIGHT = 32
# Seconds between looks at the worker count, which changes on a queue.
RECOUNT = 5.0

Ended = tuple[Camera, Outcome]


def in_flight(config: Pipeline, threads: int) -> int:
    """Return how many camera-days run at once. One more than threads covers the gaps."""
    return config.in_flight or min(max(threads, 1) + 1, MOST_IN_FLIGHT)


def dispatch(
    planned: Iterable[CameraDay], config: Pipeline, base: Path, lease: Lease
) -> Generator[Ended, None, None]:
    """Yield every job's outcome as it ends. The cluster starts only when a job needs it.

    A dying worker takes with it all tasks that it had been given, so Dask may blame the wrong
    camera. A camera-day that lost workers is therefore tried again last, and alone.
    """
    flying: dict[Future[Outcome | None], CameraDay] = {}
    suspects: list[CameraDay] = []

    def landed() -> Iterator[Ended]:
        for future in wait(flying, RECOUNT, FIRST_COMPLETED).done:
            job = flying.pop(future)
            if outcome := future.result():
                yield job.camera, outcome
            else:
                suspects.append(job)

    with ExitStack() as stack:
        limits = None
        try:
            for job in planned:
                if job.outcome.state != "todo":
                    yield job.camera, job.outcome
                    continue
                if limits is None:
                    client = stack.enter_context(connect(config.cluster, base))
                    limits = stack.enter_context(limited(client, config.time_limit))
                    pool = ThreadPoolExecutor(config.in_flight or MOST_IN_FLIGHT, "daskbgi-day")
                    stack.enter_context(pool)
                    stack.callback(limits.stopping.set)
                while len(flying) >= in_flight(config, limits.threads()):
                    yield from landed()
                flying[pool.submit(_attempt, job, limits, lease, config.retries + 1)] = job
            while flying:
                yield from landed()
            for job in suspects:
                assert limits
                outcome = _attempt(job, limits, lease, max(config.retries, 1), alone=True)
                assert outcome
                yield job.camera, outcome
        except Stopped:
            raise SetupError("lost the connection to the cluster") from None


def _attempt(
    job: CameraDay, limits: Limits, lease: Lease, tries: int, *, alone: bool = False
) -> Outcome | None:
    """Do a job, or return None if workers died while other jobs were running too."""
    for _ in range(tries):
        try:
            if alone:
                limits.settle()
            executor = LimitedCluster(limits, str(job.camera.recorder.root))
            result = camera_days.compute(job, executor, lease.scratch)
            if result is None:
                return job.ended("current" if job.stored else "empty")
            return camera_days.store(job, result, lease)
        except Exception as error:  # even a fault of ours must cost only this camera-day
            limits.check()
            if not alone and KilledWorker in (type(error), type(error.__cause__)):
                return None
            if isinstance(error, SetupError) and _is_full(error):
                raise
            outcome = job.failed(error)
    return outcome


def _is_full(error: SetupError) -> bool:
    """Tell whether a disk is full, in which case every other camera-day would fail too."""
    return getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
