"""``daskbgi.estimate``: checks its arguments and runs the driver."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from daskbgi import methods
from daskbgi.core.errors import UsageError
from daskbgi.core.result import Result
from daskbgi.core.sampling import EVERY_FRAME
from daskbgi.engine.depth import deepened
from daskbgi.engine.driver import Driver
from daskbgi.engine.evidence import gather
from daskbgi.engine.samples import Sampler
from daskbgi.engine.session import session, task
from daskbgi.engine.write_up import clock_of, describe, result_of, timecode_warnings
from daskbgi.io import files
from daskbgi.io.locations import Location
from daskbgi.methods.contract import Method
from daskbgi.methods.params import build, check_samples
from daskbgi.runtime.executors import Executor
from daskbgi.sources import locate
from daskbgi.sources.clock import Moment as Time
from daskbgi.sources.live import watched
from daskbgi.store.scratch import Scratch, private_scratch


def estimate(
    inputs: Any,
    *,
    method: str | Method = "auto",
    start: Time = None,
    end: Time = None,
    watch: float | str | timedelta | None = None,
    samples: int | str | None = None,
    params: Mapping[str, Any] | None = None,
    scheduler: Any = None,
    scratch: Location | None = None,
    states: bool = True,
    report: Location | None = None,
    progress: bool = False,
) -> Result:
    """Estimate the empty scene behind footage from a fixed camera.

    Parameters
    ----------
    inputs
        A video, a folder, a glob, a URL or a list of these; a store made by :func:`ingest`; or a
        NumPy, Dask or zarr array (frames, rows, columns[, 3]).
    method
        ``"auto"``, ``"multipath"``, ``"mrf"`` or ``"median"``; the name of a method that
        another package installs; or a :class:`Method`.
    start, end
        The part to use: seconds, a timecode or a ``timedelta``; or, where the recordings have
        times, a date and time as text, a ``date``, a ``datetime`` or a ``datetime64``.
    watch
        How long to watch a live camera at an ``rtsp://`` or ``http://`` URL: seconds, a
        ``timedelta``, or text such as ``"2m"``.
    samples
        How many frames to read, or ``"all"``. By default the method decides.
    params
        The method's own parameters, by name.
    scheduler
        An address, a ``distributed.Client``, or ``"threads"`` for no cluster. The default is the
        active Client, or else ``DASK_SCHEDULER_ADDRESS``, or else threads.
    scratch
        A folder or URL for the samples. The default is the temp folder or, on a cluster, the
        workers' memory.
    states
        Whether to make a picture for every lighting state, and not only for the main one.
    report
        Where to write an HTML page that shows how the result came about.
    progress
        Whether to draw progress bars on standard error.

    Returns
    -------
    Result
        The background, its confidence and variance, the lighting states, and what was read.

    Raises
    ------
    InputError
        If the footage is missing, unreadable, past a limit or not from a fixed camera.
    UsageError
        If an argument is wrong.
    SetupError
        If there is no cluster, or no place to write.

    Examples
    --------
    >>> import numpy as np
    >>> frames = np.full((10, 24, 32, 3), 100, np.uint8)
    >>> frames[3, 8:16, 8:16] = 255  # something passes
    >>> result = estimate(frames)
    >>> result.image.shape, int(result.image.max())
    ((24, 32, 3), 100)
    """
    if report is not None:
        files.check_writable(report, (".html", ".htm"))
    result = estimate_then(
        None,
        inputs,
        method=method,
        start=start,
        end=end,
        watch=watch,
        samples=samples,
        params=params,
        scheduler=scheduler,
        scratch=scratch,
        states=states,
        evidence=report is not None,
        progress=progress,
    )
    if report is not None:
        from daskbgi.report import result_page

        files.write_bytes(report, result_page(result).encode(errors="replace"))
    return result


def estimate_then(
    finish: Callable[[Result], Any] | None,
    inputs: Any,
    *,
    method: str | Method = "auto",
    start: Time = None,
    end: Time = None,
    watch: float | str | timedelta | None = None,
    samples: int | str | None = None,
    params: Mapping[str, Any] | None = None,
    scheduler: Any = None,
    scratch: Location | None = None,
    states: bool = True,
    evidence: bool = False,
    progress: bool = False,
) -> Any:
    """Do as :func:`estimate`, and return the Result or else what ``finish`` makes of it.

    ``finish`` runs in a task, so on a cluster the pixels never leave the workers. With ``Inline()``
    as the ``scheduler``, the whole estimate runs in the calling thread, which may be a task.
    """
    chosen = methods.load(method)
    settings = build(chosen.params, params or {})
    samples = check_samples(samples)
    if watch is None:
        source = locate(inputs)
    elif isinstance(count := samples, str):
        raise UsageError("of a live camera only samples are kept: give a number of them, not all")
    else:
        source = watched(inputs, watch, lambda seen: chosen.want(seen, count, settings), not count)
    with session(scheduler, progress) as run, _scratch_for(run.executor, scratch) as space:
        if method not in methods.NAMES:
            run.executor.check_loadable(chosen, "the method")
        recording = run.open(source, start, end)
        if samples == "all" and not recording.complete:
            raise UsageError(f"{source.name} does not hold every frame: ingest it with --all")
        block = 1 if chosen.previews else getattr(settings, "block", 1)
        sampler = Sampler(run, source.name, recording, space, block)
        driver = Driver(run, sampler, chosen, settings)
        if isinstance(samples, str):
            request = EVERY_FRAME
        else:
            request = chosen.want(recording.footage, samples, settings)
        view, pictures = driver.run(request, adaptive=samples is None, states=states)
        clock = clock_of(sampler, view)
        shown = gather(run, view, pictures[0], chosen, clock) if evidence else None
        if recording.scale:
            pictures = deepened(run, view, pictures, recording.scale)
        info = describe(sampler, view, clock)
        info["warnings"] += timecode_warnings(clock, start=start, end=end)
        info["settings"] = {
            "method": method.strip().lower() if isinstance(method, str) else chosen.name,
            "samples": samples,
            "params": asdict(settings),
            "start": None if start is None else str(start),
            "end": None if end is None else str(end),
            "watch": None if watch is None else str(watch),
            "scheduler": run.executor.name,
        }
        info["timings"] = run.stopwatch.timings()
        footage = {"scale": recording.scale, "tags": recording.tags}
        last = task(result_of, pictures, info=info, evidence=shown, **footage)
        return run.fetch("finish", [task(_finish, last, then=finish) if finish else last])[0]


def _finish(result: Result, then: Callable[[Result], Any]) -> Any:
    return then(result)


@contextmanager
def _scratch_for(executor: Executor, parent: Location | None) -> Iterator[Scratch | None]:
    if parent is None and executor.temp is None:
        yield None
        return
    with private_scratch(parent or executor.temp, 0 if parent else executor.spare) as scratch:
        try:
            executor.check_visible([scratch.marker], "the scratch space")
            yield scratch
        finally:
            # A task that is still running would make the folder again after its removal.
            scratch.close()
            executor.stop()
