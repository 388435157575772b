"""Checking where a series is to go, and having that place to ourselves."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from daskbgi.core.errors import DaskbgiError, SetupError, UsageError
from daskbgi.fleet.publish.leases import PRIVATE, leased
from daskbgi.io.files import check_writable
from daskbgi.io.locations import Location, suffix_of, writing
from daskbgi.io.places import Place
from daskbgi.io.temporary import sweep
from daskbgi.segmentation.output.destination import holds, new_file
from daskbgi.sources import Recording, Source
from daskbgi.sources.files import is_media
from daskbgi.timeseries import film
from daskbgi.timeseries.ledger import LANDMARKS, Ledger, check_settings, stored_ledger
from daskbgi.timeseries.periods import Schedule
from daskbgi.timeseries.pictures import Pictures
from daskbgi.timeseries.variables import PICTURES
from daskbgi.timeseries.zarr_store import ZarrStore


@dataclass(frozen=True)
class Destination:
    """A user's ``output``, and the ``folder`` for its periods. A film's is hidden beside it."""

    output: Location
    folder: Place
    is_film: bool

    @classmethod
    def at(cls, output: Location) -> "Destination":
        """Return an output, after checking that it can be written and holds nothing else."""
        is_film = suffix_of(output) in film.SUFFIXES
        if not os.fspath(output) or (not is_film and is_media(os.path.basename(output))):
            raise UsageError(
                f"cannot write {output}: a series goes to a .zarr, a folder or a film "
                f"({', '.join(film.SUFFIXES)})"
            )
        check_writable(output, folder=not is_film)
        with writing(output):
            place = Place.at(output)
            place = place if place.is_remote else Place(os.path.abspath(place.path))
            if is_film:
                film.check_replaceable(place)
                place = place.parent / f".{place.name[-50:]}.daskbgi-series"
            stored_ledger(place)
        return cls(output, place, is_film)

    def check_apart(self, source: Source) -> None:
        """Refuse an output that is the footage itself."""
        if any(holds(self.output, name) for name in source.locations[:1] + source.locations[-1:]):
            raise UsageError(f"cannot write {self.output}: it is an input, or holds one")

    @contextmanager
    def opened(
        self, settings: dict[str, Any], schedule: Schedule, recording: Recording
    ) -> Iterator[tuple[ZarrStore | Pictures, Ledger]]:
        """Yield the series with room for a schedule, and make any film of it afterwards.

        A new series is removed again if it gets no picture.
        """
        folder, periods, first = self.folder, schedule.periods, schedule.numbers.start
        is_store = suffix_of(self.output) == ".zarr"
        settings = settings | {"kind": "a store" if is_store else "a folder of pictures"}
        dtype = recording.scale.dtype if recording.scale else "uint8"
        new = Ledger(json.loads(json.dumps(settings, default=str)), first, dtype)
        existed, ledger = folder.exists(), None
        try:
            with writing(self.output), leased(folder, None) as lease:
                if any(lease.is_rival(run) for run in lease.runs.names() if run[0] != "."):
                    raise SetupError(f"another run is writing {self.output}")
                ledger = self._ledger(new)
                last = max(ledger.numbers[-1], schedule.numbers[-1])
                periods.check_span(min(first, ledger.first), last)
                ledger.save(folder)
                for name in (PRIVATE, *PICTURES):
                    sweep(folder / name)
                scale = recording.scale if self.is_film else None
                pictures = Pictures(folder, periods, recording.tags, scale)
                store = ZarrStore(folder, periods, ledger.first, ledger.dtype)
                yield (store if is_store else pictures).begin_at(first, ledger), ledger
                if self.is_film:
                    self._shoot(pictures, ledger)
        except DaskbgiError:
            if ledger and not ledger.size:
                (folder / PRIVATE).remove_tree()
                if not (existed or folder.is_remote):
                    with suppress(OSError):
                        os.rmdir(folder.path)
            raise
        if self.is_film:
            folder.remove_tree()

    def _ledger(self, new: Ledger) -> Ledger:
        stored = stored_ledger(self.folder)
        if not (stored and stored.size):
            return new
        if self.is_film and stored.settings != new.settings:  # that film was given up
            for name in {*self.folder.names(), LANDMARKS} - {PRIVATE}:
                (self.folder / name).remove()
            return new
        check_settings(stored, new.settings, self.folder)
        return stored

    def _shoot(self, pictures: Pictures, ledger: Ledger) -> None:
        assert ledger.size
        files = [self.folder / name for name in pictures.files(ledger.numbers).values()]
        with new_file(self.output) as path:
            film.encode(files, ledger.size, path, suffix_of(self.output))
            film.check_replaceable(Place.at(self.output))  # a file may have been put there since
