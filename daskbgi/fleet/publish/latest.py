"""``latest.png``: the best current background, made from a camera's stored days.

It depends on those days alone, and not on the order in which they were made.
"""

from typing import Any

import numpy as np

from daskbgi.core.errors import InputError
from daskbgi.fleet.publish import records
from daskbgi.fleet.publish.records import BACKGROUND, PREVIEW, Record
from daskbgi.history import pictures
from daskbgi.history.merging import fill_in, merge
from daskbgi.history.verdicts import StoredDay, judge, usable
from daskbgi.io.pictures import encode_image
from daskbgi.io.places import Place, to_json
from daskbgi.report import HISTORY

PICTURE, NOTES, THUMBNAIL = "latest.png", "latest.json", "thumbnail.jpg"
# Passes at most, while an overlapping run keeps publishing days. That run has the last word.
MOST_PASSES = 5


class _Replaced(Exception):
    """A stored file is not the one that its record describes."""


def refresh(folder: Place, accept_after: int) -> tuple[list[Record], dict[str, Any]]:
    """Bring a camera's ``latest.png`` up to date, and return its recent records and the notes.

    The notes say how each of those days was judged.
    """
    made: dict[str, Any] = {}
    damaged: list[str] = []
    for _ in range(MOST_PASSES + HISTORY):
        published = _published(folder)
        stored = _recent(folder, max(HISTORY, 2 * accept_after + 1), published.get("date"), damaged)
        basis = [accept_after, *(record["id"] for record in stored)]
        if not stored or basis == published.get("basis"):
            return stored, published
        if basis == made.get("basis"):
            return stored, published | {"days": made["days"]}
        try:
            made = _make(folder, stored, accept_after, basis)
        except _Replaced as error:
            damaged.append(error.args[0])
    raise InputError("its days kept changing")


def _published(folder: Place) -> dict[str, Any]:
    """Return the notes on the picture that is there, if they are about that picture."""
    notes = (folder / NOTES).read_json()
    sizes = {entry.name: entry.size for entry in folder.entries()}
    whole = notes.get("format") == records.FORMAT and sizes.get(PICTURE) == notes.get("bytes")
    return notes if whole else {}


def _recent(folder: Place, count: int, anchor: str | None, damaged: list[str]) -> list[Record]:
    """Return the last whole results, oldest first, and the one that the picture now rests on."""
    found: list[Record] = []
    for date in reversed(folder.names()):
        if records.DATE.fullmatch(date) and (len(found) < count or date == anchor):
            record = records.read(folder / date)
            if record and record["id"] not in damaged:
                found.append(record | {"date": date})
    return found[::-1]


def _make(folder: Place, stored: list[Record], accept_after: int, basis: list[Any]) -> Record:
    by_date = {record["date"]: record for record in stored}

    def read(date: str, name: str) -> bytes:
        record = by_date[date]
        try:
            data = (folder / date / name).read()
        except FileNotFoundError:
            data = b""
        if records.digest(data) != record["files"][name]["sha256"]:
            raise _Replaced(record["id"])
        return data

    nights = [_night(record, read(date, PREVIEW)) for date, record in by_date.items()]
    verdicts = judge(nights)
    chosen = usable(nights, verdicts, 2 * accept_after + 1)
    merged, base = merge(chosen, accept_after), chosen[-1]
    shares = np.bincount(merged.source.ravel(), minlength=len(chosen)) / merged.source.size
    if shares[-1] == 1:
        data = read(base.date, BACKGROUND)
        image = pictures.decode(data)
    else:
        image = fill_in(chosen, merged.source, lambda n: pictures.decode(read(n.date, BACKGROUND)))
        data = encode_image(image, ".png")
    notes = {
        "format": records.FORMAT,
        "date": base.date,
        "fit": verdicts[nights.index(base)].fit,
        "leaned_on": {
            night.date: round(float(share), 5)
            for night, share in zip(chosen, shares, strict=True)
            if share
        },
        "change": merged.change and round(merged.change, 4),
        "days": {n.date: vars(verdict) for n, verdict in zip(nights, verdicts, strict=True)},
        "basis": basis,
        "bytes": len(data),
        "sha256": records.digest(data),
    }
    if not _goes_back(notes, _published(folder)):
        (folder / THUMBNAIL).write(pictures.thumbnail(image))
        (folder / PICTURE).write(data)
        (folder / NOTES).write(to_json(notes))
    return notes


def _night(record: Record, preview: bytes) -> StoredDay:
    pixels, footage = pictures.decode(preview), record["footage"]
    image, confidence = np.ascontiguousarray(pixels[..., :3]), pixels[..., 3] / np.float32(255)
    size = footage["rows"], footage["columns"]
    return StoredDay(record["date"], image, confidence, size, record["coverage"])


def _goes_back(new: Record, old: Record) -> bool:
    """Tell whether the published picture rests on a better day, which is deleted or just came."""
    if not old or (new["fit"], new["date"]) >= (old["fit"], old["date"]):
        return False
    return old["date"] not in new["days"] or not new["fit"]
