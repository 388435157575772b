"""Decoding with imageio's Pillow plugin, and refusing what it would decode wrongly."""

import re
from typing import IO, Any

import imageio.v3 as iio
import numpy as np
from PIL import Image

from daskbgi.core.errors import Unreadable
from daskbgi.core.frames import Array
from daskbgi.sources.recording import check_size

# How the usual Huffman table for luma begins. Under it no picture is coded as a run of zeros,
# which is what a power cut or a failed copy leaves, and which libjpeg decodes without complaint.
_USUAL_TABLE = bytes.fromhex("10 0002 0103 0302 0403 0505 0404 0000 017d")
_HOLE = bytes(256)
# Pillow's modes whose numbers are plain levels. Others, such as palettes and CMYK, are converted.
_PLAIN = ("RGB", "RGBA", "L", "LA", "F", "I", "I;16", "I;16L", "I;16B")
# FFmpeg's decoders for the formats in which colour may have 16 bits.
_CODECS = {"PNG": "png", "TIFF": "tiff", "PPM": "ppm"}
# Bytes that hold the header of a PNM, with its comments.
_HEAD_BYTES = 1024


class PillowFile:
    """An open image in the format that Pillow calls ``form``."""

    def __init__(self, file: IO[bytes], form: str) -> None:
        if form == "JPEG":
            _check_jpeg(file.read())
        file.seek(0)
        self.form, self.file, self.head = form, file, file.read(_HEAD_BYTES)
        file.seek(0)
        try:
            self.plugin: Any = iio.imopen(file, "r", plugin="pillow")
        except OSError as error:  # imageio's message is about itself
            if isinstance(error.__cause__, Image.DecompressionBombError | MemoryError):
                raise error.__cause__ from None
            raise Unreadable(f"it is damaged, or a kind of {form} that is not read") from error

    def count(self) -> int:
        # The further pictures in a phone's JPEG or HEIC are previews, maps and other exposures.
        return 1 if self.form in ("JPEG", "HEIF") else self._stored()

    def _stored(self) -> int:
        return self.plugin.properties(index=...).n_images or 1

    def levels(self, page: int) -> Array:
        if self.form == "HEIF":
            page = next(n for n in range(self._stored()) if self.plugin.metadata(n)["primary"])
        check_size(*self.plugin.properties(index=page).shape[:2])
        tags = self.plugin.metadata(page, exclude_applied=False)
        mode = None if tags["mode"] in _PLAIN else "RGBA"
        if page == 0 and self._is_deep_colour(tags):
            return upright(self._deep_colour(), tags.get("Orientation"))
        image = self.plugin.read(index=page, mode=mode, writeable_output=False)
        if self.form == "TIFF":  # Pillow has turned it already
            return image
        if tags["mode"] == "I":  # Pillow widens a PGM's levels, and scales them to 16 bits
            image = np.rint(image * (self._pnm_white() / 65535)).astype(np.uint16)
        # imageio's own ``rotate`` mirrors a palette picture's colours instead of its columns.
        return upright(image, tags.get("Orientation"))

    def _is_deep_colour(self, tags: dict[str, Any]) -> bool:
        """Tell whether the file has 16 bits of colour, of which Pillow would give only 8."""
        if tags["mode"] not in ("RGB", "RGBA") or self.form not in _CODECS or self._stored() > 1:
            return False
        if self.form == "TIFF":
            return 16 in np.ravel(tags.get("BitsPerSample", 8))
        return self.head[24] == 16 if self.form == "PNG" else self._pnm_white() > 255

    def _deep_colour(self) -> Array:
        import av

        self.file.seek(0)
        decoder: Any = av.CodecContext.create(_CODECS[self.form], "r")
        (frame,) = decoder.decode(av.Packet(self.file.read())) + decoder.decode(None)
        levels = frame.to_ndarray(format=frame.format.name.replace("ya16", "gray16"))
        if self.form == "PPM":
            levels = np.rint(levels * (self._pnm_white() / 65535))
        return levels.astype(np.uint16, copy=False)

    def _pnm_white(self) -> int:
        match = re.match(rb"P\d\s+\d+\s+\d+\s+(\d+)", re.sub(rb"#.*", b"", self.head))
        return int(match[1]) if match else 65535

    def close(self) -> None:
        self.plugin.close()


def upright(image: Array, orientation: object) -> Array:
    """Turn and mirror (rows, columns[, channels]) as EXIF's orientation, from 1 to 8, asks."""
    if orientation in (5, 6, 7, 8):
        image = image.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        image = image[:, ::-1]
    return image[::-1] if orientation in (3, 4, 7, 8) else image


def _check_jpeg(data: bytes) -> None:
    if _HOLE in data and (table := data.rfind(_USUAL_TABLE)) >= 0:
        scan = data.find(b"\xff\xda", table)
        if data.find(_HOLE, scan, data.find(b"\xff\xd9", scan)) >= 0:
            raise Unreadable("damaged: a part of it is zeros")
