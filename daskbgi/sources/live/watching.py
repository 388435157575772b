"""Watching a live camera for a while, and keeping only samples that are spread over that time."""

import math
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np

from daskbgi.core.clock_face import timecode
from daskbgi.core.errors import InputError, Unreadable, UsageError
from daskbgi.core.frames import Frame
from daskbgi.core.sampling import ASSUMED_RATE, Footage, Request
from daskbgi.io.reading import camera_name
from daskbgi.sources import clock
from daskbgi.sources.numbered import Numbered
from daskbgi.sources.recording import Job, Problem
from daskbgi.sources.source import Source

# A method may ask for more samples after its first look, and they cannot be fetched then. So up
# to this many times as many are kept, as far as they fit in this many bytes.
RESERVE, RESERVE_BYTES = 4, 250e6
# Bytes of kept frames at most, since they are held in memory.
MOST_BYTES = 8e9
# Seconds between attempts to reconnect, and to wait for the first picture: keyframes may be rare.
RETRY_SECONDS, FIRST_SECONDS = 1.0, 60.0
# Seconds in the longest watch: a month. More is a mistyped unit.
LONGEST = 31 * 86_400

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}

Wish = Callable[[Footage], Request]


def watched(inputs: Any, duration: object, wish: Wish, reserve: bool) -> Source:
    """Return a live camera as a source, which is watched for ``duration`` when it is opened.

    ``wish`` says which frames the method wants, and ``reserve`` whether it may ask for more.
    """
    urls = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
    url = urls[0] if len(urls) == 1 else None
    if not (isinstance(url, str) and re.match(r"(rtsp|http)s?://", url, re.IGNORECASE)):
        raise UsageError("watch needs one live camera as the input: an rtsp:// or http:// URL")
    watch = partial(_Watch, url, _seconds(duration), wish, reserve)
    return Source(camera_name(url), [], Watched, watch)


def _seconds(duration: object) -> float:
    seconds: object = None
    units = r"\s*(\d+\.?\d*) *(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)\s*"
    if isinstance(duration, str) and (match := re.fullmatch(units, duration.lower())):
        seconds = float(match[1]) * _UNITS[match[2][0]]
    else:
        with suppress(UsageError):
            seconds = clock.parse(duration, "watch")
    if not (isinstance(seconds, float) and 0 < seconds <= LONGEST):
        raise UsageError(f"watch must be a time such as 30s, 2m or 1h, up to 31d, not {duration!r}")
    return seconds


