"""The one way to a cluster, and waits on it that end when its workers or its scheduler are gone."""

from __future__ import annotations

import asyncio
import math
import pickle
import pkgutil
import secrets
import sys
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

import dask

from daskbgi.core.errors import InputError, SetupError
from daskbgi.core.version import __version__
from daskbgi.io.locations import Location
from daskbgi.runtime.workers import TROUBLE, call_pickled, wrong_version

if TYPE_CHECKING:
    from distributed import Client

    from daskbgi.runtime.settings import ClusterSettings

# Seconds between looks at whether a wait should end.
POLL = 0.2
# Seconds between counts of the workers, once there are some.
RECOUNT = 2.0

LOST = "lost the scheduler"


class WorkersDied(InputError):
    """Dask gave up on a task, because each worker that it was given to died."""


def cluster_at_hand() -> Client | str | None:
    """Return the active client, or else ``DASK_SCHEDULER_ADDRESS``, or else None."""
    # No client can be active unless its module is loaded, and loading it takes 0.3 s.
    if "distributed" in sys.modules:
        from distributed import default_client

        with suppress(ValueError):
            return default_client()
    return dask.config.get("scheduler-address", None) or None


@contextmanager
def connect(cluster: ClusterSettings | Client | str, base: Location = ".") -> Iterator[Connection]:
    """Yield a connection to a cluster that has workers, and stop whatever was started for it.

    ``cluster`` is a client, which is left as it was found, an address, or settings whose paths are
    relative to ``base``. If those name no cluster, the one at hand is used, or else local workers.

    Raises SetupError if the cluster cannot be reached, has another release of daskbgi, or stays
    without workers for too long.
    """
    from daskbgi.runtime.clients import client_of
    from daskbgi.runtime.settings import ClusterSettings

    if isinstance(cluster, ClusterSettings):
        settings, found = cluster, None if cluster.place else cluster_at_hand()
    else:
        settings, found = ClusterSettings(), cluster
    with ExitStack() as stack:
        if found is None or isinstance(found, str):
            found = stack.enter_context(client_of(settings, found, base))
        connection = Connection(found, settings.patience)
        stack.callback(connection.close)
        if not connection.threads():  # an adaptive cluster starts a worker only for a task
            demand = found.submit(int, pure=False)
            stack.callback(demand.release)
        while not connection.threads():
            time.sleep(POLL)
        for worker, version in connection.ask(pkgutil.resolve_name, "daskbgi:__version__").items():
            if isinstance(version, str | ImportError) and version != __version__:
                raise wrong_version(worker, __version__, version)
        yield connection


class Connection:
    """A client whose waits raise SetupError where Dask's would last for ever. Threads may share it.

    That is when the cluster has been without workers for ``patience`` seconds, when the scheduler
    is lost, and after ``close``.
    """

    def __init__(self, client: Client, patience: float) -> None:
        self.client, self._patience = client, patience
        self._failure: str | None = None if client.status == "running" else LOST
        self._threads, self._counted, self._staffed = 0, -RECOUNT, time.monotonic()
        self._workers: list[str] = []
        self.check()
        self.address: str = client.scheduler.address

    def close(self) -> None:
        """End every wait, in whichever thread. The client stays open."""
        self._failure = self._failure or "the run is ending"

    def check(self) -> None:
        """Raise SetupError if waiting is of no use any more."""
        since = time.monotonic() - self._counted
        if not self._failure and self.client.status != "running":
            self._failure = LOST
        if not self._failure and since >= (RECOUNT if self._threads else POLL):
            self._counted = time.monotonic()
            try:
                self._failure = self._count() or self._failure
            except Exception as error:  # the type depends on how far the client got in closing
                self._failure = f"{LOST}: {error}"
        if self._failure:
            raise SetupError(self._failure)

    def _count(self) -> str | None:
        threads = self.client.nthreads()
        had, self._threads, self._workers = self._threads, sum(threads.values()), sorted(threads)
        if had or self._threads:
            self._staffed = time.monotonic()
            return None
        reason, final = self.client.get_metadata([TROUBLE], ("none joined the scheduler", False))
        if final:
            return f"no workers: {reason}"
        if time.monotonic() - self._staffed > self._patience:
            return f"no workers within {self._patience:g} s (cluster.wait): {reason}"
        return None

    def threads(self) -> int:
        """Return how many tasks the cluster could run at once, when it was last counted."""
        self.check()
        return self._threads

    def call(self, name: str, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Start ``function(*arguments)`` as one task. Cancelling the future withdraws it.

        The call is pickled here, so the scheduler neither looks into it nor imports its modules.
        """
        pickled, key = pickle.dumps((function, arguments)), f"{name}-{secrets.token_hex(16)}"
        task = self.client.submit(call_pickled, __version__, pickled, key=key)
        ended = self._start(task.result)
        ended.add_done_callback(lambda _: task.release())
        return ended

    def result(self, ended: Future[Any]) -> Any:
        """Wait for what ``call`` started, and return its value."""
        try:
            while not wait([ended], POLL).done:
                self.check()
            return ended.result()
        except Exception:
            self.check()  # a lost scheduler cancels everything
            raise
        finally:
            ended.cancel()

    def ask(
        self, function: Callable[..., Any], *arguments: Any, most: int | None = None
    ) -> dict[str, Any]:
        """Call a quick function on the workers, and return their answers or errors by address.

        Each answer takes a new connection, so ``most`` may limit it to a few from all over.
        """
        some = self._workers[:: math.ceil(len(self._workers) / most) or 1] if most else None
        asking = partial(self.client.run, function, *arguments, workers=some, on_error="return")
        return self.result(self._start(asking))

    def gather(self, tasks: list[Any]) -> list[Any]:
        """Return the values of Dask's futures, or raise the error of one."""
        return self.result(self._start(partial(self.client.gather, tasks)))

    def completed(self, tasks: list[Any]) -> Iterator[Any]:
        """Yield Dask's futures as they end."""
        ended: SimpleQueue[Any] = SimpleQueue()
        for task in tasks:
            task.add_done_callback(ended.put)
        left = len(tasks)
        while left:
            self.check()
            with suppress(Empty):
                yield ended.get(timeout=POLL)
                left -= 1

    def _start(self, call: Callable[[], Awaitable[Any]]) -> Future[Any]:
        """Make a blocking call of the client in its own event loop, where it blocks no thread."""
        from distributed import KilledWorker

        async def awaited() -> Any:
            try:
                return await call()
            except KilledWorker as error:
                raise WorkersDied(
                    "workers kept dying on this input: a decoder crashed, or memory ran out"
                ) from error

        self.check()
        loop: Any = self.client.loop
        return asyncio.run_coroutine_threadsafe(awaited(), loop.asyncio_loop)
