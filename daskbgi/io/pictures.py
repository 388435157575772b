"""Encoding pictures, each stamped as ours."""

import io
from typing import Any

from PIL import ExifTags, Image

from daskbgi.core.frames import Array
from daskbgi.io.files import write_bytes
from daskbgi.io.locations import Location, suffix_of

# Written into every picture, so that a later run can tell it from the footage beside it.
MAKER = "daskbgi output"

_JPEG, _TIFF = {"format": "JPEG", "quality": 95}, {"format": "TIFF"}
_ENCODERS: dict[str, dict[str, Any]] = {
    # Level 1 is five times as fast as the default, for a file about a tenth larger.
    ".png": {"format": "PNG", "compress_level": 1},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".bmp": {"format": "BMP"},
    ".webp": {"format": "WEBP", "lossless": True},
}
PICTURE_SUFFIXES = tuple(_ENCODERS)
FLOAT_SUFFIXES = (".tif", ".tiff")


def encode_image(image: Array, suffix: str) -> bytes:
    """Encode uint8 grey or RGB in the format of ``suffix``, or float32 as a TIFF."""
    buffer = io.BytesIO()
    if image.dtype.kind == "f":
        import tifffile

        tifffile.imwrite(
            buffer, image, photometric="rgb" if image.ndim == 3 else "minisblack", software=MAKER
        )
    else:
        exif = Image.Exif()
        exif[ExifTags.Base.Software] = MAKER
        Image.fromarray(image).save(buffer, exif=exif.tobytes(), **_ENCODERS[suffix])
    return buffer.getvalue()


def write_image(location: Location, image: Array) -> None:
    """Write ``image`` in the format that the name of ``location`` asks for."""
    write_bytes(location, encode_image(image, suffix_of(location)))
