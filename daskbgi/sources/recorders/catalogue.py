"""Listing the folders of a layout, and reading each name for its camera and its time."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import NamedTuple

from daskbgi.io.places import Entry, Place
from daskbgi.sources.files import Segment, is_by_product, is_header, is_litter, is_media, is_still
from daskbgi.sources.recorders import layouts, paths

# Seconds in the longest day, on which the clocks go back.
LONGEST_DAY = 25 * 3600
# Listings spent on looking for recordings in a folder that fits no template, and such folders
# looked into in one listing. Recorders' layouts are seldom deeper.
STRAY_LISTINGS, STRAY_FOLDERS = 8, 8

# Reolink records a small copy of each video.
_SMALL_COPY = re.compile(r"RecS\w+\.mp4")


class Track(NamedTuple):
    """How far a path has come in one of a layout's templates, and what it has said so far."""

    template: int
    depth: int
    fields: tuple[tuple[str, str], ...]


class Item(NamedTuple):
    """A file, or a folder if it has ``tracks``, that was begun from ``start`` to before ``end``.

    Those are POSIX times, and infinite where the path does not yet say. ``name`` is the path
    under the root.
    """

    start: float
    end: float
    name: str
    camera: str | None
    tracks: tuple[Track, ...] = ()
    size: int = 0
    modified: float = 0.0
    changed: float = 0.0

    @property
    def is_timed(self) -> bool:
        """Whether its time of day is known."""
        return self.end - self.start < LONGEST_DAY / 2


