"""Where graphs run: on this process's threads, or on a ``distributed`` cluster."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol, runtime_checkable

import dask
import dask.threaded
import numpy as np
from dask.delayed import Delayed, delayed
from dask.system import CPU_COUNT
from threadpoolctl import threadpool_limits

from daskbgi.core.errors import InputError, SetupError
from daskbgi.io.places import Place

# Seconds to wait for a scheduler to answer, and then for its first worker.
CONNECT_SECONDS = 10
WORKER_SECONDS = 120
# Threads at most. Each holds a part or a tile, and beyond this many the GIL limits them anyway.
MOST_THREADS = 8

Tick = Callable[[], object]


@runtime_checkable
class Executor(Protocol):
    """What the driver needs of a place to compute."""

    name: str
    shares_temp: bool

    def hold(self, values: list[Delayed], tick: Tick) -> list[Delayed]:
        """Compute ``values`` and keep them for later graphs, calling ``tick`` after each."""

    def fetch(self, values: list[Delayed], tick: Tick) -> list[Any]:
        """Compute ``values`` and return them, calling ``tick`` after each."""

    def check_visible(self, locations: Sequence[str], what: str) -> None:
        """Raise SetupError if a worker sees none of ``locations``."""

    def stop(self) -> None:
        """End this run's tasks."""


class Threads:
    """Runs tasks on a pool of threads in this process."""

    name = "threads"
    shares_temp = True

    def __init__(self) -> None:
        # Once it has freed so large a block, glibc reuses memory for arrays up to that size, and
        # stops asking the kernel for fresh pages each time.
        np.empty(31 << 20, np.uint8)
        self._pool = ThreadPoolExecutor(min(CPU_COUNT, MOST_THREADS), "daskbgi")

    def hold(self, values: list[Delayed], tick: Tick) -> list[Delayed]:
        return [delayed(value, traverse=False) for value in self.fetch(values, tick)]

    def fetch(self, values: list[Delayed], tick: Tick) -> list[Any]:
        keys = [value.key for value in values]
        graph = {key: task for value in values for key, task in value.dask.items()}
        after = (None, None, None, lambda key, *_: key in keys and tick(), None)
        return list(dask.threaded.get(graph, keys, pool=self._pool, callbacks=[after]))

    def check_visible(self, locations: Sequence[str], what: str) -> None:
        """Threads see what this process sees."""

    def stop(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class Cluster:
    """Runs one job's tasks through a ``distributed.Client``, which stays open afterwards.

    Held values keep their lineage, so what a dead worker held is computed again.
    """

    shares_temp = False

    def __init__(self, client: Any) -> None:
        self.client = client
        self.name = client.scheduler.address
        self._futures: list[Any] = []

    def hold(self, values: list[Delayed], tick: Tick) -> list[Delayed]:
        from distributed import futures_of

        held = self.client.persist(values, optimize_graph=False)
        self._finish(futures_of(held), tick)
        return held

    def fetch(self, values: list[Delayed], tick: Tick) -> list[Any]:
        futures = self.client.compute(values, optimize_graph=False)
        self._finish(futures, tick)
        return self.client.gather(futures)

    def _finish(self, futures: list[Any], tick: Tick) -> None:
        from distributed import KilledWorker

        self._futures += futures
        try:
            for future in self.completed(futures):
                if future.status != "finished":
                    future.result()
                tick()
        except KilledWorker as error:
            raise InputError(
                "workers kept dying on this input: a decoder crashed, or memory ran out"
            ) from error

    def completed(self, futures: list[Any]) -> Iterator[Any]:
        """Yield the futures as they end. A subclass may set a time limit here."""
        from distributed import as_completed

        return as_completed(futures, loop=self.client.loop)

    def check_visible(self, locations: Sequence[str], what: str) -> None:
        try:
            self.client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise SetupError(f"{self.name} had no worker for {WORKER_SECONDS} s") from error
        answers = self.client.run(_sees_any, list(locations), on_error="return")
        for worker, answer in answers.items():
            if answer is False:
                raise SetupError(
                    f"worker {worker} cannot see {what} {locations[0]}: "
                    "use a path or URL that all workers share"
                )
            if isinstance(answer, ImportError | SetupError):
                raise SetupError(f"worker {worker} lacks a package: {answer}")

    def stop(self) -> None:
        # Client.cancel would trip an assertion in the scheduler, which then drops the client.
        for future in self._futures:
            future.release()
        self._futures = []


def _sees_any(locations: list[str]) -> bool:
    return any(Place.at(location).exists() for location in locations)


@contextmanager
def executor_for(scheduler: Any) -> Iterator[Executor]:
    """Yield the executor for an address, a Client, an Executor or None.

    None means the active Client if there is one, else ``DASK_SCHEDULER_ADDRESS``, else threads.
    """
    scheduler = scheduler or _active_client() or dask.config.get("scheduler-address", None)
    if not scheduler or scheduler == "threads":
        # The tasks are the parallelism; BLAS threads inside them would only fight for the cores.
        with threadpool_limits(1):
            yield Threads()
    elif isinstance(scheduler, Executor):
        yield scheduler
    elif isinstance(scheduler, str):
        with _connect(scheduler) as client:
            yield Cluster(client)
    else:
        yield Cluster(scheduler)


def _active_client() -> Any:
    # No client can be active unless its module is loaded, and loading it takes 0.3 s.
    if "distributed" not in sys.modules:
        return None
    try:
        return sys.modules["distributed"].default_client()
    except ValueError:
        return None


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise SetupError(f"cannot reach the scheduler at {address}: {error}") from error
