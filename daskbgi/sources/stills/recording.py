"""A series of image files, or the pages of a TIFF, as one recording."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from daskbgi.core.clock_face import EPSILON
from daskbgi.core.errors import Unreadable
from daskbgi.core.frames import Array, Frame
from daskbgi.core.levels import LevelScale
from daskbgi.core.sampling import ASSUMED_RATE, Footage
from daskbgi.io.locations import shown
from daskbgi.sources import clock
from daskbgi.sources.files import Segment, extension
from daskbgi.sources.numbered import Numbered, NumberedFrame
from daskbgi.sources.recording import Job, Problem, coarse_to_fine, nothing_readable, spares_among
from daskbgi.sources.stills.exif import times_taken
from daskbgi.sources.stills.images import ImageFile, open_image
from daskbgi.sources.stills.tags import tags_of


class Still(NamedTuple):
    """Where a picked frame is stored."""

    pick: NumberedFrame
    url: str
    page: int


class Stills(Numbered):
    """Image files as the frames of one recording."""

    def __init__(
        self, name: str, files: list[Segment], start: clock.Moment, end: clock.Moment
    ) -> None:
        if not files[0].begins and all(times := times_taken(files)):
            files = [file._replace(begins=time) for file, time in zip(files, times, strict=True)]
            files.sort(key=lambda file: file.begins.timestamp() if file.begins else 0)
        self.urls = [file.url for file in files]
        self.begins, self.taken = files[0].begins, [file.begins for file in files]
        good, (rows, columns), pages = self._probe(name, range(len(files)))
        # Only if one file has several pages is it worth opening all of them to count.
        counts = [_count_pages(url) for url in self.urls] if pages > 1 else [1] * len(files)
        self.firsts = np.cumsum([0, *counts])
        if self.begins:
            moments = [
                f.begins for f, n in zip(files, counts, strict=True) if f.begins for _ in range(n)
            ]
            self.times = clock.offsets(moments, 1 / ASSUMED_RATE)
        else:
            self.times = np.arange(self.firsts[-1]) / ASSUMED_RATE
        self.cut(name, start, end, 1 / ASSUMED_RATE)
        inside = range(self._file(self.numbers[0]), self._file(self.numbers[-1]) + 1)
        if good not in inside:
            good, (rows, columns), _ = self._probe(name, inside)
        firsts = (
            dict(zip(map(shown, self.urls), self.firsts, strict=False)) if self.problems else {}
        )
        self.problems = [
            replace(problem, time=float(self.times[firsts[problem.source]]))
            for problem in self.problems
        ]
        self.good, self.files = int(self.firsts[good]), len(inside)
        self.tags = tags_of(self.urls[good])
        # A stray, such as an 8-bit overview, sorts first or last, and must not decide the depth.
        middle = self.urls[inside[len(inside) // 2]]
        if len(inside) > 2 and (self.scale or extension(middle) not in ("jpg", "jpeg")):
            with suppress(Unreadable), open_image(middle) as picture:
                self.scale = LevelScale.of_type(picture.levels(0).dtype)
        count = len(self.numbers)
        self.footage = Footage(rows, columns, count, count / ASSUMED_RATE, None)

    def _probe(self, name: str, files: range) -> tuple[int, tuple[int, ...], int]:
        """Find a readable file, and return its index, its upright size and its pages.

        Its type of levels becomes the recording's.
        """
        self.problems = []
        for index in (files[position] for position in coarse_to_fine(len(files))):
            try:
                with open_image(self.urls[index]) as picture:
                    levels = picture.levels(0)
                    self.scale = LevelScale.of_type(levels.dtype)
                    return index, levels.shape[:2], picture.count()
            except Unreadable as error:
                self.problems.append(Problem(shown(self.urls[index]), str(error)))
        raise nothing_readable(name, self.problems)

    def name_at(self, time: float) -> str:
        number = min(int(np.searchsorted(self.times, time - EPSILON)), len(self.times) - 1)
        file = self._file(number)
        first, stop = self.firsts[file : file + 2]
        name = PurePath(shown(self.urls[file])).name
        return name if stop - first == 1 else f"{name} page {number - first + 1}"

    def _file(self, number: int) -> int:
        return int(np.searchsorted(self.firsts, number, "right")) - 1

    def _still(self, number: int) -> Still:
        file = self._file(number)
        return Still(self.pick(number), self.urls[file], number - int(self.firsts[file]))

    def job(self, numbers: list[int], neighbours: list[range]) -> Job:
        choices = []
        for number, others in zip(numbers, neighbours, strict=True):
            spares = spares_among(others, number)
            if self.good in others and self.good not in (number, *spares):
                spares.append(self.good)
            choices.append(tuple(map(self._still, [number, *spares])))
        return Job(read_stills, (tuple(choices), self.scale))


def read_stills(
    choices: tuple[tuple[Still, ...], ...], scale: LevelScale | None
) -> Iterator[Frame | Problem]:
    """Yield the first readable still of each choice."""
    previous = None
    with _OpenFile() as file:
        for choice in choices:
            for pick, url, page in choice:
                try:
                    frame = pick.frame(file.levels(url, page), scale, previous)
                except Unreadable as error:
                    yield Problem(shown(url), str(error), pick.time)
                else:
                    yield frame
                    previous = pick.number
                    break


class _OpenFile(ExitStack):
    """Keeps the latest file open, since finding a page of a stack anew means passing all before."""

    url = ""
    image: ImageFile

    def levels(self, url: str, page: int) -> Array:
        with ExitStack() as stack:
            if url != self.url:
                self.close()
                self.image = stack.enter_context(open_image(url))
            stack.enter_context(self.pop_all())
            self.url = ""
            image = self.image.levels(page)
            self.url = url
            self.push(stack.pop_all())
            return image


def _count_pages(url: str) -> int:
    try:
        with open_image(url) as picture:
            return picture.count()
    except Unreadable:
        return 1  # named when it is sampled
