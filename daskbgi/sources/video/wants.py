"""Choosing the frames of one file that serve a request most cheaply. Nothing here reads."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from daskbgi.core.clock_face import EPSILON
from daskbgi.sources.video.facts import REORDER, Key, VideoFacts

# Frames worth decoding to get the footage's very first or last one: a dozen keyframes' work.
END_FRAMES = 64
# What a keyframe costs to decode, in other frames.
KEY_COST = 3
# Frames between two that others refer to, in nearly all streams with B-frames.
REFERENCE_SPACING = 4


class Want(NamedTuple):
    """So many consecutive ``frames`` from about ``time``, decoded from ``key``.

    A ``time`` of minus infinity means the keyframe itself, and any frame within ``slack`` seconds
    will do. The frames end early at the first keyframe later than ``until``. Without a ``key``
    the reader must look for one, and takes a keyframe within ``reach`` seconds if it finds one.
    """

    key: Key | None
    time: float
    slack: float = 0.0
    reach: float = 0.0
    frames: float = 1
    until: float = math.inf

    @property
    def start(self) -> float:
        """About when the first of the frames is."""
        return max(self.time, self.key.time) if self.key else self.time


class Latitude(NamedTuple):
    """How far a frame may lie from its time: any frame, a keyframe, and one for either end."""

    slack: float
    reach: float
    end_reach: float


def choose(
    clip: VideoFacts,
    window: tuple[float, float],
    time: float,
    burst: int,
    latitude: Latitude,
    end: bool,
) -> Want:
    """Return the want for one place, which may be an ``end`` of the whole footage."""
    step = clip.timing.step
    first, last = window[0], max(window[0], window[1] - (burst - 1) * step)
    time = min(time, last)
    slack, reach = min(latitude.slack, time - first, last - time), latitude.reach
    if clip.keys is None:
        keys, behind = [], clip.gop
    else:
        index = clip.key_index(time)
        keys = [clip.key(near) for near in range(index, min(index + 2, len(clip.keys)))]
        behind = time - keys[0].time
    if end and burst > 1:
        reach = 0.0
    elif end and behind <= END_FRAMES * step:
        reach = latitude.end_reach
    want = Want(None, time, slack, reach, burst)
    want = settle(want, keys, (first - step / 2, last + step / 2), step) if keys else want
    if keys and end and burst == 1 and want.time >= clip.last - EPSILON:
        # Where the frame rate varies, an index knows the last time only within a few frames.
        return want._replace(time=time + REORDER * step)
    return want


def settle(want: Want, keys: Sequence[Key], window: tuple[float, float], step: float) -> Want:
    """Move a want to the nearest of ``keys`` in reach, or else have it decoded from the first."""
    usable = [key for key in keys if window[0] <= key.time <= window[1]]
    nearest = min(usable, key=lambda key: abs(key.time - want.time), default=None)
    if nearest and abs(nearest.time - want.time) <= max(want.reach, step / 2):
        return want._replace(key=nearest, time=-math.inf, slack=0.0)
    return want._replace(key=keys[0])


def stretch(clip: VideoFacts, first: float, begin: float, end: float) -> list[Want]:
    """Return the want, if any, for all frames that hang on keyframes from ``begin`` to ``end``.

    Stretches with common borders share out the frames exactly. The outermost borders are
    infinite, and the first stretch starts at the time ``first``.
    """
    opens = begin == -math.inf
    time = first if opens else -math.inf
    if clip.keys is None:
        return [Want(None if opens else Key.following(begin), time, frames=math.inf, until=end)]
    opening = clip.key_index(first)
    low, high = np.maximum(np.searchsorted(clip.keys, [begin, end]), opening + 1).tolist()
    low = opening if opens else low
    until = clip.key(high).after if high < len(clip.keys) else math.inf
    return [Want(clip.key(low), time, frames=math.inf, until=until)] if low < high else []


def runs(wants: Iterable[Want], step: float, gop: float = 0.0) -> list[list[Want]]:
    """Sort wants into the groups that one pass of the decoder serves.

    Wants without a key are taken to share one if they lie in the same ``gop`` seconds.
    """
    groups: list[list[Want]] = []
    end = -math.inf
    unique = {(want.key, want.time): want for want in wants}.values()
    for want in sorted(unique, key=lambda want: (want.start, want.time)):
        begin = want.key.time if want.key else want.time // gop * gop
        if not groups or begin > end + EPSILON:
            groups.append([])
        groups[-1].append(want)
        end = max(end, want.start + (want.frames - 1) * step)
    return groups


def earliest(run: Sequence[Want], step: float) -> list[Want]:
    """Restate a run so that each want takes the first frame decoded at or after its time.

    A want keeps near its time, with just enough slack to find a reference frame. The last goes
    as early as it may, since decoding stops there.
    """
    leads = [min(want.slack, REFERENCE_SPACING * step / 2) for want in run]
    room = (run[-1].start - run[-2].start) / 2 if len(run) > 1 else math.inf
    if run[-1].frames == 1:
        leads[-1] = max(leads[-1], min(run[-1].slack, room))
    leads = [max(lead, step / 2) for lead in leads]
    return [
        want._replace(time=want.time - lead, slack=lead + max(want.slack, step / 2))
        for want, lead in zip(run, leads, strict=True)
    ]


def cost(run: Sequence[Want], step: float) -> float:
    """Return about how many frames a run decodes."""
    first, last = run[0], run[-1]
    begin = first.key.time if first.key else first.time
    return KEY_COST + len(run) + last.frames + (last.start - begin) / step
