"""Decoding from a keyframe on: as few packets as will do, and no frame that damage has touched."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.frame import PictureType

from daskbgi.core.clock_face import EPSILON
from daskbgi.sources.recording import MAX_PIXELS
from daskbgi.sources.video.demuxer import Demuxer, Packet
from daskbgi.sources.video.facts import REORDER
from daskbgi.sources.video.wants import Want

# Units a second in which a packet's time travels through the decoder.
TICKS = 1_000_000
# What a power cut or a failed copy leaves in a file, and H.264 and H.265 never write in a frame.
HOLE = bytes(64)


class Decoded(NamedTuple):
    """A decoded frame, and whether decoding can start with it."""

    time: float
    frame: av.VideoFrame
    key: bool


class Damage(Exception):
    """Nothing from ``time`` to the next keyframe can be trusted."""

    def __init__(self, time: float) -> None:
        self.time = time


def needed(packets: Iterable[Packet], wants: Sequence[Want]) -> Iterator[Packet]:
    """Stop packets with true times after the last wanted frame, and mark those not wanted."""
    final, times = wants[-1], [want.time for want in wants]
    anchor, between = -math.inf, False
    for packet in packets:
        if packet.time <= anchor:  # a B-frame, shown before the I- or P-frame that led it in
            yield packet._replace(optional=not between)
            continue
        if final.frames == 1 and anchor >= final.time > -math.inf:
            return
        passed = wants[bisect_right(times, anchor) : bisect_right(times, packet.time + EPSILON)]
        anchor = packet.time + EPSILON
        between = any(packet.time > want.time + want.slack for want in passed)
        between |= final.frames > 1 and anchor > times[0]
        yield packet
        if final.frames == 1 and anchor >= final.time and not between:
            return


def decode(demuxer: Demuxer, packets: Iterable[Packet], strict: bool) -> Iterator[Decoded]:
    """Yield pictures in the order of showing, and raise Damage at the first sign of it."""
    retime = demuxer.timing.stamps != "pts"
    held: list[Decoded] = []
    previous = -math.inf
    for picture in _pictures(_decoder(demuxer, strict), packets, strict):
        held.append(picture)
        # A B-frame is shown before a frame that it was made from, and which may prove damaged.
        if picture.frame.pict_type != PictureType.B or len(held) > REORDER:
            held = _retime(held, previous) if retime else held
            yield from held
            previous, held = held[-1].time, []
    yield from _retime(held, previous) if retime and held else held


def _retime(group: list[Decoded], previous: float) -> list[Decoded]:
    """Give B-frames and the frame after them times of showing, in place of those of decoding."""
    last = group[-1]
    times = sorted(picture.time for picture in group)
    if last.key:  # it keeps the time that it has when decoding starts with it
        times = [time for time in times if time < last.time]
        begin = max([*times, previous, last.time - 1])
        times += np.linspace(begin, last.time, len(group) - len(times) + 1)[1:].round(6).tolist()
    return [picture._replace(time=time) for picture, time in zip(group, times, strict=True)]


def _decoder(demuxer: Demuxer, strict: bool) -> Any:
    context = demuxer.stream.codec_context
    if context.is_open:
        context.flush_buffers()
        return context
    context.thread_count = 1
    context.options = {"max_pixels": str(MAX_PIXELS)}
    if strict and context.name in ("hevc", "mjpeg"):  # they leave damaged frames unmarked
        context.options["err_detect"] = "explode"
    if context.name == "h264":  # it would otherwise lose a B-frame while it learns of them
        context.reorder_depth = max(context.reorder_depth, 2)
        if demuxer.timing.x264:
            context.options["x264_build"] = str(demuxer.timing.x264)
    return context


def _pictures(context: Any, packets: Iterable[Packet], strict: bool) -> Iterator[Decoded]:
    escaped = strict and context.name in ("h264", "hevc")
    keys: set[int] = set()
    time = 0.0

    def checked(frames: list[av.VideoFrame]) -> Iterator[Decoded]:
        for frame in frames:
            if frame.pts is not None:
                if frame.is_corrupt:
                    raise Damage(frame.pts / TICKS)
                yield Decoded(frame.pts / TICKS, frame, frame.pts in keys)

    try:
        for time, data, optional in packets:
            if data.is_corrupt or (escaped and _has_hole(bytes(data))):
                raise Damage(time)
            data.pts, data.dts = round(time * TICKS), None
            if data.is_keyframe:
                keys.add(round(time * TICKS))
            context.skip_frame = "NONREF" if optional else "DEFAULT"
            yield from checked(context.decode(data))
        yield from checked(context.decode(None))
    except av.FFmpegError as error:
        raise Damage(time) from error


def _has_hole(data: bytes) -> bool:
    """Look for a run of zeros that is not padding before the next unit or the end."""
    start = data.find(HOLE)
    return start >= 0 and data[start:].lstrip(b"\0")[:1] > b"\1"
