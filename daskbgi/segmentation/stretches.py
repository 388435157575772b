"""Dealing a recording into stretches of time, and making the part of each in a task.

The stretches depend on the recording alone, so any number of workers gives the same masks.
"""

import math
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any

from dask.delayed import delayed

from daskbgi.core.frames import Frame
from daskbgi.core.sampling import EVERY_FRAME
from daskbgi.engine.session import job_task, session
from daskbgi.segmentation.auto import STRETCH, Auto
from daskbgi.segmentation.gaussian import Gaussian
from daskbgi.segmentation.parts import MaskPart, Packer
from daskbgi.segmentation.reading import ahead, frames_among, frames_of
from daskbgi.sources import Job, Problem, Recording
from daskbgi.sources.recording import share_out


@dataclass(frozen=True)
class _Kit:
    """All that a task needs beside its frames. It is sent to a cluster once."""

    name: str
    model: Auto
    packer: Packer


def in_parallel(
    stretches: list[Job],
    name: str,
    model: Auto,
    packer: Packer,
    scheduler: Any,
    done: Container[int] = (),
) -> Iterator[MaskPart | None]:
    """Yield the part of each stretch in turn, or None for one whose number is in ``done``."""
    with session(scheduler, False) as run:
        (kit,) = run.hold("masks", [delayed(_Kit(name, model, packer), traverse=False)])
        left = (job for number, job in enumerate(stretches) if number not in done)
        parts = run.executor.stream(job_task(_masks, job, kit) for job in left)
        for number in range(len(stretches)):
            yield None if number in done else next(parts)


def in_sequence(
    recording: Recording, name: str, model: Gaussian, packer: Packer
) -> Iterator[MaskPart]:
    """Yield the parts of a model that must see every frame in order, made in this process."""
    skipped: list[Problem] = []
    frames = ahead(frames_of(recording, EVERY_FRAME, model.size, name, skipped))
    masks = ((time, model.apply(frame)) for time, frame in frames)
    while len((part := packer.pack(islice(masks, STRETCH), [])).times):
        yield part
    yield packer.pack([], skipped)


def stretches_of(recording: Recording) -> list[Job]:
    """Return a job for each stretch, which reads its every frame."""
    jobs = recording.plan(EVERY_FRAME)
    # An even number keeps two cores busy to the end of a short clip.
    count = 2 * math.ceil(recording.footage.frames / STRETCH / 2.5)
    if recording.footage.frames <= STRETCH / 2:
        count = 1
    elif len(jobs) < 2 * count:  # some stretches would be twice as long as others
        count = len(jobs)
    return list(map(_chained, share_out(jobs, [1] * len(jobs), count)))


def _chained(jobs: list[Job]) -> Job:
    """Make one job of several."""
    reads = [(job.read, len(job.args)) for job in jobs]
    return Job(partial(_read_all, reads), tuple(chain.from_iterable(job.args for job in jobs)))


def _read_all(reads: list[tuple[Callable[..., Any], int]], *args: Any) -> Iterator[Frame | Problem]:
    left = iter(args)
    for read, count in reads:
        yield from read(*islice(left, count))


def _masks(items: Iterator[Frame | Problem], kit: _Kit) -> MaskPart:
    skipped: list[Problem] = []
    frames = frames_among(items, kit.model.size, kit.name, skipped)
    return kit.packer.pack(kit.model.masks(frames), skipped)
