"""A camera's ``history`` folder of previews, which outlive the days that they were taken from.

Each is ``history/<light>/<date>.<result id>.png``, and carries the facts of its day as text. So
one listing tells which results the history has seen.
"""

import io
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image, PngImagePlugin
from pydantic import TypeAdapter

from daskbgi.core.frames import Array
from daskbgi.fleet.publish import records
from daskbgi.fleet.publish.documents import verified
from daskbgi.fleet.publish.records import BACKGROUND, CONFIDENCE, NIGHT_PREVIEW, PREVIEW, Record
from daskbgi.history.days import DayPreview
from daskbgi.io.pictures import encode_image
from daskbgi.io.places import Place

FOLDER, MAIN, NIGHT = "history", "main", "night"
FOLDERS = (f"{FOLDER}/{MAIN}", f"{FOLDER}/{NIGHT}")
# Seconds of footage too short to hold both day and night, which early releases could mix.
ONE_LIGHT = 1800
# Previews kept in memory: enough for one day and all that it is compared with.
KEPT = 12
# Samples that it takes to outvote a passer-by.
FEWEST = 3

_NAME = re.compile(rf"({records.DATE.pattern})\.([0-9a-z-]+)\.png")
_TEXT_KEY = "daskbgi"


@dataclass(frozen=True)
class DayFacts:
    """What the history keeps of a day's record. ``picture`` is a path in that day's folder."""

    date: str
    id: str
    picture: str
    sha256: str
    size: tuple[int, int]
    label: str | None
    hours: str
    coverage: float
    confidence: float
    notes: tuple[str, ...]
    glimpsed: bool = False


_facts = TypeAdapter(DayFacts)


class DamagedPreview(Exception):
    """The preview of this light and date could not be read, and has been removed."""


def path_of(light: str, date: str, result: str) -> str:
    """Return where a preview is, within its camera's folder."""
    return f"{FOLDER}/{light}/{date}.{result}.png"


class Previews:
    """The previews of one camera in one light. ``ids`` are those of their results, by date."""

    def __init__(self, camera: Place, light: str, usual_since: str = "") -> None:
        self.camera, self.light, self.folder = camera, light, camera / FOLDER / light
        found = [match for name in self.folder.names() if (match := _NAME.fullmatch(name))]
        self.listed = [(match[1], match[2]) for match in found if records.is_date(match[1])]
        self.ids = dict(self.listed)
        self._usual_since = usual_since
        self.load = lru_cache(KEPT)(self._load)

    def place(self, date: str, result: str) -> Place:
        return self.camera / path_of(self.light, date, result)

    def _load(self, date: str) -> tuple[DayFacts, DayPreview] | None:
        """Return a day, or None if it has no preview. Raises DamagedPreview."""
        if date not in self.ids:
            return None
        place = self.place(date, self.ids[date])
        with suppress(FileNotFoundError):
            data = place.read()
            with suppress(OSError, SyntaxError, ValueError, KeyError):
                picture = Image.open(io.BytesIO(data), formats=["PNG"])
                facts = _facts.validate_json(picture.info[_TEXT_KEY])
                planes = np.ascontiguousarray(np.moveaxis(np.asarray(picture), -1, 0))
                setup = f"{facts.hours} {date >= self._usual_since}"
                sure = planes[3] / np.float32(255)
                return facts, DayPreview(
                    date, planes[:3], sure, facts.label, facts.coverage, setup, facts.glimpsed
                )
            place.remove()
            raise DamagedPreview(self.light, date)
        return None

    def preview(self, date: str) -> DayPreview | None:
        """Return a day's preview, if there is one."""
        return found[1] if (found := self.load(date)) else None

    def picture(self, facts: DayFacts) -> bytes | None:
        """Return a day's full-size PNG, unless it has been deleted, damaged or replaced."""
        return verified(self.camera / facts.date / facts.picture, {"sha256": facts.sha256})

    def renew(self, date: str) -> None:
        """Write a preview again, so that a rule which deletes old files passes it by."""
        with suppress(KeyError, FileNotFoundError):
            place = self.place(date, self.ids[date])
            place.write(place.read())


def collect(camera: Place, recheck: Iterable[str]) -> set[str]:
    """Add the days that the history lacks, and return the dates that have a folder.

    The days to ``recheck`` may have been made again.
    """
    main, night = Previews(camera, MAIN), Previews(camera, NIGHT)
    dates = set(filter(records.is_date, camera.names()))
    doubled = {date for date, result in main.listed if result != main.ids[date]}
    for date in sorted(dates - set(main.ids) | dates & {*recheck, *doubled}):
        record = records.read(camera / date)
        if not record:
            continue
        # The night comes first, since a main preview says that the day has been collected.
        for previews, state in ((night, records.night_state(record["states"])), (main, 0)):
            known = (date, record["id"]) in previews.listed
            if state is not None and not known and (data := _entry(camera / date, record, state)):
                previews.place(date, record["id"]).write(data)
            for other, result in previews.listed:
                if other == date and result != record["id"]:
                    previews.place(date, result).remove()
    return dates


def _entry(day: Place, record: Record, state: int) -> bytes | None:
    name = f"{records.STATES}/state-{state}.png" if state else BACKGROUND
    small = _stored(day, record, NIGHT_PREVIEW if state else PREVIEW)
    if not (small or state):
        small = _remade_preview(day, record)
    if not small or name not in record["files"]:
        return None
    skipped = [f"damaged files or stretches were skipped: {record['skipped_count']:,}"]
    facts = DayFacts(
        date=day.name,
        id=record["id"],
        picture=name,
        sha256=record["files"][name]["sha256"],
        size=(record["footage"]["rows"], record["footage"]["columns"]),
        label=record["states"][state]["label"] or _early_label(record),
        hours="-".join(moment[11:16] for moment in record["window"]),
        coverage=record["coverage"],
        confidence=record["confidence"]["mean"],
        notes=(*skipped * bool(record["skipped_count"]), *record["warnings"]),
        glimpsed=record["states"][state]["samples"] < FEWEST <= record["samples"]["used"],
    )
    text = PngImagePlugin.PngInfo()
    text.add_text(_TEXT_KEY, json.dumps({"format": records.FORMAT} | vars(facts)))
    return encode_image(decode(small), ".png", pnginfo=text)


def _early_label(record: Record) -> str | None:
    """Trust a result from before lighting states had labels only if it saw but one light."""
    times = [time for state in record["states"] for span in state["spans"] for time in span]
    short = max([record["footage"]["seconds"], *times]) <= ONE_LIGHT
    return "day" if short and len(record["states"]) == 1 else None


def _stored(day: Place, record: Record, name: str) -> bytes | None:
    return verified(day / name, record["files"][name]) if name in record["files"] else None


def _remade_preview(day: Place, record: Record) -> bytes | None:
    if not (background := _stored(day, record, BACKGROUND)):
        return None
    image, confidence = decode(background), _stored(day, record, CONFIDENCE)
    even = np.full(image.shape[:2], round(255 * record["confidence"]["mean"]), np.uint8)
    return records.preview(image, decode(confidence) if confidence else even)


def decode(data: bytes) -> Array:
    """Return the pixels of a PNG that a run wrote."""
    return np.asarray(Image.open(io.BytesIO(data), formats=["PNG"]))
