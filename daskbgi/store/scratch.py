"""A private place for one run's samples, which is removed when the run ends."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from daskbgi.core.errors import InputError, SetupError
from daskbgi.io.files import Location, as_os_error, exists, is_url, write_bytes, writing


@dataclass(frozen=True)
class Scratch:
    """A folder or URL that tasks may write under for as long as its ``marker`` exists."""

    root: str

    @property
    def marker(self) -> str:
        return f"{self.root}/in-use"

    def fresh_name(self) -> str:
        """Return an unused place, so that a task that runs twice never meets itself."""
        with writing(self.root):
            if not exists(self.marker):
                raise SetupError(f"the scratch space {self.root} is gone")
        return f"{self.root}/{secrets.token_hex(8)}"

    def check_room(self, size: int) -> None:
        """Refuse to start storing ``size`` bytes that would not fit."""
        if is_url(self.root):
            return
        free = shutil.disk_usage(self.root).free
        if size > free:
            raise InputError(
                f"the samples need {size / 1e6:,.1f} MB, but {os.path.dirname(self.root)} has "
                f"{free / 1e6:,.1f} MB free: ask for fewer samples, or give --scratch"
            )

    def close(self) -> None:
        """Make running tasks stop at their next write."""
        remove_tree(self.marker)


@contextmanager
def private_scratch(parent: Location | None) -> Iterator[Scratch]:
    """Make a scratch space under ``parent``, or in the temp folder, that only this user reads."""
    name = f"scratch data in {parent or tempfile.gettempdir()}"
    with writing(name):
        if parent is not None and is_url(parent):
            root = f"{os.fspath(parent).rstrip('/')}/daskbgi-{secrets.token_hex(8)}"
        else:
            if parent is not None:
                os.makedirs(parent, exist_ok=True)
            root = os.path.abspath(tempfile.mkdtemp(prefix="daskbgi-", dir=parent))
    try:
        with writing(name):
            if is_url(root):
                write_bytes(Scratch(root).marker, b"")
            else:
                os.mkdir(Scratch(root).marker)
        yield Scratch(root)
    finally:
        remove_tree(root)


def remove_tree(root: str) -> None:
    """Remove a folder or a prefix that we made, as far as it can be removed."""
    if not is_url(root):
        shutil.rmtree(root, ignore_errors=True)
        return
    import fsspec

    with suppress(OSError), as_os_error(root):
        filesystem, path = fsspec.url_to_fs(root)
        filesystem.invalidate_cache()
        filesystem.rm(path, recursive=True)
