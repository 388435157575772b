"""Paths and URLs as text: telling them apart, and naming them in errors without their secrets."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from daskbgi.core.errors import DaskbgiError, SetupError, UsageError

Location = str | os.PathLike[str]


def is_url(location: Location) -> bool:
    """Tell an fsspec URL from a local path."""
    return "://" in os.fspath(location)


def has_password(location: Location) -> bool:
    """Tell whether a URL holds a login, which must not reach a graph or a message."""
    return bool(re.search(r"://[^/]*:[^/]*@", os.fspath(location)))


def suffix_of(location: Location) -> str:
    """Return the lower-case extension, with its dot."""
    return PurePosixPath(os.fspath(location)).suffix.lower()


def shown(text: str) -> str:
    """Return ``text`` on one line, without the password or signed query of any URL in it."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    text = re.sub(r"(https?://[^?\s]*)\?[^\s'\"]*", r"\1", text)
    return "".join(letter if letter.isprintable() else " " for letter in text)


def without_folders(text: str) -> str:
    """Return a message in which each absolute path or URL is cut down to its last two names."""
    name = r"[^\s/'\"]+"
    return re.sub(rf"(?<![^\s'\"(=])(\w+:/)?/({name}/)*(?={name}/{name})", "", text)


def reason_of(error: Exception) -> str:
    """Say in a few words why a read failed."""
    if isinstance(error, FileNotFoundError):
        return "no such file or folder"
    return shown(getattr(error, "strerror", None) or str(error) or type(error).__name__)


@contextmanager
def as_os_error(location: Location) -> Iterator[None]:
    """Turn the many errors of a URL's client library, such as missing keys, into OSError."""
    try:
        yield
    except (OSError, DaskbgiError):
        raise
    except Exception as error:
        if not is_url(location):
            raise
        raise OSError(str(error)) from error


@contextmanager
def writing(location: Location) -> Iterator[None]:
    """Report any failure of the file system inside as a SetupError that names ``location``."""
    if has_password(location):
        raise UsageError("a URL to write to must not hold a password: put keys in the environment")
    try:
        with as_os_error(location):
            yield
    except OSError as error:
        raise SetupError(f"cannot write {location}: {error.strerror or error}") from error
