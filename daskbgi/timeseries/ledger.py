"""What a series has been made from so far. It lies in the output's hidden folder."""

import io
import json
import posixpath
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from daskbgi.core.errors import SetupError, UsageError
from daskbgi.fleet.publish.leases import PRIVATE
from daskbgi.history.days import DayPreview
from daskbgi.io.places import Place
from daskbgi.sources.pieces import Piece
from daskbgi.timeseries.poses import Landmark, Pose, Views
from daskbgi.timeseries.variables import Facts

FORMAT_VERSION = 1
LEDGER, LANDMARKS, DRAFTS = (f"{PRIVATE}/{name}" for name in ("series.json", "views.npz", "drafts"))

_LITTER = {".DS_Store", "Thumbs.db"}


@dataclass(frozen=True)
class PeriodEntry(Facts):
    """A period as it was made.

    Attributes
    ----------
    amount, file
        Those of its piece of footage, and the last of its files. The amount is 0 if it failed.
    seconds
        How much of that footage was readable.
    matrix
        The six numbers of its pose.
    """

    amount: float = 0.0
    file: tuple[str, int] = ("", 0)
    seconds: float = 0.0
    matrix: tuple[float, ...] = ()

    @property
    def pose(self) -> Pose:
        return Pose(self.view, np.reshape(self.matrix, (2, 3)))

    def is_from(self, piece: Piece) -> bool:
        """Tell whether a piece has this period's last file, which may have grown or been moved."""
        name, size = self.file
        short = posixpath.basename(name), size
        return any(n == name or (posixpath.basename(n), s) == short for n, s in piece.files)


@dataclass
class Ledger:
    """The periods of a series, by number.

    Attributes
    ----------
    settings
        All that must be the same in every run.
    first, dtype, size
        The number of the first period, the footage's type, and every picture's rows and columns.
    """

    settings: dict[str, Any]
    first: int
    dtype: str
    size: tuple[int, int] | None = None
    entries: dict[int, PeriodEntry] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @property
    def numbers(self) -> range:
        return range(self.first, max(self.entries, default=self.first) + 1)

    @property
    def pictured(self) -> list[int]:
        """The periods that have a picture, in order."""
        return sorted(number for number, entry in self.entries.items() if not entry.missing)

    def save(self, output: Place) -> None:
        # Python's own JSON keeps the bytes of a file name that is not UTF-8.
        content = vars(self) | {"entries": {n: vars(one) for n, one in self.entries.items()}}
        (output / LEDGER).write(json.dumps(content, separators=(",", ":")).encode())


def stored_ledger(output: Place) -> Ledger | None:
    """Return an output's ledger, or None if the output is empty. Refuses any other folder."""
    if not (place := output / LEDGER).exists():
        others = set(output.names()) - _LITTER - {PRIVATE}
        others |= {name for name in (output / PRIVATE).names() if name[0] != "."} - {"runs"}
        if others:
            raise SetupError(
                f"cannot write {output}: it is not a series and holds other files, such as "
                f"{min(others)}; choose a new name"
            )
        return None
    content = place.read_json()
    if isinstance(version := content.get("format_version"), int) and version > FORMAT_VERSION:
        raise SetupError(f"cannot add to {output}: its format {version} needs a newer daskbgi")
    try:
        return TypeAdapter(Ledger).validate_python(content)
    except ValueError:
        raise SetupError(f"cannot add to {output}: its file {LEDGER} is damaged") from None


def check_settings(ledger: Ledger, settings: dict[str, Any], output: Place) -> None:
    """Refuse to add periods that would not be comparable with the stored ones."""
    for name, value in settings.items():
        if (stored := ledger.settings.get(name)) != value:
            was, now = (one or "not given" for one in (stored, value))
            raise UsageError(
                f"cannot add to {output}: its {name} is {was}, but now it is {now}; "
                "give the same again, or choose a new name"
            )


def save_views(views: Views, output: Place) -> None:
    """Store the landmarks, against which a later run measures its periods."""
    file = io.BytesIO()
    np.savez(
        file,
        images=np.array([one.picture.image for one in views.landmarks]),
        lights=np.array([one.picture.label for one in views.landmarks], str),
        matrices=np.array([one.pose.matrix for one in views.landmarks]),
        facts=np.array([(one.pose.view, one.error, one.sure, one.used) for one in views.landmarks]),
    )
    (output / LANDMARKS).write(file.getvalue())


def stored_views(output: Place, ledger: Ledger) -> Views:
    """Return the stored landmarks. If they are lost, the next period takes the last one's pose."""
    landmarks = []
    with suppress(FileNotFoundError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        stored = np.load(io.BytesIO((output / LANDMARKS).read()))
        parts = (stored[name] for name in ("images", "lights", "matrices", "facts"))
        for image, light, matrix, (view, error, sure, used) in zip(*parts, strict=True):
            picture, pose = preview_of(image, str(light)), Pose(int(view), matrix)
            landmarks.append(Landmark(picture, pose, float(error), bool(sure), int(used)))
    views = [one.view for one in ledger.entries.values()] + [one.pose.view for one in landmarks]
    return Views(landmarks, max([0, *views]) + 1)


def preview_of(image: Any, light: str) -> DayPreview:
    """Wrap uint8 (3, rows, columns) for measuring its pose."""
    return DayPreview("", image, np.ones(image.shape[1:], np.float32), light)
