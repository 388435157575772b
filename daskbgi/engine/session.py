"""One run's surroundings: its executor, its progress bar and its clock."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import Any

from dask.base import is_dask_collection
from dask.delayed import Delayed, delayed

from daskbgi.core.errors import UsageError, within_memory
from daskbgi.core.progress import Stopwatch, bar
from daskbgi.io.locations import has_password
from daskbgi.runtime.executors import Executor, executor_for
from daskbgi.runtime.watchdog import limited
from daskbgi.sources import Job, Recording, Source

# Files of an input that each worker looks for. Seeing one of them is enough: any may be pruned.
VISIBILITY_CHECKS = 5


def task(function: Callable[..., Any], *inputs: Any, **constants: Any) -> Delayed:
    """Delay a call. Dask resolves delayed values in ``inputs``, and leaves ``constants`` alone."""
    key = f"{function.__name__.strip('_')}-{secrets.token_hex(16)}"
    call = delayed(limited(partial(function, **constants)), name=key, traverse=False)
    return call(*inputs, dask_key_name=key)


def job_task(function: Callable[..., Any], job: Job, *inputs: Any, **constants: Any) -> Delayed:
    """Delay ``function(items, *inputs)`` on the frames and problems that a job reads."""
    # Only Dask's own collections go in as inputs: it would search every other tuple for them.
    read, lazy = job.read, [is_dask_collection(arg) for arg in job.args]
    plain = [None if is_lazy else arg for arg, is_lazy in zip(job.args, lazy, strict=True)]
    count = len(inputs)

    def run(*values: Any) -> Any:
        computed = iter(values[count:])
        args = (
            next(computed) if is_lazy else arg for arg, is_lazy in zip(plain, lazy, strict=True)
        )
        return function(read(*args), *values[:count], **constants)

    run.__name__ = function.__name__
    return task(run, *inputs, *compress(job.args, lazy))


@dataclass(frozen=True)
class Session:
    executor: Executor
    progress: bool
    stopwatch: Stopwatch = field(default_factory=Stopwatch)

    def hold(self, stage: str, values: list[Delayed]) -> list[Delayed]:
        """Compute a graph and leave its values where they are, for later graphs."""
        with self.stopwatch.stage(stage), bar(stage, len(values), show=self.progress) as tick:
            return self.executor.hold(values, tick)

    def fetch(self, stage: str, values: list[Delayed]) -> list[Any]:
        """Compute a graph and bring its values here."""
        with self.stopwatch.stage(stage), bar(stage, len(values), show=self.progress) as tick:
            return self.executor.fetch(values, tick)

    def open(self, source: Source, start: Any, end: Any) -> Recording:
        """Probe a source. Files are probed in a task, where a decoder's crash is contained."""
        if not source.locations:
            return source.open(start, end)
        step = max(1, len(source.locations) // VISIBILITY_CHECKS)
        if self.executor.temp is None and any(map(has_password, source.locations)):
            raise UsageError(
                "on a cluster, a URL must not hold a password: it would enter the graph"
            )
        self.executor.check_visible(source.locations[::step], "the input")
        return self.fetch("open", [task(source.open, start=start, end=end)])[0]


@contextmanager
def session(scheduler: Any, progress: bool) -> Iterator[Session]:
    """Start a session, and end its tasks on leaving."""
    with within_memory(), executor_for(scheduler) as executor:
        yield Session(executor, progress)
