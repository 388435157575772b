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
# Landmarks in the likest light that a period is measured against.
TRIED = 4
# The error of a pose that was taken over unmeasured: that of a match in a hundredth of the corners.
UNMEASURED = 100.0


class Pose(NamedTuple):
    """A period's view, and the map from that view's previews to the period's own."""

    view: int = 0
    matrix: Array = IDENTITY


@dataclass(eq=False)
class Landmark:
    """A remembered period.

    Attributes
    ----------
    error
        The variance of its pose. Each match on the way from the view's first picture adds to it,
        and a match in all corners adds 1.
    sure
        False for one that matched nothing, until the camera is seen to be still in that view.
    used
        Higher for one that was matched more recently.
    """

    picture: DayPreview
    pose: Pose
    error: float = 0.0
    sure: bool = True
    used: int = 0

    @cached_property
    def template(self) -> Template:
        return Template(self.picture.detail)

    @cached_property
    def outline(self) -> Array:
        return _outline(self.picture)


class Match(NamedTuple):
    """A period's map by way of a landmark, and the share of that one's corners which it shows."""

    landmark: Landmark
    matrix: Array
    share: float

    @property
    def error(self) -> float:
        return self.landmark.error + 1 / self.share

    @property
    def is_near(self) -> bool:
        shape = self.landmark.picture.shape
        return bool(distance(self.matrix, IDENTITY, shape) <= FARTHEST * shape[1])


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
        present = [one for one in likely if one.pose.view == before.view]
        earlier = [one for one in likely if one.pose.view != before.view and one.sure]
        # The unsure come last, since they may be of a new view that was first seen in poor light.
        for sure, others in ((True, earlier), (False, [])):
            own = [one for one in present if one.sure == sure]
            match = _best(own, picture)
            found = match if match and match.is_near else _best(others, picture)
            if found and found.is_near:
                return self._join(picture, found)
            verdicts = [True] if match else [is_moved(picture, one.picture) for one in own[:TRIED]]
            if True in verdicts and False not in verdicts:
                self.count += 1
                return self._remember(Landmark(picture, Pose(self.count - 1)))
        if not present:
            return self._remember(Landmark(picture, before))
        return self._remember(Landmark(picture, before, UNMEASURED, sure=False))

    def _join(self, picture: DayPreview, match: Match) -> Pose:
        landmark = match.landmark
        pose = Pose(landmark.pose.view, match.matrix)
        landmark.used = self._next_use()
        for other in self.landmarks:
            other.sure |= landmark.sure and other.pose.view == pose.view
        if match.share >= SOLID:
            return pose
        return self._remember(Landmark(picture, pose, match.error, landmark.sure))

    def _remember(self, new: Landmark) -> Pose:
        kept = [one for one in self.landmarks if one.sure or one.pose.view == new.pose.view]
        if len(kept) >= MOST_LANDMARKS:
            spare = (one for one in kept if one.error or one.pose.view != new.pose.view)
            kept.remove(min(spare, key=lambda one: one.used))
        new.used = self._next_use()
        self.landmarks = [*kept, new]
        return new.pose

    def _next_use(self) -> int:
        return 1 + max((one.used for one in self.landmarks), default=0)


def _outline(picture: DayPreview) -> Array:
    """Return a vector that is much the same for pictures in one light, and more so in one pose."""
    parts = np.tanh(picture.detail).ravel(), (picture.levels - picture.levels.mean()).ravel()
    return np.concatenate([part / (np.linalg.norm(part) + 1e-6) for part in parts])


def _best(likely: list[Landmark], picture: DayPreview) -> Match | None:
    """Return the match of least error with the likeliest landmarks, or with the surest one."""
    tried = likely[:TRIED] + sorted(likely[TRIED:], key=lambda one: one.error)[:1]
    best = None
    for landmark in sorted(tried, key=lambda one: one.error):
        if best and best.error <= landmark.error + 1 / SOLID:
            break
        if (match := _match(landmark, picture)) and (not best or match.error < best.error):
            best = match
    return best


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
