"""A dated result as it is stored. docs/result-folders.md describes the format."""

import csv
import gzip
import io
import json
import re
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

import numpy as np
from PIL import Image
from pydantic import Field, PositiveInt

from daskbgi.core.errors import InputError
from daskbgi.core.frames import Array
from daskbgi.core.preview import preview_factor, shrink
from daskbgi.core.result import Result
from daskbgi.engine import outputs
from daskbgi.fleet.publish import documents
from daskbgi.fleet.publish.documents import Shape, Token, digest, fingerprint
from daskbgi.io.pictures import encode_image
from daskbgi.io.places import Place, to_json
from daskbgi.scene.light.kinds import INFRARED, NIGHT
from daskbgi.sources.recorders.search import File

FORMAT = 1
RECORD, INPUTS, PREVIEW = "result.json", "inputs.csv.gz", "preview.png"
BACKGROUND, CONFIDENCE, VARIANCE, STATES = (
    "background.png",
    "confidence.png",
    "variance.tif",
    "states",
)
NIGHT_PREVIEW = "preview-night.png"
DEEP_BACKGROUND = "background-deep.tif"
OWN_NAMES = (
    RECORD,
    INPUTS,
    PREVIEW,
    NIGHT_PREVIEW,
    BACKGROUND,
    DEEP_BACKGROUND,
    CONFIDENCE,
    VARIANCE,
    STATES,
)
OWN_STATE = re.compile(r"state-\d+(\.png|-deep\.tif)|states\.json")
PAGE = "index.html"
DATE = re.compile(r"\d{4}-\d\d-\d\d")

# Entries of a list in result.json. A night of 8,640 damaged files is told by its count.
MOST_LISTED = 100
# Bytes of a camera's folder name, which leaves room under the usual 255 for a draft's name.
LONGEST_FOLDER = 180

Record = dict[str, Any]
Files = dict[str, bytes]


class _Settings(Shape):
    digest: str


class _Inputs(Shape):
    root: str
    files: PositiveInt
    bytes: int
    first: str
    last: str
    digest: str
    changed: float = 0.0


class _Footage(Shape):
    rows: PositiveInt
    columns: PositiveInt
    frames: int
    seconds: float


class _State(Shape):
    spans: list[list[float]]
    label: str | None = None


class _Confidence(Shape):
    mean: float


class _File(Shape):
    bytes: int
    sha256: str


class _Record(Shape):
    id: Token
    finished: str
    generation: int
    window: list[str]
    settings: _Settings
    inputs: _Inputs
    footage: _Footage
    coverage: float
    skipped_count: int
    confidence: _Confidence
    states: Annotated[list[_State], Field(min_length=1)]
    warnings: list[str]
    files: dict[str, _File]


def folder_name(camera: str) -> str:
    """Return the name of a camera's folder: its own, with whatever is unsafe as %XX."""
    unsafe = rf"[%/\\\x00-\x1f\x7f]|^\.|^i(?={re.escape(PAGE[1:])}$)"
    name = re.sub(unsafe, lambda found: f"%{ord(found[0]):02X}", camera, flags=re.IGNORECASE)
    if len(name.encode()) <= LONGEST_FOLDER:
        return name
    start = name.encode()[: LONGEST_FOLDER - 20].decode(errors="ignore")
    return f"{start}-{digest(name.encode())[:16]}"


def is_date(name: str) -> bool:
    """Tell whether a name is that of a day."""
    with suppress(ValueError):
        return bool(DATE.fullmatch(name) and datetime.fromisoformat(name))
    return False


def check_format(content: Record, place: Place) -> None:
    """Raise InputError for what a later release stored, which this one must leave alone."""
    if isinstance(number := content.get("format"), int) and number > FORMAT:
        raise InputError(f"{place} has format {number}: it needs a newer daskbgi")


