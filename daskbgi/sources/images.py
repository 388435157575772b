"""Decoding one image file with Pillow, and refusing what it would decode wrongly."""

import ctypes
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from daskbgi.core.errors import InputError, Unreadable
from daskbgi.core.frames import Array
from daskbgi.io.locations import reason_of, shown
from daskbgi.io.reading import open_file
from daskbgi.sources.arrays import check_frame
from daskbgi.sources.listing import absolute, extension
from daskbgi.sources.numbered import as_rgb, white_of
from daskbgi.sources.recording import MAX_PIXELS, check_size

# Pillow has other plugins that run programs, such as Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
# How the usual Huffman table for luma begins. Under it no picture is coded as a run of zeros,
# which is what a power cut or a failed copy leaves, and which libjpeg decodes without complaint.
_USUAL_TABLE = bytes.fromhex("10 0002 0103 0302 0403 0505 0404 0000 017d")
_HOLE = bytes(256)
# TIFF's numbers for its tags.
_BITS, _COMPRESSION, _DESCRIPTION, _PLANAR, _SAMPLE_FORMAT = 258, 259, 270, 284, 339


def read_image(image: Any) -> Array:
    """Return a still, given by path or URL or as an array, as uint8 RGB (rows, columns, 3)."""
    named = isinstance(image, str | os.PathLike)
    try:
        if named:
            with open_image(absolute(image)) as picture:
                return np.array(pixels_of(picture, 0))
        array = np.asarray(image)
        check_frame(array.shape, array.dtype, array.shape)
        return np.array(as_rgb(array, white_of(array)))
    except Unreadable as error:
        name = shown(os.fspath(image)) if named else "the array"
        raise InputError(f"cannot read {name}: {error}") from error


@contextmanager
def open_image(url: str) -> Iterator[Any]:
    """Open an image without decoding it. Whatever goes wrong inside becomes Unreadable."""
    _silence_pillow()
    with open_file(url, whole=not extension(url).startswith("tif")) as file:
        try:
            with Image.open(file, formats=_FORMATS) as picture:
                yield picture
        except (Unreadable, MemoryError):
            raise
        except Image.UnidentifiedImageError as error:
            file.seek(0)
            tiff = file.read(2) in (b"II", b"MM")
            reason = "it is damaged, or a kind of TIFF that is not read" if tiff else "not an image"
            raise Unreadable(reason) from error
        except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
            raise Unreadable(f"it is past the limit of {MAX_PIXELS:,} pixels a frame") from error
        except Exception as error:  # Pillow's parsers raise many types on damaged files
            raise Unreadable(f"damaged: {reason_of(error)}") from error


def pages_of(picture: Any) -> int:
    """Count the pages, the last of which may be one at which the file is cut or damaged."""
    if picture.format == "MPO":  # the further pictures in a phone's JPEG are previews and maps
        return 1
    if picture.format != "TIFF":
        return int(getattr(picture, "n_frames", 1))
    for page in count(1):
        try:
            picture.seek(page)
        except EOFError:
            return page
        except Exception:
            break
    return page + 1


def pixels_of(picture: Any, page: int) -> Array:
    """Return a page, upright, as uint8 RGB (rows, columns, 3)."""
    picture.seek(page)
    check_size(picture.height, picture.width)
    if picture.format == "TIFF":
        _check_tiff(picture)
    elif picture.format in ("JPEG", "MPO"):
        _check_jpeg(picture)
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith("I"):
        return as_rgb(np.asarray(picture), 65535)
    if picture.mode not in ("RGB", "RGBA", "L", "F"):
        picture = picture.convert("RGBA")
    image = np.asarray(picture)
    return as_rgb(image, white_of(image))


def _check_tiff(picture: Any) -> None:
    tags = picture.tag_v2
    if picture.mode == "I" or 2 in tags.get(_SAMPLE_FORMAT, ()):
        raise Unreadable("signed and 32-bit whole numbers have no agreed white: save 8 or 16 bits")
    planes = tags.get(_PLANAR) == 2 and len(picture.getbands()) > 1
    if planes and max(tags.get(_BITS, (1,))) > 8 and tags.get(_COMPRESSION, 1) == 1:
        raise Unreadable("16-bit colour in separate planes is not read: interleave the channels")
    stack = re.match(r"ImageJ=.*\nimages=(\d+)", str(tags.get(_DESCRIPTION)))
    if stack and int(stack[1]) > 1 and not picture.is_animated:
        raise Unreadable("this ImageJ stack lists only its first page: save it as a sequence")


def _check_jpeg(picture: Any) -> None:
    picture.fp.seek(0)
    data = picture.fp.read()
    if _HOLE in data and (table := data.rfind(_USUAL_TABLE)) >= 0:
        scan = data.find(b"\xff\xda", table)
        if data.find(_HOLE, scan, data.find(b"\xff\xd9", scan)) >= 0:
            raise Unreadable("damaged: a part of it is zeros")


@cache
def _silence_pillow() -> None:
    """Keep its remarks on bad files off standard error: they do no harm, or become Unreadable."""
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.\w+Plugin", append=True)
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning, append=True)
    with suppress(OSError, AttributeError):  # not every build of Pillow exposes its libtiff
        ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler(None)
