"""Turning the settings into a dask-jobqueue job, and talking to the queue about it."""

import asyncio
import math
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

import dask_jobqueue
from dask_jobqueue.core import Job

from daskbgi.core.errors import UsageError
from daskbgi.runtime.settings import ClusterSettings
from daskbgi.runtime.workers import ENVIRONMENT, LOOPBACK

# Bytes a worker, unless the settings say otherwise: room for 4K footage.
MEMORY = 4_000_000_000
# Seconds for a queue's command. They can hang while the queue's controller is down.
COMMAND_TIMEOUT = 120

_CLUSTERS: dict[str, Any] = {
    "slurm": dask_jobqueue.SLURMCluster,
    "pbs": dask_jobqueue.PBSCluster,
    "sge": dask_jobqueue.SGECluster,
    "lsf": dask_jobqueue.LSFCluster,
    "oar": dask_jobqueue.OARCluster,
    "moab": dask_jobqueue.MoabCluster,
    "htcondor": dask_jobqueue.HTCondorCluster,
}


def new_job(settings: ClusterSettings, name: str, scheduler: str, base: Path, keys: Path) -> Job:
    """Describe a job whose workers are called ``name``, or ``name-0``, ``name-1`` and so on.

    Its logs go to the folder from which it is submitted, since a queue's directives have no way
    to quote a path. ``keys`` is a PEM file with the certificate and the key.
    """
    tls = [word for part in ("ca-file", "cert", "key") for word in (f"--tls-{part}", str(keys))]
    arguments = ["--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0", *tls]
    options: dict[str, Any] = {
        "cores": settings.workers_per_job,
        "processes": settings.workers_per_job,
        "memory": settings.workers_per_job * (settings.memory or MEMORY),
        "queue": settings.queue,
        "project" if settings.kind in ("sge", "lsf", "oar") else "account": settings.account,
        "walltime": _walltime(settings),
        "interface": settings.interface,
        "protocol": "tls",
        "job_name": "daskbgi-worker",
        "log_directory": ".",
        "python": shlex.quote(sys.executable),
        "job_extra_directives": settings.directives,
        "job_script_prologue": [
            f"cd {shlex.quote(str(base))} || exit",
            *settings.prologue,
            shlex.join(["export", *(f"{key}={value}" for key, value in ENVIRONMENT.items())]),
        ],
    }
    options = {key: value for key, value in options.items() if value} | settings.options
    try:
        options["worker_extra_args"] = [
            *map(shlex.quote, arguments),
            *options.get("worker_extra_args", []),
        ]
        return _CLUSTERS[str(settings.kind)].job_cls(scheduler, name=name, **options)
    except (TypeError, ValueError) as error:
        raise UsageError(f"cluster: these keys do not suit {settings.kind}: {error}") from error


def _walltime(settings: ClusterSettings) -> str | None:
    hours, minutes = divmod(math.ceil(settings.walltime / 60), 60)
    forms = {"htcondor": None, "lsf": f"{hours:02}:{minutes:02}"}
    return forms.get(str(settings.kind), f"{hours:02}:{minutes:02}:00")


async def submit(job: Job) -> str | None:
    """Submit ``job``, and return the queue's own message if it refuses."""
    try:
        if isinstance(job, dask_jobqueue.slurm.SLURMJob):
            command = *shlex.split(job.submit_command), "--parsable"
            done = await _run(*command, script=job.job_script())
            if done.returncode or not done.stdout.strip():
                return " ".join((done.stderr or f"{job.submit_command} gave no job").split())
            job.job_id = done.stdout.split()[-1].partition(";")[0]
        else:
            await asyncio.wait_for(job.start(), COMMAND_TIMEOUT)
    except (TimeoutError, subprocess.TimeoutExpired):
        return f"{job.submit_command} did not answer"
    except OSError as error:
        return f"cannot run {job.submit_command}: {error.strerror}"
    except (RuntimeError, ValueError) as error:
        return " ".join(str(error).split())
    return None


async def cancel(jobs: list[Job]) -> None:
    """Take ``jobs`` out of the queue, whether they wait, run or have ended."""
    if jobs:
        await _output(*shlex.split(jobs[0].cancel_command), *(job.job_id for job in jobs))


async def slurm_states() -> dict[str, str] | None:
    """Return what Slurm says of each of the user's live jobs, or None if it does not answer."""
    listing = await _output("squeue", "--me", "--all", "--noheader", "--format=%i %T (%r)")
    if listing is None:
        return None
    rows = (line.removesuffix(" (None)").partition(" ") for line in listing.splitlines())
    return {number: state for number, _, state in rows if not state.startswith("COMPLETING")}


def last_words(job: Job) -> str:
    """Return the last line of the error log of a Slurm job that was submitted from here."""
    log = Path(f"{job.job_name}-{job.job_id}.err")
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    # Dask's last line is the same whatever went wrong.
    telling = [line for line in lines if line.strip() and not line.endswith("End worker")]
    return telling[-1].strip() if telling else "its log is empty"


async def _output(*command: str) -> str | None:
    try:
        done = await _run(*command)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout


async def _run(*command: str, script: str = "") -> subprocess.CompletedProcess[str]:
    # People set these variables as filters for their own use, which would hide our jobs from us.
    filters = ("SQUEUE_", "SCANCEL_")
    return await asyncio.to_thread(
        subprocess.run,
        command,
        input=script,
        env={name: value for name, value in os.environ.items() if not name.startswith(filters)},
        capture_output=True,
        text=True,
        timeout=COMMAND_TIMEOUT,
    )
