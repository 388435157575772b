"""From paths, folders, globs and URLs to an ordered list of media files."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from daskbgi.core.errors import InputError, Unreadable
from daskbgi.io.locations import is_url
from daskbgi.io.places import Place
from daskbgi.io.reading import reaching
from daskbgi.sources.clock import time_in_name
from daskbgi.sources.own import is_own

# Files in one input: over three months of one camera's ten-second segments.
MAX_FILES = 1_000_000

_STILLS = re.compile("jpg|jpeg|jpe|jfif|png|tif|tiff|bmp|webp|gif|avif|pgm|ppm|pnm|jp2")
_VIDEOS = re.compile(
    "mp4|m4v|mov|3gp|mkv|webm|avi|ts|mts|m2ts|mpg|mpeg|vob|ps|m2v|h264|264|avc|h265|265|hevc|"
    "mjpg|mjpeg|dav|flv|wmv|asf|ogv|mxf|nut|y4m|ivf"
)
# Hidden files, NAS thumbnails, and ZoneMinder's marked-up copies of its frames.
_LITTER = re.compile(
    r"\..*|@eaDir|__MACOSX|\d+-analyse\.jpg|(snapshot|alarm|objdetect)(-\d+x\d+)?\.jpg"
)


class Segment(NamedTuple):
    """A file and, where the caller knows them, its start time and its size in bytes."""

    url: str
    begins: datetime | None = None
    size: int | None = None


def extension(location: str) -> str:
    """Return the lower-case extension of a path or URL, without its dot."""
    if location.startswith(("http://", "https://")):
        location = location.partition("?")[0]
    return location.rpartition(".")[2].lower()


def absolute(location: str | os.PathLike[str]) -> str:
    """Return a URL as it is, and a path from the root."""
    text = os.fspath(location)
    if not text:
        raise InputError("the name of an input is empty")
    if text.startswith("file://"):
        return Place.at(text).path
    return text if is_url(text) else os.path.abspath(os.path.expanduser(text))


def expand(location: str) -> list[Segment]:
    """List the media files that a file, a folder or a glob stands for, or raise Unreadable."""
    with reaching(location):
        found = _remote(location) if is_url(location) else _local(location)
        files = list(islice(found, MAX_FILES + 1))
    if not files:
        raise Unreadable("no video or image was found")
    if files[0].url == location and files[0].size == 0:
        raise Unreadable("the file is empty")
    return files


def in_order(files: Iterable[Segment]) -> list[Segment]:
    """Sort files by their start times if all have one, or else naturally: 2 before 10."""
    unique = {file.url: file for file in files}.values()
    dated = []
    for url, begins, size in unique:
        if not (begins := begins or time_in_name(url)):
            return sorted((file._replace(begins=None) for file in unique), key=_natural)
        dated.append((begins.timestamp(), Segment(url, begins, size)))
    if len({time for time, _ in dated}) < len(dated):  # sorting names is slow, so only for ties
        dated.sort(key=lambda pair: _natural(pair[1]))
    return [file for _, file in sorted(dated, key=lambda pair: pair[0])]


def is_litter(name: str) -> bool:
    """Tell whether a file or folder of this name is a by-product and not footage."""
    return _LITTER.fullmatch(name) is not None


def is_media(name: str) -> bool:
    """Tell whether a file of this name, found in a folder, is footage."""
    return bool(is_still(name) or _VIDEOS.fullmatch(extension(name))) and not is_litter(name)


def is_still(location: str) -> bool:
    """Tell an image from a video by its name."""
    return _STILLS.fullmatch(extension(location)) is not None


def _natural(file: Segment) -> tuple[str, str]:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), file.url.casefold()), file.url


def _local(path: str) -> Iterator[Segment]:
    if os.path.isdir(path):
        yield from _local_folder(path)
    elif os.path.lexists(path) or not glob.has_magic(path):
        yield Segment(path, size=os.stat(path).st_size)
    else:
        root = path
        while not os.path.isdir(root):  # brackets in the name of a real folder are no pattern
            root = os.path.dirname(root)
        pattern = os.path.relpath(path, root)
        for match in glob.iglob(_any_case(pattern), root_dir=root, recursive=True):
            if os.path.isdir(full := os.path.join(root, match)):
                if "**" not in pattern and not is_litter(os.path.basename(match)):
                    yield from _local_folder(full)
            elif _matches(match, pattern):
                yield Segment(full)


def _any_case(pattern: str) -> str:
    """Let the extension in a glob match either case, as cameras mix .JPG and .jpg."""
    return re.sub(
        r"(?<=\.)\w+$", lambda end: "".join(f"[{c.lower()}{c.upper()}]" for c in end[0]), pattern
    )


def _matches(path: str, pattern: str) -> bool:
    """Keep media, and files of any other extension or name that the glob spells out."""
    names = path.replace(os.sep, "/").split("/")
    wanted = is_media(names[-1]) or extension(path) == extension(pattern)
    spelled = pattern.replace(os.sep, "/").split("/")
    return wanted and not any(is_litter(name) and name not in spelled for name in names)


def _local_folder(folder: str) -> Iterator[Segment]:
    """Yield a folder's own media or, if it has none but outputs, that of the folders in it."""
    folders, media = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                if not (entry.is_symlink() or is_litter(entry.name) or entry.name == "lost+found"):
                    folders.append(entry.path)
            elif is_media(entry.name):
                media.append(entry.path)
                yield Segment(entry.path)
    if folders and all(map(is_own, media)):
        for inner in folders:
            yield from _local_folder(inner)


def _remote(url: str) -> Iterator[Segment]:
    place = Place.at(url)
    if not place.is_remote:
        yield from _local(place.path)
        return
    filesystem, path = place.filesystem, place.path
    if url.startswith(("http://", "https://")) or filesystem.isfile(path):
        yield Segment(url, size=filesystem.size(path))
        return
    if glob.has_magic(path) and not filesystem.isdir(path):
        root, pattern = re.split(r"[*?[]", path)[0].rpartition("/")[0], path
        found = filesystem.glob(_any_case(path), detail=True)
    else:
        root, pattern = path.rstrip("/"), ""
        if not (found := filesystem.find(root, detail=True)):
            raise FileNotFoundError(url)
    files = {
        name: Segment(place.prefix + name.lstrip("/"), size=entry["size"])
        for name, entry in found.items()
        if entry["type"] == "file" and _matches(name[len(root) + 1 :], pattern)
    }
    top = [file for name, file in files.items() if name.rpartition("/")[0] == root]
    deep = pattern or len(top) == len(files) or all(is_own(file.url) for file in top)
    yield from files.values() if deep else top
