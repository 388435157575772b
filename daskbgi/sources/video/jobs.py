"""What a job does: visit files, turn their pictures into frames, and fall back on neighbours."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from daskbgi.core.clock_face import timecode
from daskbgi.core.errors import Unreadable
from daskbgi.core.frames import Array, Frame
from daskbgi.core.levels import LevelScale
from daskbgi.io.locations import shown
from daskbgi.sources.recording import Problem
from daskbgi.sources.video.demuxer import open_video
from daskbgi.sources.video.facts import START, VideoFacts
from daskbgi.sources.video.planes import FrameMaker
from daskbgi.sources.video.probe import probe
from daskbgi.sources.video.reader import Loss, Reader, key_picture
from daskbgi.sources.video.wants import Latitude, Want, choose, stretch


class Order(NamedTuple):
    """What is asked of a file, in shares of it from 0 to 1, so that it need not be probed yet.

    Either a ``burst`` at each of ``shares`` or, if that is None, all the frames in ``piece``.
    """

    shares: tuple[float, ...] | None
    burst: int = 1
    latitude: Latitude = Latitude(0, 0, 0)
    piece: tuple[float, float] = (0, 1)


@dataclass(frozen=True)
class FileShare:
    """One file's part in a recording.

    Attributes
    ----------
    start, room
        When it starts in the recording, and the seconds until the next file does.
    window
        The recording's window: from the first time, to before the second.
    places
        The places of its first and last frames in that window.
    """

    url: str
    size: int | None
    start: float
    room: float
    window: tuple[float, float]
    clip: VideoFacts
    places: tuple[float, float] = (0, 1)

    @property
    def scale(self) -> float:
        """The factor on its own times that ends it before the next file starts."""
        fits = self.clip.last + self.clip.timing.step / 2 < self.room
        return 1.0 if fits else self.room / self.clip.length

    @property
    def limits(self) -> tuple[float, float]:
        """The recording's window in its own time."""
        first, stop = ((time - self.start) / self.scale for time in self.window)
        return first, stop

    @cached_property
    def spans(self) -> Array:
        """Its own first and last times in each unbroken stretch of the window, (stretches, 2)."""
        return np.array(self.clip.spans(*self.limits)).reshape(-1, 2)

    @cached_property
    def played(self) -> Array:
        """The same as ``spans``, in seconds of playing with the gaps left out."""
        lengths = self.spans[:, 1] - self.spans[:, 0]
        ends = np.cumsum(lengths + self.clip.timing.step) - self.clip.timing.step
        return np.stack([ends - lengths, ends], axis=1)

    def time_at(self, share: float) -> float:
        """Return its own time at a share of its part, never one inside a gap."""
        played = share * self.played[-1, 1]
        span = np.searchsorted(self.played[:, 1] + self.clip.timing.step / 2, played)
        return float(np.interp(played, self.played[span], self.spans[span]))

    def place_at(self, time: float) -> float:
        """Return the place in the recording of one of its own times."""
        return float(self.places_at(np.asarray(time)))

    def places_at(self, times: Array) -> Array:
        """Return the places of many such times."""
        shares = np.interp(times, self.spans.flat, self.played.flat) / (self.played[-1, 1] or 1)
        return self.places[0] + shares * (self.places[1] - self.places[0])

    def wants(self, order: Order) -> list[Want]:
        """Work out which frames serve ``order``."""
        window = float(self.spans[0, 0]), float(self.spans[-1, 1])
        if order.shares is None:
            begin = self.time_at(order.piece[0]) if order.piece[0] > 0 else -math.inf
            end = self.time_at(order.piece[1]) if order.piece[1] < 1 else math.inf
            return stretch(self.clip, max(self.limits[0], 0), begin, end)
        ends = [share for share in (0, 1) if self.places[share] == share]
        return [
            choose(
                self.clip, window, self.time_at(share), order.burst, order.latitude, share in ends
            )
            for share in order.shares
        ]


class Visit(NamedTuple):
    """A job's business with one file: ``wants`` if it has been probed, and else an ``order``.

    If the file gives no frame, the first of ``spares`` that does gets the order in its place.
    """

    part: FileShare
    order: Order
    wants: tuple[Want, ...] | None = None
    spares: tuple[FileShare, ...] = ()


def read_videos(
    visits: tuple[Visit, ...], strict: bool, scale: LevelScale | None
) -> Iterator[Frame | Problem]:
    """Yield the frames and problems of a job."""
    make = FrameMaker(scale)
    for visit in visits:
        for attempt in (visit, *(Visit(spare, visit.order) for spare in visit.spares)):
            served = False
            try:
                for item in _read(attempt, strict, make):
                    served |= isinstance(item, Frame)
                    yield item
            except Unreadable as error:
                yield Problem(shown(attempt.part.url), str(error), attempt.part.start)
            if served:
                break


def _read(visit: Visit, strict: bool, make: FrameMaker) -> Iterator[Frame | Problem]:
    part, name = visit.part, shown(visit.part.url)
    with open_video(part.url, part.size) as demuxer:
        if visit.wants is not None:
            demuxer.timing, wants = part.clip.timing, list(visit.wants)
        else:
            # A file's first frame, which is all that most samples of a long recording need, is
            # read without probing.
            if visit.order[:2] == ((0,), 1) and (picture := key_picture(demuxer, START, strict)):
                yield make(picture.frame, round(part.start, 6), part.places[0])
                return
            part = replace(part, clip=probe(demuxer))
            if part.clip.flaw:
                yield Problem(name, part.clip.flaw, part.start + part.clip.length, part.clip.lost)
            wants = part.wants(visit.order) if len(part.spans) else []
        for item in Reader(demuxer, *part.limits, strict).read(wants):
            time = item.time if isinstance(item, Loss) else item.picture.time
            overall = round(part.start + time * part.scale, 6)
            if isinstance(item, Loss):
                until = "its end" if item.until is None else timecode(item.until)
                seconds = max(min(item.until or part.clip.length, part.limits[1]) - time, 0)
                yield Problem(name, f"damaged from {timecode(time)} to {until}", overall, seconds)
            else:
                yield make(item.picture.frame, overall, part.place_at(time), item.follows)
