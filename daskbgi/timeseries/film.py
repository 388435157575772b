"""A time-lapse of the pictures of a series."""

import io
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import imageio.v3 as iio
import numpy as np

from daskbgi.core.errors import SetupError
from daskbgi.core.frames import Array
from daskbgi.io.pictures import MAKER
from daskbgi.io.places import Place
from daskbgi.io.reading import open_file
from daskbgi.sources.own import METADATA_BYTES
from daskbgi.timeseries.tasks import in_8_bits, levels_of

SUFFIXES = (".mp4", ".mkv", ".mov")
STAMP = f"{MAKER}: time-lapse"
# Periods a second: a year of days takes half a minute.
RATE = 12

_CONTAINERS = {".mp4": "mp4", ".mkv": "matroska", ".mov": "mov"}
# x264's quality at which its losses are hard to see; and FFmpeg's number for BT.709.
_OPTIONS, _BT709 = {"crf": "18", "preset": "veryfast"}, 1


def check_replaceable(film: Place) -> None:
    """Refuse to replace any file but an earlier time-lapse."""
    with suppress(FileNotFoundError):
        if not film.exists():
            return
        with open_file(str(film)) as file:
            head = file.read(METADATA_BYTES)
            file.seek(max(file.seek(0, io.SEEK_END) - METADATA_BYTES, 0))
            if head and STAMP.encode() not in head + file.read():
                raise SetupError(
                    f"cannot write {film}: it exists and is no time-lapse; choose a new name"
                )


def encode(pictures: Iterable[Place], path: Path, suffix: str) -> None:
    """Write H.264 that any player shows. Deep pictures all get the levels of the first."""
    import av

    with path.open("wb") as file, av.open(file, "w", format=_CONTAINERS[suffix]) as container:
        container.metadata["comment"] = STAMP
        stream: Any = container.add_stream("libx264", RATE, dict(_OPTIONS))
        encoder, levels = stream.codec_context, None
        encoder.pix_fmt = "yuv420p"
        encoder.colorspace = encoder.color_primaries = encoder.color_trc = _BT709
        for place in pictures:
            image = _even(iio.imread(place.read(), extension=place.name[-4:]))
            if not levels:
                levels, (encoder.height, encoder.width) = levels_of(image), image.shape[:2]
            frame = av.VideoFrame.from_ndarray(in_8_bits(image, levels), "rgb24")
            container.mux(stream.encode(frame.reformat(format="yuv420p", dst_colorspace="ITU709")))
        container.mux(stream.encode())


def _even(image: Array) -> Array:
    """Return RGB with an even number of rows and columns, which 4:2:0 video needs."""
    rows, columns = image.shape[:2]
    image = np.broadcast_to(np.atleast_3d(image), (rows, columns, 3))
    return np.pad(image, ((0, rows % 2), (0, columns % 2), (0, 0)), mode="edge")