@dataclass
class Catalogue:
    """The folders under ``root``, but for ``skip``, as ``layout`` reads them in the zone ``clock``.

    ``strays`` collects the recordings that fit no template: one example for each folder.
    """

    root: Place
    layout: str
    clock: tzinfo
    skip: Place
    strays: list[str] = field(default_factory=list)

    @property
    def top(self) -> Item:
        """The root itself."""
        count = len(layouts.templates(self.layout))
        return Item(-math.inf, math.inf, "", None, tuple(Track(n, 0, ()) for n in range(count)))

    def is_one_camera(self, item: Item) -> bool:
        """Tell whether nothing inside ``item`` can name another camera."""
        templates = layouts.templates(self.layout)
        return not any(
            templates[number][depth].text == paths.CAMERA_PATH
            or ("camera" in paths.codes_of(templates[number][depth:]) - dict(fields).keys())
            for number, depth, fields in item.tracks
        )

    def fits(self, path: str) -> bool:
        """Tell whether the path of a file under the root fits a template that dates it."""
        item, names = self.top, path.split("/")
        for left, name in enumerate(names, 1 - len(names)):
            if not (inner := self._read(item.tracks, Entry(name, left < 0), name)):
                return False
            item = inner
        return item.end - item.start <= LONGEST_DAY

    def inside(self, folder: Item, first: float, stop: float) -> list[Item]:
        """List what a folder holds that was begun from ``first`` to before ``stop``."""
        under = f"{folder.name}/" if folder.name else ""
        items, odd = [], []
        for entry in (self.root / folder.name if under else self.root).entries():
            name = under + entry.name
            if is_litter(entry.name) or (entry.is_folder and self.root / name == self.skip):
                continue
            if not entry.is_folder and (is_by_product(entry.name) or is_header(entry.name)):
                continue
            if not (item := self._read(folder.tracks, entry, name)):
                odd.append(entry._replace(name=name))
            elif item.start < stop and item.end > first:
                items.append(item)
        vague = [item for item in items if not item.tracks and not item.is_timed]
        items = [item for item in items if item.tracks or item.is_timed]
        for item in self._dated(vague):
            if item.end - item.start > LONGEST_DAY:
                odd.append(Entry(item.name, False))
            elif item.start < stop and item.end > first:
                items.append(item)
        if stray := self._recording_among(odd):
            self.strays.append(stray)
        return items

    def _read(self, tracks: tuple[Track, ...], entry: Entry, name: str) -> Item | None:
        """Read a file by the first template that fits, and a folder by all that do."""
        templates = layouts.templates(self.layout)
        onward, periods, camera = [], [], None
        for number, depth, told in tracks:
            level, is_last = templates[number][depth], depth == len(templates[number]) - 1
            if entry.is_folder == is_last or (own := level.match(entry.name)) is None:
                continue
            if is_last and level.text.endswith("*") and not is_media(entry.name):
                continue
            fields = dict(told)
            if "camera" in fields and level.text == paths.CAMERA_PATH:
                own["camera"] = f"{fields['camera']}/{entry.name}"
            elif "camera" in fields:  # the outer name counts, where a path gives two
                own.pop("camera", None)
            fields |= own
            try:
                period = paths.period(fields, self.clock) or (-math.inf, math.inf)
            except (ValueError, OverflowError):
                continue
            if is_last:
                camera = fields.get("camera")
                return Item(*period, name, camera, (), entry.size, entry.modified, entry.changed)
            depths = [depth + 1, depth] if level.text == paths.CAMERA_PATH else [depth + 1]
            onward += [Track(number, one, tuple(fields.items())) for one in depths]
            periods.append(period)
            camera = camera or fields.get("camera")
        if not onward:
            return None
        starts, ends = zip(*periods, strict=True)
        return Item(min(starts), max(ends), name, camera, tuple(onward))

    def _dated(self, files: list[Item]) -> list[Item]:
        """Give files whose template has no time of day the times that ``estimate`` would find."""
        names = [file.name for file in files]
        if times := layouts.times_in(names, self.clock):
            return [_at(file, time.timestamp()) for file, time in zip(files, times, strict=True)]
        dated = [file for file in files if file.end - file.start <= LONGEST_DAY]
        rest = [file for file in files if file.end - file.start > LONGEST_DAY]
        for number, file in enumerate(rest):  # one odd name does not undate the others
            if own := layouts.times_in([file.name], self.clock):
                rest[number] = _at(file, own[0].timestamp())
        return dated + self.photographed(rest)

    def photographed(self, files: list[Item]) -> list[Item]:
        """Give the stills that have no time of day the one in their EXIF tags, if any."""
        stills = [file for file in files if is_still(file.name) and not file.is_timed]
        if not stills:
            return files
        from daskbgi.sources.stills.exif import times_taken

        segments = [
            Segment(str(self.root / one.name), None, one.size, self.clock) for one in stills
        ]
        times = dict(zip(stills, times_taken(segments, every=True), strict=True))
        return [
            _at(file, time.timestamp()) if (time := times.get(file)) else file for file in files
        ]

    def _recording_among(self, entries: Iterable[Entry]) -> str | None:
        """Find a recording among entries that are named from the root, or not far inside them."""
        entries = sorted(entries, reverse=True)
        for entry in entries:
            if not entry.is_folder and _is_recording(entry.name):
                return entry.name
        for entry in [entry for entry in entries if entry.is_folder][:STRAY_FOLDERS]:
            waiting = [entry.name]
            for _ in range(STRAY_LISTINGS):
                if not waiting or self.root / (folder := waiting.pop()) == self.skip:
                    break
                with suppress(OSError):
                    for inner in sorted((self.root / folder).entries()):
                        if inner.is_folder and not is_litter(inner.name):
                            waiting.append(f"{folder}/{inner.name}")
                        elif not inner.is_folder and _is_recording(inner.name):
                            return f"{folder}/{inner.name}"
        return None


def _at(file: Item, time: float) -> Item:
    """Return ``file`` as begun at ``time``, unless its folders say otherwise."""
    return file._replace(start=time, end=time + 1) if file.start <= time < file.end else file


def _is_recording(path: str) -> bool:
    name = path.rpartition("/")[2]
    return is_media(name) and not (
        is_by_product(name) or is_header(name) or _SMALL_COPY.match(name)
    )
