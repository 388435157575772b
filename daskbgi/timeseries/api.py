"""``daskbgi.series``: checks its arguments and its output, and runs."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import timedelta, tzinfo
from typing import Any

from daskbgi import methods
from daskbgi.core.errors import InputError, SetupError, UsageError
from daskbgi.core.progress import bar
from daskbgi.core.sampling import ASSUMED_RATE
from daskbgi.engine.session import session
from daskbgi.fleet.plan.settings import zone_named
from daskbgi.fleet.publish.documents import short_digest
from daskbgi.fleet.publish.leases import PRIVATE, leased
from daskbgi.io.files import check_writable
from daskbgi.io.locations import Location, suffix_of, writing
from daskbgi.io.places import Place
from daskbgi.io.temporary import sweep
from daskbgi.methods.contract import Method
from daskbgi.methods.params import build, check_samples
from daskbgi.segmentation.output.destination import holds, new_file
from daskbgi.sources import Source, locate
from daskbgi.sources.clock import Moment
from daskbgi.sources.files import is_media
from daskbgi.sources.pieces import reel_of
from daskbgi.timeseries import film
from daskbgi.timeseries.filling import Filling
from daskbgi.timeseries.ledger import LANDMARKS, LEDGER, Ledger, check_settings, stored_ledger
from daskbgi.timeseries.periods import Schedule, parse_every
from daskbgi.timeseries.pictures import Pictures
from daskbgi.timeseries.variables import PICTURES
from daskbgi.timeseries.zarr_store import ZarrStore


def series(
    inputs: Any,
    output: Location,
    *,
    every: str | float | timedelta,
    timezone: str | tzinfo | None = None,
    method: str | Method = "auto",
    start: Moment = None,
    end: Moment = None,
    samples: int | str | None = None,
    params: Mapping[str, Any] | None = None,
    scheduler: Any = None,
    scratch: Location | None = None,
    force: bool = False,
    progress: bool = False,
) -> dict[str, Any]:
    """Estimate one background for each period of an archive, all in one pose.

    Calling it again adds new periods, and finishes a run that was killed.

    Parameters
    ----------
    inputs
        Any recorded footage that :func:`estimate` takes.
    output
        A path or URL: a ``.zarr`` store for xarray, a folder for dated pictures, or a time-lapse
        in an ``.mp4``, ``.mkv`` or ``.mov`` file.
    every
        The length of a period: text such as ``"6h"``, ``"1d"``, ``"7d"`` or ``"month"``, seconds,
        or a ``timedelta``.
    timezone
        The zone whose wall clock the periods follow. By default, times count as they are written
        in the footage's names or tags.
    method, start, end, samples, params, scheduler, scratch
        As for :func:`estimate`. ``samples`` is for each period.
    force
        Whether to make stored periods again, even from less footage or from other files.
    progress
        Whether to draw a progress bar on standard error.

    Returns
    -------
    dict
        The ``output``; ``every``; the ``first`` and ``last`` period; how many ``periods`` and
        ``views`` the series has, and how many periods are ``missing``; how many were ``made``,
        were ``current`` or were ``kept`` because their footage is no longer all there; the periods
        that ``failed``; what was ``skipped``; and ``warnings``.

    Raises
    ------
    InputError
        If no period has usable footage.
    UsageError
        For a wrong argument, or one that differs from what the stored series was made with.
    SetupError
        For a missing cluster, and for an output that cannot be written, holds something else or
        is being written by another run.

    Examples
    --------
    >>> import tempfile
    >>> import numpy as np
    >>> frames = np.zeros((75, 24, 32, 3), np.uint8)  # an array counts as 25 frames a second
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     series(frames, f"{folder}/series.zarr", every="1s")["periods"]
    3
    """
    length, zone, chosen = parse_every(every), _zone(timezone), methods.load(method)
    samples, defaults = check_samples(samples), asdict(build(chosen.params, {}))
    asked = asdict(build(chosen.params, params or {}))
    options = {"method": method, "samples": samples, "params": params, "scratch": scratch}
    folder = _folder_for(output)
    source = locate(inputs, zone)
    _check_apart(output, source)
    with session(scheduler, progress) as run:
        if method not in methods.NAMES:
            run.executor.check_loadable(chosen, "the method")
        recording = run.open(source, None, None)
        schedule = Schedule.of(reel_of(source, recording, zone), length, (start, end), zone)
        settings = {
            "origin": schedule.reel.origin or "the wall clock",
            "every": str(schedule.periods),
            "timezone": zone and str(zone),
            "method": method.strip().lower() if isinstance(method, str) else chosen.name,
            "samples": samples,
            "params": {name: value for name, value in asked.items() if value != defaults[name]},
            "kind": "a store" if suffix_of(output) == ".zarr" else "a folder of pictures",
        }
        if suffix_of(output) in film.SUFFIXES:  # which shows this footage alone
            settings["footage"] = short_digest([source.locations, str(start), str(end)])
        with _opened(folder, output, settings, schedule) as (target, ledger):
            run.executor.check_visible([str(folder / LEDGER)], "the output")
            filling = Filling(target, ledger, schedule, options, force)
            with bar("periods", len(filling.todo), show=progress) as tick:
                filling.run(run.executor, tick)
            if not ledger.pictured:
                reasons = [one["reason"] for one in filling.report.failed]
                raise InputError((*reasons, f"{source.name} has no frames in that time")[0])
            if isinstance(target, Pictures) and suffix_of(output) in film.SUFFIXES:
                _shoot(target, ledger, output)
    if suffix_of(output) in film.SUFFIXES:
        folder.remove_tree()
    summary = _summary(output, filling)
    summary["skipped"][:0] = map(asdict, source.problems)
    if not (schedule.periods.dated or recording.footage.rate) and source.locations:
        summary["warnings"].append(
            f"the footage has no times, so it counts as {ASSUMED_RATE:g} frames a second"
        )
    return summary


def _zone(timezone: str | tzinfo | None) -> tzinfo | None:
    try:
        return zone_named(timezone) if isinstance(timezone, str) else timezone
    except ValueError as error:
        raise UsageError(str(error)) from None


def _folder_for(output: Location) -> Place:
    """Check an output, and return where its periods go. For a film, that is a folder beside it."""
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
            place = place.parent / f".{place.name[-100:]}.daskbgi-series"
        stored_ledger(place)
    return place


def _check_apart(output: Location, source: Source) -> None:
    if any(holds(output, name) for name in {*source.locations[:1], *source.locations[-1:]}):
        raise UsageError(f"cannot write {output}: it is an input, or holds one")


@contextmanager
def _opened(
    folder: Place, output: Location, settings: dict[str, Any], schedule: Schedule
) -> Iterator[tuple[ZarrStore | Pictures, Ledger]]:
    """Have a series to ourselves, with room for the schedule. A new one goes if it stays empty."""
    settings, first = json.loads(json.dumps(settings, default=str)), schedule.numbers.start
    existed, ledger = folder.exists(), None
    try:
        with writing(output), leased(folder, None) as lease:
            if any(lease.is_rival(run) for run in lease.runs.names() if run[0] != "."):
                raise SetupError(f"another run is writing {output}")
            ledger = stored_ledger(folder)
            if ledger and ledger.settings != settings and suffix_of(output) in film.SUFFIXES:
                for name in set(folder.names()) - {PRIVATE}:  # of a film that was given up
                    (folder / name).remove()
                (folder / LANDMARKS).remove()
                ledger = None
            ledger = ledger if ledger and ledger.size else Ledger(settings, first)
            check_settings(ledger, settings, folder)
            last = max(ledger.numbers[-1], schedule.numbers[-1])
            schedule.periods.check_span(min(first, ledger.first), last)
            ledger.save(folder)
            for name in (PRIVATE, *PICTURES):
                sweep(folder / name)
            target: ZarrStore | Pictures = Pictures(folder, schedule.periods)
            if suffix_of(output) == ".zarr":
                target = ZarrStore(folder, schedule.periods, ledger.first)
            yield target.begin_at(first, ledger), ledger
    except (InputError, UsageError, SetupError):
        if ledger and not ledger.size:
            (folder / PRIVATE).remove_tree()
            if not (existed or folder.is_remote):
                with suppress(OSError):
                    os.rmdir(folder.path)
        raise


def _shoot(pictures: Pictures, ledger: Ledger, output: Location) -> None:
    names = pictures.files(ledger.numbers).values()
    with new_file(output) as path:
        film.encode((pictures.place / name for name in names), path, suffix_of(output))
        film.check_replaceable(Place.at(output))  # somebody may have put a file there meanwhile


def _summary(output: Location, filling: Filling) -> dict[str, Any]:
    ledger, report, periods = filling.ledger, filling.report, filling.schedule.periods
    return {
        "output": os.fspath(output),
        "every": str(periods),
        "first": periods.label(ledger.numbers[0]),
        "last": periods.label(ledger.numbers[-1]),
        "periods": len(ledger.numbers),
        "missing": len(ledger.numbers) - len(ledger.pictured),
        "views": len({ledger.entries[number].view for number in ledger.pictured}),
        **{name: report.counts[name] for name in ("made", "current", "kept")},
        "failed": report.failed,
        "skipped": report.skipped,
        "warnings": report.warnings,
    }
