"""The errors that users see. Each message is one line that names the cause."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager


class DaskbgiError(Exception):
    """The base of all errors that daskbgi raises on purpose. Its message names the cause."""

    exit_code = 1


class InputError(DaskbgiError):
    """The footage is missing, unreadable, past a limit or not from a fixed camera."""


class EmptyWindow(InputError):
    """Nothing was recorded between the start and the end."""


class UsageError(DaskbgiError, ValueError):
    """An option, a parameter or a pipeline file is wrong. This is also a ``ValueError``."""

    exit_code = 2


class SetupError(DaskbgiError):
    """Nothing could run: there is no cluster, or no place for the output or the scratch data."""

    exit_code = 3


class Unreadable(Exception):
    """One file gives no picture. The message is the reason, without the file's name."""


@contextmanager
def within_memory() -> Iterator[None]:
    """Report the ways in which a cap on memory shows itself inside as one InputError."""
    try:
        yield
    except (MemoryError, OSError, RuntimeError, ImportError) as error:
        refused = isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
        if not (refused or "start new thread" in str(error) or "map segment" in str(error)):
            raise
        raise InputError(
            "memory ran out: allow this process more, or use fewer samples or smaller frames"
        ) from error
