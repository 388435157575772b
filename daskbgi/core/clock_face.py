"""A recording's times as people read them, and as ``--start`` and ``--end`` take them back."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

# Seconds within which two times are one: far below any frame interval, far above rounding.
EPSILON = 1e-4
# Seconds: in footage shorter than this, times have decimals so that frames can be told apart.
BRIEF = 60
# Frames a second up to which hundredths of a second lie between any two frames.
USUAL_RATE = 60


def timecode(seconds: float) -> str:
    """Write seconds as H:MM:SS.s."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


@dataclass(frozen=True)
class ClockFace:
    """The one clock of a report and of warnings.

    Dated footage is told in this machine's local time, which is how ``--start`` reads a date, or
    else in the time zone that its pipeline names. Other footage is told in the time since its
    start, and photos go by their names.

    Attributes
    ----------
    begins
        The wall clock at 0 seconds, if it is known.
    window
        The seconds of the first and the last frame.
    rate
        Frames a second, for video.
    names
        For photos, the name of the one at each time that is to be told.
    """

    begins: datetime | None
    window: tuple[float, float]
    rate: float | None = None
    names: dict[float, str] = field(default_factory=dict)

    @property
    def legend(self) -> str:
        """A sentence that says which clock this is."""
        if not self.begins:
            if self.names:
                return "The photos have no times, so they go by their names."
            return "Times count from the start of the recording."
        zones = ", then ".join(dict.fromkeys(map(_zone_of, self._ends)))
        return f"Times are local, in {zones}. The footage begins on {self._ends[0]:%Y-%m-%d}."

    def time(self, seconds: float) -> str:
        """Return a time as people read it."""
        name, (first, last) = self.names.get(seconds), self.window
        if not self.begins:
            return name or (f"{seconds:.2f} s" if last < BRIEF else timecode(seconds))
        moment = self._moment(seconds)
        text = moment.strftime("%H:%M:%S.%f")[: 11 if last - first < BRIEF else 8]
        if any(end.date() != moment.date() for end in self._ends):
            text = f"{moment:%Y-%m-%d} {text}"
        if any(end.utcoffset() != moment.utcoffset() for end in self._ends):
            text = f"{text} {_zone_name(moment)}"
        # A name that only spells the time adds nothing.
        adds = name and f"{moment:%H%M%S}" not in re.sub(r"\D", "", name)
        return f"{text} ({name})" if adds else text

    def phrase(self, first: float, last: float) -> str:
        """Return a stretch of time with its clock, for a message that has no legend beside it."""
        ends = self.time(first), self.time(last)
        text = f"at {ends[0]}" if first == last else f"from {ends[0]} to {ends[1]}"
        if self.begins:
            zone = _zone_name(self._moment(last))
            return text if f" {zone}" in text else f"{text} {zone}"
        return text if self.names else f"{text} into the recording"

    def bounds(self, seconds: float) -> tuple[str, str]:
        """Return a ``--start`` at the frame of this time, and an ``--end`` just after it."""
        digits = 2 + max(math.ceil(math.log10((self.rate or 1) / USUAL_RATE)), 0)
        # A date is rounded on the wall clock, on which the recording may begin within a second.
        offset = self.begins.microsecond / 1e6 if self.begins else 0
        start = math.floor((seconds + offset + EPSILON / 2) * 10**digits)
        end = math.floor((seconds + offset + 2 * EPSILON) * 10**digits) + 1
        return self._typed(start, digits), self._typed(end, digits)

    def _typed(self, ticks: int, digits: int) -> str:
        whole, part = divmod(max(ticks, 0), 10**digits)
        fraction = f".{part:0{digits}}".rstrip("0").rstrip(".")
        if self.begins:
            text = self._moment(whole - self.begins.microsecond / 1e6).isoformat("T", "seconds")
            return text[:19] + fraction + text[19:]
        return (str(whole) if self.window[1] < BRIEF else timecode(whole)[:-2]) + fraction

    def _moment(self, seconds: float) -> datetime:
        assert self.begins
        zone = self.begins.tzinfo if isinstance(self.begins.tzinfo, ZoneInfo) else None
        return datetime.fromtimestamp(self.begins.timestamp() + seconds).astimezone(zone)

    @cached_property
    def _ends(self) -> list[datetime]:
        return [self._moment(seconds) for seconds in self.window]


def _offset(moment: datetime) -> str:
    return f"UTC{moment.isoformat()[-6:]}"


def _zone_name(moment: datetime) -> str:
    """Return a zone's letters, or its offset where it has none."""
    return name if (name := f"{moment:%Z}").isalpha() else _offset(moment)


def _zone_of(moment: datetime) -> str:
    name = _zone_name(moment)
    return name if name.startswith("UTC") else f"{name} ({_offset(moment)})"
