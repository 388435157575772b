"""Which runs on an output are alive, so that what the dead ones left can be cleared.

A lease locks nothing: runs may overlap, and none ever waits for another.
"""

import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import psutil

from daskbgi.core.errors import SetupError
from daskbgi.io.files import check_writable, is_url, writing
from daskbgi.io.places import Place, to_json
from daskbgi.store.scratch import remove_tree

PRIVATE = ".daskbgi"
# Seconds between signs of life, and without one before a run on another host counts as dead.
HEARTBEAT, EXPIRY = 60, 900


@dataclass(frozen=True)
class Lease:
    """One run's presence on an output. ``scratch`` is its own folder, if the file asks for one."""

    output: Place
    name: str
    scratch: str | None
    started: float = field(default_factory=time.time)

    @property
    def runs(self) -> Place:
        return self.output / PRIVATE / "runs"

    def renew(self) -> None:
        """Say that this run is alive."""
        process = psutil.Process()
        holder = {"host": _host(), "pid": process.pid, "born": process.create_time()}
        signs = {"seen": time.time(), "scratch": self.scratch}
        (self.runs / self.name).write(to_json(holder | signs))

    def is_rival(self, run: str) -> bool:
        """Tell whether ``run`` is another run that is still alive."""
        return run != self.name and _is_alive((self.runs / run).read_json())

    def sweep(self) -> None:
        """Remove the scratch data and the leases of dead runs."""
        for run in self.runs.names():
            holder = (self.runs / run).read_json()
            if not run.startswith(".") and not _is_alive(holder):
                if str(holder.get("scratch")).endswith(f"/{_scratch_name(run)}"):
                    remove_tree(holder["scratch"])
                (self.runs / run).remove()
        self.tidy(self.runs)
        self.tidy(self.output)

    def tidy(self, folder: Place) -> None:
        """Remove the drafts of single files that a killed run left in ``folder``."""
        if folder.filesystem:
            return
        for entry in folder.entries():
            if entry.name.startswith(".daskbgi-") and entry.name.endswith(".part"):
                grace = EXPIRY if any(map(self.is_rival, self.runs.names())) else 0
                if entry.modified < self.started - grace:
                    (folder / entry.name).remove()


@contextmanager
def leased(output: Place, scratch: str | None) -> Iterator[Lease]:
    """Hold a lease on ``output``, with a private folder under ``scratch``, and sweep dead ones."""
    name = secrets.token_hex(8)
    lease = Lease(output, name, scratch and f"{scratch}/{_scratch_name(name)}")
    done = threading.Event()

    def keep() -> None:
        while not done.wait(HEARTBEAT):
            with suppress(SetupError):
                lease.renew()

    with writing(str(output)):
        lease.sweep()  # first, since what a dead run left may be what fills the disk
    if lease.scratch and is_url(lease.scratch):
        check_writable(lease.scratch, folder=True)
    lease.renew()
    keeper = threading.Thread(target=keep, name="daskbgi-lease", daemon=True)
    keeper.start()
    try:
        if lease.scratch and not is_url(lease.scratch):
            with writing(f"scratch data in {scratch}"):
                os.makedirs(lease.scratch, mode=0o700)
        yield lease
    finally:
        done.set()
        keeper.join()
        if lease.scratch:
            remove_tree(lease.scratch)
        with suppress(OSError):
            (lease.runs / name).remove()


def _scratch_name(run: str) -> str:
    return f"daskbgi-run-{run}"


def _host() -> str:
    """Name the set of process numbers that this process sees. Containers may share a host name."""
    with suppress(OSError):
        return f"{socket.gethostname()} {os.readlink('/proc/self/ns/pid')}"
    return socket.gethostname()


def _is_alive(holder: dict[str, Any]) -> bool:
    if holder.get("host") != _host():
        return time.time() - holder.get("seen", 0) < EXPIRY
    try:
        process = psutil.Process(holder["pid"])
        # A step of the clock shifts the time of birth, and a reused number is far younger.
        same = abs(process.create_time() - holder["born"]) < HEARTBEAT
        return same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True
