"""Cutting footage that was listed once into pieces of time, each an input of its own.

Times here are wall-clock seconds: those since 1970 that the camera's clock showed, with no regard
to zones or summer time. Footage without a clock counts from its start.
"""

import copy
import hashlib
from abc import ABC, abstractmethod
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.io.locations import shown
from daskbgi.sources.arrays import Frames
from daskbgi.sources.clock import EPSILON, Moment
from daskbgi.sources.files import Segment, is_still
from daskbgi.sources.listing import in_order
from daskbgi.sources.recorders.layouts import has_time
from daskbgi.sources.recording import Problem, Recording
from daskbgi.sources.source import Source
from daskbgi.sources.stills import Stills
from daskbgi.sources.stills.exif import times_taken

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Piece(NamedTuple):
    """The footage of ``source`` from ``start`` to before ``end`` seconds.

    Attributes
    ----------
    amount
        A number that grows when footage is added to the piece, and falls when some is deleted.
    files
        The name and size of each file, in time order.
    """

    source: Source
    start: float | None
    end: float | None
    amount: float
    files: list[tuple[str, int]]


class Reel(ABC):
    """Opened footage, laid out in time.

    Attributes
    ----------
    walls
        When each of its files or frames begins. These times never fall.
    last
        The time of its last frame.
    origin
        What the times count from, or "" if they are those of a wall clock.
    zone
        The zone of that clock when the footage begins.
    """

    walls: Array
    last: float
    origin: str
    zone: tzinfo | None

    @abstractmethod
    def piece(self, first: float, stop: float) -> Piece | None:
        """Return the footage from ``first`` to before ``stop``, or None if there is surely none."""

    def _between(self, first: float, stop: float) -> list[int]:
        return np.searchsorted(self.walls, [first - EPSILON, stop - EPSILON]).tolist()


def wall_seconds(moment: datetime, zone: tzinfo | None) -> float:
    """Return what the clock showed at a moment: in ``zone``, or else in the moment's own."""
    local = moment.astimezone(zone) if zone and moment.tzinfo else moment
    return local.replace(tzinfo=UTC).timestamp()


def dated_part(source: Source) -> Source | None:
    """Leave out the few files, such as a logo, whose lack of a time costs all the others theirs.

    Returns None unless most of the files have times in their names or tags.
    """
    files: list[Segment] = source._content
    dated = [file for file in files if has_time(file.url)]
    if 2 * len(dated) <= len(files) and is_still(files[0].url):
        pairs = zip(files, times_taken(files, every=True), strict=True)
        dated = [file._replace(begins=time) for file, time in pairs if time]
    if not len(files) < 2 * len(dated) < 2 * len(files) or not (dated := in_order(dated))[0].begins:
        return None
    urls = [file.url for file in dated]
    strays = sorted(set(source.locations) - set(urls))
    problems = (Problem(shown(url), "it has no time, unlike the other files") for url in strays)
    return replace(source, locations=urls, _content=dated, problems=(*source.problems, *problems))


def reel_of(source: Source, recording: Recording, zone: tzinfo | None) -> Reel:
    """Lay out a source, given the ``recording`` that opening all of it gave."""
    if isinstance(recording, Frames):
        return _FrameReel(source, recording, zone)
    if isinstance(recording, Stills):
        return _StillReel(source, recording, zone)
    return _VideoReel(source, recording, zone)


class _FileReel(Reel):
    def __init__(self, source: Source, files: list[Segment], times: Any, dated: bool) -> None:
        self.source, self.files = source, files
        # The hour that repeats when summer time ends stays in the period that it first reached.
        self.walls = np.maximum.accumulate(times)
        self.last = float(self.walls[-1])
        self.origin = "" if dated else shown(files[0].url)
        self.zone = files[0].begins.tzinfo if files[0].begins else None

    def _of(self, files: list[Segment], start: float | None, end: float | None) -> Piece:
        name = shown(files[0].url) + (f" and {len(files) - 1:,} more" if files[1:] else "")
        urls = [file.url for file in files]
        source = replace(
            self.source, name=name, locations=urls, _content=files, problems=(), _downloads=()
        )
        sizes = [(shown(file.url), file.size or 0) for file in files]
        return Piece(source, start, end, sum(size + 1 for _, size in sizes), sizes)


