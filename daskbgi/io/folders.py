"""Putting a finished folder in the place of an earlier one, on disk."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from daskbgi.io.locations import Location, writing
from daskbgi.io.owners import draft_name
from daskbgi.io.places import Place

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def replacing(output: Location) -> Iterator[Path]:
    """Yield an unused path, at which to make the file or folder that then becomes ``output``.

    A failure leaves ``output`` as it was.
    """
    final = Path(Place.at(output).path).resolve()
    work = final.with_name(draft_name())
    # No sweep takes this name: after a kill between two renames, it holds the earlier folder.
    aside = work.with_suffix(".earlier")
    try:
        with writing(output):
            work.mkdir()
        yield work / "new"
        with writing(output):
            swap(str(work / "new"), str(final), str(aside))
    finally:
        Place(str(work)).remove_tree()
        if final.exists():
            Place(str(aside)).remove_tree()


def swap(new: str, target: str, aside: str) -> str | None:
    """Move ``new`` to ``target``, and return where the folder that was there now is, if any.

    That is ``new`` where the system can exchange two folders in one step. Elsewhere it is
    ``aside``, and ``target`` is missing for a moment.
    """
    if not os.path.isdir(target):
        os.replace(new, target)
        return None
    if _exchange(new, target):
        return new
    try:
        with suppress(FileNotFoundError):  # another run has just moved it
            os.rename(target, aside)
        os.rename(new, target)
    except BaseException:
        with suppress(OSError):
            os.rename(aside, target)
        raise
    return aside


def _exchange(first: str, second: str) -> bool:
    """Swap two folders in one step, where the system can: on Linux, but not over NFS."""
    call = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    paths = _AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second)
    return call is not None and call(*paths, _RENAME_EXCHANGE) == 0
