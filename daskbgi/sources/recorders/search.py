"""Finding cameras and their recordings, listing each folder once and only near the days asked for.

A run lists the folders that hold several cameras or several days. A camera-day gets its share of
those listings, and lists its own folders itself.
"""

import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import tzinfo
from operator import attrgetter
from typing import Any

from daskbgi.core.errors import DaskbgiError
from daskbgi.io.places import Place
from daskbgi.sources.files import is_still
from daskbgi.sources.recorders.catalogue import LONGEST_DAY, Catalogue, Item
from daskbgi.sources.recorders.days import Window
from daskbgi.sources.recorders.lengths import Apart
from daskbgi.sources.recorders.shelves import LOOK_BACK, File, Shelf

__all__ = ["File", "Recorder"]

# Cameras whose own listings are kept. A run takes one camera's days after another's.
KEPT_CAMERAS = 16
# Folders in a camera's name at most, which also ends a loop of links.
DEEPEST_CAMERA = 8

_START = attrgetter("start")


class Recorder:
    """The files of one source, during ``span``. Threads may share it."""

    def __init__(self, root: Place, layout: str, clock: tzinfo, span: Window, skip: Place) -> None:
        self.root, self.clock, self._span = root, clock, span
        self._first, self._stop = span.start.timestamp() - LOOK_BACK, span.end.timestamp()
        self._catalogue = Catalogue(root, layout, clock, skip)
        self._homes: dict[str | None, list[Item]] = {}
        self._kept: dict[str | None, tuple[list[Item], list[Item]]] = {}
        self._measure = Apart()
        self._lock = threading.Lock()

    @property
    def strays(self) -> list[str]:
        """Examples of the recordings seen so far that fit no template."""
        return self._catalogue.strays

    def takes(self, location: str) -> bool:
        """Tell whether the file at ``location`` is under the root and fits a dated template."""
        start = str(self.root).rstrip("/") + "/"
        return location.startswith(start) and self._catalogue.fits(location.removeprefix(start))

    def cameras(self, each: Callable[..., Iterator[Any]] = map) -> set[str | None]:
        """Return the names in the paths, which may have no recordings; None for paths with none.

        ``each`` is a ``map``, which may list several folders at once.
        """
        homes, items = defaultdict(list), [self._catalogue.top]
        start = self._span.start.timestamp()
        while items:
            shared = []
            for item in items:
                if self._catalogue.is_one_camera(item):
                    homes[item.camera].append(item)
                elif item.end > start - LONGEST_DAY:  # too costly to list further back
                    shared.append(item)
            items = [item for listing in each(self._list_shared, shared) for item in listing]
        self._homes = dict(homes)
        return {
            camera
            for camera, own in homes.items()
            if any(item.end > start for item in own) or self._reaches_span(camera)
        }

    def _list_shared(self, folder: Item) -> list[Item]:
        if folder.camera is None:
            return self._catalogue.inside(folder, self._first, self._stop)
        # A folder that names a camera, and may hold further cameras.
        alone = folder._replace(tracks=tuple(t for t in folder.tracks if t.depth > 0))
        try:
            if folder.camera.count("/") >= DEEPEST_CAMERA:
                return []
            return self._catalogue.inside(folder, self._first, self._stop)
        except OSError:  # only that camera's days fail, when they list it again
            return [alone] if self._catalogue.is_one_camera(alone) else []

    def _reaches_span(self, camera: str | None) -> bool:
        try:
            return bool(self.only(camera, self._span).serving(self._span))
        except (OSError, DaskbgiError):  # its days will say why
            return True

    def only(self, camera: str | None, window: Window) -> Shelf:
        """Return what is needed to find one camera's recordings of ``window``, on any host."""
        catalogue = replace(self._catalogue, strays=[])
        try:
            with self._lock:
                if camera not in self._kept:
                    self._kept[camera] = self._list_own(camera)
                files, folders = self._kept[camera]
                if len(self._kept) > KEPT_CAMERAS:
                    del self._kept[next(iter(self._kept))]
        except (OSError, DaskbgiError) as error:
            return Shelf(catalogue, [], self._measure, error)
        start, stop = window.start.timestamp(), window.end.timestamp()
        near = _begun(files, start - LONGEST_DAY, stop)
        items = [file for file in near if file.end > start]
        earlier = (files[n] for n in reversed(range(bisect_left(files, start, key=_START))))
        for file in earlier:
            if file.start < start - LOOK_BACK or not is_still(file.name):
                items += [file] * (start - LOOK_BACK <= file.start and file.end <= start)
                break
        return Shelf(catalogue, items + _begun(folders, start - LOOK_BACK, stop), self._measure)

    def _list_own(self, camera: str | None) -> tuple[list[Item], list[Item]]:
        """Return a camera's files and folders of at most a day, each in order of time."""
        items, waiting = [], list(self._homes.get(camera, ()))
        while waiting:
            if (item := waiting.pop()).end - item.start > LONGEST_DAY:
                waiting += self._catalogue.inside(item, self._first, self._stop)
            else:
                items.append(item)
        items.sort(key=_START)
        return [item for item in items if not item.tracks], [item for item in items if item.tracks]


def _begun(items: list[Item], first: float, stop: float) -> list[Item]:
    return items[bisect_left(items, first, key=_START) : bisect_left(items, stop, key=_START)]
