"""The first stage: sampling tasks, and the index of what they stored."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from dask.delayed import Delayed

from daskbgi.core.errors import InputError
from daskbgi.core.frames import Array, Frame
from daskbgi.core.sampling import Footage, Request
from daskbgi.engine.session import Session, job_task, task
from daskbgi.methods.contract import Clip
from daskbgi.sources import Problem, Recording
from daskbgi.store.layout import Layout
from daskbgi.store.parts import Contents, Part, write_parts
from daskbgi.store.scratch import Scratch

# The most samples in one estimate. Their previews, up to 2.7 GB, are held in memory.
MOST_SAMPLES = 20_000


@dataclass(frozen=True)
class Batch:
    """What one sampling task stored, and what it had to skip."""

    parts: list[Part]
    problems: list[Problem]

    def __sizeof__(self) -> int:
        return sum(chunk.__sizeof__() for part in self.parts for chunk in part.bands)


@dataclass(frozen=True)
class Pick:
    """The frames of one part that are in use: their ``slots`` in it, and their sample numbers."""

    batch: int
    part: int
    layout: Layout
    slots: Array
    numbers: Array


@dataclass(frozen=True)
class Samples:
    """Stored frames of one size, numbered in time order. Only ``batches`` refers to pixels."""

    batches: list[Delayed]
    picks: list[Pick]
    clip: Clip

    @property
    def layout(self) -> Layout:
        """The layout of any part: all agree on everything but colour."""
        return self.picks[0].layout

    def only(self, keep: Array) -> "Samples":
        """Return the samples where the boolean ``keep`` is set, numbered anew."""
        renumbered = np.cumsum(keep) - 1
        picks = [
            replace(pick, slots=pick.slots[kept], numbers=renumbered[pick.numbers[kept]])
            for pick in self.picks
            if (kept := keep[pick.numbers]).any()
        ]
        clip = self.clip
        follows = (clip.follows & np.r_[False, keep[:-1]])[keep]
        clip = replace(clip, times=clip.times[keep], places=clip.places[keep], follows=follows)
        return Samples(self.batches, picks, clip)


def frames_of(items: Iterable[Frame | Problem], problems: list[Problem]) -> Iterator[Frame]:
    """Yield a reader's frames, and add what it skipped to ``problems``."""
    for item in items:
        if isinstance(item, Problem):
            problems.append(item)
        else:
            yield item


def choose(
    shapes: list[tuple[int, int]], times: Array, name: str, problems: list[Problem]
) -> tuple[Array, list[str]]:
    """Pick the frames of the commonest size, each once and in time order, with any warning."""
    if not shapes:
        reason = ""
        if problems:
            first = problems[0]
            where = "" if first.source == name else f"{first.source}: "
            reason = f" ({where}{first.reason})"
        raise InputError(f"{name}: no frame could be read{reason}")
    _, firsts = np.unique(times, return_index=True)
    (rows, columns), count = Counter(shapes[index] for index in firsts).most_common(1)[0]
    warnings = []
    if count < len(firsts):
        warnings.append(
            f"{len(firsts) - count} of {len(firsts)} frames read were left out, because their "
            f"size is not {columns}x{rows} like the rest."
        )
    return np.array([index for index in firsts if shapes[index] == (rows, columns)]), warnings


def _sample(items: Iterable[Frame | Problem], scratch: Scratch | None, **layout: int) -> Batch:
    problems: list[Problem] = []
    parts = list(write_parts(frames_of(items, problems), scratch, **layout))
    return Batch(parts, problems)


def _summarise(batch: Batch) -> tuple[list[Contents], list[Problem]]:
    return [part.contents for part in batch.parts], batch.problems


@dataclass
class Sampler:
    """Reads requests from one recording, and keeps account of all rounds."""

    session: Session
    name: str
    recording: Recording
    scratch: Scratch | None
    block: int
    expected: int = 0
    requests: list[Request] = field(default_factory=list)
    rounds: int = 0
    read: int = 0
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _planned: int = 0
    _batches: list[Delayed] = field(default_factory=list)
    _contents: list[list[Contents]] = field(default_factory=list)

    def take(self, request: Request) -> Samples:
        """Store the frames of ``request``, and return them with those of earlier rounds."""
        footage = self.recording.footage
        size = request.size(footage)
        if size > MOST_SAMPLES:
            raise InputError(
                f"{self.name}: {size:,} samples are more than the limit of {MOST_SAMPLES:,}; "
                "ask for fewer, or give a start and an end"
            )
        frame_bytes, scratch = footage.rows * footage.columns * 3 // 2, self.scratch
        if scale := self.recording.scale:  # RGB copies, and at least one channel of originals
            frame_bytes = footage.rows * footage.columns * (3 + np.dtype(scale.dtype).itemsize)
        if scratch and (self.expected + size) * frame_bytes <= scratch.spare:
            scratch = None
        if scratch:
            scratch.check_room(size * frame_bytes)
        # The first round fixes the bands, so that later rounds' chunks line up with its own.
        self._planned = self._planned or max(size, 1)
        shared = {"scratch": scratch, "samples": self._planned, "block": self.block}
        jobs = self.recording.plan(request)
        tasks = [job_task(_sample, job, **shared) for job in jobs]
        batches = self.session.hold("sample", tasks)
        self._batches += batches
        for contents, problems in self.session.fetch(
            "index", [task(_summarise, b) for b in batches]
        ):
            self._contents.append(contents)
            self.problems += problems
        self.problems = list(dict.fromkeys([*self.recording.problems, *self.problems]))
        self.requests.append(request)
        self.expected = min(self.expected + size, footage.frames)
        self.rounds += 1
        return self._index()

    def _index(self) -> Samples:
        parts = [
            (batch, part, contents)
            for batch, listed in enumerate(self._contents)
            for part, contents in enumerate(listed)
        ]
        times, places, follows = (
            np.array([value for *_, contents in parts for value in getattr(contents, name)])
            for name in ("times", "places", "follows")
        )
        shapes = [(c.layout.rows, c.layout.columns) for *_, c in parts for _ in c.times]
        order, self.warnings = choose(shapes, times, self.name, self.problems)
        self.read = len(np.unique(times))
        numbers = np.full(len(times), -1)
        numbers[order] = np.arange(len(order))
        picks, start = [], 0
        for batch, part, contents in parts:
            own = numbers[start : start + len(contents.times)]
            start += len(own)
            if len(slots := np.flatnonzero(own >= 0)):
                slots = slots[np.argsort(own[slots])]
                picks.append(Pick(batch, part, contents.layout, slots, own[slots]))
        picks.sort(key=lambda pick: pick.numbers[0])
        footage = self.recording.footage
        follows = consecutive(times, follows, order, footage)
        rows, columns = shapes[order[0]]
        clip = Clip(footage, rows, columns, times[order], places[order], follows)
        return Samples(self._batches, picks, clip)


def consecutive(times: Array, follows: Array, order: Array, footage: Footage) -> Array:
    """Tell which of the frames ``order`` comes directly after the one before it in that list.

    A reader knows this of its own frames. Between two readers, the usual period decides.
    """
    period = footage.seconds / max(footage.frames, 1)
    told = follows[order[1:]] & (times[order[1:] - 1] == times[order[:-1]])
    return np.r_[False, told | (np.diff(times[order]) < 1.25 * period)]
