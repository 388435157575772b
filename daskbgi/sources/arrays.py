"""NumPy, Dask and zarr arrays, lists of frames, and ingest stores."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from daskbgi.core.errors import InputError, Unreadable, UsageError
from daskbgi.core.frames import Array, Frame
from daskbgi.core.levels import LevelScale
from daskbgi.core.sampling import ASSUMED_RATE, Footage
from daskbgi.io.locations import reason_of
from daskbgi.sources.clock import Moment
from daskbgi.sources.numbered import Numbered, NumberedFrame
from daskbgi.sources.recording import Job, Problem, check_size
from daskbgi.store.archive import open_archive, store_at

_SECRET = re.compile("key|secret|token|password|credential|auth|connection", re.IGNORECASE)


class _Zarr:
    """A zarr array that is pickled without any secret: a worker uses its own environment's."""

    def __init__(self, array: Any) -> None:
        self.array, self.shape, self.dtype = array, array.shape, array.dtype

    def __getitem__(self, number: int) -> Array:
        return np.asarray(self.array[number])

    def take(self, numbers: list[int]) -> list[Array]:
        """Read ascending frames, a slice a chunk. Indexing shards with a list takes gigabytes."""
        frames: list[Array] = []
        for _, group in groupby(numbers, lambda number: number // self.array.chunks[0]):
            own = np.array(list(group))
            frames += list(self.array[int(own[0]) : int(own[-1]) + 1][own - own[0]])
        return frames

    def __reduce__(self) -> tuple[Any, ...]:
        store = self.array.store
        filesystem: Any = getattr(store, "fs", None)
        filesystem = getattr(filesystem, "sync_fs", filesystem)
        if not _SECRET.search(repr(getattr(filesystem, "storage_options", ""))):
            return _Zarr, (self.array,)
        return _reopen, (filesystem.unstrip_protocol(store.path), self.array.path)


def _reopen(url: str, path: str) -> _Zarr:
    import zarr

    return _Zarr(zarr.open_array(url, path=path, mode="r"))


def check_frames(frames: Any) -> Any:
    """Return an array or a list of arrays as a series of frames, or say why it is none."""
    if isinstance(frames, list):
        for frame in frames:
            check_frame(frame.shape, frame.dtype, frame.shape)
        if len({frame.dtype for frame in frames}) > 1:
            raise InputError("the frames in the list must all have one type")
        return frames
    if not hasattr(frames, "oindex") and not _is_dask(frames):
        frames = np.asarray(frames)
    shape = frames.shape
    single = len(shape) == 2 or (len(shape) == 3 and shape[2] in (3, 4))
    check_frame(shape if single else shape[1:], frames.dtype, shape)
    if single:
        return [np.asarray(frames)]
    return _Zarr(frames) if hasattr(frames, "oindex") else frames


def check_frame(shape: tuple[int, ...], dtype: np.dtype[Any], given: tuple[int, ...]) -> None:
    """Refuse a frame of this shape and type, which came in an array of the ``given`` shape."""
    if len(shape) < 2 or shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(
            f"an array must be (frames, rows, columns) or (frames, rows, columns, 1, 3 or 4), "
            f"and a frame in a list the same without the first axis; this one is {given}"
        )
    if not all(length > 0 for length in given):
        raise InputError(f"the array is empty, or of unknown size: its shape is {given}")
    if dtype.kind not in "uifb":
        raise InputError(f"an array must hold whole numbers, floats or booleans, not {dtype}")
    try:
        check_size(*shape[:2])
    except Unreadable as error:
        raise InputError(f"cannot read the array: {error}") from error


class Frames(Numbered):
    """Frames that are already decoded."""

    def __init__(self, name: str, frames: Any, start: Moment, end: Moment) -> None:
        self.times = np.arange(len(frames) if isinstance(frames, list) else frames.shape[0])
        self.times = self.times / ASSUMED_RATE
        self._load(name, frames, start, end, None)

    def _load(self, name: str, frames: Any, start: Moment, end: Moment, rate: float | None) -> None:
        self.name, self.frames, self.problems = name, frames, []
        step = 1 / (rate or ASSUMED_RATE)
        self.cut(name, start, end, step)
        count = len(self.numbers)
        seconds = count * step if self.complete else self.window[1] - self.window[0] + step
        listed = isinstance(frames, list)
        rows, columns = frames[0].shape[:2] if listed else frames.shape[1:3]
        self.footage = Footage(rows, columns, count, seconds, rate)
        self.scale = LevelScale.of_type(frames[0].dtype if listed else frames.dtype)

    def job(self, numbers: list[int], neighbours: list[range]) -> Job:
        picks = tuple(map(self.pick, numbers))
        if _is_dask(self.frames):
            frames = self.frames[numbers]
        elif isinstance(self.frames, _Zarr):
            frames = self.frames
        else:
            frames = [self.frames[number] for number in numbers]
        return Job(read_frames, (self.name, frames, picks, self.scale))


class Stored(Frames):
    """The frames of an ingest store, with the time stamps that they had in their recording."""

    def __init__(self, name: str, archive: Any, start: Moment, end: Moment) -> None:
        self.times, self.follows = np.asarray(archive.times), np.asarray(archive.follows, bool)
        self.begins, self.complete, self.files = archive.begins, archive.complete, 1
        self.tags = archive.tags
        try:
            self._load(name, _Zarr(archive.frames), start, end, archive.rate)
        except InputError as error:
            raise UsageError(str(error)) from error


def open_store(name: str, location: str, start: Moment, end: Moment) -> Frames:
    """Open a plain zarr array or an ingest store."""
    import zarr

    try:
        array = zarr.open_array(store_at(location), mode="r")
    except (OSError, ValueError):
        return Stored(name, open_archive(location), start, end)
    return Frames(name, check_frames(array), start, end)


def read_frames(
    name: str, frames: Any, picks: tuple[NumberedFrame, ...], scale: LevelScale | None
) -> Iterator[Frame | Problem]:
    """Yield the picked frames of a whole zarr array, or of a series that holds only them."""
    if isinstance(frames, _Zarr):
        try:
            frames = frames.take([pick.number for pick in picks])
        except Exception as error:  # each codec and each file system has errors of its own
            raise InputError(f"cannot read {name}: {reason_of(error)}") from error
    previous = None
    for pick, image in zip(picks, frames, strict=True):
        try:
            yield pick.frame(np.asarray(image), scale, previous)
            previous = pick.number
        except Unreadable as error:
            yield Problem(f"frame {pick.number} of {name}", str(error), pick.time)


def _is_dask(array: Any) -> bool:
    return hasattr(array, "__dask_graph__") and hasattr(array, "numblocks")
