"""From paths, folders, globs and URLs to an ordered list of media files."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice

from daskbgi.core.errors import InputError, Unreadable
from daskbgi.io.locations import is_url, shown
from daskbgi.io.places import Entry, Place
from daskbgi.io.reading import reaching, web_size
from daskbgi.sources.files import (
    STILLS_PER_VIDEO,
    Segment,
    extension,
    is_litter,
    is_media,
    is_still,
)
from daskbgi.sources.own import own_among
from daskbgi.sources.recorders.layouts import times_in
from daskbgi.sources.recording import Problem

# Files in one input: over three months of one camera's ten-second segments.
MAX_FILES = 1_000_000
# Files in a folder that are its footage, whatever the folders inside it hold.
SURELY_FOOTAGE = 100
# How many times as many files as a series the folders beside it must hold to be the footage.
# Thumbnails, masks and edited copies come to a few times as many.
OUTNUMBER = 10
# Folders of a server that are listed at once, since each listing is mostly a wait.
LISTERS = 8


def absolute(location: str | os.PathLike[str]) -> str:
    """Return a URL as it is, and a path from the root."""
    text = os.fspath(location)
    if not text:
        raise InputError("the name of an input is empty")
    if text.startswith("file://"):
        return Place.at(text).path
    return text if is_url(text) else os.path.abspath(os.path.expanduser(text))


def expand(location: str) -> tuple[list[Segment], list[Problem]]:
    """List the media files that a file, a folder or a glob stands for, and what was passed over.

    Raises Unreadable if there are none.
    """
    passed: list[Problem] = []
    with reaching(location):
        files = list(islice(_found(location, passed), MAX_FILES + 1))
    if not files:
        raise Unreadable("no video or image was found")
    return files, passed


def in_order(files: Iterable[Segment]) -> list[Segment]:
    """Sort files by their start times if all have one, or else naturally: 2 before 10."""
    unique = list({file.url: file for file in files}.values())
    unknown = [file for file in unique if not file.begins]
    times = times_in([file.url for file in unknown], unique[0].zone)
    if times is None:
        return sorted((file._replace(begins=None) for file in unique), key=_natural)
    unique = [file for file in unique if file.begins]
    unique += [Segment(one.url, time, one.size) for one, time in zip(unknown, times, strict=True)]
    dated = [(file.begins.timestamp(), file) for file in unique if file.begins]
    if len({time for time, _ in dated}) < len(dated):  # sorting names is slow, so only for ties
        dated.sort(key=lambda pair: _natural(pair[1]))
    return [file for _, file in sorted(dated, key=lambda pair: pair[0])]


def _natural(file: Segment) -> tuple[str, str]:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), file.url.casefold()), file.url


def _found(location: str, passed: list[Problem]) -> Iterator[Segment]:
    if location.startswith(("http://", "https://")):
        yield Segment(location, size=web_size(location))
        return
    place = Place.at(location)
    if _is_folder(place):
        yield from _folder(place, place.entries(), passed)
    elif place.exists() or not glob.has_magic(place.path):
        size = place.filesystem.size(place.path) if place.is_remote else os.stat(place.path).st_size
        yield Segment(location, size=size)
    else:
        root = place
        # Brackets in the name of a real folder are no pattern.
        while glob.has_magic(root.path) and not _is_folder(root):
            root = root.parent
        pattern = place.path[len(root.path) :].replace(os.sep, "/").strip("/").split("/")
        yield from _Glob(pattern, passed).under(root)


def _is_folder(place: Place) -> bool:
    return place.filesystem.isdir(place.path) if place.is_remote else os.path.isdir(place.path)


def _is_link(place: Place) -> bool:
    return not place.is_remote and os.path.islink(place.path)


def _listings(folders: list[Place]) -> Iterator[tuple[Place, list[Entry]]]:
    if len(folders) < 2 or not folders[0].is_remote:
        return ((folder, folder.entries()) for folder in folders)
    with ThreadPoolExecutor(LISTERS) as pool:
        return zip(folders, list(pool.map(Place.entries, folders)), strict=True)


def _folder(folder: Place, entries: list[Entry], passed: list[Problem]) -> list[Segment]:
    """Return a folder's own media or that of the folders in it, whichever is the footage."""
    under = str(folder / "")
    own = [
        Segment(under + entry.name, None, entry.size)
        for entry in entries
        if not entry.is_folder and is_media(entry.name)
    ]
    inner = [folder / one.name for one in entries if one.is_folder and not is_litter(one.name)]
    inner = [place for place in inner if not _is_link(place)]
    if len(own) >= SURELY_FOOTAGE or not inner:
        return own
    notes: list[Problem] = []
    names = {place.name.lower(): place for place in inner}
    if "input" in names and (truth := names.get("groundtruth") or names.get("gt")):
        inner.remove(truth)  # as in CDnet and the other public data sets
        notes.append(Problem(shown(str(truth)), "it holds the true masks, and no footage"))
    deeper: list[Segment] = []
    with suppress(OSError if own else Unreadable):  # what lies beside footage need not be readable
        for place, listing in _listings(inner):
            if len(deeper) <= MAX_FILES:
                deeper += _folder(place, listing, notes)
    if own and deeper:
        outputs = own_among(file.url for file in own + deeper)
        own, deeper = ([one for one in files if one.url not in outputs] for files in (own, deeper))
    if own and not (deeper and _outweighs(deeper, own)):
        if deeper:
            reason = (
                f"it has footage of its own: left out the files in its folders ({len(deeper):,})"
            )
            passed.append(Problem(shown(str(folder)), reason))
        return own
    passed += [Problem(shown(one.url), "the footage is in the folders beside it") for one in own]
    passed += notes
    return deeper


