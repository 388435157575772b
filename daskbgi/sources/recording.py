"""What every kind of input offers once it is open, and the limits that all of them share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from statistics import mode
from typing import Any, NamedTuple, TypeVar

import numpy as np

from daskbgi.core.errors import InputError, Unreadable
from daskbgi.core.frames import Array, Frame
from daskbgi.core.levels import LevelScale, thinned
from daskbgi.core.sampling import Footage, Request, spread
from daskbgi.core.tags import NO_TAGS, Tags

# Pixels in a frame: twice 8K, which also admits a 64-megapixel photograph.
MAX_PIXELS = 8192 * 8192
# Jobs for a small request: enough to keep a few cores busy, while each must open its file anew.
JOBS = 6
# Bytes of frames under which two jobs do, as opening and storing then cost as much as decoding.
TINY_BYTES = 20e6
# Bytes of frames that a job should yield at most, so that a few jobs at once fit any worker.
JOB_BYTES = 100e6
# Distant files that may stand in for a bad one: enough to fill most samples if 4 in 5 are bad.
SPARES = 8
# Frames on which the scale of deep footage is measured: a few for each part of a day.
SCALE_FRAMES = 7

Item = TypeVar("Item")


@dataclass(frozen=True)
class Problem:
    """Something that was skipped or damaged, at ``time`` seconds if that is known.

    ``seconds`` is how much footage a reader found spoiled from there on, or None for a whole file.
    """

    source: str
    reason: str
    time: float | None = None
    seconds: float | None = field(default=None, compare=False)


class Job(NamedTuple):
    """A share of a request: ``read(*args)`` yields its frames and problems in time order."""

    read: Callable[..., Iterator[Frame | Problem]]
    args: tuple[Any, ...]


class Recording(ABC):
    """Opened footage. It holds no open file, and can be pickled.

    Attributes
    ----------
    footage
        The size and length of the part asked for.
    window
        The times of that part's first and last frames, in seconds.
    problems
        What was found wrong while opening.
    lost
        Seconds that were recorded beyond ``footage``, in files that are cut short or unreadable.
    files
        How many files that part spans.
    begins
        The wall clock at time 0, if it is known.
    complete
        False for a store that holds only some of its recording's frames.
    scale
        None for 8-bit footage. Otherwise how every job makes the 8-bit copies of its frames.
    tags
        Those of the first readable file.
    """

    footage: Footage
    window: tuple[float, float]
    problems: list[Problem]
    lost: float = 0.0
    files: int = 0
    begins: datetime | None = None
    complete: bool = True
    scale: LevelScale | None = None
    tags: Tags = NO_TAGS

    @abstractmethod
    def plan(self, request: Request) -> list[Job]:
        """Split ``request`` into jobs, in time order, without reading anything."""

    @abstractmethod
    def spoiled(self, requests: Sequence[Request], problems: Sequence[Problem]) -> float:
        """Estimate the share of ``footage`` that is unreadable, from what reading those met."""

    def lulls(self) -> Array:
        """Return the first and last place of each known stretch between events: (lulls, 2).

        Those in which the scene is likeliest to be different come first.
        """
        return np.empty((0, 2))

    def name_at(self, time: float) -> str | None:
        """Return the name of the frame at so many seconds, if frames have names of their own."""
        return None

    def read(self, request: Request) -> Iterator[Frame | Problem]:
        """Yield the frames and problems of ``request``, read in this process."""
        for job in self.plan(request):
            yield from job.read(*(a.compute() if hasattr(a, "dask") else a for a in job.args))

    def glance(self) -> list[Array]:
        """Return the thinned levels of a few frames of deep footage, all of one shape."""
        items = self.read(spread(self.footage, SCALE_FRAMES))
        deep = (item.deep for item in items if isinstance(item, Frame))
        frames = [thinned(levels) for levels in deep if levels is not None]
        usual = mode([frame.shape for frame in frames] or [()])
        return [frame for frame in frames if frame.shape == usual]

    def coverage(
        self, requests: Sequence[Request], problems: Sequence[Problem], read: int
    ) -> float:
        """Estimate the readable share of all the recorded time, having ``read`` so many frames."""
        seconds = self.footage.seconds
        spoiled = self.spoiled(requests, problems) if problems else 0.0
        least = min(read / self.footage.frames, 1)  # if only stand-ins were readable
        return max(1 - spoiled, least) * seconds / (seconds + self.lost)


def check_size(rows: int, columns: int) -> None:
    """Refuse a frame size before anything is allocated for it."""
    if rows * columns > MAX_PIXELS:
        raise Unreadable(f"{columns} x {rows} pixels is past the limit of {MAX_PIXELS:,} a frame")


def nothing_readable(name: str, problems: Sequence[Problem]) -> InputError:
    """Return the error for an input of which no file opened."""
    first = problems[0]
    if len(problems) == 1:
        return InputError(f"cannot read {first.source}: {first.reason}")
    return InputError(
        f"cannot read {name}: none of its {len(problems):,} files is readable "
        f"({first.source}: {first.reason})"
    )


def job_count(footage: Footage, frames: int) -> int:
    """Return into how many jobs the reading of so many frames should be split."""
    size = frames * footage.rows * footage.columns * 3
    return 2 if size < TINY_BYTES else max(JOBS, math.ceil(size / JOB_BYTES))


def share_out(items: Sequence[Item], costs: Sequence[float], count: int) -> list[list[Item]]:
    """Cut ``items`` into at most ``count`` stretches of about equal cost."""
    if not items:
        return []
    ends = np.cumsum(costs)
    shares = ((ends - np.divide(costs, 2)) * count / ends[-1]).astype(int).tolist()
    pairs = groupby(zip(shares, items, strict=True), key=lambda pair: pair[0])
    return [[item for _, item in share] for _, share in pairs]


def spares_among(others: range, index: int) -> list[int]:
    """Choose stand-ins for the file at ``index``, nearest first, and some beyond any outage."""
    near = (other for other in range(index - 2, index + 3) if other in others)
    spares = {*near, *others[:: len(others) // SPARES + 1]} - {index}
    return sorted(spares, key=lambda spare: (abs(spare - index), -spare))


def coarse_to_fine(count: int) -> Iterator[int]:
    """Yield every index below ``count`` once, so that any start of the series is spread evenly."""
    yield from range(min(count, 1))
    for level in reversed(range(max(count - 1, 0).bit_length())):
        yield from range(1 << level, count, 2 << level)
