"""The times that users give as start and end, and the seconds at which files begin."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from numbers import Real

import numpy as np

from daskbgi.core.clock_face import EPSILON, timecode
from daskbgi.core.errors import EmptyWindow, UsageError
from daskbgi.core.frames import Array

Moment = float | str | date | timedelta | np.datetime64 | np.timedelta64 | None


def offsets(moments: Sequence[datetime], longest: float | None) -> Array:
    """Return strictly rising seconds from the first of the sorted ``moments``.

    Equal moments share the time until the next one, at most ``longest`` seconds each or, if that
    is None, the usual time between two moments.
    """
    seconds = np.fromiter((moment.timestamp() for moment in moments), float)
    distinct, firsts, counts = np.unique(seconds, return_index=True, return_counts=True)
    longest = longest or float(np.median(np.diff(distinct)))
    shares = np.minimum(np.diff(distinct, append=math.inf) / counts, longest)
    ranks = np.arange(len(seconds)) - firsts.repeat(counts)
    return (seconds - seconds[0] + ranks * shares.repeat(counts)).round(6)


def parse(moment: object, option: str) -> float | datetime:
    """Return a start or an end as seconds or as a date and time, or raise UsageError."""
    with suppress(ValueError, OverflowError, OSError):
        value = _plain(moment)
        if isinstance(value, datetime):
            value.timestamp()  # fails within a day of the calendar's ends
            return value
        if isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf:
            return float(value)
    raise UsageError(
        f"{option} must be seconds from 0, a timecode such as 1:30:00 or a date and time such as "
        f"2025-03-09T14:00, not {moment!r}"
    )


def _plain(moment: object) -> object:
    if isinstance(moment, np.datetime64 | np.timedelta64):
        moment = moment.astype(f"{moment.dtype.kind}8[us]").item()
    if isinstance(moment, timedelta):
        return moment.total_seconds()
    if isinstance(moment, date):
        return moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    if not isinstance(moment, str):
        return moment
    if re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)( *s)?", text := moment.strip()):
        fields = reversed(text.removesuffix("s").split(":"))
        return sum(float(field) * 60.0**power for power, field in enumerate(fields))
    return datetime.fromisoformat(text)


def _seconds(moment: Moment, option: str, begins: datetime | None, default: float) -> float:
    if moment is None:
        return default
    parsed = parse(moment, option)
    if not isinstance(parsed, datetime):
        return parsed
    if begins is None:
        raise UsageError(
            f"{option} is a date, but the footage has none in its file names or tags: "
            "give seconds or a timecode"
        )
    return parsed.timestamp() - begins.timestamp()


def resolve(start: Moment, end: Moment, begins: datetime | None) -> tuple[float, float]:
    """Return the seconds of the frames asked for: from the first value, to before the second."""
    first = _seconds(start, "start", begins, -math.inf)
    stop = _seconds(end, "end", begins, math.inf)
    if stop <= first:
        raise UsageError(f"end ({end}) must be later than start ({start})")
    return first - EPSILON, stop - EPSILON


def empty_window(name: str, first: float, length: float, begins: datetime | None) -> EmptyWindow:
    """Return the error for a window from ``first`` seconds in which nothing was recorded."""
    extent = f"lasts {timecode(length)}"
    if begins:
        span = (begins, begins.astimezone(UTC) + timedelta(seconds=length))
        extent += ", from {} to {}".format(
            *(m.astimezone().isoformat(" ", "seconds") for m in span)
        )
    if first + 2 * EPSILON >= length:
        return EmptyWindow(f"the start lies past the end of {name}, which {extent}")
    return EmptyWindow(f"{name} has no frames between the start and the end; it {extent}")
