"""The packets of a file's video stream, with times, from any keyframe on."""

import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, dropwhile
from typing import IO, Any, NamedTuple

import av

from daskbgi.core.clock_face import EPSILON
from daskbgi.core.errors import Unreadable
from daskbgi.io.locations import reason_of
from daskbgi.io.reading import open_file, size_of
from daskbgi.sources.files import extension, headers_of
from daskbgi.sources.recording import check_size
from daskbgi.sources.video.facts import UNKNOWN, Key, Mark

# Formats with no index, in which a byte position is the only exact way to a keyframe.
RAW_FORMATS = ("h264", "hevc", "mjpeg", "mpegvideo", "m4v")
STREAM_FORMATS = ("mpegts", "mpeg", *RAW_FORMATS)
_FORMATS = (
    "mov",
    "matroska",
    "avi",
    "dhav",
    "flv",
    "asf",
    "ogg",
    "mxf",
    "nut",
    "ivf",
    "yuv4mpegpipe",
)

_OPTIONS = {
    # FFmpeg gets bytes, never a name; with these it cannot follow a name in those bytes either.
    "format_whitelist": ",".join(_FORMATS + STREAM_FORMATS),
    "protocol_whitelist": "none",
    # Opening would otherwise decode a frame, which costs as much as a sample.
    "codec_whitelist": "none",
    "fflags": "-genpts",
    "skip_estimate_duration_from_pts": "1",
}
# Bytes to look through for a video stream: first as few as FFmpeg allows, then its default.
_PROBE_BYTES = (32, 5_000_000)
# Bytes that hold a format's signature, or a camera's HTTP headers before its first JPEG.
_HEAD_BYTES = 256
# Bytes of the first packet within which the encoder names itself.
_OPENING_BYTES = 2048
_ZEROS = bytes(16)
_JPEGS = re.compile(rb"(\s*--[\s -~]*)?\xff\xd8\xff")
# Recorders write titles in any encoding, which PyAV before 19 takes for an error.
_PYAV = int(av.__version__.partition(".")[0])
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if _PYAV < 19 else {}


class Packet(NamedTuple):
    """A coded frame. Unless the file has "pts" stamps, ``time`` is right for keyframes only."""

    time: float
    data: av.Packet
    optional: bool = False  # decode it only if other frames refer to it


class _Bytes:
    """A file for FFmpeg. A failure is kept for later, as PyAV would print it as a traceback."""

    def __init__(self, file: IO[bytes], suffix: str) -> None:
        self.file, self.tell = file, file.tell
        self.name = f"video.{suffix if suffix.isalnum() else ''}"  # a hint for raw streams
        self.failure: OSError | None = None

    def read(self, count: int) -> bytes:
        try:
            return self.file.read(count)
        except OSError as error:
            self.failure = error
            return b""

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        try:
            return self.file.seek(offset, whence)
        except (OSError, ValueError):  # a damaged header may point anywhere
            return -1

    def check(self) -> None:
        if self.failure:
            raise Unreadable(reason_of(self.failure))


@contextmanager
def open_video(url: str, size: int | None) -> Iterator["Demuxer"]:
    """Open a video file. Whatever goes wrong with it inside becomes Unreadable."""
    with open_file(url, size) as file, ExitStack() as stack:
        try:
            suffix = extension(url)
            demuxer = Demuxer(_with_header(file, url) if suffix == "m4s" else file, suffix)
            stack.callback(lambda: demuxer.container.close())
            yield demuxer
        except (av.FFmpegError, OSError) as error:
            raise Unreadable(reason_of(error)) from error


def _with_header(fragment: IO[bytes], url: str) -> IO[bytes]:
    """Return a fragment of MP4 after the header that lies beside it, unless it has its own."""
    is_whole = fragment.read(8)[4:] == b"ftyp"
    fragment.seek(0)
    if is_whole:
        return fragment
    for location in headers_of(url):
        with suppress(Unreadable), open_file(location, whole=True) as header:
            return io.BytesIO(header.read() + fragment.read())
    raise Unreadable("it is a fragment, and its header, init.mp4, is not beside it")


