"""Private folders that go when their cluster does or, if it was killed, when the next starts."""

import os
import shutil
import socket
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def private_folder(parent: Path, name: str) -> Iterator[str]:
    """Make a folder that only this user can open, and remove those of dead processes beside it."""
    # On a shared file system a lock may hold on its own host only, so each host keeps to its own.
    prefix = f"{name}-{zlib.crc32(socket.gethostname().encode()):08x}-"
    for folder in parent.glob(f"{prefix}*"):
        with suppress(OSError):
            if any(folder.iterdir()):  # an empty one may be too new to be locked
                with _locked(folder):
                    shutil.rmtree(folder)
    with ExitStack() as stack:
        own = tempfile.mkdtemp(prefix=prefix, dir=parent)
        stack.callback(shutil.rmtree, own, ignore_errors=True)
        with suppress(OSError):  # where there are no locks, nothing is swept either
            stack.enter_context(_locked(Path(own)))
        yield own


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Hold a lock that ends with this process, or raise OSError."""
    if sys.platform == "win32":
        raise OSError("folders have no locks")
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        if os.fstat(descriptor).st_uid != os.getuid():
            raise PermissionError(f"{folder} is another user's")
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
