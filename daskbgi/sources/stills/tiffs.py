"""TIFF files, read by their axes: a page may be a moment, or only one channel of a moment."""

import math
from typing import IO, Any

import numpy as np
import tifffile

from daskbgi.core.errors import Unreadable
from daskbgi.core.frames import Array
from daskbgi.sources.recording import check_size
from daskbgi.sources.stills.decoding import PillowFile, upright

# Channels that a picture can hold: they become its red, green and blue.
MOST_CHANNELS = 3
# A stack that was saved without naming its axis is labelled as channels. More than ImageJ can
# show together, with no other axis, are moments.
MOST_TRUE_CHANNELS = 7

_PLAIN = (tifffile.PHOTOMETRIC.MINISBLACK, tifffile.PHOTOMETRIC.RGB)


class TiffFile:
    """An open TIFF. tifffile knows its structure; Pillow decodes what tifffile cannot."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        # An OME file may name others, which a media file must never cause to be opened.
        self.tiff: Any = tifffile.TiffFile(file, name="still.tif", _multifile=False)
        self.first: Any = self.tiff.pages.first
        self.pillow: PillowFile | None = None
        self.series: Any = None
        # The number of each moment's planes in the series, (moments, channels).
        self.planes = np.empty((0, 1), int)
        if self.tiff.is_imagej or self.tiff.is_ome or '"axes"' in self.first.description:
            self.series, *others = self.tiff.series
            if self.tiff.is_ome and any(other.shape == self.series.shape for other in others):
                raise Unreadable(f"it holds {len(others) + 1} series: save each as its own file")
            self.planes = _planes_of(self.series, self.first)

    def count(self) -> int:
        """Count the moments. In a file that is cut, the last stands for those that are lost."""
        if self.series is not None:
            return len(self.planes)
        count = len(self.tiff.pages)
        self.file.seek(self.tiff.pages.next_page_offset)
        return count + any(self.file.read(self.tiff.tiff.offsetsize))

    def levels(self, page: int) -> Array:
        if self.series is None:
            try:
                return self._decode(self.tiff.pages[page])
            except IndexError:
                raise Unreadable(f"damaged: it is cut short at page {page + 1}") from None
        planes = [self._plane(number) for number in self.planes[page].tolist()]
        if len(planes) == 1:
            return planes[0]
        return np.dstack([*planes, np.zeros_like(planes[0])][:MOST_CHANNELS])

    def _plane(self, number: int) -> Array:
        first, start = self.first, self.series.dataoffset
        if start is None or not _is_plain(first):
            return self._decode(self.series[number])
        # A large ImageJ stack lists only its first page, and the others follow it.
        check_size(first.imagelength, first.imagewidth)
        self.tiff.filehandle.seek(start + number * first.nbytes)
        kind = self.tiff.byteorder + first.dtype.char
        return _arranged(self.tiff.filehandle.read_array(kind, first.size), first)

    def _decode(self, page: Any) -> Array:
        tags = page.keyframe
        check_size(tags.imagelength, tags.imagewidth)
        if _is_plain(tags):
            if page.size > 4 * tags.imagelength * tags.imagewidth:
                raise Unreadable("its pixels have more than four values each")
            return _arranged(page.asarray(maxworkers=1), tags)
        self.pillow = self.pillow or PillowFile(self.file, "TIFF")
        image = self.pillow.levels(page.index)
        # Pillow widens signed 16-bit levels, and mistakes the sign of 8-bit and 32-bit ones.
        return image.astype(tags.dtype) if "i" in (tags.dtype.kind, image.dtype.kind) else image

    def close(self) -> None:
        self.tiff.close()
        if self.pillow:
            self.pillow.close()


def _is_plain(page: Any) -> bool:
    """Tell whether a page holds plain levels that tifffile decodes with no further package."""
    return bool(
        page.photometric in _PLAIN
        and page.bitspersample in (8, 16, 32, 64)
        and page.compression in (1, 8, 32946)  # none, and the two numbers of Deflate
        and page.predictor in (1, 2)
    )


def _arranged(levels: Array, page: Any) -> Array:
    image = levels.reshape(page.shape)
    if "S" in page.axes:
        image = np.moveaxis(image, page.axes.index("S"), -1)
    return upright(image, page.tags.valueof("Orientation"))


def _planes_of(series: Any, page: Any) -> Array:
    """Return the numbers of a series' planes as (moments, channels), or say why there are none."""
    axes = list(zip(series.axes, series.shape, strict=True))
    while axes and math.prod(length for _, length in axes) * page.size > series.size:
        axes.pop()  # those within a page
    lengths = dict(axes)
    numbers = np.arange(math.prod(lengths.values())).reshape(*lengths.values(), 1)
    channels = lengths.pop("C", 1)
    if not lengths and channels > MOST_TRUE_CHANNELS:
        return numbers
    if "T" in lengths and "Z" in lengths:
        raise Unreadable(f"it has {lengths['Z']} depths at each moment: save one, or a projection")
    if channels * page.samplesperpixel > MOST_CHANNELS and channels > 1:
        raise Unreadable(f"it has {channels} channels: save up to {MOST_CHANNELS} grey ones")
    if channels > 1:
        numbers = np.moveaxis(numbers, series.axes.index("C"), -1)
    return numbers.reshape(-1, channels)
