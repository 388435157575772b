"""The time limit of a task, which travels with the task and leaves nothing on a cluster.

The clock runs on the worker, and only while the task does. So a camera that merely waits, for a
queue or behind a hung task, is never blamed. A thread cannot be stopped, so a worker whose task
overruns ends its own process, and its nanny starts another. A worker without a nanny may be the
caller's own interpreter: there the thread is only abandoned.
"""

import faulthandler
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from daskbgi.core.errors import InputError
from daskbgi.runtime.workers import this_worker

# Seconds between a task's overrun and its worker's end, in which the error reaches the scheduler.
GRACE = 1.0

T = TypeVar("T")

_IN_FORCE: "ContextVar[TimeLimit | None]" = ContextVar("time_limit", default=None)
# When this process ends unless each running call has returned, and whose limit that is.
_deadlines: dict[object, tuple[float, str]] = {}
_lock = threading.Lock()


class Overrun(InputError):
    """A task passed its time limit. Let it leave the task as it is: the worker may soon be gone."""


@dataclass(frozen=True)
class TimeLimit:
    """How long each task of the run called ``run`` may take."""

    seconds: float
    run: str

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """Give this limit to every task that the calling thread makes inside."""
        token = _IN_FORCE.set(self)
        try:
            yield
        finally:
            _IN_FORCE.reset(token)

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Return ``function(*arguments)``, or raise Overrun."""
        ended: Future[T] = Future()

        def run() -> None:
            try:
                ended.set_result(function(*arguments))
            except BaseException as error:
                ended.set_exception(error)

        if (worker := this_worker()) and worker.nanny:
            with _lock:
                _deadlines[ended] = time.monotonic() + self.seconds + GRACE, self.run
                _arm()
        threading.Thread(target=run, name="daskbgi-task", daemon=True).start()
        if not wait([ended], min(self.seconds, threading.TIMEOUT_MAX)).done:
            raise Overrun(f"a task hung for {self.seconds:g} s (time_limit)")
        with _lock:
            if _deadlines.pop(ended, None):
                _arm()
        return ended.result()


def limited(function: Callable[..., T]) -> Callable[..., T]:
    """Return ``function`` under the time limit that is in force, if any."""
    limit = _IN_FORCE.get()
    return partial(limit.call, function) if limit else function


def is_at_risk(run: str) -> bool:
    """Tell whether a task of ``run`` may yet end this process."""
    with _lock:
        return any(owner == run for _, owner in _deadlines.values())


def _arm() -> None:
    if _deadlines:
        # This timer is a thread in C, so it fires even if the task never lets go of the GIL.
        left = min(_deadlines.values())[0] - time.monotonic()
        faulthandler.dump_traceback_later(max(left, 0.01), exit=True, file=_silence())
    else:
        faulthandler.cancel_dump_traceback_later()


@cache
def _silence() -> int:
    return os.open(os.devnull, os.O_WRONLY)