class _Watch(threading.Thread):
    """Reads in a thread, so that a signal reaches the caller while FFmpeg waits for the camera."""

    def __init__(self, url: str, seconds: float, wish: Wish, reserve: bool) -> None:
        super().__init__(name="daskbgi-watch", daemon=True)
        self.url, self.seconds, self.wish, self.reserve = url, seconds, wish, reserve
        self.frames: list[Frame] = []
        self.drops: list[tuple[float, float, str]] = []
        self.failure: BaseException | None = None
        self.began, self.over = threading.Event(), threading.Event()
        self.begins: datetime | None = None
        # The clock at the first picture, and the seconds from there to the latest frame.
        self.zero, self.latest, self.seen = -math.inf, 0.0, 0
        self._next, self._spacing, self._burst, self._wanted = 0.0, 0.0, 1, 0

    def finish(self) -> None:
        """Watch, and return when the time is up. The thread then ends by itself."""
        try:
            self.start()
            if not self.began.wait(FIRST_SECONDS):
                raise Unreadable(f"it sent no picture in {FIRST_SECONDS:.0f} seconds")
            self.over.wait(self.zero + self.seconds - time.monotonic())
        finally:
            self.over.set()
        if self.failure:
            raise self.failure

    def run(self) -> None:
        try:
            while not self.over.is_set():
                try:
                    self._follow()
                except Unreadable as error:
                    if not self.began.is_set():
                        raise
                    if not self.drops or self.drops[-1][1] < math.inf:
                        self.drops.append((self.latest, math.inf, str(error)))
                    self.over.wait(RETRY_SECONDS)
        except BaseException as error:
            self.failure = error
            self.over.set()
            self.began.set()

    def _follow(self) -> None:
        from av.video.reformatter import VideoReformatter

        from daskbgi.sources.live.stream import pictures
        from daskbgi.sources.video.planes import planes_of

        reformatter, follows = VideoReformatter(), False
        with closing(pictures(self.url, lambda: self.zero + self._next)) as frames:
            for frame in frames:
                if self.over.is_set():
                    return
                if not self.began.is_set():
                    if frame is None:
                        continue
                    self._begin(frame.height, frame.width)
                self.latest = max(time.monotonic() - self.zero, self.latest + 1e-3) * bool(
                    self.seen
                )
                self.seen += 1
                if frame and self.drops and self.drops[-1][1] == math.inf:
                    self.drops[-1] = self.drops[-1][0], self.latest, self.drops[-1][2]
                if taken := frame is not None and self._is_due():
                    (one, two, three), colour = planes_of(frame, reformatter)
                    planes = one.copy(), two.copy(), three.copy()
                    self.frames.append(Frame(planes, colour, round(self.latest, 6), 0, follows))
                    self.began.set()
                follows = taken

    def _begin(self, rows: int, columns: int) -> None:
        """Plan the samples, now that the size of a frame is known."""
        frames = max(round(self.seconds * ASSUMED_RATE), 1)
        footage = Footage(rows, columns, frames, self.seconds, ASSUMED_RATE)
        request = self.wish(footage)
        count, frame_bytes = request.size(footage), rows * columns * 1.5
        if count * frame_bytes > MOST_BYTES:
            raise UsageError(f"{count:,} samples of this camera would not fit in memory")
        if self.reserve:
            count = max(count, int(min(RESERVE * count, RESERVE_BYTES / frame_bytes)))
        self._burst = request.burst
        self._spacing = self.seconds / max(count // self._burst, 1)
        if not request.places:  # every frame, of a camera that may be quicker than was assumed
            self._burst, self._spacing = 1, self.seconds / (2 * count)
        self.zero, self.begins = time.monotonic(), datetime.now().astimezone()

    def _is_due(self) -> bool:
        """Tell whether the latest frame is a sample. Those that a drop took are not made up for."""
        if not self._wanted and self._next <= self.latest < self.seconds:
            self._wanted = self._burst
        if not self._wanted:
            return False
        self._wanted -= 1
        if not self._wanted:
            self._next = (self.latest // self._spacing + 1) * self._spacing
        return True


class Watched(Numbered):
    """The samples that were kept of a live camera."""

    complete = False

    def __init__(self, name: str, make: Callable[[], _Watch], start: Any, end: Any) -> None:
        if start is not None or end is not None:
            raise UsageError("a live camera is watched from now on: give no start or end")
        watch = make()
        try:
            watch.finish()
        except Unreadable as error:
            raise InputError(f"cannot read {name}: {error}") from None
        self.frames, self.begins = list(watch.frames), watch.begins
        self.times = np.array([frame.time for frame in self.frames])
        self.follows = np.array([frame.follows for frame in self.frames])
        self.cut(name, None, None, 0)
        drops = list(watch.drops)
        silence = watch.seconds - watch.latest
        # A camera that has just gone silent has not timed out yet.
        usual = watch.latest / watch.seen
        if (not drops or drops[-1][1] < math.inf) and silence > RETRY_SECONDS + 4 * usual:
            drops.append((watch.latest, math.inf, "it does not answer"))
        self.problems = []
        for first, last, why in drops:
            last = min(last, watch.seconds)
            times = f"from {timecode(first)} to {timecode(last)}"
            seconds = round(max(last - first, 0), 3)
            self.problems.append(Problem(name, f"no picture {times}: {why}", first, seconds))
            self.lost += seconds
        seconds = max(watch.seconds - self.lost, 1 / ASSUMED_RATE)
        rows, columns = self.frames[0].planes[0].shape
        self.footage = Footage(rows, columns, watch.seen, seconds, round(watch.seen / seconds, 3))

    def job(self, numbers: list[int], neighbours: list[range]) -> Job:
        frames = [
            replace(
                self.frames[number],
                place=self.pick(number).place,
                follows=self.frames[number].follows and before == number - 1,
            )
            for before, number in zip([None, *numbers], numbers, strict=False)
        ]
        return Job(_replay, (frames,))

    def spoiled(self, requests: Sequence[Request], problems: Sequence[Problem]) -> float:
        return 0.0  # the drops are known exactly, and count as lost


def _replay(frames: list[Frame]) -> Iterator[Frame]:
    return iter(frames)
