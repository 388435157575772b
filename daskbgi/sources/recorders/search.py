"""Finding cameras and their recordings, by listing only the folders of the days asked for."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple

from daskbgi.io.places import Entry, Place
from daskbgi.sources.listing import is_litter, is_media, is_still
from daskbgi.sources.recorders import layouts
from daskbgi.sources.recorders.days import DAY, Window
from daskbgi.sources.recorders.layouts import CAMERA, Fields, Template
from daskbgi.sources.source import STILLS_PER_VIDEO

# Listings kept for folders that hold many days or cameras, which each camera-day would list again.
KEPT_LISTINGS = 16
# What disks and NAS shares keep beside the cameras' folders, and often let nobody read.
_SYSTEM = {"lost+found", "#recycle", "#snapshot", "$RECYCLE.BIN", "System Volume Information"}


class File(NamedTuple):
    """A recording. ``name`` is its path under the root.

    If the path has no time of day, ``timed`` is false and ``begins`` is noon.
    """

    name: str
    size: int
    begins: datetime
    timed: bool
    modified: float


class _Match(NamedTuple):
    entry: Entry
    fields: Fields
    period: tuple[datetime, datetime] | None


class Recorder:
    """The files of one source, during ``span``. Threads may share it."""

    def __init__(self, root: Place, layout: str, clock: tzinfo, span: Window, skip: Place) -> None:
        self.root, self.clock, self._span, self._skip = root, clock, span, skip
        self._templates = layouts.templates(layout)
        self._kept = lru_cache(KEPT_LISTINGS)(self._list)
        self._lock = threading.Lock()
        self._arguments = root, layout, clock, span, skip

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Recorder, self._arguments

    def cameras(self) -> set[str | None]:
        """Return the names in the paths, which may have no recordings; None if paths have none."""
        found: set[str | None] = set()
        for template in self._templates:
            depths = [depth for depth, level in enumerate(template) if "camera" in level.codes]
            if not depths:
                return {None}
            for _, match in self._walk(template, depths[0], None, self._span):
                found.add(match.fields["camera"])
        return found

    def files(self, camera: str | None, window: Window) -> list[File]:
        """Return a camera's recordings that were begun in ``window``, in time order.

        Recorders save an event both as video and as stills, of which only one kind counts.
        """
        found = {}
        for template in self._templates:
            timed = bool(layouts.codes_of(template) & {"H", "s"})
            for name, (entry, _, period) in self._walk(template, len(template) - 1, camera, window):
                assert period
                begins = period[0] if timed else period[0] + DAY / 2
                if window.start <= begins < window.end:
                    found[name] = File(name, entry.size, begins, timed, entry.modified)
        stills = [file for name, file in found.items() if is_still(name)]
        videos = [file for name, file in found.items() if not is_still(name)]
        chosen = stills if len(stills) > STILLS_PER_VIDEO * len(videos) else videos
        return sorted(chosen, key=lambda file: (file.begins, file.name))

    def _walk(
        self,
        template: Template,
        stop: int,
        camera: str | None,
        window: Window,
        under: str = "",
        fields: tuple[tuple[str, str], ...] = (),
    ) -> Iterator[tuple[str, _Match]]:
        """Yield what matches ``template[stop]``, entering only folders that touch ``window``."""
        depth = under.count("/")
        if camera and template[depth].text == CAMERA:
            matches = [_Match(Entry(camera, True), dict(fields) | {"camera": camera}, None)]
        else:
            if self._is_shared(template, dict(fields)):
                with self._lock:
                    by_camera = self._kept(template, under, fields)
            else:
                by_camera = self._list(template, under, fields)
            names = {camera, None} if camera else by_camera
            matches = [match for name in names for match in by_camera.get(name, ())]
        for match in matches:
            if match.period and not (
                match.period[0] < window.end and match.period[1] > window.start
            ):
                continue
            name = under + match.entry.name
            if depth == stop:
                yield name, match
            else:
                known = tuple(match.fields.items())
                yield from self._walk(template, stop, camera, window, f"{name}/", known)

    @staticmethod
    def _is_shared(template: Template, fields: Fields) -> bool:
        """Tell whether a folder with these fields holds several days, or several cameras' files."""
        return not fields.keys() & {"d", "j"} or (
            "camera" in template[-1].codes and "camera" not in fields
        )

    def _list(
        self, template: Template, under: str, fields: tuple[tuple[str, str], ...]
    ) -> dict[str | None, list[_Match]]:
        """Return what fits the template in one folder, by the camera that it belongs to."""
        level, folder = template[under.count("/")], self.root / under.rstrip("/")
        wants_file = level is template[-1]
        by_camera = defaultdict(list)
        for entry in folder.entries():
            own = level.match(entry.name)
            if own is None or entry.is_folder == wants_file or is_litter(entry.name):
                continue
            if wants_file and level.text.endswith("*") and not is_media(entry.name):
                continue
            if entry.is_folder and (entry.name in _SYSTEM or folder / entry.name == self._skip):
                continue
            known = dict(fields) | own
            if "camera" in dict(fields):  # the outer name counts, where a path gives two
                known["camera"] = dict(fields)["camera"]
            try:
                period = layouts.period(known, self.clock)
            except (ValueError, OverflowError):
                continue
            if not period or (period[0] < self._span.end and period[1] > self._span.start):
                by_camera[known.get("camera")].append(_Match(entry, known, period))
        return by_camera
