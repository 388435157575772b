"""A time-lapse of the pictures of a series."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from daskbgi.core.errors import SetupError
from daskbgi.core.frames import Array
from daskbgi.io.pictures import MAKER
from daskbgi.io.places import Place
from daskbgi.sources import read_image
from daskbgi.sources.own import is_own

SUFFIXES = (".mp4", ".mkv", ".mov")
STAMP = f"{MAKER}: time-lapse"
# Periods a second: a year of days takes half a minute.
RATE = 12

_CONTAINERS = {".mp4": "mp4", ".mkv": "matroska", ".mov": "mov"}
# x264's quality at which its losses are hard to see; and FFmpeg's number for BT.709.
_OPTIONS, _BT709 = {"crf": "18", "preset": "veryfast"}, 1


def check_replaceable(film: Place) -> None:
    """Refuse to replace any file but an earlier time-lapse."""
    if film.exists() and not is_own(str(film), re.compile(STAMP.encode())):
        raise SetupError(f"cannot write {film}: it exists and is no time-lapse; choose a new name")


def encode(pictures: Iterable[Place], size: tuple[int, int], path: Path, suffix: str) -> None:
    """Write 8-bit pictures as H.264 that any player shows."""
    import av

    with path.open("wb") as file, av.open(file, "w", format=_CONTAINERS[suffix]) as container:
        container.metadata["comment"] = STAMP
        stream: Any = container.add_stream("libx264", RATE, dict(_OPTIONS))
        encoder = stream.codec_context
        encoder.height, encoder.width = (length + length % 2 for length in size)
        encoder.pix_fmt = "yuv420p"
        encoder.colorspace = encoder.color_primaries = encoder.color_trc = _BT709
        for place in pictures:
            frame = av.VideoFrame.from_ndarray(_even(read_image(str(place))), "rgb24")
            container.mux(stream.encode(frame.reformat(format="yuv420p", dst_colorspace="ITU709")))
        container.mux(stream.encode())


def _even(image: Array) -> Array:
    """Pad a picture to an even number of rows and columns, which 4:2:0 video needs."""
    rows, columns, _ = image.shape
    return np.pad(image, ((0, rows % 2), (0, columns % 2), (0, 0)), mode="edge")
