"""Telling footage from whatever lies beside it, by name."""

import os
import re
from datetime import datetime, tzinfo
from typing import NamedTuple

# Recorders leave a few snapshots beside each video; with more stills than this a video, the
# stills are the footage and the videos were made from them.
STILLS_PER_VIDEO = 10

_STILLS = {
    *("jpg", "jpeg", "jpe", "jfif", "png", "tif", "tiff", "bmp", "webp", "gif", "avif"),
    *("heic", "heif", "hif", "pbm", "pgm", "ppm", "pnm", "jp2", "j2k", "j2c", "jpc"),
}
_MEDIA = _STILLS | {
    *("mp4", "m4v", "m4s", "mov", "3gp", "mkv", "webm", "avi", "ts", "mts", "m2ts", "mpg", "mpeg"),
    *("vob", "ps", "m2v", "h264", "264", "avc", "h265", "265", "hevc", "mjpg", "mjpeg", "dav"),
    *("flv", "wmv", "asf", "ogv", "mxf", "nut", "y4m", "ivf"),
}
_LITTER = re.compile(
    # Hidden files, and what disks and NAS shares keep for themselves and often let nobody read.
    r"\..*|@eaDir|__MACOSX|lost\+found|#recycle|#snapshot|\$RECYCLE\.BIN|System Volume Information"
    # ZoneMinder's marked-up copies of its frames.
    r"|\d+-analyse\.jpg|(snapshot|alarm|objdetect)(-\d+x\d+)?\.jpg"
)

# What recorders write beside their recordings: Motion's link to its latest picture and its pictures
# of the moving pixels.
_BY_PRODUCT = re.compile(r"lastsnap\.\w+|[^.]*-\d{14}(-\d+)?m\.\w+")
_HEADER = re.compile(r"init(-stream\d+)?\.(mp4|m4s)")


class Segment(NamedTuple):
    """A file and, where the caller knows them, its start time and its size in bytes.

    ``zone`` is that of a time in its name or its tags, if not this machine's.
    """

    url: str
    begins: datetime | None = None
    size: int | None = None
    zone: tzinfo | None = None


def extension(location: str) -> str:
    """Return the lower-case extension of a path or URL, without its dot."""
    if location.startswith(("http://", "https://")):
        location = location.partition("?")[0]
    return location.rpartition(".")[2].lower()


def is_litter(name: str) -> bool:
    """Tell whether a file or folder of this name is a by-product and not footage."""
    return _LITTER.fullmatch(name) is not None


def is_media(name: str) -> bool:
    """Tell whether a file of this name, found in a folder, is footage."""
    return extension(name) in _MEDIA and not is_litter(name)


def is_still(location: str) -> bool:
    """Tell an image from a video by its name."""
    return extension(location) in _STILLS


def is_by_product(name: str) -> bool:
    """Tell a picture or video that a recorder made from its footage."""
    return _BY_PRODUCT.fullmatch(name) is not None


def is_header(name: str) -> bool:
    """Tell whether a file of this name is the header of the fragments beside it."""
    return _HEADER.fullmatch(name) is not None


def headers_of(fragment: str) -> list[str]:
    """Return where the header of an .m4s fragment may be, as HLS and DASH name it."""
    folder, _, name = fragment.replace(os.sep, "/").rpartition("/")
    stream = re.match(r"chunk(-stream\d+)-", name)
    names = [f"init{stream[1]}.m4s"] if stream else ["init.mp4", "init.m4s"]
    return [f"{folder}/{one}" for one in names]
