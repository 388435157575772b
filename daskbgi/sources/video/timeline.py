"""Laying files end to end as one recording, while opening only a few of them."""

import math
import os
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from daskbgi.core.errors import Unreadable
from daskbgi.core.frames import Array
from daskbgi.io.locations import is_url, shown
from daskbgi.sources import clock
from daskbgi.sources.files import Segment
from daskbgi.sources.recording import Problem, nothing_readable
from daskbgi.sources.video.activity import LISTED_FRAMES
from daskbgi.sources.video.demuxer import Demuxer, open_video
from daskbgi.sources.video.facts import UNKNOWN, VideoFacts
from daskbgi.sources.video.jobs import FileShare
from daskbgi.sources.video.planes import appearance
from daskbgi.sources.video.probe import probe
from daskbgi.sources.video.reader import TRIES, Reader, Taken
from daskbgi.sources.video.wants import Latitude, choose

# Up to this many files are all probed, since nearly all of them will be sampled anyway.
FEW_FILES = 16
# Files probed inside a longer series, to learn how long a file of a given size lasts.
MODELS = 3
# Factor by which files of one length differ in size, between a busy day and a still night.
SIZE_SPREAD = 3
# Files that last this many times as long as their names leave room for are numbered, not dated.
OVERLAP = 4


