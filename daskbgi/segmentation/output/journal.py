"""The finished parts of a run, kept beside its output so that a killed run can go on."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

import numpy as np

from daskbgi.core.errors import SetupError
from daskbgi.io.places import Place
from daskbgi.segmentation.parts import MaskPart
from daskbgi.sources import Problem

SUFFIX = ".daskbgi-resume"


@dataclass(frozen=True)
class Journal:
    """A folder of parts. ``run`` is a digest of all that decides them, and starts their names."""

    folder: Place
    run: str

    def resume(self) -> set[int]:
        """Return the numbers of the parts that need no second try, and remove other runs' parts."""
        done = set()
        for name in self.folder.names():
            run, _, number = name.removesuffix(".npz").partition("-")
            if run != self.run or not number.isdecimal():
                (self.folder / name).remove_tree()
                continue
            # A file that could not be read may only have been out of reach for a while.
            with suppress(SetupError):
                if not self.read(int(number)).skipped:
                    done.add(int(number))
        return done

    def write(self, number: int, part: MaskPart) -> None:
        """Keep a part, whole or not at all."""
        content = io.BytesIO()
        np.savez(
            content,
            times=part.times,
            pieces=np.frombuffer(b"".join(part.pieces), np.uint8),
            ends=np.cumsum([len(piece) for piece in part.pieces], dtype=int),
            objects=part.objects,
            skipped=json.dumps([asdict(problem) for problem in part.skipped]),
        )
        self._place(number).write(content.getvalue())

    def read(self, number: int) -> MaskPart:
        """Return a part, or raise SetupError if it is lost or damaged."""
        try:
            with np.load(io.BytesIO(self._place(number).read())) as kept:
                pieces = [piece.tobytes() for piece in np.split(kept["pieces"], kept["ends"])[:-1]]
                skipped = [Problem(**problem) for problem in json.loads(str(kept["skipped"]))]
                return MaskPart(kept["times"], pieces, kept["objects"], skipped)
        except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile) as error:
            raise SetupError(
                f"cannot read {self._place(number)}: is another run writing the same masks?"
            ) from error

    def parts(self, count: int) -> Iterator[MaskPart]:
        """Yield the first ``count`` parts, one at a time."""
        return map(self.read, range(count))

    def _place(self, number: int) -> Place:
        return self.folder / f"{self.run}-{number}.npz"