def _outweighs(deeper: list[Segment], own: list[Segment]) -> bool:
    """Tell whether a folder's own files are strays beside those in the folders inside it."""
    videos, own_videos = (sum(not is_still(one.url) for one in files) for files in (deeper, own))
    if own_videos:
        return videos > OUTNUMBER * own_videos
    if len(own) <= STILLS_PER_VIDEO * videos:
        return True
    is_series = len({re.sub(r"\d+", "0", file.url) for file in own}) < len(own)
    return len(deeper) > (OUTNUMBER if is_series else 1) * len(own)


class _Glob:
    """A pattern, as the names between its slashes. ``**`` is any number of folders."""

    def __init__(self, pattern: list[str], passed: list[Problem]) -> None:
        self.pattern, self.passed = pattern, passed
        self.followed: set[str] = set()

    def under(self, root: Place) -> Iterator[Segment]:
        if not root.is_remote:
            self.followed.add(os.path.realpath(root.path))
        return self._match(root, root.entries(), self.pattern)

    def _match(self, folder: Place, entries: list[Entry], names: list[str]) -> Iterator[Segment]:
        name, rest = names[0], names[1:]
        if name == "**":
            yield from self._match(folder, entries, rest or ["*"])
            inner = [folder / one.name for one in entries if self._fits(one, "*", True)]
            for place, listing in _listings(list(filter(self._is_new, inner))):
                yield from self._match(place, listing, names)
            return
        if rest or "**" not in self.pattern:
            inner = [folder / one.name for one in entries if self._fits(one, name, True)]
            for place, listing in _listings(inner):
                yield from (
                    self._match(place, listing, rest)
                    if rest
                    else _folder(place, listing, self.passed)
                )
        if not rest:
            # The extension matches in either case, as cameras mix .JPG and .jpg.
            name = re.sub(r"(?<=\.)\w+$", lambda end: _any_case(end[0]), name)
            for one in entries:
                wanted = is_media(one.name) or extension(one.name) == extension(names[0])
                spelled = one.name == names[0] and not one.is_folder
                if spelled or (wanted and self._fits(one, name, False)):
                    yield Segment(str(folder / one.name), size=one.size)

    @staticmethod
    def _fits(entry: Entry, name: str, is_folder: bool) -> bool:
        """Litter fits only where the pattern spells out its name."""
        fits = entry.name == name or (fnmatchcase(entry.name, name) and not is_litter(entry.name))
        return fits and entry.is_folder == is_folder

    def _is_new(self, folder: Place) -> bool:
        """Follow a link only to a folder that is neither above nor inside one that is searched."""
        if not _is_link(folder):
            return True
        target = os.path.realpath(folder.path)
        if any(os.path.commonpath([target, one]) in (target, one) for one in self.followed):
            return False
        self.followed.add(target)
        return True


def _any_case(text: str) -> str:
    return "".join(f"[{letter.lower()}{letter.upper()}]" for letter in text)