class Timeline:
    """The files that a window touches, with when each starts and how long it lasts.

    Attributes
    ----------
    files, starts, lengths, rooms
        For each file. Lengths are guesses where ``clips`` lacks the file; a room is the time
        until the next file starts.
    clips
        What probing found, by URL. The first and last files are always in it.
    first, stop
        The window, in seconds from the start of the first of all files.
    lost
        The seconds of it that are in ``bad`` files, as far as their neighbours suggest.
    """

    def __init__(
        self, name: str, files: list[Segment], start: clock.Moment, end: clock.Moment
    ) -> None:
        self.begins = files[0].begins
        self.first, self.stop = clock.resolve(start, end, self.begins)
        self.clips: dict[str, VideoFacts] = {}
        self.bad: dict[str, Problem] = {}
        moments = [file.begins for file in files if file.begins]
        dated = bool(moments) and moments[0] != moments[-1]
        if dated:
            starts = clock.offsets(moments, None)
            rooms = np.diff(starts, append=math.inf)
            near = np.flatnonzero((starts < self.stop) & (starts + rooms > self.first)).tolist()
            lengths = np.zeros(len(files))
            lengths[near] = self._lengths([files[i] for i in near], rooms[near])
            probed = [i for i in near if files[i].url in self.clips and rooms[i] < math.inf]
            dated = not probed or any(lengths[probed] <= OVERLAP * rooms[probed])
        if not dated:
            lengths = self._lengths(files, None)
            starts = np.cumsum(lengths) - lengths
            rooms = np.append(lengths[:-1], math.inf)
        self.files, self.dated = files, dated
        self.starts, self.lengths, self.rooms = starts, lengths, rooms
        inside = (lengths > 0) & (starts < self.stop) & (starts + lengths > self.first)
        kept = np.flatnonzero(inside).tolist()
        for edge in (0, -1):
            while kept and not (
                self._probe(files[kept[edge]]) and len(self.part(kept[edge]).spans)
            ):
                kept.pop(edge)
        kept = [index for index in kept if files[index].url not in self.bad]
        if not kept:
            asked = np.flatnonzero(dated & (self.first <= starts) & (starts < self.stop))
            lost = [self.bad[files[i].url] for i in asked if files[i].url in self.bad]
            if lost or (self.bad and not self.clips):
                raise nothing_readable(name, lost or list(self.bad.values()))
            final = self._probe(files[-1])
            length = starts[-1] + (final.length if final else 0)
            raise clock.empty_window(name, self.first, length, self.begins)
        self.lost = self._lost(dated) if self.bad else 0.0
        for index, file in enumerate(files if self.bad else []):
            if problem := self.bad.get(file.url):
                self.bad[file.url] = replace(problem, time=float(starts[index]))
        self.files = [files[index] for index in kept]
        self.starts, self.lengths, self.rooms = starts[kept], lengths[kept], rooms[kept]

    def _lost(self, dated: bool) -> float:
        """Estimate the seconds of the window that are in files which could not be opened."""
        sizes = np.array([_size(file) or 0 for file in self.files], float)
        sound = [
            (clip.length, sizes[n])
            for n, file in enumerate(self.files)
            if (clip := self.clips.get(file.url))
        ]
        seconds, size = np.sum(sound, axis=0)
        bad = np.array([file.url in self.bad for file in self.files])
        usual, starts = float(np.median([length for length, _ in sound])), self.starts[bad]
        # Damage may have shortened a file, so only one that is far larger than usual is longer.
        by_size = sizes[bad] * seconds / (size or math.inf)
        lengths = np.where(by_size > SIZE_SPREAD * usual, by_size, usual)
        if not dated:
            return float(lengths[(self.first <= starts) & (starts < self.stop)].sum())
        rooms = self.rooms[bad]
        lengths = np.where(rooms <= 1.1 * np.maximum(lengths, by_size), rooms, lengths)
        inside = np.minimum(starts + lengths, self.stop) - np.maximum(starts, self.first)
        return float(inside.clip(0).sum())

    def probed(self, index: int) -> bool:
        """Tell whether a file has been probed."""
        return self.files[index].url in self.clips

    def part(self, index: int) -> FileShare:
        """Return a file's part. Until it is probed, its clip says only how long it may be."""
        (url, _, size, _), length = self.files[index], float(self.lengths[index])
        clip = self.clips.get(url) or VideoFacts(UNKNOWN, 0, length, length)
        window = self.first, self.stop
        return FileShare(
            url, size, float(self.starts[index]), float(self.rooms[index]), window, clip
        )

    def _probe(self, file: Segment, listed: int = 0) -> VideoFacts | None:
        url = file.url
        if url not in self.clips and url not in self.bad:
            try:
                with open_video(url, file.size) as demuxer:
                    clip = probe(demuxer, listed)
                    if not self.clips:
                        frame, self.strict = _first_picture(demuxer, clip)
                        self.size, self.scale, self.tags = appearance(frame, demuxer.stream)
                    self.clips[url] = clip
            except Unreadable as error:
                self.bad[url] = Problem(shown(url), str(error))
        return self.clips.get(url)

    def _lengths(self, files: list[Segment], rooms: Array | None) -> Array:
        """Return the seconds in each file: probed, guessed, or 0 if it is known to be bad."""
        sizes = np.array([_size(file) for file in files], float)
        for index in np.flatnonzero(sizes == 0).tolist():
            self.bad[files[index].url] = Problem(shown(files[index].url), "the file is empty")
        few = len(files) <= FEW_FILES
        listed = LISTED_FRAMES // len(files) if few and files else 0
        models: list[int] = []
        for part in np.array_split(np.arange(len(files)), max(len(files), 1) if few else MODELS):
            models += islice((i for i in part.tolist() if self._probe(files[i], listed)), 1)
        known = np.array([self.clips[files[index].url].length for index in models])
        lengths = np.zeros(len(files))
        if models and not few:
            usual = float(np.median(known))
            rate = np.nansum(sizes[models]) / known.sum()
            lengths = np.nan_to_num(sizes / (rate or math.nan), nan=usual)
            if np.ptp(known) < usual / 10:  # the recorder cuts its files by time
                lengths[(usual < lengths * SIZE_SPREAD) & (lengths < usual * SIZE_SPREAD)] = usual
                # What is far smaller is cut short, and would be too short to be sampled.
                small = np.flatnonzero(lengths * SIZE_SPREAD <= usual)[:FEW_FILES]
                for index in small.tolist():
                    self._probe(files[index])
            if rooms is not None:
                unbroken = (rooms <= 2 * lengths) | (rooms <= 1.1 * known.min())
                lengths[unbroken] = rooms[unbroken]
            lengths[[file.url in self.bad for file in files]] = 0
        lengths[models] = known
        return lengths


def _size(file: Segment) -> int | None:
    if file.size is None and not is_url(file.url):
        with suppress(OSError):
            return os.stat(file.url).st_size
    return file.size


def _first_picture(demuxer: Demuxer, clip: VideoFacts) -> tuple[Any, bool]:
    """Return the first sound frame of a file, and whether its decoder may be strict.

    Some cameras make a harmless slip in every frame, which a strict decoder takes for damage.
    """
    times = np.linspace(0, clip.last, TRIES).tolist()
    for strict in (True, False):
        for time in times:
            want = choose(clip, (0, clip.last), time, 1, Latitude(0, clip.gop, 0), False)
            for item in Reader(demuxer, 0, math.inf, strict).read([want]):
                if isinstance(item, Taken):
                    return item.picture.frame, strict
        demuxer.rewind()
    raise Unreadable("no frame of it can be decoded")
