"""Temporary data, which goes when its run ends or, if that was killed, when the next starts."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from daskbgi.io.owners import DRAFT_END, DRAFT_START, EXPIRY, Owner, owned_name
from daskbgi.io.places import Place


@contextmanager
def private_folder(parent: Place, start: str) -> Iterator[Place]:
    """Make a folder that only this user can open, and remove those of dead processes beside it.

    Its name begins with ``start``, as for :func:`daskbgi.io.owners.owned_name`.
    """
    sweep(parent)
    folder = parent / owned_name(start)
    try:
        if not folder.is_remote:  # a bucket has no folders, and its policy says who may read
            os.mkdir(folder.path, 0o700)
        yield folder
    finally:
        folder.remove_tree()


def sweep(folder: Place) -> None:
    """Remove the private folders and drafts in ``folder`` whose owners are dead, where it can."""
    with suppress(OSError):
        for name in folder.names():
            with suppress(OSError):
                owner = Owner.of(name)
                if (owner and owner.is_dead()) or _is_stale_draft(folder / name):
                    (folder / name).remove_tree()


def _is_stale_draft(place: Place) -> bool:
    """Know the draft of a single file by its age, whichever host wrote it: it takes seconds."""
    named = place.name.startswith(DRAFT_START) and place.name.endswith(DRAFT_END)
    if not named or place.is_remote or not os.path.isfile(place.path):
        return False
    return time.time() - os.path.getmtime(place.path) >= EXPIRY
