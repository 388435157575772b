"""When a photograph was taken, from its EXIF tags."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any

from PIL import ExifTags, Image

from daskbgi.core.errors import Unreadable
from daskbgi.io.locations import is_url
from daskbgi.io.reading import open_file
from daskbgi.sources.files import Segment
from daskbgi.sources.recorders.paths import start_of
from daskbgi.sources.stills.images import decoding, format_of

# Headers fetched at once from a server, where each is mostly a wait.
FETCHERS = 16

_TAG = ExifTags.Base
# The time, its fraction and its zone: first of the exposure, and last of the latest edit.
_CLOCKS = (
    (_TAG.DateTimeOriginal, _TAG.SubsecTimeOriginal, _TAG.OffsetTimeOriginal),
    (_TAG.DateTimeDigitized, _TAG.SubsecTimeDigitized, _TAG.OffsetTimeDigitized),
    (_TAG.DateTime, _TAG.SubsecTime, _TAG.OffsetTime),
)
_TIME = re.compile(r"(?P<Y>\d{4})\D(?P<m>\d\d)\D(?P<d>\d\d)\D(?P<H>\d\d)\D(?P<M>\d\d)\D(?P<S>\d\d)")


def taken_at(file: Segment) -> datetime | None:
    """Return the time in a still's tags, without decoding it, or raise Unreadable."""
    with open_file(file.url, file.size) as stream, decoding():
        # imageio shows neither the camera's own tags nor, without decoding it, any of a PNG's.
        picture = Image.open(stream, formats=[format_of(stream, file.url)])
        exif = Image.Image.getexif(picture)
        return _time_in({**exif, **exif.get_ifd(ExifTags.IFD.Exif)}, file.zone)


def _time_in(tags: dict[int, Any], zone: tzinfo | None) -> datetime | None:
    for clock in _CLOCKS:
        time, fraction, offset = (str(tags.get(tag, "")).strip("\0 ") for tag in clock)
        if match := _TIME.match(time):
            fields = match.groupdict()
            fields |= {"f": fraction[:6]} if fraction.isdecimal() else {}
            fields |= {"z": offset} if re.fullmatch(r"[+-]\d\d:\d\d", offset) else {}
            with suppress(ValueError, OverflowError):  # a clock that was never set writes zeros
                return start_of(fields, zone)
    return None


def times_taken(files: Sequence[Segment], every: bool = False) -> list[datetime | None]:
    """Return the time in each still's tags, or None where it has none.

    A damaged file gets the time of the one before it, so that it is counted and named in its
    place. If the first sound file has no time, no other is opened, unless ``every`` is set.
    """
    first: Any = None
    for file in files:
        if isinstance(first := _attempt(file), datetime) or (first is None and not every):
            break
    if not isinstance(first, datetime):
        return [None] * len(files)
    times: list[datetime | None] = []
    with ThreadPoolExecutor(FETCHERS) as pool:
        for found in (pool.map if is_url(files[0].url) else map)(_attempt, files):
            first = found if isinstance(found, datetime) else first
            times.append(first if found else None)
    return times


def _attempt(file: Segment) -> datetime | Unreadable | None:
    try:
        return taken_at(file)
    except Unreadable as error:
        return error
