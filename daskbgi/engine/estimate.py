"""``daskbgi.estimate``: checks its arguments, runs the driver and writes up the result."""

import operator
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from daskbgi import methods
from daskbgi.core.errors import UsageError
from daskbgi.core.result import LOW_CONFIDENCE, Result
from daskbgi.core.sampling import EVERY_FRAME
from daskbgi.core.version import __version__
from daskbgi.engine.driver import Driver
from daskbgi.engine.graphs import Surveyed
from daskbgi.engine.samples import Sampler
from daskbgi.engine.session import session
from daskbgi.io import files
from daskbgi.io.locations import Location
from daskbgi.methods.params import build
from daskbgi.runtime.executors import Executor
from daskbgi.scene import spans
from daskbgi.sources import Recording, locate
from daskbgi.store.scratch import Scratch, private_scratch

Time = float | str | datetime | None


def estimate(
    inputs: Any,
    *,
    method: str = "auto",
    start: Time = None,
    end: Time = None,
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
        ``"auto"``, ``"multipath"``, ``"mrf"`` or ``"median"``.
    start, end
        The part to use: seconds, a timecode, or a date and time where the recordings have one.
    samples
        How many frames to read, or ``"all"``. By default the method decides.
    params
        The method's own parameters, by name.
    scheduler
        An address or a ``distributed.Client``. By default: the active Client, else
        ``DASK_SCHEDULER_ADDRESS``, else threads, which ``"threads"`` also asks for.
    scratch
        A folder or URL for the samples. By default: the temp folder or, on a cluster, the
        workers' memory.
    states
        Whether to make a picture for every lighting state, and not only for the best-seen one.
    report
        Where to write an HTML page that shows how the result came about.
    progress
        Whether to draw progress bars on standard error.

    Raises
    ------
    InputError, UsageError, SetupError
        For unusable footage, a wrong argument, and a missing cluster or place to write.

    Examples
    --------
    >>> import numpy as np
    >>> estimate(np.zeros((10, 24, 32, 3), np.uint8)).image.shape
    (24, 32, 3)
    """
    chosen = methods.load(method)
    settings = build(chosen.params, params or {})
    samples = _checked(samples)
    if report is not None:
        files.check_writable(report, (".html", ".htm"))
    source = locate(inputs)
    with session(scheduler, progress) as run, _scratch_for(run.executor, scratch) as space:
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
        evidence = None if report is None else driver.evidence(view, pictures[0])
        pictures = run.fetch("compose", pictures)

    info = _describe(sampler, view)
    info["settings"] = {
        "method": method,
        "samples": samples,
        "params": asdict(settings),
        "start": None if start is None else str(start),
        "end": None if end is None else str(end),
        "scheduler": run.executor.name,
    }
    confidence = pictures[0].confidence
    info["confidence"] = {
        "mean": round(float(confidence.mean()), 4),
        "low_share": round(float((confidence < LOW_CONFIDENCE).mean()), 4),
    }
    info["timings"] = run.stopwatch.timings()
    each = [
        Result(
            picture.image,
            picture.confidence,
            picture.variance,
            state["spans"],
            label=state["label"],
        )
        for picture, state in zip(pictures, info["states"], strict=False)
    ]
    result = replace(each[0], states=each, info=info, evidence=evidence)
    if report is not None:
        from daskbgi.report import result_page

        files.write_bytes(report, result_page(result).encode(errors="replace"))
    return result


def _checked(samples: Any) -> int | str | None:
    if samples is None or str(samples).strip().lower() == "all":
        return samples and "all"
    try:
        count = int(samples) if isinstance(samples, str) else operator.index(samples)
    except (TypeError, ValueError):
        count = 0
    if count < 1:
        raise UsageError(f"samples must be a whole number above 0, or 'all', not {samples!r}")
    return count


@contextmanager
def _scratch_for(executor: Executor, parent: Location | None) -> Iterator[Scratch | None]:
    if parent is None and not executor.shares_temp:
        yield None
        return
    with private_scratch(parent) as scratch:
        try:
            executor.check_visible([scratch.marker], "the scratch space")
            yield scratch
        finally:
            # A task that is still running would make the folder again after its removal.
            scratch.close()
            executor.stop()


def describe_input(name: str, recording: Recording) -> dict[str, Any]:
    """Return the ``input`` entry of a result's info."""
    begins = recording.begins and recording.begins.isoformat()
    facts = {"begins": begins, "window": list(recording.window)}
    return {"name": name, "files": recording.files, **asdict(recording.footage), **facts}


def _describe(sampler: Sampler, view: Surveyed) -> dict[str, Any]:
    clip, states = view.samples.clip, view.scene.states
    # Without damage, a reader that returns fewer frames chose to: they were the cheap ones.
    expected = max(sampler.expected, sampler.read) if sampler.problems else sampler.read
    expected = round(expected * (1 + sampler.recording.lost / clip.footage.seconds))
    size = {"rows": clip.rows, "columns": clip.columns}
    return {
        "version": __version__,
        "input": describe_input(sampler.name, sampler.recording) | size,
        "read": {
            "expected": expected,
            "samples": sampler.read,
            "used": int((states >= 0).sum()),
            "coverage": round(sampler.read / expected, 4),
            "rounds": sampler.rounds,
            "times": clip.times.round(3).tolist(),
            "skipped": [asdict(problem) for problem in sampler.problems],
        },
        "states": [
            {
                "label": label,
                "samples": int((states == state).sum()),
                "spans": spans(states, clip.times, state),
            }
            for state, label in enumerate(view.scene.labels)
        ],
        "warnings": [*sampler.warnings, *view.scene.warnings],
    }
