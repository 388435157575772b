"""Encoding pictures, each stamped as ours.

Pillow and tifffile are called directly: imageio would load every one of Pillow's formats first.
"""

import io
import zlib
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from daskbgi.core.frames import Array
from daskbgi.core.tags import NO_TAGS, Tags
from daskbgi.io.files import write_bytes
from daskbgi.io.locations import Location, suffix_of

# Written into every picture, so that a later run can tell it from the footage beside it.
MAKER = "daskbgi output"

_OPTIONS: dict[str, dict[str, Any]] = {
    # On photographs, run-length coding gives files as small as deflate's search in far less time.
    ".png": {"format": "PNG", "compress_level": 1, "compress_type": zlib.Z_RLE},
    ".jpg": {"format": "JPEG", "quality": 95},
    ".jpeg": {"format": "JPEG", "quality": 95},
    ".tif": {"format": "TIFF"},
    ".tiff": {"format": "TIFF"},
    ".bmp": {"format": "BMP"},
    ".webp": {"format": "WEBP", "lossless": True},
}
PICTURE_SUFFIXES = tuple(_OPTIONS)
FLOAT_SUFFIXES = (".tif", ".tiff")


def holds(suffix: str, image: Array) -> bool:
    """Tell whether the format of ``suffix`` can hold the levels of ``image`` as they are."""
    if suffix == ".png" and image.dtype.kind in "ui":
        return image.dtype == np.uint8 or bool(image.min() >= 0 and image.max() < 1 << 16)
    return image.dtype == np.uint8 or suffix in FLOAT_SUFFIXES


def encode_image(image: Array, suffix: str, tags: Tags = NO_TAGS, **options: Any) -> bytes:
    """Encode grey or RGB in the format of ``suffix``, which :func:`holds` its levels.

    ``options`` go to the writer: tifffile for a deep or a tagged TIFF, and Pillow otherwise.
    """

    profile = tags.profile_for(np.atleast_3d(image).shape[2])
    if suffix in FLOAT_SUFFIXES and (image.dtype != np.uint8 or tags != NO_TAGS):
        import tifffile

        tifffile.imwrite(
            file := io.BytesIO(), image, **_for_tifffile(image, tags, profile) | options
        )
        return file.getvalue()
    options = _for_pillow(tags, profile) | _OPTIONS[suffix] | options
    if suffix != ".png":
        return _saved(image, options)
    image = image if image.dtype == np.uint8 else image.astype(np.uint16)
    deep_colour = image.itemsize == 2 and image.ndim == 3
    stand_in = np.zeros((1, 1, 3), np.uint8) if deep_colour else image
    png = _saved(stand_in, options)
    if deep_colour:
        png = _with_pixels(png, image)
    if profile:  # a large one pushes the stamp beyond where it is looked for
        png = png[:-12] + _chunk(b"tEXt", f"Software\0{MAKER}".encode()) + png[-12:]
    return png


def _saved(image: Array, options: dict[str, Any]) -> bytes:
    Image.fromarray(image).save(file := io.BytesIO(), **options)
    return file.getvalue()


def _for_pillow(tags: Tags, profile: bytes | None) -> dict[str, Any]:
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = MAKER
    for name, text in tags.exif.items():
        table = exif.get_ifd(ExifTags.IFD.Exif) if name.startswith("Lens") else exif
        table[ExifTags.Base[name]] = text.encode()  # Pillow would write text as ASCII
    wanted = {"icc_profile": profile, "dpi": tags.density}
    return {"exif": exif.tobytes()} | {key: value for key, value in wanted.items() if value}


def _for_tifffile(image: Array, tags: Tags, profile: bytes | None) -> dict[str, Any]:
    texts = [(ExifTags.Base[name], "s", 0, text.encode(), True) for name, text in tags.exif.items()]
    return {
        "photometric": "rgb" if image.ndim == 3 else "minisblack",
        "software": MAKER,
        "iccprofile": profile,
        "resolution": tags.density,
        "extratags": texts,
    }


def _with_pixels(png: bytes, image: Array) -> bytes:
    """Put the tags of ``png`` around 16-bit RGB, which Pillow cannot encode but FFmpeg can."""
    import av

    encoder: Any = av.CodecContext.create("png", "w")
    encoder.height, encoder.width, encoder.pix_fmt = *image.shape[:2], "rgb48be"
    encoder.options = {"compression_level": "1", "pred": "paeth"}
    frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb48be")
    pixels = b"".join(map(bytes, encoder.encode(frame) + encoder.encode(None)))
    # The signature and the header take 33 bytes, and a chunk starts 4 bytes before its name.
    return pixels[:33] + png[33 : png.rindex(b"IDAT") - 4] + pixels[pixels.index(b"IDAT") - 4 :]


def _chunk(name: bytes, data: bytes) -> bytes:
    return len(data).to_bytes(4) + name + data + zlib.crc32(name + data).to_bytes(4)


def write_image(location: Location, image: Array) -> None:
    """Write ``image`` in the format that the name of ``location`` asks for."""
    write_bytes(location, encode_image(image, suffix_of(location)))
