"""Keeping all periods of one view in one pose. This works on previews alone.

Each period is measured against a few remembered ones, the landmarks, and not against the one
before it, whose small errors would add up. A new landmark is kept when the light or the season has
left too little of the old ones.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.history.days import DayPreview
from daskbgi.history.verdicts import BLANK, is_moved
from daskbgi.scene.registration.alignment import STILL, Template
from daskbgi.scene.registration.view_search import REACH, SOLID, WIDE
from daskbgi.scene.registration.views import REAIMED
from daskbgi.scene.registration.warping import IDENTITY, chain, distance

# Share of the width by which a camera may stray from its view's pose, and so lose of its border.
FARTHEST = 0.05
# Landmarks kept: enough for the hours of a day in sun and cloud, and for a few earlier views.
MOST_LANDMARKS = 24
# Landmarks of the present view that a period is measured against at most, likeliest first.
TRIED = 4


class Pose(NamedTuple):
    """A period's view, and the map from that view's previews to the period's own."""

    view: int = 0
    matrix: Array = IDENTITY


@dataclass(eq=False)
class Landmark:
    """A remembered period. ``used`` counts up each time that any landmark is matched.

    One that matched nothing takes the pose of the period before. It is ``sure`` once the camera is
    seen to be still in that view afterwards.
    """

    picture: DayPreview
    pose: Pose
    sure: bool
    used: int = 0

    @cached_property
    def template(self) -> Template:
        return Template(self.picture.detail)

    @cached_property
    def outline(self) -> Array:
        return _outline(self.picture)


class Match(NamedTuple):
    """How a period lies to a landmark, and the share of that one's corners which it shows."""

    landmark: Landmark
    matrix: Array
    share: float


@dataclass
class Views:
    """The landmarks of a series, and how many views it has had."""

    landmarks: list[Landmark] = field(default_factory=list)
    count: int = 1

    def place(self, picture: DayPreview, before: Pose) -> Pose:
        """Return the pose of a period, given that of the one ``before`` it."""
        if picture.is_tiny or picture.clarity < BLANK or picture.is_noise:
            return before
        outline = _outline(picture)
        likely = sorted(self.landmarks, key=lambda one: -float(one.outline @ outline))
        present = [one for one in likely if one.pose.view == before.view][:TRIED]
        earlier = [one for one in likely if one.pose.view != before.view and one.sure][:1]
        match, far = _best(present, picture), False
        if not match or (far := _is_far(match)):
            match = _best(earlier, picture)
        if match and not _is_far(match):
            return self._join(picture, match)
        verdicts = [is_moved(picture, one.picture) for one in present if not far]
        if far or (True in verdicts and False not in verdicts):
            self.count += 1
            return self._remember(picture, Pose(self.count - 1), sure=True)
        return self._remember(picture, before, sure=not present)

    def _join(self, picture: DayPreview, match: Match) -> Pose:
        landmark = match.landmark
        pose = Pose(landmark.pose.view, match.matrix)
        landmark.used = self._next_use()
        for other in self.landmarks:
            other.sure |= landmark.sure and other.pose.view == pose.view
        return pose if match.share >= SOLID else self._remember(picture, pose, landmark.sure)

    def _remember(self, picture: DayPreview, pose: Pose, sure: bool) -> Pose:
        self.landmarks = [one for one in self.landmarks if one.sure or one.pose.view == pose.view]
        if len(self.landmarks) >= MOST_LANDMARKS:
            self.landmarks.remove(min(self.landmarks, key=lambda one: one.used))
        self.landmarks.append(Landmark(picture, pose, sure, self._next_use()))
        return pose

    def _next_use(self) -> int:
        return 1 + max((one.used for one in self.landmarks), default=0)


def _outline(picture: DayPreview) -> Array:
    """Return a unit vector that is much the same for pictures of one view in one light."""
    edges = np.tanh(picture.detail).ravel()
    return edges / (np.linalg.norm(edges) + 1e-6)


def _best(landmarks: list[Landmark], picture: DayPreview) -> Match | None:
    matches = []
    for landmark in landmarks:
        if match := _match(landmark, picture):
            if match.share >= SOLID:
                return match
            matches.append(match)
    return max(matches, key=lambda match: match.share, default=None)


def _match(landmark: Landmark, picture: DayPreview) -> Match | None:
    template = landmark.template
    if not (found := template.align(picture.detail, REACH)):
        return None
    cells, shape = template.grid, picture.shape
    moved = distance(found.matrix, IDENTITY, shape) > REAIMED * shape[1]
    if moved and cells.cover(found.matched) < WIDE * cells.cover(template.corners):
        return None  # a thing or a shadow has moved, and not the scenery
    matrix = chain(found.matrix, landmark.pose.matrix)
    corners = template.corners & cells.inner
    steady = distance(matrix, IDENTITY, shape) < STILL
    return Match(landmark, IDENTITY if steady else matrix, float(found.matched[corners].mean()))


def _is_far(match: Match) -> bool:
    shape = match.landmark.picture.shape
    return bool(distance(match.matrix, IDENTITY, shape) > FARTHEST * shape[1])
