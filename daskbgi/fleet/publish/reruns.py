"""Whether a camera-day is made again, and whether the new result may replace the stored one."""

import csv
import gzip
import io
import zlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
from PIL import Image

from daskbgi.core.frames import Array
from daskbgi.fleet.publish import records
from daskbgi.fleet.publish.documents import digest, verified
from daskbgi.fleet.publish.records import BACKGROUND, INPUTS, RECORD, Record
from daskbgi.history.verdicts import days_between
from daskbgi.io.places import Place
from daskbgi.scene import same_view
from daskbgi.sources.recorders.search import File

# Shares of a stored result's readable seconds that count as no less, since those are estimates:
# in general, and where all of its recordings are still there, so that only an outage explains less.
AS_MUCH, AS_MUCH_OF_SAME = 0.95, 0.75
FORCE = "(--force replaces it)"
ANOTHER_CAMERA = (
    "the output holds another camera of this name, from another root: give each source its own "
    "name, or use --force if they are the same"
)

State = Literal["todo", "done", "current", "kept", "empty", "failed"]


@dataclass(frozen=True)
class DayRequest:
    """A camera-day as it is asked for now. ``settings`` is a digest, and ``start`` its window's."""

    day: Place
    root: Place
    files: list[File]
    start: datetime
    settings: str
    force: bool


def decide(asked: DayRequest, stored: Record | None) -> tuple[State, str]:
    """Return what is to become of a camera-day, and why."""
    if not asked.files:
        return ("current", "") if stored else ("empty", "")
    if asked.force:
        return "todo", "forced" if stored else "no result yet"
    size = sum(file.size for file in asked.files)
    if not stored:
        # Only the record may be damaged, and then the picture can be the last trace of its day.
        if size < _bytes_listed(asked.day) and records.has_picture(asked.day):
            why = f"{RECORD} is missing or damaged, and {BACKGROUND} is from more footage"
            return "failed", f"{why} than is left {FORCE}"
        return "todo", "no result yet"
    if _is_foreign(asked, stored):
        return "failed", ANOTHER_CAMERA
    if stored["settings"]["digest"] != asked.settings:
        reason = "other settings"
    elif _has_news(asked, stored):
        reason = "new recordings"
    elif stored["skipped_count"] and _may_be_mended(asked, stored):
        reason = "skipped recordings may have changed"
    elif stored["damaged"]:
        reason = f"{stored['damaged'][0]} is missing or damaged"
    else:
        return "current", ""
    return ("kept", kept_since(reason)) if size < stored["inputs"]["bytes"] else ("todo", reason)


def kept_since(reason: str) -> str:
    """Say why a day stays as it is, in spite of the ``reason`` for making it again."""
    return f"{reason}, but the stored result is from more footage {FORCE}"


def is_less(asked: DayRequest, stored: Record, window: list[str], readable: float) -> bool:
    """Tell whether a new result, from ``readable`` seconds, would replace one from more."""
    used = _stored_lines(asked.day)
    same = stored["window"] == window and used and used <= _lines(asked.files)
    share = AS_MUCH_OF_SAME if same else AS_MUCH
    return readable < share * stored["footage"]["seconds"] * stored["coverage"]


def is_another_camera(asked: DayRequest, image: Array) -> bool:
    """Tell whether the nearest stored day has both another root and another view than ``image``.

    Either alone is usual: recordings are moved or archived, and cameras are turned.
    """
    camera = asked.day.parent
    dates = filter(records.is_date, camera.names())
    for date in sorted(dates, key=lambda date: abs(days_between(date, asked.day.name))):
        if record := records.read(camera / date):
            if record["inputs"]["root"] == str(asked.root):
                return False
            data = verified(camera / date / BACKGROUND, record["files"][BACKGROUND])
            return bool(data and same_view(_resized(data, image), image) is False)
    return False


def _resized(png: bytes, like: Array) -> Array:
    return np.asarray(Image.open(io.BytesIO(png), formats=["PNG"]).resize(like.shape[1::-1]))


def _has_news(asked: DayRequest, stored: Record) -> bool:
    """Tell whether a recording is new, or has another size, since the result was made."""
    # A recording from before the window may lead only since the first one was pruned.
    pruned = all(file.name != stored["inputs"]["first"] for file in asked.files)
    files = [file for file in asked.files if not pruned or file.begins >= asked.start]
    same = digest(records.listing(files)) == stored["inputs"]["digest"]
    return not (same or _lines(files) <= _stored_lines(asked.day))


def _may_be_mended(asked: DayRequest, stored: Record) -> bool:
    """Tell whether a recording was written to since the result's listing, or may have been."""
    changed = max(file.changed for file in asked.files)
    return not 0 < changed <= stored["inputs"]["changed"]


def _is_foreign(asked: DayRequest, stored: Record) -> bool:
    """Tell another camera of the same name from recordings that were moved, which keep sizes."""
    if stored["inputs"]["root"] == str(asked.root):
        return False
    if digest(records.listing(asked.files)) == stored["inputs"]["digest"]:
        return False
    used = {(name.rpartition("/")[2], size) for name, size in _listed(asked.day)}
    return not any((file.name.rpartition("/")[2], file.size) in used for file in asked.files)


def _lines(files: list[File]) -> set[bytes]:
    return set(records.listing(files).splitlines())


def _stored_lines(day: Place) -> set[bytes]:
    return set(_stored_listing(day).splitlines())


def _stored_listing(day: Place) -> bytes:
    with suppress(FileNotFoundError, NotADirectoryError, gzip.BadGzipFile, EOFError, zlib.error):
        return gzip.decompress((day / INPUTS).read())
    return b""


def _listed(day: Place) -> list[tuple[str, int]]:
    rows = csv.reader(_stored_listing(day).decode(errors="surrogateescape").splitlines(True))
    return [(row[0], int(row[1])) for row in rows if row[1:] and row[1].isdecimal()]


def _bytes_listed(day: Place) -> int:
    return sum(size for _, size in _listed(day))
