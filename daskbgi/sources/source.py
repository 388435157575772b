"""Deciding what kind of input was given, without decoding any of it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from daskbgi.core.errors import InputError, Unreadable, UsageError
from daskbgi.io.locations import is_url, shown
from daskbgi.io.reading import Download, live_source, reaching, web_size
from daskbgi.sources import listing
from daskbgi.sources.arrays import Frames, check_frames, open_store
from daskbgi.sources.clock import Moment
from daskbgi.sources.files import (
    STILLS_PER_VIDEO,
    Segment,
    is_by_product,
    is_header,
    is_media,
    is_still,
)
from daskbgi.sources.own import own_among
from daskbgi.sources.recording import Problem, Recording, nothing_readable
from daskbgi.sources.stills import Stills
from daskbgi.store.archive import is_archive

_OUTPUT = "it is an output of daskbgi"


@dataclass(frozen=True)
class Source:
    """Footage that has been found, but not yet opened.

    Attributes
    ----------
    name
        A short name for messages.
    locations
        Every absolute path or URL; none for an array in memory.
    """

    name: str
    locations: list[str]
    _opener: Callable[[str, Any, Moment, Moment], Recording]
    _content: Any
    problems: tuple[Problem, ...] = ()
    _downloads: tuple[Download, ...] = ()

    def open(self, start: Moment = None, end: Moment = None) -> Recording:
        """Probe the footage from ``start`` to before ``end``: seconds, timecodes or dates."""
        recording = self._opener(self.name, self._content, start, end)
        recording.problems.extend(self.problems)
        if recording.scale and (frames := recording.glance()):
            recording.scale = recording.scale.fitted(frames)
        return recording


def locate(inputs: Any, zone: tzinfo | None = None) -> Source:
    """Find the footage in a path, URL, glob, folder, store or array, or in a list of them.

    ``zone`` is that of the times in names and tags which give none, if not this machine's.
    """
    if isinstance(inputs, Source):
        return inputs
    if hasattr(inputs, "shape"):
        return Source("the array", [], Frames, check_frames(inputs))
    if isinstance(inputs, str | os.PathLike | Segment):
        inputs = [inputs]
    items = list(inputs) if hasattr(inputs, "__iter__") else [inputs]
    if not items:
        raise InputError("no input was given")
    if all(hasattr(item, "shape") for item in items):
        return Source("the list of frames", [], Frames, check_frames(items))
    for item in items:
        if not isinstance(item, str | os.PathLike | Segment):
            raise UsageError(
                f"inputs must be paths and URLs, or else arrays, but one is {type(item).__name__}"
            )
    return _locate_files(items, zone)


def _locate_files(items: list[Any], zone: tzinfo | None) -> Source:
    given = items[0].url if isinstance(items[0], Segment) else items[0]
    name = shown(os.fspath(given)) + (f" and {len(items) - 1:,} more" if len(items) > 1 else "")
    files: list[Segment] = []
    named: set[str] = set()
    problems = []
    for item in items:
        if isinstance(item, Segment):
            files.append(item._replace(url=listing.absolute(item.url)))
        else:
            location = listing.absolute(item)
            if location.lower().startswith(("rtsp://", "rtsps://")):
                raise live_source(location)
            try:
                if not _is_store(location):
                    found, passed = listing.expand(location)
                    files += [one._replace(zone=zone) for one in found] if zone else found
                    problems += passed
                    named.add(location)
                elif len(items) == 1:
                    return Source(name, [location], open_store, location)
                else:
                    raise UsageError(f"the store {shown(location)} must be the only input")
            except Unreadable as error:
                problems.append(Problem(shown(location), str(error)))
        if len(files) > listing.MAX_FILES:
            raise InputError(f"{name} holds more than the limit of {listing.MAX_FILES:,} files")
    if not files:
        raise nothing_readable(name, problems)
    strays = _strays(files, named) if named else {}
    problems += [
        Problem(shown(url), reason)
        for url, reason in strays.items()
        if reason and (url in named or reason != _OUTPUT)
    ]
    stills: list[Segment] = []
    videos: list[Segment] = []
    for file in files:
        if file.url not in strays:
            (stills if is_still(file.url) else videos).append(file)
    use_stills = len(stills) > STILLS_PER_VIDEO * len(videos)
    if stills and videos:
        count, kind = (len(videos), "videos") if use_stills else (len(stills), "stills")
        problems.append(
            Problem(name, f"it mixes videos and stills: left out the {kind} ({count:,})")
        )
    files = listing.in_order(stills if use_stills else videos)
    opener = Stills if use_stills else _open_videos
    urls = [file.url for file in files]
    downloads = tuple(Download.of(url) for url in urls if url.startswith("http"))
    return Source(name, urls, opener, files, tuple(problems), downloads)


def _strays(files: list[Segment], named: set[str]) -> dict[str, str]:
    """Say which files are no footage, and why. A shell's ``*`` names all that a folder holds."""
    urls = [file.url for file in files]
    odd = [
        url
        for url in urls
        if url in named and not is_url(url) and not is_media(os.path.basename(url))
    ]
    strays = dict.fromkeys(odd if len(odd) < len(urls) else [], "by its name, it is no footage")
    names = {url: url.rpartition("/")[2] for url in urls if url not in strays}
    if any(name.endswith(".m4s") and not is_header(name) for name in names.values()):
        strays |= {url: "" for url, name in names.items() if is_header(name)}  # read with them
    made = [url for url, name in names.items() if is_by_product(name)]
    if len(made) + len(strays) < len(urls):
        strays |= dict.fromkeys(made, "the recorder made it from its footage")
    own = own_among(url for url in urls if url not in strays)
    return strays | dict.fromkeys(sorted(own), _OUTPUT)


def _is_store(location: str) -> bool:
    if is_media(os.path.basename(location)) or (is_url(location) and "?" in location):
        return False
    with reaching(location):
        if location.startswith(("http://", "https://")):
            with suppress(FileNotFoundError):  # a store's folder need not be served
                web_size(location)  # which refuses a live stream, whose server answers any path
        return is_archive(location)


def _open_videos(name: str, files: list[Segment], start: Moment, end: Moment) -> Recording:
    from daskbgi.sources.video import Videos

    return Videos(name, files, start, end)
