"""Encoding pictures, each stamped as ours."""

import zlib
from typing import Any

from PIL import ExifTags, Image

from daskbgi.core.frames import Array
from daskbgi.io.files import write_bytes
from daskbgi.io.locations import Location, suffix_of

# Written into every picture, so that a later run can tell it from the footage beside it.
MAKER = "daskbgi output"

_OPTIONS: dict[str, dict[str, Any]] = {
    # On photographs, run-length coding gives files as small as deflate's search in far less time.
    ".png": {"compress_level": 1, "compress_type": zlib.Z_RLE},
    ".jpg": {"quality": 95},
    ".jpeg": {"quality": 95},
    ".tif": {},
    ".tiff": {},
    ".bmp": {},
    ".webp": {"lossless": True},
}
PICTURE_SUFFIXES = tuple(_OPTIONS)
FLOAT_SUFFIXES = (".tif", ".tiff")


def encode_image(image: Array, suffix: str, **options: Any) -> bytes:
    """Encode uint8 grey or RGB in the format of ``suffix``, or float32 as a TIFF.

    ``options`` go to imageio's writer.
    """
    import imageio.v3 as iio

    if image.dtype.kind == "f":
        photometric = "rgb" if image.ndim == 3 else "minisblack"
        own: dict[str, Any] = {"plugin": "tifffile", "photometric": photometric, "software": MAKER}
    else:
        exif = Image.Exif()
        exif[ExifTags.Base.Software] = MAKER
        own = {"plugin": "pillow", "exif": exif.tobytes(), **_OPTIONS[suffix]}
    return iio.imwrite("<bytes>", image, extension=suffix, **own | options)


def write_image(location: Location, image: Array) -> None:
    """Write ``image`` in the format that the name of ``location`` asks for."""
    write_bytes(location, encode_image(image, suffix_of(location)))
