"""Which process owns something temporary, and whether that process still lives."""

import os
import re
import secrets
import socket
import zlib
from contextlib import suppress
from typing import NamedTuple

# Seconds without a sign of life after which a process on another host counts as dead.
EXPIRY = 900
# Seconds by which a step of the clock may shift a time of birth. A reused number is far younger.
CLOCK_STEP = 60

DRAFT_START, DRAFT_END = ".daskbgi-", ".part"
_OWNED = re.compile(r"\.?daskbgi-(?:[a-z]+-)?([0-9a-f]{8})-(\d{1,9})-(\d+)-[0-9a-f]{12}(?:\.part)?")


class Owner(NamedTuple):
    """A process. ``born`` is a POSIX time, which tells it from a later one with its number."""

    host: str
    pid: int
    born: int

    @classmethod
    def current(cls) -> "Owner":
        """Return this process."""
        import psutil

        return cls(_host(), os.getpid(), round(psutil.Process().create_time()))

    @classmethod
    def of(cls, name: str) -> "Owner | None":
        """Return the owner in a name that :func:`owned_name` made, or None for any other name."""
        found = _OWNED.fullmatch(name)
        return cls(found[1], int(found[2]), int(found[3])) if found else None

    def is_dead(self, silence: float = 0.0) -> bool:
        """Tell whether it has ended. On another host, only its seconds of ``silence`` can tell."""
        import psutil

        if self.host != _host():
            return silence >= EXPIRY
        try:
            process = psutil.Process(self.pid)
            reused = abs(process.create_time() - self.born) >= CLOCK_STEP
            return reused or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True
        except psutil.AccessDenied:
            return False


def owned_name(start: str) -> str:
    """Return an unused name that tells its owner. ``start`` is ``[.]daskbgi-[word-]``."""
    return start + "-".join(map(str, (*Owner.current(), secrets.token_hex(6))))


def draft_name() -> str:
    """Return a hidden name to write to, and then rename."""
    return owned_name(DRAFT_START) + DRAFT_END


def _host() -> str:
    """Name the set of process numbers that this process sees. Containers may share a host name."""
    name = socket.gethostname()
    with suppress(OSError):
        name += os.readlink("/proc/self/ns/pid")
    return f"{zlib.crc32(name.encode()):08x}"
