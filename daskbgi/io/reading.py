"""Opening one local file or fsspec URL for reading."""

import errno
import io
import mmap
import os
import re
import stat
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, ClassVar
from weakref import WeakValueDictionary

from daskbgi.core.errors import DaskbgiError, InputError, SetupError, Unreadable, UsageError
from daskbgi.io.locations import is_url, reason_of, shown
from daskbgi.io.places import Place

# Bytes in a remote read: at least a header's worth, and at most a second's worth of transfer.
SMALLEST_READ, LARGEST_READ = 32 * 1024, 8 * 1024 * 1024
# Remote reads that are kept, since a header, and the way to a keyframe, are read twice.
KEPT_READS = 16

_NO_FILE = (errno.ENOTDIR, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG)


@contextmanager
def reaching(location: str) -> Iterator[None]:
    """Sort the failures inside: a file that is gone is Unreadable, and any other is an InputError.

    Skipping what a server, a share or a lack of rights withheld would give a picture of part of
    footage that may be sound.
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
        absent = getattr(cause, "status", None) in (404, 410)
        if location.startswith("http") and isinstance(cause, Exception) and not absent:
            error = cause
        absent |= isinstance(error, FileNotFoundError) or getattr(error, "errno", 0) in _NO_FILE
        if absent or not (is_url(location) or isinstance(error, OSError)):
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
                size = size or filesystem.size(path)
                file = _RemoteFile(filesystem, path, size, Download.of(location))
        elif stat.S_ISREG(os.stat(place.path).st_mode):  # a pipe would block for ever
            file = _LocalFile(io.FileIO(place.path))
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


def web_size(url: str) -> int | None:
    """Return the size of a file on a web server if it tells it, and refuse a live stream."""
    place = Place.at(url)
    facts = place.filesystem.info(place.path)
    if facts.get("mimetype", "").lower().startswith("multipart/"):
        raise live_source(url)
    return facts["size"]


def camera_name(url: str) -> str:
    """Return a camera's URL without its login, wherever cameras are known to take one."""
    scheme, _, rest = url.partition("://")
    address = re.split(r"[?#]|(?i:[&;_]?(?:user|pass|pwd|token|auth)\w*=)", rest.rpartition("@")[2])
    return shown(f"{scheme}://{address[0]}")


def live_source(url: str) -> UsageError:
    """Return the error for a stream that has no end."""
    return UsageError(
        f"{camera_name(url)} is a live camera: give estimate a time to watch it, as in --watch 2m"
    )


class Download:
    """The whole of a file whose server ignores ranges, kept for as long as anything holds this."""

    _held: ClassVar["WeakValueDictionary[str, Download]"] = WeakValueDictionary()
    _lock = threading.Lock()

    def __init__(self, url: str) -> None:
        self.url, self.lock = url, threading.Lock()
        self.has_ranges = False
        self.content: Any = None

    @classmethod
    def of(cls, url: str) -> "Download":
        """Return the one for ``url`` in this process."""
        with cls._lock:
            return cls._held.setdefault(url, cls(url))

    def __reduce__(self) -> tuple[Any, ...]:
        return Download.of, (self.url,)

    def piece(self, fetch: Callable[[], bytes], start: int, end: int) -> tuple[int, bytes]:
        """Return a position, and the bytes from there on, which hold those asked for."""
        with self.lock:  # until one answer has shown what the server does
            if not self.has_ranges and self.content is None:
                if len(data := fetch()) <= end - start:
                    self.has_ranges = True
                    return start, data
                with tempfile.TemporaryFile() as file:
                    file.write(data)
                    file.flush()
                    self.content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return (start, fetch()) if self.has_ranges else (0, self.content)


class _LocalFile(io.BufferedReader):
    """A file on disk. A failure is kept, because decoders would report it as damage."""

    failure: OSError | None = None

    def read(self, count: int | None = -1, /) -> bytes:
        try:
            return super().read(count)
        except OSError as error:
            self.failure = error if error.errno != errno.EINVAL else None  # a wild offset
            raise


class _RemoteFile(io.RawIOBase):
    """Reads the bytes asked for, and reads ahead only as a read in sequence grows long.

    A failure is kept, because decoders would report it as damage.
    """

    def __init__(self, filesystem: Any, path: str, size: int | None, download: Download) -> None:
        if size is None:
            raise OSError("the server does not tell its size; a live camera needs --watch")
        self.download = download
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
            fetch = partial(self.filesystem.cat_file, self.path, start=start, end=self.run_end)
            self.kept.append(self.download.piece(fetch, start, self.run_end))
        except Exception as error:
            self.failure = error
            raise OSError("a read failed") from error
        return self.kept[-1]
