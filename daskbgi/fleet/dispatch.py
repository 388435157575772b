"""Keeping the cluster busy with a bounded number of camera-days, whichever of them fail.

A camera-day is one task, from its listing to its publishing. So that a night costs the scheduler
only one task a camera, that task also looks at the days before it and updates the camera. Only
where there are far more workers than days to do is a day spread over several of them.
"""

import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import date
from itertools import groupby, islice
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from daskbgi.core.errors import SetupError
from daskbgi.fleet import camera_days, tasks
from daskbgi.fleet.camera_days import Outcome
from daskbgi.fleet.plan.cameras import Camera
from daskbgi.fleet.plan.settings import Pipeline
from daskbgi.fleet.tasks import Halt, Report, Terms
from daskbgi.runtime.connection import POLL, Connection, WorkersDied, connect
from daskbgi.runtime.watchdog import is_at_risk

# Tasks handed to the scheduler for each worker thread: one runs, and the next is ready.
TASKS_A_THREAD = 2
# Days of one camera that a task looks through for one to do: as many as a plain run asks for.
DAYS_A_TASK = 7
# Camera-days that are spread at once at most. Each costs the run and the scheduler dozens of tasks.
MOST_SPREAD = 4
# Threads of the run, which drive spread days, and update cameras until there is a cluster.
THREADS = 4
# Workers that are asked at the start whether they see the output. The rest tell with their first
# task, which spares a large cluster seconds of waiting.
MOST_ASKED = 16


@dataclass(frozen=True)
class Chore:
    """Some days of a camera, or none if only its update is left.

    ``tries`` counts the attempts that failed.
    """

    camera: Camera
    days: tuple[date, ...]
    tries: int = 0
    spread: bool = False
    alone: bool = False


