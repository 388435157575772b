"""Still images: one, a series of files, or the pages of a TIFF."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from daskbgi.errors import InputError
from daskbgi.frames import Array, Frame
from daskbgi.sampling import ASSUMED_RATE, Footage
from daskbgi.sources import clock
from daskbgi.sources.arrays import check_frame
from daskbgi.sources.listing import Segment, absolute, extension
from daskbgi.sources.numbered import Numbered, Pick, as_rgb, white_of
from daskbgi.sources.recording import (
    MAX_PIXELS,
    Job,
    Problem,
    Unreadable,
    check_size,
    coarse_to_fine,
    nothing_readable,
    spares_among,
)
from daskbgi.sources.storage import open_file, reason_of, shown

# Pillow has other plugins that run programs, such as Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")


class Still(NamedTuple):
    """Where a picked frame is stored."""

    pick: Pick
    url: str
    page: int


def read_image(image: Any) -> Array:
    """Return a still, given by path or URL or as an array, as uint8 RGB (rows, columns, 3)."""
    named = isinstance(image, str | os.PathLike)
    try:
        if named:
            with _open(absolute(image)) as picture:
                return np.array(_pixels(picture, 0))
        array = np.asarray(image)
        check_frame(array.shape, array.dtype, array.shape)
        return np.array(as_rgb(array, white_of(array)))
    except Unreadable as error:
        name = shown(os.fspath(image)) if named else "the array"
        raise InputError(f"cannot read {name}: {error}") from error


class Stills(Numbered):
    """Image files as the frames of one recording."""

    def __init__(
        self, name: str, files: list[Segment], start: clock.Moment, end: clock.Moment
    ) -> None:
        self.problems = []
        self.urls = [file.url for file in files]
        self.begins = files[0].begins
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
        self.good, self.files = int(self.firsts[good]), len(inside)
        count = len(self.numbers)
        self.footage = Footage(rows, columns, count, count / ASSUMED_RATE, None)

    def _probe(self, name: str, files: range) -> tuple[int, tuple[int, ...], int]:
        """Find a readable file, and return its index, its upright size and its pages."""
        self.problems = []
        for index in (files[position] for position in coarse_to_fine(len(files))):
            try:
                with _open(self.urls[index]) as picture:
                    pages = _pages(picture)
                    return index, _pixels(picture, 0).shape[:2], pages
            except Unreadable as error:
                self.problems.append(Problem(shown(self.urls[index]), str(error)))
        raise nothing_readable(name, self.problems)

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
        return Job(read_stills, (tuple(choices),))


def read_stills(choices: tuple[tuple[Still, ...], ...]) -> Iterator[Frame | Problem]:
    """Yield the first readable still of each choice."""
    previous = None
    for choice in choices:
        for pick, url, page in choice:
            try:
                with _open(url) as picture:
                    image = _pixels(picture, page)
            except Unreadable as error:
                yield Problem(shown(url), str(error))
            else:
                yield pick.frame(image, previous)
                previous = pick.number
                break


@contextmanager
def _open(url: str) -> Iterator[Any]:
    """Open an image without decoding it. Whatever goes wrong inside becomes Unreadable."""
    from PIL import Image

    with open_file(url, whole=not extension(url).startswith("tif")) as file:
        try:
            with Image.open(file, formats=_FORMATS) as picture:
                yield picture
        except (Unreadable, MemoryError):
            raise
        except Image.UnidentifiedImageError as error:
            raise Unreadable("not an image") from error
        except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
            raise Unreadable(f"it is past the limit of {MAX_PIXELS:,} pixels a frame") from error
        except Exception as error:  # Pillow's parsers raise many types on damaged files
            raise Unreadable(f"damaged: {reason_of(error)}") from error


def _pages(picture: Any) -> int:
    # The further pictures in a phone's JPEG are previews and depth maps.
    return 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)


def _count_pages(url: str) -> int:
    try:
        with _open(url) as picture:
            return _pages(picture)
    except Unreadable:
        return 1  # named when it is sampled


def _pixels(picture: Any, page: int) -> Array:
    from PIL import ImageOps

    picture.seek(page)
    check_size(picture.height, picture.width)
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith("I"):
        return as_rgb(np.asarray(picture), 65535)
    if picture.mode not in ("RGB", "RGBA", "L", "F"):
        picture = picture.convert("RGBA")
    image = np.asarray(picture)
    return as_rgb(image, white_of(image))
