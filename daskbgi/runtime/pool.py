"""Keeping a number of worker jobs in a batch queue, as they end, fail and reach their wall time."""

import asyncio
import math
import os
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, chdir, suppress
from dataclasses import dataclass, field
from pathlib import Path

from dask_jobqueue.core import Job
from distributed import Scheduler

from daskbgi.core.errors import SetupError
from daskbgi.io.locations import writing
from daskbgi.io.places import Place
from daskbgi.io.temporary import private_folder
from daskbgi.runtime import queue_jobs
from daskbgi.runtime.settings import ClusterSettings
from daskbgi.runtime.workers import TROUBLE

# Workers, unless the settings say otherwise: enough to try a queue, too few to annoy its owners.
WORKERS = 4
# Seconds between rounds, which read only the scheduler's own state.
TICK = 0.5
# Seconds between questions to the queue, which is shared: the gap grows while nothing changes.
SHORTEST_GAP, LONGEST_GAP = 1.0, 30.0
# Seconds for which a job may be without its workers: a nanny restarts one in much less.
ABSENCE = 60.0
# A successor is submitted this share of the wall time, and at most these seconds, before the end.
LEAD_SHARE, LONGEST_LEAD = 1 / 3, 900.0
# Jobs in a row that end before their worker joins, after which the next would likely do so too.
FAILURES = 3


@dataclass(eq=False)
class Member:
    """A submitted job. Times are those of ``time.monotonic``."""

    job: Job
    workers: list[str] = field(default_factory=list)
    first_seen: float = math.inf
    last_seen: float = math.inf

    @property
    def age(self) -> float:
        """Seconds since its first worker joined; minus infinity before that."""
        return time.monotonic() - self.first_seen


