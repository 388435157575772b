"""``daskbgi.ingest``: copies frames into a lasting store.

It reads the footage twice. The first pass finds which frames can be read, so that the second can
write each to its final place and the store has no gaps.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np

from daskbgi.core.errors import InputError, SetupError, UsageError
from daskbgi.core.frames import Frame
from daskbgi.core.sampling import EVERY_FRAME, Footage, Request, spread
from daskbgi.engine.samples import choose, consecutive, frames_of
from daskbgi.engine.session import job_task, session
from daskbgi.engine.write_up import describe_input
from daskbgi.io import files
from daskbgi.io.folders import replacing
from daskbgi.io.locations import Location, writing
from daskbgi.io.places import Place
from daskbgi.sources import Problem, Source, locate
from daskbgi.sources.clock import Moment as Time
from daskbgi.store import archive
from daskbgi.store.archive import Draft

# The budget: this many frames, or as many as fit in this many bytes, but never fewer than 32
# bursts, which is what `auto` needs.
MOST_FRAMES = 800
MOST_BYTES = 2_000_000_000
FEWEST_FRAMES = 320
# Consecutive frames in a burst: enough for the published methods to tell motion from rest.
BURST = 10


def ingest(
    inputs: Any,
    output: Location,
    *,
    all_frames: bool = False,
    start: Time = None,
    end: Time = None,
    scheduler: Any = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Copy frames of some footage into a zarr store, which every method can read.

    Parameters
    ----------
    inputs, start, end, scheduler, progress
        As for :func:`estimate`.
    output
        A folder or URL. A local store made earlier is replaced once the new one is complete.
    all_frames
        Whether to keep every frame. By default, up to 800 are kept, in short bursts that are
        spread over the footage.

    Returns
    -------
    dict
        The ``store``; how many frames were ``kept`` of the ``total``; the ``input``, as in a
        result's ``info``; what was ``skipped``; and ``warnings``.

    Raises
    ------
    InputError
        If the footage is missing, unreadable or past a limit, or changes while it is read.
    UsageError
        If an argument is wrong.
    SetupError
        If there is no cluster, or the output cannot be written or has too little room.

    Examples
    --------
    >>> import tempfile
    >>> import numpy as np
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ingest(np.zeros((5, 24, 32, 3), np.uint8), f"{folder}/clip.zarr")["kept"]
    5
    """
    source = locate(inputs)
    _check_apart(source, inputs, output)
    with _draft_store(output) as draft, session(scheduler, progress) as run:
        try:
            recording = run.open(source, start, end)
            footage = recording.footage
            dtype = recording.scale.dtype if recording.scale else "uint8"
            frame_bytes = footage.rows * footage.columns * 3 * np.dtype(dtype).itemsize
            request = EVERY_FRAME if all_frames else _budget(footage, frame_bytes)
            if all_frames and not recording.complete:
                raise UsageError(f"{source.name} does not hold every frame")
            size = request.size(footage) * frame_bytes
            if shortage := Place.at(draft.location).shortage(size):
                raise SetupError(f"{output} needs {shortage}")
            jobs = recording.plan(request)
            scans = run.fetch("scan", [job_task(_scan, job) for job in jobs])
            found = [frame for frames, _ in scans for frame in frames]
            problems = [*recording.problems, *(one for _, skipped in scans for one in skipped)]
            problems = list(dict.fromkeys(problems))
            shapes = [shape[:2] for shape, _, _ in found]
            times = np.array([time for _, time, _ in found], float)
            order, warnings = choose(shapes, times, source.name, problems)
            told = np.array([follows for *_, follows in found])
            follows = consecutive(times, told, order, footage)
            shape = max(found[index][0] for index in order)  # colour, if any frame has it
            archive.create(draft, shape, dtype, times[order], follows)
            run.executor.check_visible([f"{draft.location}/zarr.json"], "the store")

            owners = np.repeat(np.arange(len(jobs)), [len(frames) for frames, _ in scans])
            slots: list[dict[float, int]] = [{} for _ in jobs]
            for slot, index in enumerate(order):
                slots[owners[index]][float(times[index])] = slot
            writes = [
                job_task(_write, job, slots=own, draft=draft)
                for job, own in zip(jobs, slots, strict=True)
            ]
            if sum(run.fetch("write", writes)) < len(order):
                raise InputError(f"{source.name} changed while it was being read")
        finally:
            run.executor.stop()
        every = request.places is None and recording.complete
        total = len(order) if every and not problems else max(footage.frames, len(order))
        facts = describe_input(source.name, recording)
        stamp = {"rate": footage.rate, "begins": facts["begins"], "source": source.name}
        stamp |= {"total_frames": total, "every_frame": every}
        archive.finish(draft, stamp, recording.tags)
    return {
        "store": os.fspath(output),
        "kept": len(order),
        "total": total,
        "input": facts,
        "skipped": [asdict(problem) for problem in problems],
        "warnings": warnings,
    }


