"""Where graphs run: on this process's threads, inside one worker, or across a cluster."""

import math
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any, ClassVar, Protocol, runtime_checkable

import cloudpickle
import dask
import dask.threaded
import numpy as np
from dask.delayed import Delayed, delayed
from dask.system import CPU_COUNT
from threadpoolctl import threadpool_limits

from daskbgi.core.errors import SetupError
from daskbgi.io.places import Place
from daskbgi.runtime.connection import Connection, cluster_at_hand, connect
from daskbgi.runtime.workers import this_worker

# Threads at most. Each holds a part or a tile, and beyond this many the GIL limits them anyway.
MOST_THREADS = 8
# Bytes of samples that an estimate inside one worker keeps in memory: 128 frames of 1080p.
INLINE_BYTES = 400_000_000

Tick = Callable[[], object]


@runtime_checkable
class Executor(Protocol):
    """What the driver needs of a place to compute.

    Attributes
    ----------
    temp
        A folder for samples that every task sees, or None if there is none.
    spare
        Bytes of samples that are kept in memory before that folder is used.
    """

    name: str
    temp: str | None
    spare: float

    def hold(self, values: list[Delayed], tick: Tick) -> list[Delayed]:
        """Compute ``values`` and keep them for later graphs, calling ``tick`` after each."""

    def fetch(self, values: list[Delayed], tick: Tick) -> list[Any]:
        """Compute ``values`` and return them, calling ``tick`` after each."""

    def stream(self, values: Iterable[Delayed]) -> Iterator[Any]:
        """Yield the values in order, computing only as far ahead as keeps the workers busy."""

    def check_visible(self, locations: Sequence[str], what: str) -> None:
        """Raise SetupError if a worker sees none of ``locations``."""

    def check_loadable(self, code: object, what: str) -> None:
        """Raise SetupError if the scheduler or a worker lacks the modules that ``code`` is from."""

    def stop(self) -> None:
        """End this run's tasks."""


class Inline:
    """Runs tasks one after another in the calling thread: a whole estimate inside one task."""

    name = "inline"

    def __init__(self) -> None:
        worker = this_worker()
        self.temp: str | None = worker.local_directory if worker else tempfile.gettempdir()
        self.spare: float = INLINE_BYTES
        # To look up a scheduler by its name, Dask would import distributed.
        self._scheduling: dict[str, Any] = {"scheduler": dask.get}

    def hold(self, values: list[Delayed], tick: Tick) -> list[Delayed]:
        return [delayed(value, traverse=False) for value in self.fetch(values, tick)]

    def fetch(self, values: list[Delayed], tick: Tick) -> list[Any]:
        keys = {value.key for value in values}
        after = (None, None, None, lambda key, *_: key in keys and tick(), None)
        options = {"optimize_graph": False, "callbacks": [after], **self._scheduling}
        return list(dask.compute(*values, **options))

    def stream(self, values: Iterable[Delayed]) -> Iterator[Any]:
        return map(_alone, values)

    def check_visible(self, locations: Sequence[str], what: str) -> None:
        """Tasks see what this process sees."""

    def check_loadable(self, code: object, what: str) -> None:
        """Tasks have this process's modules."""

    def stop(self) -> None:
        """No task outlasts the call that runs it."""