def now() -> str:
    """Return the time as records hold it, which sorts as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def listing(files: list[File]) -> bytes:
    """Return the names and sizes of recordings, as CSV."""
    text = io.StringIO()
    csv.writer(text).writerows([("name", "bytes"), *((file.name, file.size) for file in files)])
    return text.getvalue().encode(errors="surrogateescape")


def preview(image: Array, confidence: Array) -> bytes:
    """Encode a small copy of a picture, with its uint8 confidence as alpha."""
    factor = preview_factor(*confidence.shape)
    return encode_image(np.dstack([shrink(image, factor), shrink(confidence, factor)]), ".png")


def night_state(states: list[dict[str, Any]]) -> int | None:
    """Return the number of the state that stands for the night, if there is one."""
    return next((n for n, one in enumerate(states) if one["label"] in (NIGHT, INFRARED)), None)


def pack(result: Result, head: Record, files: list[File], root: Place) -> Files:
    """Return the content of a day's folder. ``head`` says which day it is, and for what."""
    info, lines = result.info, listing(files)
    confidence, states = outputs.confidence_image(result), outputs.state_files(result)
    content = {
        BACKGROUND: next(iter(states.values())),  # the first state's picture, already encoded
        CONFIDENCE: encode_image(confidence, ".png"),
        VARIANCE: outputs.compact_variance(result.variance),
        PREVIEW: preview(result.as_uint8(), confidence),
        INPUTS: gzip.compress(lines, 1, mtime=0),
    }
    if result.scale:
        content[DEEP_BACKGROUND] = states["state-0-deep.tif"]
    if number := night_state(info["states"]):
        night = result.states[number]
        content[NIGHT_PREVIEW] = preview(night.as_uint8(), outputs.confidence_image(night))
    content |= {f"{STATES}/{name}": data for name, data in states.items()}
    read = info["read"]
    record = {
        "format": FORMAT,
        "version": info["version"],
        "id": secrets.token_hex(8),
        "finished": now(),
        **head,
        "settings": {"params": info["settings"]["params"]} | head["settings"],
        "inputs": {
            "root": str(root),
            "files": len(files),
            "bytes": sum(file.size for file in files),
            "first": files[0].name,
            "last": files[-1].name,
            "digest": digest(lines),
            "changed": max(file.changed for file in files),
        },
        "footage": {
            key: info["input"][key] for key in ("rows", "columns", "frames", "seconds", "begins")
        },
        "samples": {key: read[key] for key in ("expected", "samples", "used", "rounds")},
        "levels": result.scale and vars(result.scale),
        "coverage": read["coverage"],
        "skipped": read["skipped"][:MOST_LISTED],
        "skipped_count": len(read["skipped"]),
        "confidence": info["confidence"],
        "states": [state | {"spans": state["spans"][:MOST_LISTED]} for state in info["states"]],
        "warnings": info["warnings"][:MOST_LISTED],
        "timings": info["timings"],
        "files": {name: fingerprint(data) for name, data in content.items()},
    }
    return content | {RECORD: to_json(record)}


def record_of(files: Files) -> Record:
    """Return the record in the content of a day's folder."""
    return json.loads(files[RECORD])


def read(day: Place) -> Record | None:
    """Return a day's record, or None if that or its background is missing or damaged.

    The added key ``damaged`` names the other pictures that should be made again. The variance and
    the states may have been deleted to save space.
    """
    content = (day / RECORD).read_json()
    check_format(content, day)
    record = documents.checked(content, _Record)
    if record.get("format") != FORMAT or not {BACKGROUND, PREVIEW} <= set(record["files"]):
        return None
    entries = {entry.name: entry for entry in day.entries()}
    damaged = [
        name
        for name in (BACKGROUND, CONFIDENCE, PREVIEW, NIGHT_PREVIEW)
        if (facts := record["files"].get(name))
        and not documents.looks_whole(day / name, facts, entries.get(name), entries.get(RECORD))
    ]
    return None if BACKGROUND in damaged else record | {"damaged": damaged}


def has_picture(day: Place) -> bool:
    """Tell whether a day has a background that can be opened, whatever became of its record."""
    with suppress(OSError, SyntaxError):
        Image.open(io.BytesIO((day / BACKGROUND).read()), formats=["PNG"]).verify()
        return True
    return False


def rank(record: Record) -> tuple[Any, ...]:
    """Order the results of one day: the last forced, then the most footage, then the newest."""
    return record["generation"], record["inputs"]["bytes"], record["finished"], record["id"]