def _budget(footage: Footage, frame_bytes: int) -> Request:
    fitting = MOST_BYTES // frame_bytes
    return spread(footage, max(FEWEST_FRAMES, min(MOST_FRAMES, fitting)), BURST)


def _scan(items: Iterable[Frame | Problem]) -> tuple[list[Any], list[Problem]]:
    problems: list[Problem] = []
    frames = frames_of(items, problems)
    return [(_shape(frame), frame.time, frame.follows) for frame in frames], problems


def _shape(frame: Frame) -> tuple[int, ...]:
    return (*frame.planes[0].shape, 3) if frame.deep is None else frame.deep.shape


def _write(items: Iterable[Frame | Problem], slots: dict[float, int], draft: Draft) -> int:
    waiting = dict(slots)
    with writing(draft.location):
        array = archive.frames_for_writing(draft)
        for frame in frames_of(items, []):
            if frame.time in waiting and frame.planes[0].shape == array.shape[1:3]:
                levels = frame.rgb() if frame.deep is None else frame.deep
                array[waiting.pop(frame.time)] = np.broadcast_to(levels, array.shape[1:])
    return len(slots) - len(waiting)


@contextmanager
def _draft_store(output: Location) -> Iterator[Draft]:
    """Yield where to write. A failure leaves ``output`` as it was."""
    name = os.fspath(output).rstrip("/")
    files.check_writable(name, folder=True)
    with writing(output):
        place = Place.at(name)
        occupied = bool(place.names())
    stamp = archive.stamp_of(name) if occupied else None
    if occupied and stamp is None:
        raise SetupError(f"cannot write {output}: it holds something other than a daskbgi store")
    _check_no_other_files(place, output)
    if place.is_remote:
        # An object store cannot swap folders, so a finished store there is never written over.
        if stamp and stamp["finished"]:
            raise SetupError(f"cannot write {output}: remove the store that is there first")
        place.remove_tree()
        remote = Draft(name)
        try:
            yield remote
        finally:
            if remote.is_ours():
                place.remove_tree()
        return
    with replacing(name) as draft:
        with writing(output):
            draft.mkdir()
        yield Draft(str(draft))
        _check_no_other_files(place, output)


def _check_no_other_files(store: Place, output: Location) -> None:
    with writing(output):
        other = archive.other_file(store)
    if other:
        raise SetupError(f"cannot write {output}: move {other} out of the store that is there")


def _check_apart(source: Source, inputs: Any, output: Location) -> None:
    """Refuse to replace a store that is, or holds, the input."""

    def whole(location: Location) -> str:
        place = Place.at(location)
        return (str(place) if place.is_remote else os.path.realpath(place.path)).rstrip("/") + "/"

    folder = getattr(getattr(inputs, "store", None), "root", None)  # of a local zarr array
    with writing(output):
        store, exists = whole(output), Place.at(output).exists()
    if exists:
        for location in source.locations or filter(None, [folder]):
            if whole(location).startswith(store):
                raise UsageError(f"cannot write {output}: the input is in it")
