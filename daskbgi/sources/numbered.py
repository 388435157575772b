"""Sampling footage in which any frame can be read by its number: stills, arrays and stores."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from daskbgi.core.errors import Unreadable
from daskbgi.core.frames import RGB, Array, Frame
from daskbgi.core.levels import LevelScale, as_rgb, in_type
from daskbgi.core.sampling import Request
from daskbgi.sources import clock
from daskbgi.sources.recording import Job, Problem, Recording, job_count


class NumberedFrame(NamedTuple):
    """One frame to read. ``joined`` says that frame ``number - 1`` was recorded just before it."""

    number: int
    time: float
    place: float
    joined: bool

    def frame(self, image: Array, scale: LevelScale | None, previous: int | None) -> Frame:
        """Wrap (rows, columns[, 1 to 4]), read after the frame numbered ``previous``."""
        if image.dtype.kind == "f" and not np.isfinite(image).any():
            raise Unreadable("none of its levels is a number")
        deep = None if scale is None else in_type(image, scale)
        image = as_rgb(image if deep is None else deep, scale)
        planes = (image[..., 0], image[..., 1], image[..., 2])
        follows = self.joined and previous == self.number - 1
        return Frame(planes, RGB, self.time, self.place, follows, deep)


class Numbered(Recording):
    """A recording whose frames all cost the same to read, so that slack is of no use."""

    times: Array
    numbers: range
    follows: Array | None = None

    def cut(self, name: str, start: clock.Moment, end: clock.Moment, step: float) -> None:
        """Set the window and its frame numbers from ``times``; the last frame lasts ``step``."""
        first, stop = clock.resolve(start, end, self.begins)
        self.numbers = range(*np.searchsorted(self.times, [first, stop]))
        if not self.numbers:
            raise clock.empty_window(name, first, self.times[-1] + step, self.begins)
        self.window = float(self.times[self.numbers[0]]), float(self.times[self.numbers[-1]])

    def pick(self, number: int) -> NumberedFrame:
        """Describe the frame with this number."""
        place = (number - self.numbers.start) / max(len(self.numbers) - 1, 1)
        joined = self.follows is None or bool(self.follows[number])
        return NumberedFrame(number, float(self.times[number]), place, joined)

    def plan(self, request: Request) -> list[Job]:
        numbers = self._choose(request)
        count = min(job_count(self.footage, len(numbers)), -(-len(numbers) // request.burst))
        # Cuts fall between bursts, unless one burst is too large for a job.
        unit = request.burst if count and len(numbers) % request.burst == 0 else 1
        cuts = np.linspace(0, len(numbers) // unit, count + 1).astype(int) * unit
        middles = ((numbers[:-1] + numbers[1:]) // 2 + 1).tolist()
        neighbours = [
            range(*pair) for pair in pairwise([self.numbers.start, *middles, self.numbers.stop])
        ]
        return [self.job(numbers[a:b].tolist(), neighbours[a:b]) for a, b in pairwise(cuts)]

    def spoiled(self, requests: Sequence[Request], problems: Sequence[Problem]) -> float:
        # Stand-ins are tried only beside bad frames, so they are no fair sample.
        asked = np.unique(np.concatenate([self._choose(request) for request in requests]))
        bad = [problem.time for problem in problems if problem.time is not None]
        return float(np.isin(self.times[asked], bad).mean())

    @abstractmethod
    def job(self, numbers: list[int], neighbours: list[range]) -> Job:
        """Return the job that reads ``numbers``, each of which has ``neighbours`` to itself."""

    def _choose(self, request: Request) -> Array:
        count = len(self.numbers)
        if request.places is None:
            return np.asarray(self.numbers)
        burst = min(request.burst, count)
        starts = np.rint(np.multiply(request.places, count - 1)).astype(int)
        if burst > 1 and self.follows is not None:
            # Count bursts from the start of the stored run that they are in, and end them in it.
            follows = self.follows[self.numbers.start + 1 : self.numbers.stop]
            borders = np.concatenate([[0], np.flatnonzero(~follows) + 1, [count]])
            run = np.searchsorted(borders, starts, "right") - 1
            first, stop = borders[run], borders[run + 1]
            starts = first + (np.minimum(starts, stop - burst) - first).clip(0) // burst * burst
        starts = np.minimum(starts, count - burst)
        return self.numbers.start + np.unique(starts[:, None] + np.arange(burst))