class Demuxer:
    """An open video file. Only the latest series of packets that it gave out may be read."""

    container: Any
    stream: Any
    timing = UNKNOWN
    has_zeros = False  # whether a packet was met that is blank, and so is taken for no keyframe
    opening = b""  # the start of the first packet, once that has been read

    def __init__(self, file: IO[bytes], suffix: str) -> None:
        self.size = size_of(file)
        self._head = file.read(_HEAD_BYTES)
        self._bytes = _Bytes(file, suffix)
        self._open()
        self.format = self.container.format.name.split(",")[0]
        self.tick = float(self.stream.time_base)
        check_size(self.stream.codec_context.height, self.stream.codec_context.width)

    def _open(self) -> None:
        # FFmpeg's own choices for JPEGs, bare or as parts of an HTTP reply, cannot seek.
        name = "mjpeg" if _JPEGS.match(self._head) else None
        reason = "not a video"
        if self._head[4:8] == b"ftyp":
            reason = "its index is missing: it was cut short, or is still being written"
        for count in _PROBE_BYTES:
            self._bytes.seek(0)
            try:
                options = _OPTIONS | {"probesize": str(count)}
                self.container = av.open(
                    self._bytes, "r", name, container_options=options, **ANY_TAGS
                )
            except av.FFmpegError:
                continue
            finally:
                self._bytes.check()
            cover = av.stream.Disposition.attached_pic
            videos = [s for s in self.container.streams.video if s.codec_context]
            if videos := [s for s in videos if not s.disposition & cover]:
                self.stream = max(videos, key=lambda s: s.codec_context.height)
                for stream in self.container.streams:
                    if stream is not self.stream:
                        stream.discard = av.stream.Discard.all
                self._fresh = True
                return
            self.container.close()
            reason = "it has no video that can be decoded"
        raise Unreadable(reason)

    def rewind(self) -> None:
        """Go back to the first packet, which seeking does not do in every format."""
        if not self._fresh:
            self.container.close()
            self._open()

    def seek_byte(self, position: int) -> None:
        """Go to a byte position, in one of ``STREAM_FORMATS``."""
        self._fresh = False
        self.container.seek(position, stream=self.stream, unsupported_byte_offset=True)

    def seek_time(self, time: float) -> None:
        """Go to about ``time``: the keyframe before it, if the format has an index."""
        self._fresh = False
        self.container.seek(self.timing.zero + round(time / self.tick), stream=self.stream)

    def read(self) -> Iterator[av.Packet]:
        """Yield the packets from here to the end, or to where the container is beyond repair."""
        fresh, self._fresh = self._fresh, False
        with suppress(av.FFmpegError):
            for packet in self.container.demux(self.stream):
                if packet.size:
                    if fresh:
                        self.opening, fresh = bytes(memoryview(packet)[:_OPENING_BYTES]), False
                    self.has_zeros |= memoryview(packet)[: len(_ZEROS)] == _ZEROS
                    yield packet
        self._bytes.check()

    def timed(self, packets: Iterator[av.Packet], time: float = 0.0) -> Iterator[Packet]:
        """Give packets their times, counting from ``time`` where they have no stamp."""
        stamps, zero, step, _ = self.timing
        count = round(time / step)
        for packet in packets:
            stamp = None if stamps == "count" else getattr(packet, stamps)
            time = count * step if stamp is None else (stamp - zero) * self.tick
            count = round(time / step) + 1
            yield Packet(time, packet)

    def packets(self, key: Key) -> Iterator[Packet]:
        """Return the packets from ``key`` on."""
        if (mark := key.mark) is None:
            packets = self._from_before(key.aim, rewind=key.after == -math.inf)
        else:
            self.seek_byte(mark.position)
            found = dropwhile(lambda p: not p.is_keyframe or p.size != mark.size, self.read())
            packets = self.timed(found, mark.time)
        return dropwhile(lambda p: not p.data.is_keyframe or p.time <= key.after, packets)

    def key_before(self, time: float) -> Key | None:
        """Find the last keyframe up to ``time``, or else the first, by reading packets."""
        found = None
        for packet in self._from_before(time):
            if found and packet.time > time + EPSILON:
                break
            found = packet if packet.data.is_keyframe else found
        return found and self._key_of(found, None)

    def key_after(self, key: Key, time: float) -> Key | None:
        """Find the first keyframe later than ``time``, reading on from ``key``."""
        found = next(self.packets(key._replace(after=time + EPSILON)), None)
        return found and self._key_of(found, key.mark)

    def _key_of(self, packet: Packet, mark: Mark | None) -> Key:
        if self.format in ("mpegts", *RAW_FORMATS) and packet.data.pos is not None:
            mark = Mark(packet.time, packet.data.pos, packet.data.size)
        return Key(packet.time, packet.time - EPSILON, packet.time, mark)

    def _from_before(self, time: float, rewind: bool = False) -> Iterator[Packet]:
        """Return the packets from a keyframe up to ``time``, backing off if a seek overshoots."""
        back = 0.0
        while not rewind and self.timing.stamps != "count" and back < time:
            try:
                self.seek_time(time - back)
            except av.FFmpegError:
                break
            packets = self.timed(self.read())
            first = next((packet for packet in packets if packet.data.is_keyframe), None)
            if first and first.time <= time + EPSILON:
                return chain([first], packets)
            back = max(2 * back, 1.0)
        self.rewind()
        return self.timed(dropwhile(lambda packet: not packet.is_keyframe, self.read()))
