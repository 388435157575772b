"""A private place for one run's samples, which is removed when the run ends."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from daskbgi.core.errors import InputError, SetupError
from daskbgi.io.locations import Location, writing
from daskbgi.io.places import Place
from daskbgi.io.temporary import private_folder


@dataclass(frozen=True)
class Scratch:
    """A folder or URL that tasks may write under for as long as its ``marker`` exists.

    It is meant for the samples that come after the first ``spare`` bytes.
    """

    root: str
    spare: float = 0

    @property
    def marker(self) -> str:
        return f"{self.root}/in-use"

    def fresh_name(self) -> str:
        """Return an unused place, so that a task that runs twice never meets itself."""
        with writing(self.root):
            if not Place.at(self.marker).exists():
                raise SetupError(f"the scratch space {self.root} is gone")
        return f"{self.root}/{secrets.token_hex(8)}"

    def check_room(self, size: int) -> None:
        """Refuse to start storing ``size`` bytes that would not fit."""
        root = Place.at(self.root)
        if shortage := root.shortage(size):
            raise InputError(
                f"the samples need {shortage} in {root.parent}: "
                "ask for fewer samples, or give --scratch"
            )

    def close(self) -> None:
        """Make running tasks stop at their next write."""
        Place.at(self.marker).remove_tree()


@contextmanager
def private_scratch(parent: Location | None, spare: float = 0) -> Iterator[Scratch]:
    """Make a scratch space under ``parent``, or in the temp folder, that only this user reads."""
    with ExitStack() as stack:
        with writing(f"scratch data in {parent or tempfile.gettempdir()}"):
            folder = Place.at(parent or tempfile.gettempdir())
            if not folder.is_remote:
                folder = Place(os.path.abspath(folder.path))
                os.makedirs(folder.path, exist_ok=True)
            scratch = Scratch(str(stack.enter_context(private_folder(folder, "daskbgi-"))), spare)
            if folder.is_remote:
                Place.at(scratch.marker).write(b"")
            else:
                os.mkdir(scratch.marker)
        yield scratch
