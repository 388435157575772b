"""The periods of a series. Each has a number that depends only on its time and its length."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

import numpy as np

from daskbgi.core.errors import EmptyWindow, UsageError
from daskbgi.core.frames import Array
from daskbgi.sources import clock
from daskbgi.sources.pieces import Piece, Reel, wall_seconds

MONTH = "month"
# Periods from the first to the last: 22 years of hours. The ledger of so many takes 50 MB.
MOST_PERIODS = 200_000
# Milliseconds from 1970 to its first Monday, from which periods count, so that weeks begin on one.
MONDAY = 4 * 86_400_000

_UNITS = {"w": 604_800_000, "d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000}
_LENGTH = re.compile(
    r"(\d+\.?\d*|\.\d+)? *(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)"
)


def parse_every(every: object) -> int | None:
    """Return the length of a period in milliseconds, or None for a month, or raise UsageError."""
    text, length = str(every).strip(), 0.0
    if re.fullmatch(r"(1 *)?(months?|mo)|monthly", text.lower()):
        return None
    if text.endswith("M"):
        raise UsageError(f"every is {text!r}, which may be minutes or months: write min or month")
    if match := _LENGTH.fullmatch(text.lower()):
        length = float(match[1] or 1) * _UNITS[match[2][0]]
    elif ":" in text or not isinstance(every, str):  # a typed bare number could be of any unit
        with suppress(UsageError, TypeError):
            length = 1000 * clock.parse(every, "every")  # type: ignore[operator]
    if not 1 <= length <= 3660 * _UNITS["d"]:
        raise UsageError(
            f"every must be a time such as 30min, 6h, 1d or 7d, or month, not {every!r}"
        )
    return round(length)


@dataclass(frozen=True)
class Periods:
    """Periods of ``length`` milliseconds or a month, on a wall clock if they are ``dated``."""

    length: int | None
    dated: bool

    def __str__(self) -> str:
        if self.length is None:
            return MONTH
        whole = (unit for unit in "dhm" if self.length % _UNITS[unit] == 0)
        unit = next(whole, "s")
        return f"{self.length / _UNITS[unit]:.12g}{unit.replace('m', 'min')}"

    def number(self, seconds: float) -> int:
        """Return the period that holds a time."""
        time = math.floor(1000 * (seconds + clock.EPSILON))
        if self.length is None:
            return int(np.datetime64(time, "ms").astype("M8[M]").astype(np.int64))
        return (time - MONDAY * self.dated) // self.length

    def starts(self, numbers: Array | int) -> Array:
        """Return when periods begin, in milliseconds."""
        wide = np.asarray(numbers, np.int64)
        if self.length is None:
            return wide.astype("M8[M]").astype("M8[ms]").astype(np.int64)
        return wide * self.length + MONDAY * self.dated

    def label(self, number: int) -> str:
        """Return a period's start as text: a date and time, or seconds."""
        start, fine = int(self.starts(number)), bool((self.length or 0) % 1000)
        if not self.dated:
            return f"{start / 1000:.{3 * fine}f}s"
        moment = datetime(1970, 1, 1) + timedelta(milliseconds=start)
        return moment.isoformat(timespec="milliseconds" if fine else "seconds")

    def check_span(self, first: int, last: int) -> None:
        """Refuse a series of too many periods."""
        if last - first >= MOST_PERIODS:
            raise UsageError(
                f"from {self.label(first)} to {self.label(last)} there are {last - first + 1:,} "
                f"periods of {self}, and the limit is {MOST_PERIODS:,}: choose longer periods, "
                "or give a start and an end"
            )


@dataclass(frozen=True)
class Schedule:
    """The periods of some footage, from ``first`` to before ``stop`` seconds on its reel."""

    reel: Reel
    periods: Periods
    first: float
    stop: float

    @classmethod
    def of(
        cls,
        reel: Reel,
        length: int | None,
        window: tuple[clock.Moment, clock.Moment],
        zone: tzinfo | None,
    ) -> "Schedule":
        """Return the schedule for a user's start and end."""
        periods = Periods(length, not reel.origin)
        if length is None and not periods.dated:
            raise UsageError(
                "months need dates, but the footage has none in its file names or tags: "
                "give a duration"
            )
        first = _on_reel(window[0], "start", reel, zone, -math.inf)
        stop = _on_reel(window[1], "end", reel, zone, math.inf)
        if stop <= first:
            raise UsageError(f"end ({window[1]}) must be later than start ({window[0]})")
        schedule = cls(reel, periods, first, stop)
        if first <= reel.last + clock.EPSILON and stop > reel.walls[0]:
            periods.check_span(schedule.numbers.start, schedule.numbers.stop - 1)
            if next(iter(schedule), None):
                return schedule
        ends = map(Periods(1000, periods.dated).number, (reel.walls[0], reel.last))
        raise EmptyWindow(
            "the footage has no frames between the start and the end; it runs from {} to {}".format(
                *map(Periods(1000, periods.dated).label, ends)
            )
        )

    @property
    def numbers(self) -> range:
        first = max(self.first, float(self.reel.walls[0]))
        last = min(self.stop - 2 * clock.EPSILON, self.reel.last)
        return range(self.periods.number(first), self.periods.number(last) + 1)

    def piece(self, number: int) -> Piece | None:
        """Return the footage of a period, or None if it surely has none."""
        first, stop = (self.periods.starts(np.array([number, number + 1])) / 1000).tolist()
        return self.reel.piece(max(first, self.first), min(stop, self.stop))

    def __iter__(self) -> Iterator[tuple[int, Piece]]:
        return ((number, piece) for number in self.numbers if (piece := self.piece(number)))


def _on_reel(
    moment: clock.Moment, option: str, reel: Reel, zone: tzinfo | None, default: float
) -> float:
    if moment is None:
        return default
    parsed = clock.parse(moment, option)
    if not isinstance(parsed, datetime):
        return parsed + (0 if reel.origin else float(reel.walls[0]))
    if reel.origin:
        raise UsageError(
            f"{option} is a date, but the footage has none in its file names or tags: "
            "give seconds or a timecode"
        )
    return wall_seconds(parsed, zone or reel.zone)
