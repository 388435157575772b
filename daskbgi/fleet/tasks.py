"""What the workers do for a run. Each task returns only a small outcome."""

import errno
from dataclasses import dataclass, replace
from datetime import date, tzinfo
from functools import partial
from typing import Any

from daskbgi.core.errors import InputError, SetupError
from daskbgi.core.result import Result
from daskbgi.fleet import camera_days
from daskbgi.fleet.camera_days import CameraDay, Outcome
from daskbgi.fleet.health import camera_status
from daskbgi.fleet.plan.cameras import Camera
from daskbgi.fleet.publish.leases import Lease
from daskbgi.runtime.connection import WorkersDied
from daskbgi.runtime.executors import Executor, Inline
from daskbgi.runtime.watchdog import Overrun, TimeLimit
from daskbgi.runtime.workers import this_worker


class Halt(SetupError):
    """No other camera-day would fare better, so the run ends."""


@dataclass(frozen=True)
class Terms:
    """What all tasks of one run share."""

    zone: tzinfo
    force: bool
    lease: Lease
    limit: TimeLimit

    def plan(self, camera: Camera, day: date) -> CameraDay:
        """List a camera-day's recordings, and compare them with its stored result."""
        return camera_days.plan(camera, day, self.zone, self.lease.output, self.force)


def look_at_day(camera: Camera, day: date, terms: Terms) -> Outcome:
    """Find out whether a camera-day needs doing."""
    return planned(camera, day, terms).outcome


def do_day(camera: Camera, day: date, terms: Terms) -> Outcome:
    """List, estimate and publish a camera-day inside this one worker."""
    return carry_out(planned(camera, day, terms), Inline(), terms)


def update_camera(camera: Camera, outcomes: list[Outcome], terms: Terms) -> Any:
    """Bring a camera's ``latest.png`` and status up to date, and return what to warn of."""
    check_output(terms.lease)
    return terms.limit.call(camera_status.update, camera, outcomes, terms.lease)


def carry_out(job: CameraDay, executor: Executor, terms: Terms) -> Outcome:
    """Do a planned camera-day on ``executor``, whose tasks also publish it."""
    if job.outcome.state != "todo":
        return job.outcome
    store = partial(_store, job, terms.lease)
    try:
        with terms.limit.in_force():
            if isinstance(executor, Inline):  # the samples are let go before the files are made
                result = camera_days.compute(job, executor, terms.lease.scratch)
                outcome = result and terms.limit.call(store, result)
            else:
                outcome = camera_days.compute(job, executor, terms.lease.scratch, store)
    except (Halt, Overrun, WorkersDied):
        raise
    except Exception as error:  # even a fault of ours must cost only this camera-day
        _halt_if_full(error)
        return job.failed(error)
    return outcome or job.ended("current" if job.stored else "empty")


def check_output(lease: Lease) -> None:
    """Raise Halt unless this process sees the run's output, and the run is still going.

    A worker with a folder of its own under that path would otherwise publish where nobody looks.
    """
    if not (lease.runs / lease.name).exists():
        raise Halt(
            f"{_who()} cannot see the output {lease.output}: "
            "use a path or URL that the run and all workers share"
        )


def planned(camera: Camera, day: date, terms: Terms) -> CameraDay:
    """Plan a camera-day as this worker finds it."""
    check_output(terms.lease)
    job, root = terms.limit.call(terms.plan, camera, day), camera.recorder.root
    # The run has found cameras there, so to a worker that finds nothing it is not an empty day.
    if camera.key != "" and not (root.is_remote and job.files) and root.is_empty():
        raise InputError(
            f"{_who()} cannot see the input {root}: use a path or URL that all workers share"
        )
    if job.stored and job.stored.get("run") == terms.lease.name:  # by a worker that then died
        return replace(job, outcome=camera_days.done(job, job.stored))
    return job


def _store(job: CameraDay, lease: Lease, result: Result) -> Outcome:
    check_output(lease)
    try:
        return camera_days.store(job, result, lease)
    except SetupError as error:
        _halt_if_full(error)
        raise


def _halt_if_full(error: Exception) -> None:
    number = getattr(error.__cause__, "errno", None)
    if isinstance(error, SetupError) and number in (errno.ENOSPC, errno.EDQUOT):
        raise Halt(str(error)) from None


def _who() -> str:
    return f"worker {worker.address}" if (worker := this_worker()) else "a worker"
