"""The worker's side of the time limit: it ends itself, and its nanny starts another.

The clock runs on the worker, and only while the task does. So a camera that merely waits, for a
queue or behind a hung task, is never blamed, and a task that hangs after its camera has already
failed still frees its worker.
"""

import faulthandler
import os
import time
from typing import Any

from distributed import Worker, WorkerPlugin

# A task with a limit is annotated with (the topic to report to, its job, seconds).
ANNOTATION = "daskbgi"
# Seconds between a worker's report of an overrun and its end, for the run to withdraw the task.
GRACE = 1.0


class Watchdog(WorkerPlugin):
    """Ends the worker's process when a task with a limit exceeds it."""

    name = "daskbgi-watchdog"
    idempotent = True

    def setup(self, worker: Worker) -> None:
        self._worker = worker
        self._running: dict[Any, tuple[float, Any]] = {}
        self._silence = os.open(os.devnull, os.O_WRONLY)

    def teardown(self, worker: Worker) -> None:
        faulthandler.cancel_dump_traceback_later()
        os.close(self._silence)

    def transition(self, key: Any, start: str, finish: str, **_: Any) -> None:
        state = self._worker.state
        task = state.tasks.get(key)
        runs = task in state.executing  # as a cancelled task does, until its thread returns
        if task and runs and key not in self._running and ANNOTATION in (task.annotations or {}):
            topic, job, limit = (task.annotations or {})[ANNOTATION]
            report = self._worker.loop.call_later(limit, self._worker.log_event, topic, job)
            self._running[key] = time.monotonic() + limit + GRACE, report
        elif not runs and key in self._running:
            self._worker.loop.remove_timeout(self._running.pop(key)[1])
        else:
            return
        if self._running:
            # This timer is a thread in C, so it fires even if the task never lets go of the GIL.
            left = min(deadline for deadline, _ in self._running.values()) - time.monotonic()
            faulthandler.dump_traceback_later(max(left, 0.01), exit=True, file=self._silence)
        else:
            faulthandler.cancel_dump_traceback_later()


def is_busy(topic: str, dask_worker: Worker) -> bool:
    """Tell whether a worker still runs a task of the run that listens to ``topic``."""
    terms = ((task.annotations or {}).get(ANNOTATION) for task in dask_worker.state.executing)
    return any(term and term[0] == topic for term in terms)
