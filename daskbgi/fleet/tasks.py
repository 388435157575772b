"""What the workers do for a run. Each task returns only a small outcome."""

import errno
from dataclasses import dataclass, replace
from datetime import date, tzinfo
from functools import partial
from typing import Any, NamedTuple

from daskbgi.core.errors import DaskbgiError, InputError, SetupError
from daskbgi.core.result import Result
from daskbgi.fleet import camera_days
from daskbgi.fleet.camera_days import CameraDay, Outcome
from daskbgi.fleet.health import camera_status
from daskbgi.fleet.plan.cameras import Camera
from daskbgi.fleet.publish.leases import Lease
from daskbgi.runtime.connection import Connection, WorkersDied
from daskbgi.runtime.executors import Cluster, Executor, Inline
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


class Report(NamedTuple):
    """What a task did: its days' outcomes, and what a camera's update returned or raised."""

    outcomes: list[Outcome]
    update: Any = None


def work(
    camera: Camera,
    days: list[tuple[Camera, date]],
    earlier: list[Outcome] | None,
    terms: Terms,
    look: bool,
) -> Report:
    """Go through ``days`` up to the first that needs doing, and do it inside this one worker.

    Each day comes with the camera as ``Camera.on`` gives it. With ``look``, go through them all and
    do none. ``earlier`` are the outcomes of all the camera's other days, if they have ended. Then
    it is updated too, unless one of these days is left over.
    """
    _check_output(terms.lease)
    outcomes = []
    for narrowed, day in days:
        job = _planned(narrowed, day, terms)
        outcomes.append(job.outcome if look else carry_out(job, Inline(), terms))
        if job.outcome.state == "todo" and not look:
            break
    ended = sum(outcome.state not in ("todo", "failed") for outcome in outcomes)
    if earlier is None or ended < len(days):
        return Report(outcomes)
    updated = terms.limit.call(update, camera, earlier + outcomes, terms.lease)
    return Report(outcomes, updated.update)


def update(camera: Camera, outcomes: list[Outcome], lease: Lease) -> Report:
    """Bring a camera's ``latest.png`` and status up to date."""
    try:
        return Report([], camera_status.update(camera, outcomes, lease))
    except Exception as error:  # whatever it is, it concerns one camera
        return Report([], DaskbgiError(str(error) or repr(error)))


def spread(camera: Camera, day: date, terms: Terms, connection: Connection) -> Report:
    """Drive a camera-day from the run, with its listing and its graphs across the cluster."""
    job = connection.result(connection.call("plan", _planned, camera, day, terms))
    outcome = carry_out(job, Cluster(connection), terms)
    connection.check()  # the loss of the cluster is no failure of this camera
    return Report([outcome])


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
        return job.failed(error)
    return outcome or job.ended("current" if job.stored else "empty")


def sees_output(lease: Lease) -> bool:
    """Tell whether this process sees the run's output, and the run is still going."""
    return (lease.runs / lease.name).exists()


def unseen(worker: str, lease: Lease) -> SetupError:
    """Refuse a worker that would publish in a folder of its own, where nobody looks."""
    return SetupError(
        f"{worker} cannot see the output {lease.output}: "
        "use a path or URL that the run and all workers share"
    )


def _check_output(lease: Lease) -> None:
    if not sees_output(lease):
        raise Halt(str(unseen(_who(), lease)))


def _planned(camera: Camera, day: date, terms: Terms) -> CameraDay:
    """Plan a camera-day as this worker finds it."""
    arguments = camera, day, terms.zone, terms.lease.output, terms.force
    job, root = terms.limit.call(camera_days.plan, *arguments), camera.recorder.root
    # The run has found cameras there, so to a worker that finds nothing it is not an empty day.
    if camera.key != "" and not (root.is_remote and job.files) and root.is_empty():
        raise InputError(
            f"{_who()} cannot see the input {root}: use a path or URL that all workers share"
        )
    if job.stored and job.stored.get("run") == terms.lease.name:  # by a worker that then died
        return replace(job, outcome=camera_days.done(job, job.stored))
    return job


def _store(job: CameraDay, lease: Lease, result: Result) -> Outcome:
    _check_output(lease)
    try:
        return camera_days.store(job, result, lease)
    except SetupError as error:
        if getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise Halt(str(error)) from None
        raise


def _who() -> str:
    return f"worker {worker.address}" if (worker := this_worker()) else "a worker"
