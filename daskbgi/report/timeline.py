"""A result's samples, and what was skipped, as marks along a bar."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from daskbgi.core.result import Evidence

# What the timeline calls the samples that the survey noted, by its reason.
_NOTED = {
    "blank": "Left out as blank",
    "damaged": "Left out as damaged",
    "another view": "Left out as another view",
    "camera moved slightly": "Aligned, as the camera was slightly moved",
}


class Lane(NamedTuple):
    """One row of the timeline. Its ``marks`` are in per cent of the bar."""

    title: str
    style: str
    total: int
    marks: list[float]


class TimeBar:
    """The stretch of time from a result's first frame or skipped file to its last."""

    def __init__(self, info: dict[str, Any], evidence: Evidence) -> None:
        self._evidence, self.lights = evidence, light_names(info)
        self._skipped = [one["time"] for one in info["read"]["skipped"] if one["time"] is not None]
        times = [*evidence.clock.window, *self._skipped]
        self.first, self.last = min(times), max(times)

    def position(self, seconds: float) -> float:
        """Return how far along the bar a time lies, in per cent."""
        share = (seconds - self.first) / (self.last - self.first or 1)
        return round(100 * min(max(share, 0), 1), 1)

    def ticks(self) -> list[str]:
        """Return the times at the ends of the bar and, unless they are names, at its middle."""
        clock = self._evidence.clock
        middle = [] if clock.names else [(self.first + self.last) / 2]
        return [clock.time(seconds) for seconds in (self.first, *middle, self.last)]

    def lanes(self) -> list[Lane]:
        """Return each lane that has marks."""
        times, states = self._evidence.times, self._evidence.states
        lanes, unexplained = [], states < 0
        for number, light in enumerate(self.lights):
            title = f"{light.capitalize()} samples" if len(self.lights) > 1 else "Samples"
            lanes.append(self._lane(title, "other" if number else "used", times[states == number]))
        for reason, which in self._evidence.notes.items():
            lanes.append(self._lane(_NOTED.get(reason, reason), "warning", times[which]))
            unexplained &= ~which
        lanes.append(self._lane("Left out", "warning", times[unexplained]))
        lanes.append(self._lane("Skipped as unreadable", "error", self._skipped))
        return [lane for lane in lanes if lane.marks]

    def _lane(self, title: str, style: str, times: Iterable[float]) -> Lane:
        marks = [self.position(time) for time in np.asarray(times).tolist()]
        return Lane(title, style, len(marks), sorted(set(marks)))


def light_names(info: dict[str, Any]) -> list[str]:
    """Return the label of each lighting state, numbered where several have the same."""
    labels = [state["label"] for state in info["states"]]
    return [
        f"{label} {labels[: number + 1].count(label)}" if labels.count(label) > 1 else label
        for number, label in enumerate(labels)
    ]