class Pool:
    """The jobs of one run. They are submitted from the current folder."""

    def __init__(self, settings: ClusterSettings, scheduler: Scheduler, base: Path, keys: Path):
        self.settings, self.scheduler, self.base, self.keys = settings, scheduler, base, keys
        self.size = math.ceil((settings.workers or WORKERS) / settings.workers_per_job)
        lead = min(LEAD_SHARE * settings.walltime, LONGEST_LEAD)
        self.ageing = settings.walltime - lead
        self.expired = settings.walltime - lead / 5  # leaves time to hand its data over
        self.members: list[Member] = []
        self.submitted = 0
        self.failures: list[str] = []  # of the jobs that have ended since a worker last joined
        self.changed = time.monotonic()
        self.next_question = self.next_submission = 0.0

    async def submit(self) -> None:
        """Submit one job, or note the queue's refusal."""
        name = f"job{self.submitted}"
        job = queue_jobs.new_job(self.settings, name, self.scheduler.address, self.base, self.keys)
        if refusal := await queue_jobs.submit(job):
            # Later ones may meet a limit on the number of jobs, or a restart of the queue.
            self._say(refusal, final=not self.submitted)
            self.next_submission = time.monotonic() + LONGEST_GAP
            return
        self.submitted += 1
        self.members.append(Member(job))
        self.changed = self.next_question = time.monotonic()
        self._say(f"job {job.job_id} was submitted, but no worker joined")

    async def keep(self, stop: asyncio.Event) -> None:
        """Replace the jobs that are gone or near their end, until ``stop`` is set."""
        while not stop.is_set():
            self._count_workers()
            await self._drop_ended()
            await self._retire_ageing()
            fresh = sum(member.age < self.ageing for member in self.members)
            if fresh < self.size and time.monotonic() >= self.next_submission:
                await self.submit()
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), TICK)

    def _say(self, reason: str, *, final: bool = False) -> None:
        if self.failures and reason != self.failures[-1]:
            reason += f"; {self.failures[-1]}"
        self.scheduler.set_metadata([TROUBLE], (reason, final))

    def _count_workers(self) -> None:
        now = time.monotonic()
        present = defaultdict(list)
        for address, worker in self.scheduler.workers.items():
            present[str(worker.name).partition("-")[0]].append(address)
        for member in self.members:
            if len(present[member.job.name]) != len(member.workers):
                self.changed = now
                self.next_question = min(self.next_question, now + SHORTEST_GAP)
            member.workers = present[member.job.name]
            if member.workers:
                member.last_seen = now
                if member.first_seen > now:
                    member.first_seen, self.failures = now, []

    async def _drop_ended(self) -> None:
        now = time.monotonic()
        absent = [member for member in self.members if not member.workers]
        ended = [member for member in absent if now - member.last_seen > ABSENCE]
        if absent and self.settings.kind == "slurm" and now >= self.next_question:
            self.next_question = now + min(max((now - self.changed) / 4, SHORTEST_GAP), LONGEST_GAP)
            ended += await self._ask_slurm([member for member in absent if member not in ended])
        await self._drop(ended)

    async def _ask_slurm(self, absent: list[Member]) -> list[Member]:
        """Return the jobs that Slurm has ended, and note what it says of the others."""
        states = await queue_jobs.slurm_states()
        if states is None:
            return []
        ended = [member for member in absent if member.job.job_id not in states]
        for member in absent:
            if member not in ended:
                self._say(f"job {member.job.job_id} is {states[member.job.job_id]}")
        if failed := [member.job for member in ended if member.age < 0]:
            self.failures += [
                f"job {job.job_id} ended: {queue_jobs.last_words(job)}" for job in failed
            ]
            failing = len(self.failures) >= FAILURES
            self._say(self.failures[-1], final=failing and len(ended) == len(self.members))
            self.next_submission = time.monotonic() + (LONGEST_GAP if failing else 0)
        return ended

    async def _retire_ageing(self) -> None:
        """End the oldest jobs as their successors start, moving their results to other workers."""
        running = sorted((m for m in self.members if m.workers), key=lambda m: m.first_seen)
        surplus = len(running) - self.size
        leaving = [m for rank, m in enumerate(running) if rank < surplus or m.age > self.expired]
        if leaving:
            addresses = [address for member in leaving for address in member.workers]
            retired = self.scheduler.retire_workers(addresses, close_workers=True)
            with suppress(TimeoutError):
                await asyncio.wait_for(retired, self.settings.walltime - self.expired)
            await self._drop(leaving)

    async def _drop(self, members: list[Member]) -> None:
        await queue_jobs.cancel([member.job for member in members])
        for member in members:
            self.members.remove(member)
            for log in Path().glob(f"*-{member.job.job_id}.*"):  # a long run has thousands
                with suppress(OSError):
                    log.unlink()


@asynccontextmanager
async def queue_workers(
    settings: ClusterSettings, scheduler: Scheduler, base: Path
) -> AsyncIterator[None]:
    """Keep worker jobs in the queue, with their keys and logs in a private, shared folder."""
    parent = (base / os.path.expanduser(settings.job_folder)).resolve()
    if settings.kind == "slurm" and {"%", "\\"} & set(str(parent)):
        raise SetupError(f"Slurm misreads the % or \\ in {parent}: set another cluster.job_folder")
    with ExitStack() as stack:
        with writing(f"the workers' keys in {parent} (cluster.job_folder)"):
            folder = stack.enter_context(private_folder(Place(str(parent)), ".daskbgi-jobs-")).path
        stack.enter_context(chdir(folder))
        keys = Path(folder, "keys.pem")
        keys.touch(mode=0o600)
        texts = scheduler.security.get_tls_config_for_role("worker")
        keys.write_text(texts["key"] + texts["cert"])
        pool = Pool(settings, scheduler, base, keys)
        await pool.submit()
        stop = asyncio.Event()
        keeper = asyncio.create_task(pool.keep(stop))
        try:
            yield
        finally:
            stop.set()  # not cancelled: a job in mid-submission would be left in the queue
            await asyncio.wait([keeper])
            await queue_jobs.cancel([member.job for member in pool.members])
            keeper.result()
