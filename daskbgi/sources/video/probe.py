"""Learning a file's length and keyframes from its index or its packets, as headers may lie."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile, islice
from typing import NamedTuple

import av
import numpy as np

from daskbgi.core.clock_face import timecode
from daskbgi.core.errors import Unreadable
from daskbgi.core.frames import Array
from daskbgi.core.sampling import ASSUMED_RATE
from daskbgi.sources.video.activity import activity_of
from daskbgi.sources.video.demuxer import RAW_FORMATS, STREAM_FORMATS, Demuxer
from daskbgi.sources.video.facts import GAP_SECONDS, REORDER, Timing, VideoFacts

# Bytes up to which a file without an index is read through, which costs less than seeking in it.
SCAN_BYTES = 4_000_000
# Places at which the clock of a long stream is compared with its bytes, to notice a jump.
CHECKS = 8
# Ratio by which a stream's bit rate may vary, between day and night, without a jump of its clock.
RATE_SPREAD = 20
# Seconds between frames below which a value is a placeholder, and no frame rate.
SHORTEST_STEP = 1e-4


class _Row(NamedTuple):
    """What a scan keeps of a packet."""

    stamp: int | None
    duration: int | None
    key: bool
    position: int
    size: int


def probe(demuxer: Demuxer, listed: int = 0) -> VideoFacts:
    """Describe an open file, and set its timing.

    Its activity is noted too if ``listed`` allows for looking up the sizes of some frames.
    """
    demuxer.rewind()
    clip = _from_index(demuxer, listed) or _from_packets(demuxer)
    clip = replace(clip, timing=clip.timing._replace(x264=_x264_build(demuxer)))
    demuxer.timing = clip.timing
    return clip if clip.flaw else _with_shortfall(demuxer, clip)


def _x264_build(demuxer: Demuxer) -> int | None:
    """Return the build of x264 that wrote a stream. FFmpeg needs it to undo old builds' slips."""
    found = re.search(rb"x264 - core (\d{1,4})", demuxer.opening)
    return int(found[1]) if found else None


def _rows(demuxer: Demuxer) -> Iterator[_Row]:
    """Yield the packets from the next keyframe on."""
    # A program stream may give a frame the position of the pack after the one that it starts in.
    positions = deque([0], maxlen=2 if demuxer.format == "mpeg" else 1)
    for packet in dropwhile(lambda packet: not packet.is_keyframe, demuxer.read()):
        if packet.pos is not None:
            positions.append(packet.pos)
        stamp = packet.dts if demuxer.format == "avi" else packet.pts
        if not packet.is_discard or packet.is_keyframe:
            yield _Row(stamp, packet.duration, packet.is_keyframe, positions[0], packet.size)


def _from_index(demuxer: Demuxer, listed_singly: int) -> VideoFacts | None:
    """Describe an MP4, MOV or AVI file from its index, if that lists every frame."""
    stream, tick = demuxer.stream, demuxer.tick
    entries = stream.index_entries
    listed = count = len(entries)
    if demuxer.format not in ("mov", "avi") or count < 2:
        return None
    reach = (entries[count - 1].timestamp - entries[0].timestamp) * count / (count - 1)
    if demuxer.format == "avi":  # without its index, only the packets read so far are listed
        if entries[count - 1].pos + entries[count - 1].size < 0.8 * demuxer.size:
            return None
    elif not stream.frames and reach < 0.99 * (stream.duration or 0):  # fragments read on demand
        return None
    while count and entries[count - 1].pos + entries[count - 1].size > demuxer.size:
        count -= 1
    flaw = f"cut short: {count:,} of its {listed:,} frames are there" if count < listed else None
    missing = listed - count
    while count and entries[count - 1].is_discard:
        count -= 1
    keys, index = [], entries.search_timestamp(entries[0].timestamp, backward=False)
    while 0 <= index < count:
        keys.append(index)
        index = entries.search_timestamp(entries[index].timestamp + 1, backward=False)
    rows = _rows(demuxer)
    first = next(rows, None)
    if not keys or not first or first.stamp is None:
        return None
    zero = first.stamp
    if entries[keys[0]].is_discard:  # an edit list starts the picture after the keyframe
        shown = (row.stamp for row in islice(rows, REORDER) if row.stamp is not None)
        zero = min(shown, default=zero)
    offset = first.stamp - zero - entries[keys[0]].timestamp

    def time_of(index: int) -> float:
        return (entries[index].timestamp + offset) * tick

    some = np.unique(np.linspace(0, max(count - 2, 0), 32).astype(int)).tolist()
    step = _usual([time_of(index + 1) - time_of(index) for index in some])
    timing = Timing("dts" if demuxer.format == "avi" else "pts", zero, step)
    clip = _describe(timing, count, keys, np.array([time_of(index) for index in keys]), time_of)
    if listed_singly:
        clip = replace(clip, activity=activity_of(entries, count, keys, time_of, listed_singly))
    hidden = round((zero - first.stamp) * tick / step)
    return replace(clip, frames=max(count - keys[0] - hidden, 1), flaw=flaw, lost=missing * step)


def _from_packets(demuxer: Demuxer) -> VideoFacts:
    """Describe a short file from all its packets, and a long one from both its ends."""
    demuxer.rewind()
    rows, packets = [], _rows(demuxer)
    if demuxer.size > SCAN_BYTES:
        for row in packets:
            rows.append(row)
            if row.key and len(rows) > REORDER:
                break
        if rows and (clip := _from_ends(demuxer, rows)):
            return clip
        demuxer.rewind()
    rows = list(_rows(demuxer))
    if not rows:
        raise Unreadable("it holds no keyframe")
    return _from_rows(demuxer, rows)