class Threads(Inline):
    """Runs tasks on a pool of threads in this process."""

    name = "threads"
    _users: ClassVar[set[object]] = set()
    _limit, _lock = ExitStack(), threading.Lock()

    def __init__(self) -> None:
        # Once it has freed so large a block, glibc reuses memory for arrays up to that size, and
        # stops asking the kernel for fresh pages each time.
        np.empty(31 << 20, np.uint8)
        self.temp, self.spare = tempfile.gettempdir(), 0
        self._pool = ThreadPoolExecutor(min(CPU_COUNT, MOST_THREADS), "daskbgi")
        self._scheduling = {"scheduler": dask.threaded.get, "pool": self._pool}
        # BLAS threads inside the tasks would only fight for the cores. The limit is the whole
        # process's, so of several estimates at once the first sets it and the last lifts it.
        with self._lock:
            if not self._users:
                self._limit.enter_context(threadpool_limits(1))
            self._users.add(self)

    def stream(self, values: Iterable[Delayed]) -> Iterator[Any]:
        started = (self._pool.submit(_alone, value) for value in values)
        return (future.result() for future in _ahead(started, lambda: min(CPU_COUNT, MOST_THREADS)))

    def stop(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        with self._lock:
            self._users.discard(self)
            if not self._users:
                self._limit.close()


class Cluster:
    """Runs one job's tasks across the workers of a connection, which stays open afterwards.

    Held values keep their lineage, so what a dead worker held is computed again.
    """

    def __init__(self, connection: Connection) -> None:
        self.name: str = connection.address
        self.temp: str | None = None
        self.spare = math.inf
        self._connection, self._client = connection, connection.client
        self._futures: list[Any] = []

    def hold(self, values: list[Delayed], tick: Tick) -> list[Delayed]:
        from distributed import futures_of

        held = self._client.persist(values, optimize_graph=False)
        self._finish(futures_of(held), tick)
        return held

    def fetch(self, values: list[Delayed], tick: Tick) -> list[Any]:
        futures = self._client.compute(values, optimize_graph=False)
        self._finish(futures, tick)
        return self._connection.gather(futures)

    def stream(self, values: Iterable[Delayed]) -> Iterator[Any]:
        started = (self._client.compute(value, optimize_graph=False) for value in values)
        for future in _ahead(started, self._connection.threads):
            yield self._connection.gather([future])[0]
            future.release()

    def _finish(self, futures: list[Any], tick: Tick) -> None:
        self._futures += futures
        for future in self._connection.completed(futures):
            if future.status != "finished":
                self._connection.gather([future])
            tick()

    def check_visible(self, locations: Sequence[str], what: str) -> None:
        for worker, answer in self._connection.ask(_sees_any, list(locations)).items():
            if answer is False:
                raise SetupError(
                    f"worker {worker} cannot see {what} {locations[0]}: "
                    "use a path or URL that all workers share"
                )
            if isinstance(answer, ImportError | SetupError):
                raise SetupError(f"worker {worker} lacks a package: {answer}")

    def check_loadable(self, code: object, what: str) -> None:
        pickled = cloudpickle.dumps(code)
        answers = self._connection.ask(_load_error, pickled)
        answers[self.name] = self._client.run_on_scheduler(_load_error, pickled)
        for address, answer in answers.items():
            if isinstance(answer, str):
                raise SetupError(
                    f"{address} cannot load {what} ({answer}): "
                    "install its package for the scheduler and every worker"
                )

    def stop(self) -> None:
        # Client.cancel would trip an assertion in the scheduler, which then drops the client.
        for future in self._futures:
            future.release()
        self._futures = []


def _alone(value: Delayed) -> Any:
    return value.compute(scheduler=dask.get, optimize_graph=False)


def _ahead(started: Iterator[Any], threads: Callable[[], int]) -> Iterator[Any]:
    """Yield futures in order, with enough under way that no thread waits for a slow one."""
    queue: deque[Any] = deque()
    while True:
        queue.extend(islice(started, max(2 * max(threads(), 1) - len(queue), 0)))
        if not queue:
            return
        yield queue.popleft()


def _sees_any(locations: list[str]) -> bool:
    return any(Place.at(location).exists() for location in locations)


def _load_error(pickled: bytes) -> str | None:
    try:
        cloudpickle.loads(pickled)
    except (ImportError, AttributeError) as error:
        return str(error)
    return None


@contextmanager
def executor_for(scheduler: Any) -> Iterator[Executor]:
    """Yield the executor for an address, a Client, an Executor or None, and end its tasks after.

    None means the active Client if there is one, else ``DASK_SCHEDULER_ADDRESS``, else threads.
    """
    scheduler = scheduler or cluster_at_hand() or "threads"
    with ExitStack() as stack:
        executor: Executor
        if scheduler == "threads":
            executor = Threads()
        elif isinstance(scheduler, Executor):
            executor = scheduler
        else:
            executor = Cluster(stack.enter_context(connect(scheduler)))
        stack.callback(executor.stop)
        yield executor
