"""Opening one local file or fsspec URL for reading, and naming it without its secrets."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from daskbgi.errors import SetupError
from daskbgi.files import is_url
from daskbgi.sources.recording import Unreadable

# Bytes a remote read is rounded to: less than a keyframe, yet few requests for a header.
BLOCK_BYTES = 64 * 1024


def shown(text: str) -> str:
    """Return ``text`` on one line, without the password or signed query of any URL in it."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    text = re.sub(r"(https?://[^?\s]*)\?[^\s'\"]*", r"\1", text)
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def reason_of(error: Exception) -> str:
    """Say in a few words why a read failed."""
    if isinstance(error, FileNotFoundError):
        return "no such file"
    return shown(getattr(error, "strerror", None) or str(error) or type(error).__name__)


def filesystem_of(url: str) -> tuple[Any, str]:
    """Return the fsspec file system of ``url``, and the path within it."""
    import fsspec

    try:
        return fsspec.url_to_fs(url)  # type: ignore[no-any-return]
    except ImportError as error:
        remedy = "install daskbgi[s3]" if url.startswith(("s3:", "s3a:")) else reason_of(error)
        raise SetupError(f"cannot read {shown(url)}: {remedy}") from error


@contextmanager
def open_file(location: str) -> Iterator[IO[bytes]]:
    """Open a file that is not empty, or raise Unreadable."""
    try:
        file = _open_remote(location) if is_url(location) else _open_local(location)
    except (OSError, ValueError) as error:
        raise Unreadable(reason_of(error)) from error
    with file:
        if not size_of(file):
            raise Unreadable("the file is empty")
        yield file


def size_of(file: IO[bytes]) -> int:
    """Return the length of an open file in bytes."""
    position = file.tell()
    size = file.seek(0, os.SEEK_END)
    file.seek(position)
    return size


def _open_local(path: str) -> IO[bytes]:
    if not stat.S_ISREG(os.stat(path).st_mode):  # a pipe would block for ever
        raise Unreadable("not a regular file")
    return open(path, "rb")


def _open_remote(url: str) -> IO[bytes]:
    filesystem, path = filesystem_of(url)
    return filesystem.open(path, "rb", block_size=BLOCK_BYTES, cache_type="blockcache")
