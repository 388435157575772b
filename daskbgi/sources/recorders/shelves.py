"""Choosing the recordings that serve one camera's day, or its hours."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

from daskbgi.core.errors import InputError
from daskbgi.io.places import Place
from daskbgi.sources.files import STILLS_PER_VIDEO, is_still
from daskbgi.sources.recorders.catalogue import Catalogue, Item
from daskbgi.sources.recorders.days import Window

# Seconds before a window within which to look for a recording that reaches into it.
LOOK_BACK = 7 * 86_400

# Remote file systems whose modification times are those of the recording, and not of an upload.
_KEEP_TIMES = ("sftp://", "ssh://", "smb://")


class File(NamedTuple):
    """A recording. ``name`` is its path under the root.

    If its time of day is not known, ``timed`` is false and ``begins`` is noon or, with ``hours``,
    when it was modified. ``changed`` is a POSIX time that any copy or repair moves on, or 0.
    """

    name: str
    size: int
    begins: datetime
    timed: bool
    modified: float
    changed: float = 0.0


@dataclass
class Shelf:
    """One camera's files, and folders not yet listed, around a window. It can be pickled.

    ``measure`` gives the length of a video. ``failure`` is why a folder above could not be listed.
    """

    catalogue: Catalogue
    items: list[Item]
    measure: Callable[[str, int], float | None]
    failure: Exception | None = None

    @property
    def root(self) -> Place:
        """The folder from which the files are named."""
        return self.catalogue.root

    @property
    def clock(self) -> tzinfo:
        """The zone of the times in the paths."""
        return self.catalogue.clock

    def only(self, camera: str | None, window: Window) -> "Shelf":
        """Return this, which holds only one camera and one window already."""
        return self

    def serving(self, window: Window, whole_day: bool = True, lead: str = "") -> list[File]:
        """Return the recordings that overlap ``window``, in time order.

        The first may have begun before it. Recorders save an event both as video and as stills,
        of which only one kind counts. ``lead`` names a file that is known to reach the window.
        """
        if self.failure:
            raise self.failure
        start, stop = window.start.timestamp(), window.end.timestamp()
        items = self._listed(start, stop)
        near = [item for item in items if not item.tracks and item.end > start]
        files = list(map(_file, near)) if whole_day else self._by_the_hour(near)
        files = sorted(
            (file for file in files if window.start <= file.begins < window.end),
            key=lambda file: (file.begins, file.name),
        )
        stills = [file for file in files if is_still(file.name)]
        videos = [file for file in files if not is_still(file.name)]
        if len(stills) > STILLS_PER_VIDEO * (len(videos) + 1):
            return stills
        if all(file.timed and file.begins > window.start for file in videos):
            last = self._latest(items, start)
            is_video = last and not is_still(last.name)
            if last and is_video and (last.name == lead or self._reaches(last, start, videos)):
                videos.insert(0, _file(last))
        return stills if len(stills) > STILLS_PER_VIDEO * len(videos) else videos

    def _listed(self, start: float, stop: float) -> list[Item]:
        """Return the items, with their contents in place of the folders that touch the window."""
        items, waiting = [], list(self.items)
        while waiting:
            item = waiting.pop()
            if item.tracks and item.start < stop and item.end > start:
                waiting += self.catalogue.inside(item, start - LOOK_BACK, stop)
            elif item.start < stop:
                items.append(item)
        return items

    def _by_the_hour(self, items: list[Item]) -> list[File]:
        """Give every file a time of day: its own, or else the time at which it was modified."""
        items = self.catalogue.photographed(sorted(items))
        if vague := [item for item in items if not item.is_timed]:
            if self.root.is_remote and not str(self.root).startswith(_KEEP_TIMES):
                raise InputError(
                    "hours needs a time of day in the paths or in EXIF tags: "
                    f"{self.root} keeps only the times of upload"
                )
            if not any(item.start <= item.modified < item.end for item in vague):
                raise InputError(
                    "hours needs a time of day, in the paths, EXIF tags or the files' own times"
                )
        return [_file(item, None if item.is_timed else item.modified) for item in items]

    def _latest(self, items: list[Item], before: float) -> Item | None:
        """Find the last video begun before a time, in the latest folders that hold anything.

        If they hold only stills, it is one of those.
        """
        found = [item for item in items if not item.tracks and item.start < before]
        strays = len(self.catalogue.strays)
        for folder in sorted((item for item in items if item.tracks), reverse=True):
            if any(file.start >= folder.end for file in found):
                break
            inner = self.catalogue.inside(folder, before - LOOK_BACK, before)
            found += filter(None, [self._latest(inner, before)])
        del self.catalogue.strays[strays:]  # they belong to other days
        return max(found, key=lambda file: (not is_still(file.name), file), default=None)

    def _reaches(self, lead: Item, start: float, following: list[File]) -> bool:
        """Tell whether a video may last until ``start``, opening it only if nothing else says."""
        # A file is written, or uploaded, for as long as it is recorded. The factor is for clocks
        # that disagree, and the second for programs that date a file by its first frame.
        written = lead.modified - lead.start
        if not lead.is_timed or 1 < written < (start - lead.start) / 2:
            return False
        if (seconds := self._seconds(lead)) is None:  # damaged: go by the next file's bit rate
            for file in following[:2]:
                if known := self._seconds(file):
                    seconds = known * lead.size / file.size
                    break
        return seconds is not None and lead.start + seconds >= start

    def _seconds(self, file: Item | File) -> float | None:
        try:
            return self.measure(str(self.root / file.name), file.size)
        except InputError:  # it cannot be reached just now, which is no reason to pass it over
            return math.inf


def _file(item: Item, begins: float | None = None) -> File:
    if begins is None:
        begins = item.start if item.is_timed else (item.start + item.end) / 2
    moment = datetime.fromtimestamp(begins, UTC)
    return File(item.name, item.size, moment, item.is_timed, item.modified, item.changed)
