"""Writing masks as a folder of images or a lossless video, whole or not at all."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
import numpy as np

from daskbgi.core.errors import SetupError, UsageError
from daskbgi.core.frames import Array
from daskbgi.io.files import check_writable
from daskbgi.io.folders import replacing
from daskbgi.io.locations import Location, is_url, suffix_of, writing
from daskbgi.io.pictures import encode_image
from daskbgi.sources.files import is_media
from daskbgi.sources.own import MASKS_STAMP, is_own

FORMAT_VERSION = 1
INDEX = "masks.json"
# All that a folder of masks may hold, with what file managers leave in it.
_OWN_FILES = re.compile(r"mask-\d+\.png|times\.csv|masks\.json|\.DS_Store|Thumbs\.db")
# By suffix: the container, a lossless codec that it takes, and that codec's options.
_VIDEOS: dict[str, tuple[str, str, dict[str, str]]] = {
    ".mkv": ("matroska", "ffv1", {}),
    ".avi": ("avi", "ffv1", {}),
    ".mp4": ("mp4", "libx264", {"qp": "0", "preset": "ultrafast", "color_range": "pc"}),
}


def check_output(output: Location, inputs: Iterable[str]) -> None:
    """Refuse an output that cannot be written, or that would replace anything but masks."""
    video = suffix_of(output) in _VIDEOS
    if is_url(output) or not os.fspath(output) or (not video and is_media(Path(output).name)):
        kinds = ", ".join(_VIDEOS)
        raise UsageError(f"cannot write {output}: masks go to a local folder or video ({kinds})")
    check_writable(output, folder=not video)
    path = Path(os.path.realpath(output))
    if not path.exists():
        return
    if any(Path(os.path.realpath(name)).is_relative_to(path) for name in inputs):
        raise UsageError(f"cannot write {output}: it {'is' if video else 'holds'} an input")
    with writing(output):
        if not (_is_our_video(path) if video else _is_our_folder(path)):
            what = "it exists and is no video of masks" if video else "it holds other files"
            raise SetupError(f"cannot write {output}: {what}; choose a new name")
        if not video and (path.is_mount() or path == Path.cwd()):
            raise SetupError(f"cannot write {output}: it cannot be replaced; name a folder in it")


def _is_our_folder(path: Path) -> bool:
    with os.scandir(path) as entries:
        if not all(entry.is_file() and _OWN_FILES.fullmatch(entry.name) for entry in entries):
            return False
    return (path / INDEX).exists() or not any(path.iterdir())


def _is_our_video(path: Path) -> bool:
    return not path.stat().st_size or is_own(os.fspath(path))


def write_masks(output: Location, masks: Iterator[tuple[float, Array]], rate: float) -> int:
    """Write pairs of a time and a boolean mask, and return how many there were."""
    pictures = ((time, mask * np.uint8(255)) for time, mask in masks)
    with replacing(output) as draft, writing(output):
        if suffix_of(output) in _VIDEOS:
            count = _write_video(draft, pictures, rate, suffix_of(output))
        else:
            count = _write_folder(draft, pictures)
        check_output(output, [])  # somebody may have put files there in the meantime
    return count


def _write_folder(folder: Path, pictures: Iterator[tuple[float, Array]]) -> int:
    folder.mkdir()
    count = 0
    with (folder / "times.csv").open("w") as times:
        times.write("file,seconds\n")
        for time, picture in pictures:
            name = f"mask-{count:06}.png"
            (folder / name).write_bytes(encode_image(picture, ".png"))
            times.write(f"{name},{time:.3f}\n")
            count += 1
    (folder / INDEX).write_text(json.dumps({"format_version": FORMAT_VERSION, "frames": count}))
    return count


def _write_video(
    path: Path, pictures: Iterator[tuple[float, Array]], rate: float, suffix: str
) -> int:
    kind, codec, options = _VIDEOS[suffix]
    count = 0
    with av.open(os.fspath(path), "w", format=kind) as container:
        container.metadata["comment"] = f"{MASKS_STAMP}{FORMAT_VERSION}"
        # Players take a video of under one frame a second for a broken one.
        fraction = Fraction(max(rate, 1)).limit_denominator(1001)
        stream = cast(av.VideoStream, container.add_stream(codec, fraction, dict(options)))
        encoder = stream.codec_context
        encoder.pix_fmt = "gray"
        for _, picture in pictures:
            if not count:
                encoder.height, encoder.width = picture.shape
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "gray")))
            count += 1
        container.mux(stream.encode())
    return count
