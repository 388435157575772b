"""Keeping the cluster busy with a bounded number of camera-days, whichever of them fail.

A camera-day is one task, from its listing to its publishing, and a camera's history is another.
Only where there are far more workers than days to do is a day spread over several of them.
"""

import time
from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from daskbgi.core.errors import SetupError
from daskbgi.fleet import camera_days, tasks
from daskbgi.fleet.camera_days import Outcome
from daskbgi.fleet.health import camera_status
from daskbgi.fleet.plan.cameras import Camera
from daskbgi.fleet.plan.settings import Pipeline
from daskbgi.fleet.tasks import Halt, Terms
from daskbgi.runtime.connection import POLL, Connection, WorkersDied, connect
from daskbgi.runtime.executors import Cluster
from daskbgi.runtime.watchdog import is_at_risk

# Tasks handed to the scheduler for each worker thread: one runs, and the next is ready.
TASKS_A_THREAD = 2
# Camera-days that are spread at once at most. Each costs the run and the scheduler dozens of tasks.
MOST_SPREAD = 4
# Threads of the run, which drive spread days, and update cameras until there is a cluster.
THREADS = 4


@dataclass(eq=False)
class Chore:
    """A camera's ``day`` or, if that is None, its history after the run's ``outcomes``."""

    camera: Camera
    day: date | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    failures: int = 0
    spread: bool = False
    alone: bool = False


def most_spread(threads: int) -> int:
    """Return how many camera-days are few enough to be spread, over two threads or more each."""
    return min(threads // 2, MOST_SPREAD)


class Dispatcher:
    """Does one run's camera-days, and updates each camera as soon as its last day has ended.

    A dying worker takes with it all tasks that it had been given, so Dask may blame the wrong
    camera. A chore that lost workers is therefore tried again last, and alone.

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
        self._flying: dict[Future[Any], Chore] = {}
        self._landed: SimpleQueue[Future[Any]] = SimpleQueue()
        self._ready: deque[Chore] = deque()
        self._suspects: deque[Chore] = deque()
        # The days to do, for as long as they may yet turn out to be few enough to spread.
        self._few: list[Chore] | None = []
        stack.callback(self._pool.shutdown, cancel_futures=True)

    def record(self, camera: Camera, outcome: Outcome) -> None:
        """Take note that a camera-day has ended."""
        self._ended[camera.name].append(outcome)
        if len(self._ended[camera.name]) == self._days:
            self._ready.appendleft(Chore(camera, outcomes=self._ended.pop(camera.name)))
            if not self._connection:
                self._start(self._ready.popleft())

    def connect(self, base: Path) -> None:
        """Start or reach the cluster, and check that its workers see the output."""
        connection = self._stack.enter_context(connect(self._config.cluster, base))
        self._connection = connection
        self._stack.callback(self._withdraw)
        for worker, answer in connection.ask(tasks.check_output, self._terms.lease).items():
            if isinstance(answer, SetupError):
                raise SetupError(str(answer).replace("a worker", f"worker {worker}"))

    def finish(self, work: Iterator[tuple[Camera, date]]) -> Iterator[Outcome]:
        """Do ``work`` and all that follows from it, and yield each camera-day's outcome."""
        while True:
            while len(self._flying) < self._room() and (chore := self._next(work)):
                self._start(chore)
            if not self._flying:
                return
            with suppress(Empty):
                future = self._landed.get(timeout=POLL)
                if outcome := self._land(self._flying.pop(future), future):
                    yield outcome

    def _threads(self) -> int:
        """Return the cluster's threads, counting those that a queue has yet to start."""
        present = self._connection.threads() if self._connection else 0
        return max(present, self._config.cluster.workers or 1)

    def _room(self) -> int:
        threads = self._threads()
        if len(self._flying) == 1 and next(iter(self._flying.values())).alone:
            return 1
        return self._config.in_flight or TASKS_A_THREAD * threads

    def _next(self, work: Iterator[tuple[Camera, date]]) -> Chore | None:
        if self._few and len(self._few) > most_spread(self._threads()):
            self._ready += self._few
            self._few = None
        if self._ready:
            return self._ready.popleft()
        if pair := next(work, None):
            limit = self._config.in_flight
            return Chore(*pair, spread=bool(limit and limit <= most_spread(self._threads())))
        if self._flying:
            return None
        if self._few:
            for chore in self._few:
                chore.spread = True
            self._ready += self._few
            self._few = None
            return self._ready.popleft()
        if self._suspects:
            self._settle()
            return self._suspects.popleft()
        return None

    def _start(self, chore: Chore) -> None:
        camera, terms, connection = chore.camera, self._terms, self._connection
        camera = camera.on(chore.day, terms.zone)
        future: Future[Any]
        if not connection:
            future = self._pool.submit(camera_status.update, camera, chore.outcomes, terms.lease)
        elif chore.day is None:
            future = connection.call("history", tasks.update_camera, camera, chore.outcomes, terms)
        elif chore.spread:
            future = self._pool.submit(_spread, camera, chore.day, terms, connection)
        else:
            unsure = self._few is not None and most_spread(self._threads()) and not chore.alone
            task = tasks.look_at_day if unsure else tasks.do_day
            future = connection.call("day", task, camera, chore.day, terms)
        self._flying[future] = chore
        future.add_done_callback(self._landed.put)

    def _land(self, chore: Chore, future: Future[Any]) -> Outcome | None:
        """Deal with a chore that has ended, and return its outcome if that is final."""
        try:
            answer = future.result()
        except Exception as error:  # whatever it is, it concerns one camera
            if self._connection:
                self._connection.check()
            if isinstance(error, Halt):
                raise SetupError(str(error)) from None
            if isinstance(error, WorkersDied) and not chore.alone:
                chore.alone, chore.spread = True, False
                chore.failures = min(chore.failures + 1, self._config.retries)
                self._suspects.append(chore)
                return None
            answer = error
        if chore.day is None:
            self.updates[chore.camera.name] = answer
            return None
        if isinstance(answer, Exception):
            answer = camera_days.unlisted(chore.camera, chore.day, self._terms.zone).failed(answer)
        if answer.state == "todo":
            (self._ready if self._few is None else self._few).append(chore)
        elif answer.state == "failed" and chore.failures < self._config.retries:
            chore.failures += 1
            (self._suspects if chore.alone else self._ready).append(chore)
        else:
            self.record(chore.camera, answer)
            return answer
        return None

    def _settle(self) -> None:
        """Wait for what failed camera-days left running, which may yet end its worker."""
        assert self._connection
        limit = self._terms.limit
        deadline = time.monotonic() + 2 * limit.seconds
        while time.monotonic() < deadline:
            answers = self._connection.ask(is_at_risk, limit.run)
            if all(answer is False for answer in answers.values()):
                return
            time.sleep(POLL)

    def _withdraw(self) -> None:
        assert self._connection
        self._connection.close()
        for future in self._flying:
            future.cancel()
        self._pool.shutdown(cancel_futures=True)


def _spread(camera: Camera, day: date, terms: Terms, connection: Connection) -> Outcome:
    """Drive a camera-day from here, with its graphs across the cluster."""
    job = connection.result(connection.call("plan", tasks.planned, camera, day, terms))
    outcome = tasks.carry_out(job, Cluster(connection), terms)
    connection.check()  # the loss of the cluster is no failure of this camera
    return outcome
