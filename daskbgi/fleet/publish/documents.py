"""Reading back what a run stored, which a person or a crash may have changed since."""

import hashlib
import json
import os
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from daskbgi.io.places import Entry, Place

# Every PNG file begins and ends with these bytes.
PNG_START, PNG_END = b"\x89PNG\r\n\x1a\n", b"IEND\xaeB`\x82"

Document = dict[str, Any]
DateText = Annotated[str, AfterValidator(lambda text: date.fromisoformat(text).isoformat())]
TimeText = Annotated[
    str, AfterValidator(lambda t: datetime.fromisoformat(t).astimezone(UTC).isoformat())
]
Token = Annotated[str, Field(pattern=r"^[0-9a-z-]{1,64}$")]  # safe in the name of a file


class Shape(BaseModel):
    """The keys of a JSON object that we rely on. Others are passed through."""

    model_config = ConfigDict(strict=True, extra="allow", defer_build=True, allow_inf_nan=False)


class Event(Shape):
    """One change. docs/changes.md describes the keys."""

    id: Token
    kind: Literal["appeared", "vanished", "changed"]
    first_seen: DateText
    last_seen: DateText
    compared_with: DateText
    days: int
    accepted: bool
    pending: bool
    box: Annotated[list[int], Field(min_length=4, max_length=4)]
    size: list[int]
    share: float


def load(place: Place, shape: type[Shape]) -> Document:
    """Return the object in a JSON file, or an empty one if it is missing or of another shape."""
    return checked(place.read_json(), shape)


def checked(content: Document, shape: type[Shape]) -> Document:
    """Return ``content`` with the defaults of ``shape``, or nothing if it is of another shape."""
    with suppress(ValueError):
        return shape.model_validate(content).model_dump()
    return {}


def digest(data: bytes) -> str:
    """Return the SHA-256 of ``data``, in hex."""
    return hashlib.sha256(data).hexdigest()


def short_digest(content: object) -> str:
    """Return a name for anything that JSON can hold."""
    return digest(json.dumps(content, sort_keys=True).encode())[:16]


def fingerprint(data: bytes) -> Document:
    """Return what tells later whether a file still holds ``data``."""
    return {"bytes": len(data), "sha256": digest(data)}


def verified(place: Place, facts: Document) -> bytes | None:
    """Return the content of a file, or None unless it has this fingerprint."""
    with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
        if digest(data := place.read()) == facts["sha256"]:
            return data
    return None


def looks_whole(place: Place, facts: Document, own: Entry | None, notes: Entry | None) -> bool:
    """Tell whether a PNG file has the fingerprint that its notes give, without reading it all.

    Every run asks this of a week of pictures for each camera. So a file is read whole only if its
    listing, ``own``, may be newer than that of its ``notes``, which were written after it.
    """
    if not own or own.size != facts["bytes"]:
        return False
    if not (notes and 0 < own.modified <= notes.modified):
        return verified(place, facts) is not None
    if place.is_remote:
        return True
    # A crash can leave zeros in a file, and its size and time as they were.
    with suppress(FileNotFoundError), open(place.path, "rb", buffering=0) as file:
        start = file.read(len(PNG_START))
        file.seek(-len(PNG_END), os.SEEK_END)
        return (start, file.read()) == (PNG_START, PNG_END)
    return False