def _from_rows(demuxer: Demuxer, rows: list[_Row]) -> VideoFacts:
    stamps = np.array([row.stamp for row in rows], float)
    keys = [index for index, row in enumerate(rows) if row.key]
    times = (stamps - stamps[0]) * demuxer.tick
    ordered = np.sort(times)
    # A program stream of the old codecs stamps only some frames, and FFmpeg guesses the others.
    guessed = demuxer.format == "mpeg" and demuxer.stream.codec_context.name not in ("h264", "hevc")
    stamped = not (np.isnan(stamps).any() or demuxer.format in RAW_FORMATS or guessed)
    if stamped and len(rows) > 1:
        step = _usual(np.diff(times[keys]) / np.diff(keys) if len(keys) > 2 else np.diff(ordered))
    else:
        step = _usual([(row.duration or 0) * demuxer.tick for row in rows[:REORDER]])
    # A clock that is set back, or stands still, would give two frames one time.
    behind = np.maximum.accumulate(times)[: -REORDER - 1] > times[REORDER + 1 :]
    repeats = np.count_nonzero(np.diff(ordered) == 0) > len(rows) / 10
    if stamped and not (behind.any() or repeats or (np.diff(times[keys]) <= 0).any()):
        timing = Timing("dts" if demuxer.format == "avi" else "pts", int(stamps[0]), step)
    else:
        timing = Timing("count", 0, step)
        times = ordered = np.arange(len(rows)) * step
    clip = _describe(timing, len(rows), keys, times[keys], lambda index: float(ordered[index]))
    if demuxer.format not in STREAM_FORMATS:
        return clip
    return replace(clip, packets=np.array([(rows[i].position, rows[i].size) for i in keys]))


def _from_ends(demuxer: Demuxer, rows: list[_Row]) -> VideoFacts | None:
    """Describe a file from its first ``rows`` and its end, if its clock can be trusted."""
    head = _from_rows(demuxer, rows)
    if head.timing.stamps == "count" or head.keys is None or len(head.keys) < 2:
        return None
    demuxer.timing, keys = head.timing, None
    try:
        if demuxer.format in STREAM_FORMATS:
            marks = [0.0]
            for check in range(1, CHECKS):
                demuxer.seek_byte(demuxer.size * check // CHECKS)
                marks += [packet.time for packet in islice(demuxer.timed(demuxer.read()), 1)]
            tail = 2 * rows[-1].position  # about two keyframes' worth
            demuxer.seek_byte(max(demuxer.size - tail, 0))
            last = max((packet.time for packet in demuxer.timed(demuxer.read())), default=0.0)
            strides = np.diff([*marks, last])
            if strides.min() <= 0 or strides.max() > RATE_SPREAD * np.median(strides):
                return None
        else:
            demuxer.seek_time(1e9)  # this makes Matroska load its index, or build one
            last = max((packet.time for packet in demuxer.timed(demuxer.read())), default=0.0)
            if demuxer.format == "matroska":
                stamps = [e.timestamp for e in demuxer.stream.index_entries if e.is_keyframe]
                keys = (np.array(stamps) - head.timing.zero) * demuxer.tick
    except av.FFmpegError:
        return None
    gop, step = float(np.diff(head.keys).mean()), head.timing.step
    if last <= head.last or (
        keys is not None and np.diff(keys).max(initial=0) > RATE_SPREAD * max(gop, GAP_SECONDS)
    ):
        return None
    return VideoFacts(head.timing, round(last / step) + 1, last, gop, keys)


def _describe(
    timing: Timing, count: int, keys: list[int], key_times: Array, time_of: Callable[[int], float]
) -> VideoFacts:
    """Describe ``count`` frames, looking at single ones only where there may be a gap."""
    last = max(time_of(count - 1), 0.0)
    pause = max(GAP_SECONDS, 10 * timing.step)
    borders, gaps = [*keys, count - 1], []
    for gop in np.flatnonzero(np.diff([*key_times, last]) > pause).tolist():
        times = np.array([time_of(index) for index in range(borders[gop], borders[gop + 1] + 1)])
        gaps += [tuple(times[i : i + 2].tolist()) for i in np.flatnonzero(np.diff(times) > pause)]
    length = last + timing.step - sum(end - begin for begin, end in gaps)
    return VideoFacts(timing, count, last, length / len(keys), key_times, gaps=tuple(gaps))


def _usual(intervals: Array | list[float]) -> float:
    positive = [float(interval) for interval in intervals if interval > SHORTEST_STEP]
    return sorted(positive)[(len(positive) - 1) // 2] if positive else 1 / ASSUMED_RATE


def _with_shortfall(demuxer: Demuxer, clip: VideoFacts) -> VideoFacts:
    """Note in ``clip`` if the file holds less than it was meant to."""
    stream, promised = demuxer.stream, 0.0
    if demuxer.format == "mpegts" and all(demuxer.size % unit for unit in (188, 192, 204)):
        return replace(clip, flaw=f"cut short at {timecode(clip.length)}, or still being written")
    if demuxer.format == "avi":
        promised = stream.frames * demuxer.tick
    elif demuxer.format == "matroska":
        if len(demuxer.container.streams) == 1:
            promised = (demuxer.container.duration or 0) / av.time_base
        with suppress(KeyError, ValueError):
            hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
            promised = 3600 * hours + 60 * minutes + seconds
        promised -= clip.timing.zero * demuxer.tick
    if promised > clip.length + max(REORDER * clip.timing.step, 0.01 * promised):
        flaw = f"cut short: {timecode(clip.length)} of its {timecode(promised)} are there"
        return replace(clip, flaw=flaw, lost=promised - clip.length)
    return clip