class _StillReel(_FileReel):
    def __init__(self, source: Source, stills: Stills, zone: tzinfo | None) -> None:
        listed = {file.url: file for file in source._content}
        pairs = zip(stills.urls, stills.taken, strict=True)
        files = [listed[url]._replace(begins=taken) for url, taken in pairs]
        times: Any = [wall_seconds(file.begins, zone) for file in files if file.begins]
        # A clock dates whole files. Without one, a stack may be cut between its pages.
        self.firsts = np.arange(len(files) + 1) if times else stills.firsts
        super().__init__(source, files, times or stills.times, bool(times))

    def piece(self, first: float, stop: float) -> Piece | None:
        low, high = self._between(first, stop)
        if low == high:
            return None
        head, tail = (np.searchsorted(self.firsts, [low, high - 1], "right") - 1).tolist()
        zero = float(self.walls[self.firsts[head]])
        start = first - zero if low > self.firsts[head] else None
        end = stop - zero if high < self.firsts[tail + 1] else None
        piece = self._of(self.files[head : tail + 1], start, end)
        return piece._replace(amount=piece.amount + high - low)


class _VideoReel(_FileReel):
    def __init__(self, source: Source, videos: Any, zone: tzinfo | None) -> None:
        line, begins = videos.timeline, videos.begins or _EPOCH
        files = source._content
        if not line.dated:
            pairs = zip(line.files, line.starts.tolist(), strict=True)
            files = [file._replace(begins=begins + timedelta(seconds=at)) for file, at in pairs]
        zone = zone if videos.begins else None
        self.moments = np.array([file.begins.timestamp() for file in files])
        self.shown = np.array([wall_seconds(file.begins, zone) for file in files])
        super().__init__(source, files, self.shown, bool(videos.begins))
        ends = begins.timestamp() + videos.window[1]
        self.last = max(self.last, float(self.shown[-1] + ends - self.moments[-1]))

    def piece(self, first: float, stop: float) -> Piece | None:
        low, high = self._between(first, stop)
        if low and (low == high or self.walls[low] > first + EPSILON):
            # The file before may reach into this time. So may all that share its start.
            low = int(np.searchsorted(self.moments, self.moments[low - 1]))
        if low == high:
            return None
        start = float(first - self.shown[low])
        end = float(self.moments[high - 1] - self.moments[low] + stop - self.shown[high - 1])
        piece = self._of(self.files[low:high], start if start > 0 else None, end)
        return piece._replace(amount=piece.amount * (stop - first))


class _FrameReel(Reel):
    def __init__(self, source: Source, frames: Frames, zone: tzinfo | None) -> None:
        self.source, self.recording, self.walls = source, frames, frames.times
        if begins := frames.begins:
            moments = (begins + timedelta(seconds=time) for time in frames.times.tolist())
            self.walls = np.maximum.accumulate([wall_seconds(one, zone) for one in moments])
        self.last = float(self.walls[-1])
        if source.locations:
            self.name = shown(source.locations[0])
        else:
            digest = hashlib.sha256(np.asarray(frames.frames[0]).tobytes()).hexdigest()
            self.name = f"the array {digest[:8]}"
        self.origin, self.zone = ("", begins.tzinfo) if begins else (self.name, None)

    def piece(self, first: float, stop: float) -> Piece | None:
        low, high = self._between(first, stop)
        if low == high:
            return None
        whole, files = self.recording, [(self.name, 0)]
        if not hasattr(whole.frames, "array"):  # in memory, so a task gets only its own frames
            source = Source(self.source.name, [], Frames, whole.frames[low:high])
            return Piece(source, None, None, high - low, files)
        end = float(whole.times[high]) if high < len(whole.times) else None
        source = Source(self.source.name, [], _cut_again, whole)
        return Piece(source, float(whole.times[low]), end, high - low, files)


def _cut_again(name: str, whole: Frames, start: Moment, end: Moment) -> Frames:
    """Take a part of a store without checking all its files again."""
    part = copy.copy(whole)
    part._load(name, whole.frames, start, end, whole.footage.rate)
    return part
