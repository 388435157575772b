"""Reading the wanted frames of one open file, and others in place of damaged ones."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from av.video.frame import PictureType

from daskbgi.core.clock_face import EPSILON
from daskbgi.sources.video.decoder import Damage, Decoded, decode, needed
from daskbgi.sources.video.demuxer import Demuxer, Packet
from daskbgi.sources.video.facts import GAP_SECONDS, START, Key
from daskbgi.sources.video.wants import Want, earliest, runs, settle

# Damaged keyframes in a row after which a sample is given up; other samples lie further on.
TRIES = 8
# Keyframes to let pass where each only begins a gradual refresh: the first sweep leaves errors.
REFRESHES = 2


class Taken(NamedTuple):
    """A wanted picture, and whether it comes directly after the one taken before it."""

    picture: Decoded
    follows: bool


class Loss(NamedTuple):
    """The frames from ``time`` to ``until`` (None: the end of the file) could not be trusted."""

    time: float
    until: float | None


def key_picture(demuxer: Demuxer, key: Key, strict: bool) -> Decoded | None:
    """Decode one keyframe and nothing else. Return None if it gives no sound picture."""
    with suppress(Damage):
        return next(decode(demuxer, islice(demuxer.packets(key), 1), strict), None)
    return None


def _gradual(picture: Decoded) -> bool:
    return picture.frame.pict_type == PictureType.P


def _refreshed(pictures: Iterator[Decoded], begin: float) -> Iterator[Decoded]:
    """Yield the pictures that are whole, when decoding starts with the keyframe at ``begin``."""
    wait = None
    for picture in pictures:
        if picture.time < begin - EPSILON:
            continue
        if wait is None:
            wait = 0 if begin <= 0 or (picture.key and not _gradual(picture)) else REFRESHES
        elif wait and picture.key:
            wait = wait - 1 if _gradual(picture) else 0
        if not wait:
            yield picture


class Reader:
    """Serves wants from the frames of a file that lie from ``first`` to before ``stop``."""

    def __init__(self, demuxer: Demuxer, first: float, stop: float, strict: bool) -> None:
        self.demuxer, self.first, self.stop, self.strict = demuxer, max(first, 0), stop, strict
        self.step = demuxer.timing.step

    def read(self, wants: list[Want]) -> Iterator[Taken | Loss]:
        """Yield pictures and losses in time order."""
        settled = (want if want.key else self._settle(want) for want in wants)
        queue = [earliest(run, self.step) for run in runs(settled, self.step)]
        latest, resumed, failures = -math.inf, -math.inf, 0
        while queue:
            run = queue.pop(0)
            key = run[0].key or START
            try:
                for taken in self._run(key, run):
                    if taken.picture.time > latest:
                        latest, failures = taken.picture.time, 0
                        yield taken
            except Damage as damage:
                resume = self.demuxer.key_after(key, max(damage.time, resumed))
                yield Loss(max(damage.time, 0.0), resume and resume.time)
                if resume is None or resume.time >= self.stop:
                    continue
                resumed, failures = resume.time, failures + 1
                if failures >= TRIES and run[0].frames < math.inf:
                    failures, run = 0, []
                queue = runs(self._move(chain(run, *queue), resume), self.step)

    def _settle(self, want: Want) -> Want:
        """Find the keyframes around a want, in a file that has no list of them."""
        keys = [self.demuxer.key_before(want.time + self.step / 2) or START]
        if want.time - keys[0].time > want.reach > 0:
            keys.append(self.demuxer.key_before(want.time + want.reach) or START)
        return settle(want, keys, (self.first, self.stop), self.step)

    def _move(self, wants: Iterator[Want], resume: Key) -> Iterator[Want]:
        """Decode nothing from before ``resume``, and give the wants there the frames after it."""
        for want in wants:
            if want.frames == math.inf:
                if resume.time <= want.until:
                    yield want._replace(key=resume, time=-math.inf)
            elif want.key and want.key.aim >= resume.time:
                yield want
            elif want.time >= resume.time:
                yield want._replace(key=resume)
            else:
                # As far into the new group as it was into its own, so that jobs do not collide.
                offset = max(want.time - (want.key or START).time, 0) + self.step
                yield want._replace(key=resume, time=resume.time + offset, slack=self.step)

    def _run(self, key: Key, run: list[Want]) -> Iterator[Taken]:
        """Decode from ``key`` in one pass, taking each want off ``run`` once it is served."""
        run[1:] = [
            want._replace(time=want.start - self.step / 2) if want.time == -math.inf else want
            for want in run[1:]
        ]
        for thrifty in (True, False):
            packets = self.demuxer.packets(key)
            head = next(packets, None)
            if head and key.after > 0 and head.time > run[0].time + run[0].slack > -math.inf:
                # An index puts a keyframe too early if the frames after it are shown before it.
                key = self.demuxer.key_before(run[0].time) or key
                packets = self.demuxer.packets(key)
                head = next(packets, None)
            blank = head and self.demuxer.has_zeros and head.time > key.aim + self.step
            if (head is None or blank) and key != Key.following(key.time):
                raise Damage(key.time)
            if head is None or head.time > run[0].until or head.time >= self.stop:
                return
            pictures = decode(self.demuxer, self._feed(head, packets, run, thrifty), self.strict)
            passed: list[Decoded] = []
            try:
                yield from self._take(pictures, head.time, run, passed)
            except Damage as damage:
                yield from (Taken(picture, False) for picture in passed)
                raise Damage(max(damage.time, head.time)) from damage
            # Some keyframes only begin a gradual refresh, and give no picture on their own.
            if not run or next(packets, None) is None:
                yield from (Taken(picture, False) for picture in passed)
                return

    def _feed(
        self, head: Packet, rest: Iterator[Packet], run: list[Want], thrifty: bool
    ) -> Iterator[Packet]:
        """Return the packets to decode: if ``thrifty``, only those that should be needed."""
        if thrifty and run[-1].time == -math.inf and run[-1].frames == 1:
            return iter([head])
        if self.demuxer.timing.stamps != "pts":
            return chain([head], rest)
        packets = chain([head], (packet for packet in rest if packet.time > head.time))
        return needed(packets, list(run)) if thrifty else packets

    def _take(
        self, pictures: Iterator[Decoded], begin: float, run: list[Want], passed: list[Decoded]
    ) -> Iterator[Taken]:
        """Yield the wanted pictures. ``passed`` keeps the latest one, if it was not taken."""
        longest = GAP_SECONDS if run[0].frames > 1 else 1.5 * self.step
        previous, overrun = -math.inf, 0
        for picture in _refreshed(pictures, begin):
            if picture.time < self.first - EPSILON:
                continue
            ends = picture.key and picture.time > run[0].until
            if ends and _gradual(picture) and overrun < REFRESHES:  # the next job must wait
                ends, overrun = False, overrun + 1
            if ends or picture.time >= self.stop:
                run.clear()
                return
            due = bisect_right(run, picture.time + EPSILON, key=lambda want: want.time)
            if due:
                yield Taken(picture, picture.time - previous < longest)
            run[:due] = [
                want._replace(frames=want.frames - 1) for want in run[:due] if want.frames > 1
            ]
            previous, passed[:] = (picture.time, []) if due else (-math.inf, [picture])
            if not run:
                return
