"""An executor whose tasks have a time limit, and whose waits end when the run does."""

import secrets
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

import dask
from dask.delayed import Delayed
from distributed import Client

from daskbgi.core.errors import InputError
from daskbgi.runtime.executors import Cluster, Tick
from daskbgi.runtime.watchdog import ANNOTATION, Watchdog, is_busy

# Seconds between looks at whether a waiting camera-day should give up.
POLL = 0.25


class Stopped(Exception):
    """The run is ending, through no fault of this camera."""


class Limits:
    """Hands out executors on one client, each of whose tasks may run for ``seconds``."""

    def __init__(self, client: Client, seconds: float) -> None:
        self.client, self.seconds = client, seconds
        self.topic = f"daskbgi-{secrets.token_hex(8)}"
        self.overrun: set[str] = set()
        self.visible: set[tuple[str, str]] = set()
        self.stopping = threading.Event()

    def check(self) -> None:
        """Raise Stopped if the run is ending, or has lost its cluster."""
        if self.stopping.is_set() or self.client.status != "running":
            raise Stopped

    def settle(self) -> None:
        """Wait for the tasks of failed camera-days, each of which may yet end its worker."""
        deadline = time.monotonic() + 2 * self.seconds
        while time.monotonic() < deadline:
            self.check()
            answers = self.client.run(is_busy, self.topic, on_error="return")
            if all(answer is False for answer in answers.values()):
                return
            self.stopping.wait(POLL)

    def threads(self) -> int:
        """Return how many tasks the cluster can run at once just now."""
        try:
            return sum(self.client.nthreads().values())
        except Exception as error:  # the type depends on how far the client got in closing
            raise Stopped from error


@contextmanager
def limited(client: Client, seconds: float) -> Iterator[Limits]:
    """Put a watchdog on every worker, present and future, and listen to their reports."""
    limits = Limits(client, seconds)
    client.register_plugin(Watchdog())
    client.subscribe_topic(limits.topic, lambda event: limits.overrun.add(event[1]))
    try:
        yield limits
    finally:
        with suppress(Exception):  # the client may be closed
            client.unsubscribe_topic(limits.topic)


class LimitedCluster(Cluster):
    """The executor of one attempt at one camera-day, whose recordings are under ``root``."""

    def __init__(self, limits: Limits, root: str) -> None:
        super().__init__(limits.client)
        self._limits, self._root, self._job = limits, root, secrets.token_hex(8)
        self._terms = {ANNOTATION: (limits.topic, self._job, limits.seconds)}

    def hold(self, values: list[Delayed], tick: Tick) -> list[Delayed]:
        with dask.annotate(**self._terms):
            return super().hold(values, tick)

    def fetch(self, values: list[Delayed], tick: Tick) -> list[Any]:
        with dask.annotate(**self._terms):
            return super().fetch(values, tick)

    def check_visible(self, locations: Sequence[str], what: str) -> None:
        """Ask the workers once for each root, and leave it to the run how long to wait for one."""
        if (self._root, what) not in self._limits.visible:
            while not self._limits.threads():
                self._limits.stopping.wait(POLL)
                self._limits.check()
            super().check_visible(locations, what)
            self._limits.visible.add((self._root, what))

    def completed(self, futures: list[Any]) -> Iterator[Any]:
        ended: SimpleQueue[Any] = SimpleQueue()
        for future in futures:
            future.add_done_callback(ended.put)
        left = len(futures)
        while left:
            self._limits.check()
            if self._job in self._limits.overrun:
                raise InputError(f"a task hung for {self._limits.seconds:g} s (time_limit)")
            with suppress(Empty):
                yield ended.get(timeout=POLL)
                left -= 1
