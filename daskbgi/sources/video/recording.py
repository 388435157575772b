"""One or many video files as a recording, and how a request is dealt into jobs."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.sampling import Footage, Request
from daskbgi.io.locations import shown
from daskbgi.sources.clock import Moment
from daskbgi.sources.files import Segment
from daskbgi.sources.recording import Job, Problem, Recording, job_count, share_out, spares_among
from daskbgi.sources.video.activity import lulls_in
from daskbgi.sources.video.jobs import FileShare, Order, Visit, read_videos
from daskbgi.sources.video.timeline import Timeline
from daskbgi.sources.video.wants import KEY_COST, Latitude, cost, runs

# Keyframes, as a share of the places and as a number, that serve a request on their own.
KEY_SHARE, KEY_COUNT = 0.6, 24
# Share of the footage within which a keyframe may stand for the first or the last frame.
END_SHARE = 0.005


class Videos(Recording):
    """Video files in time order."""

    def __init__(self, name: str, files: list[Segment], start: Moment, end: Moment) -> None:
        self.timeline = line = Timeline(name, files, start, end)
        self.begins, self.files = line.begins, len(line.files)
        self.scale, self.tags = line.scale, line.tags
        self.problems, self.lost = list(line.bad.values()), line.lost
        probed = {i: line.part(i) for i in range(self.files) if line.probed(i)}
        lengths, frames = line.lengths.copy(), 0.0
        for index, part in probed.items():
            clip = part.clip
            lengths[index] = part.played[-1, 1] + clip.timing.step
            frames += clip.frames * lengths[index] / clip.playing
            if clip.flaw:
                cut = part.start + clip.length
                self.problems.append(Problem(shown(part.url), clip.flaw, cut, 0.0))
                self.lost += min(clip.lost, max(line.stop - cut, 0))
        first, last = probed[0], probed[self.files - 1]
        self.step = last.clip.timing.step
        self.gop = float(np.mean([part.clip.gop for part in probed.values()]))
        # The seconds of playing before each file, and at the last frame.
        self.edges = np.concatenate([[0], np.cumsum(lengths)])
        self.span = max(float(self.edges[-1]) - self.step, 1e-9)
        seconds, rate = float(self.edges[-1]), float(frames / lengths[list(probed)].sum())
        self.footage = Footage(
            *line.size, max(round(seconds * rate), 1), round(seconds, 6), round(rate, 6)
        )
        self.window = (
            round(first.start + float(first.spans[0, 0]) * first.scale, 6),
            round(last.start + float(last.spans[-1, 1]) * last.scale, 6),
        )

    def plan(self, request: Request) -> list[Job]:
        count = job_count(self.footage, request.size(self.footage))
        pairs = self._everything(count) if request.places is None else self._samples(request)
        visits, costs = [visit for visit, _ in pairs], [cost for _, cost in pairs]
        return [
            Job(read_videos, (_joined(share), self.timeline.strict, self.scale))
            for share in share_out(visits, costs, count)
        ]

    def lulls(self) -> Array:
        beats = []
        for part in map(self._part, range(self.files)):
            if (own := part.clip.activity) is None:
                return super().lulls()
            own = own[(own[:, 0] >= part.limits[0]) & (own[:, 1] <= part.limits[1])]
            beats.append(np.c_[part.places_at(own[:, :2]), own[:, 2]])
        return lulls_in(np.concatenate(beats))

    def spoiled(self, requests: Sequence[Request], problems: Sequence[Problem]) -> float:
        found = defaultdict(list)
        for problem in problems:
            found[problem.source].append(problem)
        asked: dict[int, list[float]] = {index: [] for index in range(self.files)}
        spacing = 0.0
        if all(request.places for request in requests):
            asked = {}
            for request in requests:
                latitude = self._latitude(request)
                for place in request.places or ():
                    index, share = self._locate(place * self.span, latitude)
                    asked.setdefault(index, []).append(share)
            spacing = self.span / sum(map(len, asked.values()))
        shares = [
            self._spoiled_share(index, own, found[shown(self.timeline.files[index].url)], spacing)
            for index, own in asked.items()
        ]
        # A short file that was sampled also stands for those around it that were not.
        weights = np.diff(self.edges)[list(asked)]
        every = len(asked) == self.files
        return float(np.average(shares, weights=weights if every else weights.clip(spacing)))

    def _spoiled_share(
        self, index: int, shares: list[float], problems: list[Problem], spacing: float
    ) -> float:
        """Estimate how much of one file is unreadable, having read at those shares of it."""
        if any(problem.seconds is None for problem in problems):
            return 1.0
        holes = sorted((one.time or 0, one.seconds) for one in problems if one.seconds)
        if not holes:
            return 0.0
        part, known, reached = self._part(index), 0.0, -math.inf
        for begin, seconds in holes:
            known += max(begin + seconds - max(begin, reached), 0)
            reached = max(reached, begin + seconds)
        known /= float(self.edges[index + 1] - self.edges[index])
        if spacing <= self.gop:  # every keyframe was tried
            return min(known, 1.0)
        times = [part.start + part.time_at(share) for share in shares]
        hit = [any(-self.gop <= t - a <= s + self.gop for a, s in holes) for t in times]
        return min(max(known, float(np.mean(hit))), 1.0)

    def _part(self, index: int) -> FileShare:
        begin, end = (self.edges[index : index + 2] - [0, self.step]) / self.span
        end = 1.0 if index == self.files - 1 else max(begin, end)
        return replace(self.timeline.part(index), places=(float(begin), float(end)))

    def _everything(self, count: int) -> list[tuple[Visit, float]]:
        visits = []
        for index, length in enumerate(np.diff(self.edges).tolist()):
            part = self._part(index)
            probed = self.timeline.probed(index)
            pieces = math.ceil(count * length / self.edges[-1] - 1e-9)
            if not probed or part.clip.keys is None:
                pieces = min(pieces, max(int(length / self.gop), 1))
            for piece in pairwise(np.linspace(0, 1, pieces + 1).tolist()):
                order = Order(None, piece=piece)
                wants = tuple(part.wants(order)) if probed else None
                if wants != ():
                    visits.append((Visit(_light(part), order, wants), length / pieces))
        return visits

    def _latitude(self, request: Request) -> Latitude:
        assert request.places is not None
        slack = reach = request.slack * self.span
        keys = round(self.footage.seconds / self.gop)
        if keys >= max(KEY_SHARE * len(request.places), KEY_COUNT) and request.burst == 1:
            reach = 2 * slack
        return Latitude(slack, reach, min(slack, END_SHARE * self.span))

    def _samples(self, request: Request) -> list[tuple[Visit, float]]:
        assert request.places is not None
        latitude = self._latitude(request)
        asked: dict[int, list[float]] = {}
        for place in request.places:
            index, share = self._locate(place * self.span, latitude)
            asked.setdefault(index, []).append(share)
        visits: list[tuple[Visit, float]] = []
        for index, following in pairwise([*asked, self.files]):
            order = Order(tuple(dict.fromkeys(asked[index])), request.burst, latitude)
            others = range(index + 1, following)
            spares = tuple(_light(self._part(i)) for i in spares_among(others, index))
            visits += self._visits(Visit(self._part(index), order, None, spares))
        return visits

    def _locate(self, played: float, latitude: Latitude) -> tuple[int, float]:
        """Return the file and the share of it for a place, preferring an unprobed file's start."""
        index = min(int(np.searchsorted(self.edges, played + self.step / 2)), self.files) - 1
        index = max(index, 0)
        begin, end = self.edges[index : index + 2].tolist()
        nearest = index + (played > (begin + end) / 2)
        unprobed = nearest < self.files and not self.timeline.probed(nearest)
        if (
            unprobed
            and 0 < played < self.span
            and abs(self.edges[nearest] - played) <= latitude.slack
        ):
            return nearest, 0.0
        if played >= self.span:
            return index, 1.0
        return index, min(max((played - begin) / max(end - begin - self.step, 1e-9), 0.0), 1.0)

    def _visits(self, visit: Visit) -> list[tuple[Visit, float]]:
        """Split the business with one file as finely as it goes, with the cost of each piece."""
        part, order = visit.part, visit.order
        assert order.shares is not None
        pieces: list[tuple[Visit, float]]
        if part.url not in self.timeline.clips:
            groups = [
                tuple(g)
                for _, g in groupby(order.shares, lambda s: s * part.clip.length // (2 * self.gop))
            ]
            pieces = [
                (
                    visit._replace(order=order._replace(shares=shares), spares=()),
                    len(shares) * (KEY_COST + order.burst),
                )
                for shares in groups
            ]
        else:
            step, light = part.clip.timing.step, _light(part)
            pieces = [
                (Visit(light, order._replace(shares=(0,)), tuple(run)), cost(run, step))
                for run in runs(part.wants(order), step, part.clip.gop)
            ]
        last, last_cost = pieces.pop()
        return [*pieces, (last._replace(spares=visit.spares), last_cost)]


def _light(part: FileShare) -> FileShare:
    """Leave out the list of keyframes, which a job does not need."""
    return replace(part, clip=replace(part.clip, keys=None, packets=None, activity=None))


def _joined(visits: list[Visit]) -> tuple[Visit, ...]:
    """Merge a job's samples of one file, so that it opens the file once."""
    joined = visits[:1]
    for visit in visits[1:]:
        before = joined[-1]
        if (
            before.part.url != visit.part.url
            or before.order.shares is None
            or visit.order.shares is None
        ):
            joined.append(visit)
        elif before.wants is None or visit.wants is None:
            joined[-1] = visit._replace(
                order=visit.order._replace(shares=before.order.shares + visit.order.shares)
            )
        else:
            joined[-1] = visit._replace(wants=before.wants + visit.wants)
    return tuple(joined)