def most_spread(threads: int) -> int:
    """Return how many camera-days are few enough to be spread, over two threads or more each."""
    return min(threads // 2, MOST_SPREAD)


class Dispatcher:
    """Does one run's camera-days, and updates each camera as soon as its last day has ended.

    A dying worker takes with it all tasks that it had been given, so Dask may blame the wrong
    camera. The days of a task that lost workers are therefore tried again last, each alone.

    Attributes
    ----------
    updates
        For each camera, what its update returned or the error that it raised.
    """

    def __init__(self, config: Pipeline, terms: Terms, days: int, stack: ExitStack) -> None:
        self.updates: dict[str, Any] = {}
        self._config, self._terms, self._days, self._stack = config, terms, days, stack
        self._connection: Connection | None = None
        self._pool = ThreadPoolExecutor(THREADS, "daskbgi-day")
        self._ended: defaultdict[str, list[Outcome]] = defaultdict(list)
        self._flying: dict[Future[Report], Chore] = {}
        self._landed: SimpleQueue[Future[Report]] = SimpleQueue()
        self._ready: deque[Chore] = deque()
        self._suspects: deque[Chore] = deque()
        # While the days to do may yet be few enough to spread, tasks only look, and they wait here.
        self._few: list[Chore] | None = None
        self._looks = 0
        stack.callback(self._pool.shutdown, cancel_futures=True)

    def record(self, camera: Camera, outcome: Outcome) -> None:
        """Take note that a camera-day has ended."""
        self._ended[camera.name].append(outcome)
        if len(self._ended[camera.name]) == self._days and camera.name not in self.updates:
            if self._connection:
                self._ready.appendleft(Chore(camera, ()))
            else:
                self._start(Chore(camera, ()))

    def connect(self, base: Path) -> None:
        """Start or reach the cluster, and check that its workers see the output."""
        connection = self._stack.enter_context(connect(self._config.cluster, base))
        self._connection = connection
        self._stack.callback(self._withdraw, connection)
        answers = connection.ask(tasks.sees_output, self._terms.lease, most=MOST_ASKED)
        for worker, answer in answers.items():
            if answer is False:
                raise tasks.unseen(f"worker {worker}", self._terms.lease)
        self._few = [] if most_spread(self._threads()) else None

    def finish(self, work: Iterable[tuple[Camera, date]]) -> Iterator[Outcome]:
        """Do ``work`` and all that follows from it, and yield each camera-day's outcome."""
        chores = self._chores(work)
        while True:
            while len(self._flying) < self._room() and (chore := self._next(chores)):
                self._start(chore)
            if not self._flying:
                return
            try:
                future = self._landed.get(timeout=POLL)
            except Empty:
                continue
            yield from self._land(self._flying.pop(future), future)

    def _chores(self, work: Iterable[tuple[Camera, date]]) -> Iterator[Chore]:
        for _, pairs in groupby(work, lambda pair: pair[0].name):
            while some := list(islice(pairs, DAYS_A_TASK)):
                yield Chore(some[0][0], tuple(day for _, day in some))

    def _threads(self) -> int:
        """Return the cluster's threads, counting those that a queue has yet to start."""
        present = self._connection.threads() if self._connection else 0
        return max(present, self._config.cluster.workers or 1)

    def _room(self) -> int:
        room = self._config.in_flight or TASKS_A_THREAD * self._threads()
        if self._connection:
            self._connection.check()
        if len(self._flying) == 1 and next(iter(self._flying.values())).alone:
            return 1
        # What a look finds is listed again when it is done, so the looks start with a few.
        return room if self._few is None else min(room, MOST_SPREAD + 1 + self._looks)

    def _next(self, chores: Iterator[Chore]) -> Chore | None:
        if self._few and len(self._few) > most_spread(self._threads()):
            self._ready += self._few
            self._few = None
        # A new chore tells only as it ends which of its days are left. So new chores go first
        # until there is a stock of such days, or workers would wait for the last ones to tell.
        stock = TASKS_A_THREAD * self._threads()
        if len(self._ready) < stock and (chore := next(chores, None)):
            return chore
        if self._ready:
            return self._ready.popleft()
        if self._flying:
            return None
        if self._few:
            self._ready += (replace(one, spread=True) for one in self._few)
            self._few = None
            return self._ready.popleft()
        if self._suspects:
            self._few = None
            self._settle()
            return self._suspects.popleft()
        return None

    def _start(self, chore: Chore) -> None:
        terms, connection = self._terms, self._connection
        camera = chore.camera.on(None, terms.zone)
        days = [(chore.camera.on(day, terms.zone), day) for day in chore.days]
        ended = self._ended[camera.name]
        # A day that is tried again goes without the update, which may be what went wrong.
        last = len(ended) + len(days) == self._days and not (days and (chore.tries or chore.alone))
        earlier = list(ended) if last else None
        # With so low a limit, there are never more than a few days at once.
        limit = self._config.in_flight
        spread = chore.spread or bool(limit and limit <= most_spread(self._threads()))
        if not connection:
            future = self._pool.submit(tasks.update, camera, list(ended), terms.lease)
        elif spread and len(days) == 1 and not chore.alone:
            future = self._pool.submit(tasks.spread, *days[0], terms, connection)
        else:
            look = self._few is not None or (spread and len(days) > 1)
            future = connection.call("day", tasks.work, camera, days, earlier, terms, look)
        self._flying[future] = chore
        future.add_done_callback(self._landed.put)

    def _land(self, chore: Chore, future: Future[Report]) -> Iterator[Outcome]:
        """Deal with a chore that has ended, and yield those of its outcomes that are final."""
        camera, retries, self._looks = chore.camera, self._config.retries, self._looks + 1
        try:
            report = future.result()
        except Exception as error:  # whatever it is, it concerns one camera
            if not (salvaged := self._salvage(chore, error)):
                return
            report = salvaged
        if report.update is not None:
            self.updates[camera.name] = report.update
        for number, day in enumerate(chore.days):
            one = replace(chore, days=(day,))
            outcome = report.outcomes[number] if number < len(report.outcomes) else None
            if outcome is None or outcome.state == "todo":
                (self._ready if self._few is None else self._few).append(one)
            elif outcome.state == "failed" and chore.tries < retries:
                queue = self._suspects if chore.alone else self._ready
                queue.append(replace(one, tries=chore.tries + 1))
            else:
                self.record(camera, outcome)
                yield outcome
        if camera.name in self.updates:
            del self._ended[camera.name]

    def _salvage(self, chore: Chore, error: Exception) -> Report | None:
        """Return what a chore's error means, or queue its parts to find out which is to blame."""
        if self._connection:
            self._connection.check()
        if isinstance(error, Halt):
            raise SetupError(str(error)) from None
        died = isinstance(error, WorkersDied) and not chore.alone
        if died or len(chore.days) > 1:
            tries = min(chore.tries + 1, self._config.retries)
            parts: list[tuple[date, ...]] = [(day,) for day in chore.days] or [()]
            queue = self._suspects if died else self._ready
            queue += (Chore(chore.camera, days, tries, alone=died) for days in parts)
            return None
        if not chore.days:
            return Report([], error)
        job = camera_days.unlisted(chore.camera, chore.days[0], self._terms.zone)
        return Report([job.failed(error)])

    def _settle(self) -> None:
        """Wait for what failed camera-days left running, which may yet end its worker."""
        limit = self._terms.limit
        deadline = time.monotonic() + 2 * limit.seconds
        while self._connection and time.monotonic() < deadline:
            answers = self._connection.ask(is_at_risk, limit.run)
            if all(answer is False for answer in answers.values()):
                return
            time.sleep(POLL)

    def _withdraw(self, connection: Connection) -> None:
        connection.close()
        for future in self._flying:
            future.cancel()
        self._pool.shutdown(cancel_futures=True)
