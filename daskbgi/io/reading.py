"""Opening one local file or fsspec URL for reading."""

import io
import os
import re
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from daskbgi.core.errors import DaskbgiError, InputError, SetupError, Unreadable
from daskbgi.io.locations import is_url, reason_of, shown
from daskbgi.io.places import Place

# Bytes in a remote read: at least a header's worth, and at most a second's worth of transfer.
SMALLEST_READ, LARGEST_READ = 32 * 1024, 8 * 1024 * 1024
# Remote reads that are kept, since a header, and the way to a keyframe, are read twice.
KEPT_READS = 16


@contextmanager
def reaching(location: str) -> Iterator[None]:
    """Sort the failures inside: a bad file is Unreadable, but a failing server is an InputError.

    Skipping what a server failed to send would give a picture of part of the footage.
    """
    try:
        yield
    except SetupError as error:
        if isinstance(error.__cause__, ValueError):  # no such protocol
            raise InputError(str(error)) from None
        raise
    except (DaskbgiError, Unreadable, MemoryError):
        raise
    except Exception as error:  # each file system has errors of its own
        cause = error.__cause__  # fsspec reports any HTTP failure as a missing file
        absent = getattr(cause, "status", None) in (403, 404, 410)
        if location.startswith("http") and isinstance(cause, Exception) and not absent:
            error = cause
        if not is_url(location) or absent or isinstance(error, FileNotFoundError | PermissionError):
            raise Unreadable(reason_of(error)) from error
        reason = reason_of(error)
        for login in re.findall(r"://([^/\s]*)@", location):
            reason = reason.replace(login, "")
        raise InputError(f"cannot read {shown(location)}: {reason}") from None


@contextmanager
def open_file(location: str, size: int | None = None, whole: bool = False) -> Iterator[IO[bytes]]:
    """Open a file that is not empty, or raise Unreadable.

    For a URL, a known ``size`` saves a request, and so does fetching it ``whole``.
    """
    file: Any
    with reaching(location):
        place = Place.at(location)
        if place.is_remote:
            filesystem, path = place.filesystem, place.path
            if whole:
                file = io.BytesIO(filesystem.cat_file(path))
            else:
                file = _RemoteFile(filesystem, path, size or filesystem.size(path))
        elif stat.S_ISREG(os.stat(place.path).st_mode):  # a pipe would block for ever
            file = open(place.path, "rb")  # noqa: SIM115
        else:
            raise Unreadable("not a regular file")
    try:
        if not size_of(file):
            raise Unreadable("the file is empty")
        yield file
    finally:
        file.close()
        if failure := getattr(file, "failure", None):
            with reaching(location):
                raise failure


def size_of(file: IO[bytes]) -> int:
    """Return the length of an open file in bytes."""
    position = file.tell()
    size = file.seek(0, os.SEEK_END)
    file.seek(position)
    return size


class _RemoteFile(io.RawIOBase):
    """Reads the bytes asked for, and reads ahead only as a read in sequence grows long.

    A failure is kept, because decoders would report it as damage.
    """

    def __init__(self, filesystem: Any, path: str, size: int | None) -> None:
        if size is None:
            raise OSError("the server does not tell the file's size")
        self.filesystem, self.path, self.size = filesystem, path, size
        self.position = self.run_start = self.run_end = 0
        self.kept: deque[tuple[int, bytes]] = deque(maxlen=KEPT_READS)
        self.failure: Exception | None = None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = max(offset + (0, self.position, self.size)[whence], 0)
        return self.position

    def read(self, count: int = -1) -> bytes:
        end = self.size if count < 0 else min(self.position + count, self.size)
        pieces = []
        while self.position < end:
            start, data = self._holding(self.position, end)
            if not (piece := data[self.position - start : end - start]):
                break
            pieces.append(piece)
            self.position += len(piece)
        return b"".join(pieces)

    def _holding(self, start: int, end: int) -> tuple[int, bytes]:
        for kept in self.kept:
            if kept[0] <= start < kept[0] + len(kept[1]):
                return kept
        if self.failure:
            raise OSError("an earlier read failed")
        if not 0 <= start - self.run_end < SMALLEST_READ:
            self.run_start = start
        ahead = min(max((start - self.run_start) // 2, SMALLEST_READ), LARGEST_READ)
        self.run_end = min(max(end, start + ahead), self.size)
        try:
            data = self.filesystem.cat_file(self.path, start=start, end=self.run_end)
        except Exception as error:
            self.failure = error
            raise OSError("a read failed") from error
        # A plain web server may ignore the range, and send everything.
        self.kept.append((0 if len(data) > self.run_end - start else start, data))
        return self.kept[-1]
