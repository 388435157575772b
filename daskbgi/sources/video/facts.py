"""What is known about one video file. Times are seconds from its first frame."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from daskbgi.core.clock_face import EPSILON
from daskbgi.core.frames import Array
from daskbgi.core.sampling import ASSUMED_RATE

# Seconds without a frame that are a pause in the recording, and not a low frame rate.
GAP_SECONDS = 10.0
# Packets by which the order of showing may differ from that of decoding.
REORDER = 16


class Timing(NamedTuple):
    """How the packets of a file get their times.

    ``stamps`` is "pts" where packets say when they are shown, "dts" where they only say when they
    are decoded (AVI), and "count" where they say nothing that can be trusted (raw streams).
    ``zero`` is the first frame's stamp, and ``step`` the usual seconds between frames.
    ``x264`` is the encoder's build, which only the first packet names.
    """

    stamps: Literal["pts", "dts", "count"]
    zero: int
    step: float
    x264: int | None = None


class Mark(NamedTuple):
    """The keyframe at ``time``: the first one of ``size`` bytes after the byte ``position``."""

    time: float
    position: int
    size: int


class Key(NamedTuple):
    """Where decoding can start: at the first keyframe later than ``after``.

    An index gives ``time`` only roughly, so the keyframe is known by lying between ``after`` and
    ``aim``. It is reached by seeking to ``aim`` or, if there is one, to a ``mark`` before it.
    """

    time: float
    after: float
    aim: float
    mark: Mark | None = None

    @classmethod
    def following(cls, time: float) -> "Key":
        """Return the first keyframe later than ``time``, wherever that is."""
        return cls(time, time, time)


START = Key(0.0, -math.inf, 0.0)
# Good enough to read the first keyframe of a file that has not been probed.
UNKNOWN = Timing("count", 0, 1 / ASSUMED_RATE)


@dataclass(frozen=True)
class VideoFacts:
    """The frames of one file.

    Attributes
    ----------
    last
        The time of the last frame.
    gop
        The usual seconds between keyframes.
    keys
        The time of every keyframe, or None if finding them all would mean reading a long file.
    packets
        The byte position and size of each of ``keys``, in a format that seeks best by bytes.
    gaps
        The frames before and after each pause in the recording.
    flaw, lost
        What is wrong with the file, such as being cut short, and the seconds known to be missing.
    activity
        How many bytes its frames take over time, if that was asked for and an index tells it.
    """

    timing: Timing
    frames: int
    last: float
    gop: float
    keys: Array | None = None
    packets: Array | None = None
    gaps: tuple[tuple[float, float], ...] = ()
    flaw: str | None = None
    lost: float = 0.0
    activity: Array | None = None

    @property
    def length(self) -> float:
        """Seconds until the last frame ends."""
        return self.last + self.timing.step

    @property
    def playing(self) -> float:
        """The same, with the gaps left out."""
        return self.length - sum(end - begin - self.timing.step for begin, end in self.gaps)

    def key(self, index: int) -> Key:
        """Return the keyframe with this index."""
        assert self.keys is not None
        time = float(self.keys[index])
        after = float(self.keys[index - 1] + time) / 2 if index else -math.inf
        end = float(self.keys[index + 1]) if index + 1 < len(self.keys) else self.length
        mark = None if self.packets is None else Mark(time, *self.packets[index].tolist())
        return Key(time, after, (time + end) / 2, mark)

    def key_index(self, time: float) -> int:
        """Return the index of the keyframe from which the frame nearest ``time`` is decoded."""
        assert self.keys is not None
        return max(int(np.searchsorted(self.keys, time + self.timing.step / 2 - EPSILON)) - 1, 0)

    def spans(self, first: float, stop: float) -> list[tuple[float, float]]:
        """Return the first and last times of each unbroken stretch in a window."""
        step, spans = self.timing.step, []
        edges = [0.0, *(edge for gap in self.gaps for edge in gap), self.last]
        for begin, end in zip(edges[::2], edges[1::2], strict=True):
            if stop <= end:
                end = begin + (math.ceil((stop - begin) / step) - 1) * step
            if first > begin:
                begin += math.ceil((first - begin) / step) * step
            if begin <= end + EPSILON:
                spans.append((begin, max(begin, end)))
        return spans
