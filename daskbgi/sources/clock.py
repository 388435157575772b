"""Times: those in recorders' file names, and those that users give as start and end."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import numpy as np

from daskbgi.core.errors import InputError, UsageError
from daskbgi.core.frames import Array

Moment = float | str | datetime | None

# Seconds within which two times are one: far below any frame interval, far above rounding.
EPSILON = 1e-4

_DATE = r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)"
_FRIGATE = re.compile(_DATE + r"/(\d\d)/[^/]+/(\d\d)\.(\d\d)\.\w+$")
_LOCAL_LAYOUTS = [
    # The date and time in the file's own name: MediaMTX, Motion, Reolink, ffmpeg.
    re.compile(
        _DATE + r"[^\d/]{0,4}(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?:[-.](\d{6})|\d{3})?(?!\d)[^/]*$"
    ),
    # A folder a day, and a name that starts with the time: Dahua.
    re.compile(_DATE + r"/(?:[^/]+/)*(\d\d)[-_.:](\d\d)[-_.:](\d\d)(?!\d)[^/]*$"),
    re.compile(_DATE + r"/(?:[^/]+/)*(\d\d)(\d\d)(\d\d)\.(?!jpe?g|png|tif|bmp)\w+$", re.IGNORECASE),
    # ZoneMinder's deep scheme.
    re.compile(r"/(\d\d)/(\d\d)/(\d\d)/(\d\d)/(\d\d)/(\d\d)/[^/]+$"),
    # Names that stop at the minute.
    re.compile(_DATE + r"[-_T ](\d\d)[-_.:h](\d\d)()\.\w+$"),
]


def time_in_name(path: str) -> datetime | None:
    """Read when a file begins from its path: in UTC for Frigate, else in this machine's zone."""
    path = path.replace("\\", "/")
    for layout in (_FRIGATE, *_LOCAL_LAYOUTS):
        if match := layout.search(path):
            year, month, day, hour, minute, second, *micro = (int(n or 0) for n in match.groups())
            year += 2000 if year < 100 else 0
            try:
                moment = datetime(year, month, day, hour, minute, second, sum(micro))
            except ValueError:
                continue
            return moment.replace(tzinfo=UTC) if layout is _FRIGATE else moment.astimezone()
    return None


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


def timecode(seconds: float) -> str:
    """Write seconds as H:MM:SS.s."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def _parse(moment: float | str | datetime, option: str) -> float | datetime:
    if isinstance(moment, datetime):
        return moment
    if not isinstance(moment, str):
        if 0 <= moment < math.inf:
            return float(moment)
    elif re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)s?", text := moment.strip()):
        fields = reversed(text.removesuffix("s").split(":"))
        return sum(float(field) * 60.0**power for power, field in enumerate(fields))
    else:
        try:
            parsed = datetime.fromisoformat(text)
            parsed.timestamp()  # fails within a day of the calendar's ends
            return parsed
        except (ValueError, OverflowError):
            pass
    raise UsageError(
        f"{option} must be seconds from 0, a timecode such as 1:30:00 or a date and time such as "
        f"2025-03-09T14:00, not {moment!r}"
    )


def _seconds(moment: Moment, option: str, begins: datetime | None, default: float) -> float:
    if moment is None:
        return default
    parsed = _parse(moment, option)
    if not isinstance(parsed, datetime):
        return parsed
    if begins is None:
        raise UsageError(
            f"{option} is a date, but the footage has none in its file names: "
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


def empty_window(name: str, first: float, length: float, begins: datetime | None) -> InputError:
    """Return the error for a window from ``first`` seconds in which nothing was recorded."""
    extent = f"lasts {timecode(length)}"
    if begins:
        span = (begins, begins.astimezone(UTC) + timedelta(seconds=length))
        extent += ", from {} to {}".format(
            *(m.astimezone().isoformat(" ", "seconds") for m in span)
        )
    if first + 2 * EPSILON >= length:
        return InputError(f"the start lies past the end of {name}, which {extent}")
    return InputError(f"{name} has no frames between the start and the end; it {extent}")
