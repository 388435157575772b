"""Which runs on an output are alive, so that what the dead ones left can be cleared.

A lease locks nothing: runs may overlap, and none ever waits for another.
"""

import os
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from daskbgi.core.errors import SetupError
from daskbgi.fleet.publish.documents import Shape, checked
from daskbgi.io.files import check_writable
from daskbgi.io.locations import is_url, writing
from daskbgi.io.owners import Owner
from daskbgi.io.places import Place, to_json
from daskbgi.io.temporary import sweep

PRIVATE = ".daskbgi"
# Seconds between signs of life, which tell runs on other hosts that this one goes on.
HEARTBEAT = 60


class _Holder(Shape):
    host: str = ""
    pid: Annotated[int, Field(ge=0, lt=2**31)] = 0
    born: int = 0
    seen: float = 0


@dataclass(frozen=True)
class Lease:
    """One run's presence on an output. ``scratch`` is its own folder, if the file asks for one."""

    output: Place
    name: str
    scratch: str | None

    @property
    def runs(self) -> Place:
        return self.output / PRIVATE / "runs"

    def renew(self) -> None:
        """Say that this run is alive."""
        signs = {"seen": time.time(), "scratch": self.scratch}
        (self.runs / self.name).write(to_json(Owner.current()._asdict() | signs))

    def is_rival(self, run: str) -> bool:
        """Tell whether ``run`` is another run that is still alive."""
        return run != self.name and _is_alive((self.runs / run).read_json())

    def sweep(self) -> None:
        """Remove the scratch data and the leases of dead runs."""
        for run in self.runs.names():
            holder = (self.runs / run).read_json()
            if not run.startswith(".") and not _is_alive(holder):
                if str(holder.get("scratch")).endswith(f"/{_scratch_name(run)}"):
                    Place.at(holder["scratch"]).remove_tree()
                (self.runs / run).remove()
        sweep(self.runs)
        sweep(self.output)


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
            Place.at(lease.scratch).remove_tree()
        with suppress(OSError):
            (lease.runs / name).remove()


def _scratch_name(run: str) -> str:
    return f"daskbgi-run-{run}"


def _is_alive(holder: dict[str, Any]) -> bool:
    signs = checked(holder, _Holder) or checked({}, _Holder)
    owner = Owner(signs["host"], signs["pid"], signs["born"])
    return not owner.is_dead(silence=time.time() - signs["seen"])
