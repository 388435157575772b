"""``daskbgi.series``: checks its arguments, and runs."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from datetime import timedelta, tzinfo
from typing import Any

from pydantic import TypeAdapter

from daskbgi import methods
from daskbgi.core.errors import InputError, UsageError
from daskbgi.core.progress import bar
from daskbgi.core.sampling import ASSUMED_RATE
from daskbgi.engine.session import session, task
from daskbgi.fleet.plan.settings import zone_named
from daskbgi.fleet.publish.documents import short_digest
from daskbgi.io.locations import Location
from daskbgi.methods.contract import Method
from daskbgi.methods.params import build, check_samples
from daskbgi.runtime.settings import Seconds
from daskbgi.runtime.watchdog import TimeLimit
from daskbgi.sources import Recording, locate
from daskbgi.sources.clock import Moment
from daskbgi.sources.pieces import dated_part, reel_of
from daskbgi.sources.stills import Stills
from daskbgi.timeseries.destination import Destination
from daskbgi.timeseries.filling import Filling
from daskbgi.timeseries.ledger import LEDGER
from daskbgi.timeseries.periods import Schedule, parse_every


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
    time_limit: str = "10m",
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
    time_limit
        How long one step of a period may run, such as reading some samples, as text such as
        ``"90s"`` or ``"2h"``. A period that passes it has failed, and the others go on.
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
    limit, destination = _limit(time_limit), Destination.at(output)
    source = locate(inputs, zone)
    destination.check_apart(source)
    with session(scheduler, progress) as run:
        if method not in methods.NAMES:
            run.executor.check_loadable(chosen, "the method")
        recording = run.open(source, None, None)
        undated = not recording.begins and len(source.locations) > 1
        if undated and (part := run.fetch("open", [task(dated_part, source=source)])[0]):
            source, recording = part, run.open(part, None, None)
        schedule = Schedule.of(reel_of(source, recording, zone), length, (start, end), zone)
        settings = {
            "origin": schedule.reel.origin or "the wall clock",
            "every": str(schedule.periods),
            "timezone": zone and str(zone),
            "method": method.strip().lower() if isinstance(method, str) else chosen.name,
            "samples": samples,
            "params": {name: value for name, value in asked.items() if value != defaults[name]},
        }
        if destination.is_film:  # which shows this footage alone
            settings["footage"] = short_digest([source.locations, str(start), str(end)])
        with destination.opened(settings, schedule, recording) as (target, ledger):
            run.executor.check_visible([str(target.place / LEDGER)], "the output")
            filling = Filling(target, ledger, schedule, options, force, limit)
            with bar("periods", len(filling.todo), show=progress) as tick:
                filling.run(run.executor, tick)
            if not ledger.pictured:
                reasons = [one["reason"] for one in filling.report.failed]
                raise InputError((*reasons, f"{source.name} has no frames in that time")[0])
    return _summary(output, filling, recording)


def _zone(timezone: str | tzinfo | None) -> tzinfo | None:
    try:
        return zone_named(timezone) if isinstance(timezone, str) else timezone
    except ValueError as error:
        raise UsageError(str(error)) from None


def _limit(time_limit: str) -> TimeLimit:
    try:
        return TimeLimit(TypeAdapter(Seconds).validate_python(time_limit), "series")
    except ValueError:
        raise UsageError(f"time_limit must be a time such as 10m, not {time_limit!r}") from None


def _summary(output: Location, filling: Filling, recording: Recording) -> dict[str, Any]:
    ledger, report, periods = filling.ledger, filling.report, filling.schedule.periods
    skipped = [(one.source, one.reason) for one in recording.problems]
    skipped += [(one["source"], one["reason"]) for one in report.skipped]
    untimed = isinstance(recording, Stills) and not periods.dated
    note = f"the stills have no times in names or tags, and count as {ASSUMED_RATE:g} a second"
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
        "skipped": [{"source": name, "reason": why} for name, why in dict.fromkeys(skipped)],
        "warnings": [note] * untimed + report.warnings,
    }
