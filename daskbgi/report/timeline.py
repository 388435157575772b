"""A result's times as people read them, and as positions along a bar."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from daskbgi.sources.clock import timecode

# Seconds: in footage shorter than this, times have decimals so that frames can be told apart.
_BRIEF = 60


class TimeBar:
    """The stretch of time that a result's ``info`` covers."""

    def __init__(self, info: dict[str, Any]) -> None:
        self._info = info
        self.first, self.last = info["input"]["window"]
        begins = info["input"]["begins"]
        self._begins = datetime.fromisoformat(begins) if begins else None

    def clock(self, seconds: float) -> str:
        """Return the wall-clock time where the footage has one, and else a timecode."""
        if self._begins:
            several_days = self.last - self.first > timedelta(days=1).total_seconds()
            moment = self._begins + timedelta(seconds=seconds)
            return moment.strftime("%Y-%m-%d %H:%M" if several_days else "%H:%M:%S")
        if self.last < _BRIEF:
            return f"{seconds:.2f} s"
        return timecode(seconds)

    def position(self, seconds: float) -> float:
        """Return how far along the bar a time lies, in per cent."""
        share = (seconds - self.first) / (self.last - self.first or 1)
        return round(100 * min(max(share, 0), 1), 1)

    def lanes(self) -> list[tuple[str, str, list[float]]]:
        """Return the title, the style and the marks' positions of each lane that has marks."""
        lanes, left = [], set(self._info["read"]["times"])
        for number, state in enumerate(self._info["states"]):
            # The listed times are rounded to milliseconds.
            spans = [(first - 1e-3, last + 1e-3) for first, last in state["spans"]]
            inside = {time for time in left if any(a <= time <= b for a, b in spans)}
            title = f"Lighting state {number}" if len(self._info["states"]) > 1 else "Sampled"
            lanes.append((title, "other" if number else "used", self._marks(inside)))
            left -= inside
        lanes.append(("Sampled, but of another view", "warning", self._marks(left)))
        skipped = (one["time"] for one in self._info["read"]["skipped"] if one["time"] is not None)
        lanes.append(("Skipped", "error", self._marks(skipped)))
        return [lane for lane in lanes if lane[2]]

    def _marks(self, times: Iterable[float]) -> list[float]:
        return sorted({self.position(time) for time in times})
