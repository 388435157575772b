"""A dated result as it is stored. docs/result-folders.md describes the format."""

import csv
import gzip
import hashlib
import io
import json
import re
import secrets
import zlib
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np

from daskbgi.core.errors import InputError
from daskbgi.core.result import Result
from daskbgi.engine import outputs
from daskbgi.history import pictures
from daskbgi.io.pictures import encode_image
from daskbgi.io.places import Place, to_json
from daskbgi.sources.recorders.search import File

FORMAT = 1
RECORD, INPUTS, PREVIEW = "result.json", "inputs.csv.gz", "preview.png"
BACKGROUND, CONFIDENCE, VARIANCE, STATES = (
    "background.png",
    "confidence.png",
    "variance.tif",
    "states",
)
OWN_NAMES = (RECORD, INPUTS, PREVIEW, BACKGROUND, CONFIDENCE, VARIANCE, STATES)
PAGE = "index.html"
DATE = re.compile(r"\d{4}-\d\d-\d\d")

# Entries of a list in result.json. A night of 8,640 damaged files is told by its count.
MOST_LISTED = 100
# Bytes of a camera's folder name, which leaves room under the usual 255 for a draft's name.
LONGEST_FOLDER = 180

Record = dict[str, Any]
Files = dict[str, bytes]


def folder_name(camera: str) -> str:
    """Return the name of a camera's folder: its own, with whatever is unsafe as %XX."""
    unsafe = rf"[%/\\\x00-\x1f\x7f]|^\.|^i(?={re.escape(PAGE[1:])}$)"
    name = re.sub(unsafe, lambda found: f"%{ord(found[0]):02X}", camera, flags=re.IGNORECASE)
    if len(name.encode()) <= LONGEST_FOLDER:
        return name
    start = name.encode()[: LONGEST_FOLDER - 20].decode(errors="ignore")
    return f"{start}-{digest(name.encode())[:16]}"


def digest(data: bytes) -> str:
    """Return the SHA-256 of ``data``, in hex."""
    return hashlib.sha256(data).hexdigest()


def now() -> str:
    """Return the time as records hold it, which sorts as text."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


def listing(files: list[File]) -> bytes:
    """Return the names and sizes of recordings, as CSV."""
    text = io.StringIO()
    csv.writer(text).writerows([("name", "bytes"), *((file.name, file.size) for file in files)])
    return text.getvalue().encode(errors="surrogateescape")


def has_news(day: Place, record: Record, files: list[File]) -> bool:
    """Tell whether any of ``files`` is new, or has another size, since the result was made."""
    lines = listing(files)
    same = digest(lines) == record["inputs"]["digest"]
    return not (same or set(lines.splitlines()) <= _stored_lines(day))


def has_all(day: Place, files: list[File]) -> bool:
    """Tell whether everything that the result was made from is still among ``files``."""
    stored = _stored_lines(day)
    return bool(stored) and stored <= set(listing(files).splitlines())


def _stored_lines(day: Place) -> set[bytes]:
    with suppress(FileNotFoundError, gzip.BadGzipFile, EOFError, zlib.error):
        return set(gzip.decompress((day / INPUTS).read()).splitlines())
    return set()


def pack(result: Result, head: Record, files: list[File], root: Place) -> Files:
    """Return the content of a day's folder. ``head`` says which day it is, and for what."""
    info, lines = result.info, listing(files)
    confidence, states = outputs.confidence_image(result), outputs.state_files(result)
    content = {
        BACKGROUND: next(iter(states.values())),  # the first state's picture, already encoded
        CONFIDENCE: encode_image(confidence, ".png"),
        VARIANCE: encode_image(result.variance, ".tif"),
        PREVIEW: encode_image(
            np.dstack([*map(pictures.preview, (result.image, confidence))]), ".png"
        ),
        INPUTS: gzip.compress(lines, 1, mtime=0),
    }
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
        },
        "footage": {
            key: info["input"][key] for key in ("rows", "columns", "frames", "seconds", "begins")
        },
        "samples": {key: read[key] for key in ("expected", "samples", "used", "rounds")},
        "coverage": read["coverage"],
        "skipped": read["skipped"][:MOST_LISTED],
        "skipped_count": len(read["skipped"]),
        "confidence": info["confidence"],
        "states": [state | {"spans": state["spans"][:MOST_LISTED]} for state in info["states"]],
        "warnings": info["warnings"][:MOST_LISTED],
        "timings": info["timings"],
        "files": {
            name: {"bytes": len(data), "sha256": digest(data)} for name, data in content.items()
        },
    }
    return content | {RECORD: to_json(record)}


def record_of(files: Files) -> Record:
    """Return the record in the content of a day's folder."""
    return json.loads(files[RECORD])


def read(day: Place) -> Record | None:
    """Return the record of a whole result, or None if there is none or its pictures are damaged.

    The variance and the states may have been deleted to save space.
    """
    record = (day / RECORD).read_json()
    if "format" not in record:
        return None
    if record["format"] != FORMAT:
        raise InputError(f"{day} has format {record['format']}: it needs a newer daskbgi")
    sizes = {entry.name: entry.size for entry in day.entries()}
    needed = (BACKGROUND, CONFIDENCE, PREVIEW)
    with suppress(KeyError, TypeError):
        if all(sizes[name] == record["files"][name]["bytes"] for name in needed) and rank(record):
            return record
    return None


def rank(record: Record) -> tuple[Any, ...]:
    """Order the results of one day: the last forced, then the most footage, then the newest."""
    return record["generation"], record["inputs"]["bytes"], record["finished"], record["id"]
