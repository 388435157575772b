"""From a decoder's frame to three upright 8-bit planes, without a copy where it has them."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from daskbgi.core.frames import RGB, Array, Colour, Frame
from daskbgi.core.levels import LevelScale, as_rgb, in_type
from daskbgi.core.tags import Tags, density_of

_READY = ("yuv420p", "yuvj420p", "yuv444p", "yuvj444p", "gbrp", "gray")
_DEEP_GREY = re.compile(r"gray(f?)(\d+)([lb]e)")
# By FFmpeg's number for the colour space. FCC and SMPTE 240M are within a level of these.
_MATRICES: dict[int, Any] = {
    1: "bt709",
    4: "bt601",
    5: "bt601",
    6: "bt601",
    7: "bt709",
    9: "bt2020",
    10: "bt2020",
}
_EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND


@dataclass(frozen=True)
class FrameMaker:
    """Makes the frames of one job, on the recording's scale if that is deep."""

    scale: LevelScale | None
    reformatter: VideoReformatter = field(default_factory=VideoReformatter)

    def __call__(self, frame: Any, time: float, place: float, follows: bool = False) -> Frame:
        if self.scale is None:
            return Frame(*planes_of(frame, self.reformatter), time, place, follows)
        levels = deep_grey(frame)
        if levels is None:
            levels = Frame(*planes_of(frame, self.reformatter), time, place).rgb()
        deep = in_type(levels, self.scale)
        red, green, blue = np.moveaxis(as_rgb(deep, self.scale), -1, 0)
        return Frame((red, green, blue), RGB, time, place, follows, deep)


def appearance(frame: Any, stream: Any) -> tuple[tuple[int, int], LevelScale | None, Tags]:
    """Return the upright size, the unfitted scale and the tags of the video that has this frame."""
    aspect = stream.sample_aspect_ratio or 1
    size, shape = (frame.height, frame.width), (aspect.denominator, aspect.numerator)
    if round(frame.rotation / 90) % 2:
        size, shape = size[::-1], shape[::-1]
    levels = deep_grey(frame)
    scale = None if levels is None else LevelScale.of_type(levels.dtype)
    return size, scale, Tags(density=density_of(*shape))


def deep_grey(frame: Any) -> Array | None:
    """Return the upright levels (rows, columns) of a grey frame of over 8 bits, or else None."""
    if not (match := _DEEP_GREY.fullmatch(frame.format.name)):
        return None
    kind = np.dtype(f"{'f' if match[1] else 'u'}{math.ceil(int(match[2]) / 8)}")
    kind = kind.newbyteorder("<" if match[3] == "le" else ">")
    levels = np.frombuffer(frame.planes[0], kind).reshape(frame.height, -1)[:, : frame.width]
    return np.rot90(levels[::-1] if _is_mirrored(frame) else levels, round(frame.rotation / 90))


def planes_of(
    frame: Any, reformatter: VideoReformatter
) -> tuple[tuple[Array, Array, Array], Colour]:
    """Return the planes of ``frame`` and their meaning. A kept ``reformatter`` is much faster."""
    form, turns, mirrored = frame.format, round(frame.rotation / 90), _is_mirrored(frame)
    rgb, grey = form.is_rgb or form.has_palette, form.name.startswith(("gray", "ya", "mono"))
    full = frame.color_range == ColorRange.JPEG or form.name.startswith("yuvj")
    full |= grey and frame.color_range != ColorRange.MPEG
    high_definition = frame.width >= 1280 or frame.height > 576
    matrix = _MATRICES.get(frame.colorspace, "bt709" if high_definition else "bt601")
    if form.name not in _READY:
        halved = form.chroma_height(2) == 1 and form.chroma_width(2) == 1
        target = "rgb24" if rgb else "gray" if grey else "yuv420p" if halved else "yuv444p"
        levels = ColorRange.JPEG if full or rgb or grey else ColorRange.MPEG
        frame = reformatter.reformat(
            frame,
            format=target,
            src_color_range=levels,
            dst_color_range=levels,
            interpolation=_EXACT,
            threads=1,
        )
    if frame.format.name == "rgb24":
        planes = list(np.moveaxis(frame.to_ndarray(), -1, 0))
    else:
        planes = [
            np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
            for plane in frame.planes
        ]
    if grey:
        half = (frame.height + 1) // 2, (frame.width + 1) // 2
        planes += [np.full(half, 128, np.uint8)] * 2
    elif frame.format.name == "gbrp":
        planes.insert(0, planes.pop())
    if mirrored:
        planes = [plane[::-1] for plane in planes]
    one, two, three = (np.rot90(plane, turns) for plane in planes) if turns else planes
    return (one, two, three), RGB if rgb else Colour(matrix, full)


def _is_mirrored(frame: Any) -> bool:
    # Unlike ``frame.side_data``, this makes no cycle that would keep the frame in memory.
    with suppress(ValueError):  # PyAV has no name for some kinds of side data
        side_data = SideDataContainer(frame)  # type: ignore[call-arg]
        if (display := side_data.get("DISPLAYMATRIX")) is not None:
            a, b, _, c, d = np.frombuffer(bytes(display), np.int32)[:5].tolist()
            return bool(a * d < b * c)
    return False
