"""Opening one image file, whatever its format, and turning its pages into frames."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import IO, Any, Protocol

import numpy as np
from PIL import Image

from daskbgi.core.errors import DaskbgiError, InputError, SetupError, Unreadable
from daskbgi.core.frames import Array
from daskbgi.core.levels import LevelScale, as_rgb, channels_of
from daskbgi.io.locations import reason_of, shown
from daskbgi.io.reading import open_file
from daskbgi.sources.arrays import check_frame
from daskbgi.sources.files import extension
from daskbgi.sources.listing import absolute
from daskbgi.sources.recording import MAX_PIXELS

# Only these reach Pillow, which has plugins that run programs, such as Ghostscript.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "BMP": rb"BM",
    "GIF": rb"GIF8",
    "PPM": rb"P[1-6f]\s",
    "WEBP": rb"RIFF....WEBP",
    "JPEG2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "AVIF": rb"....ftyp(....)*?avi[fs]",
    "HEIF": rb"....ftyp(hei[cxms]|hev[cxms]|mif1|msf1)",
}
# Bytes that hold a signature, with the list of brands that tells AVIF from HEIC.
_HEAD_BYTES = 48


class ImageFile(Protocol):
    """An open image file, whose pages are moments."""

    def count(self) -> int:
        """Count the pages."""

    def levels(self, page: int) -> Array:
        """Return a page, upright and in its own type, as (rows, columns[, 1 to 4])."""

    def close(self) -> None: ...


def read_levels(image: Any) -> Array:
    """Return a still, given by path, URL or array, as (rows, columns, 1 or 3) in its own type."""
    if not isinstance(image, str | os.PathLike):
        array = np.asarray(image)
        check_frame(array.shape, array.dtype, array.shape)
        return channels_of(array)
    try:
        with open_image(absolute(image)) as file:
            return channels_of(file.levels(0))
    except Unreadable as error:
        raise InputError(f"cannot read {shown(os.fspath(image))}: {error}") from error


def read_image(image: Any) -> Array:
    """Return a still as uint8 RGB (rows, columns, 3). A deep one is spread over those levels."""
    levels = read_levels(image)
    scale = LevelScale.of_type(levels.dtype)
    return np.array(as_rgb(levels, scale and scale.spanning(levels)))


def read_mask(image: Any) -> Array:
    """Return where a mask, given as for :func:`read_levels`, is light: bool (rows, columns)."""
    levels = np.nan_to_num(read_levels(image)).max(axis=2)
    return levels > max(levels.max() / 2, 0)


@contextmanager
def open_image(url: str) -> Iterator[ImageFile]:
    """Open an image without decoding it. Whatever goes wrong inside becomes Unreadable."""
    from daskbgi.sources.stills.decoding import PillowFile

    with open_file(url, whole=not extension(url).startswith("tif")) as file, decoding():
        form = format_of(file, url)
        if form == "TIFF":
            from daskbgi.sources.stills.tiffs import TiffFile

        with closing(TiffFile(file) if form == "TIFF" else PillowFile(file, form)) as image:
            yield image


def format_of(file: IO[bytes], url: str) -> str:
    """Return Pillow's name for the format of a file, going by its first bytes."""
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    form = next((name for name, mark in _SIGNATURES.items() if re.match(mark, head, re.S)), None)
    if form is None:
        raise Unreadable("not an image")
    if form == "HEIF":
        if not find_spec("pillow_heif"):
            raise SetupError(
                f"{shown(url)} is a HEIC photo: pip install 'daskbgi[heic]' to read it"
            )
        from pillow_heif import register_heif_opener

        register_heif_opener()
    return form


@contextmanager
def decoding() -> Iterator[None]:
    """Keep the image libraries quiet inside, and turn their errors into Unreadable."""
    from daskbgi.sources.stills.quiet import quietly

    try:
        with quietly():
            yield
    except (DaskbgiError, Unreadable, MemoryError):
        raise
    except Exception as error:  # the parsers raise many types on damaged files
        if Image.DecompressionBombError in (type(error), type(error.__cause__)):
            raise Unreadable(f"it is past the limit of {MAX_PIXELS:,} pixels a frame") from error
        raise Unreadable(f"damaged: {reason_of(error)}") from error
