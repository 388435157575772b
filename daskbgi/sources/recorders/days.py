"""Days and windows of hours, as people type them and as instants."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from daskbgi.core.errors import UsageError

DAY = timedelta(days=1)
# Days in one run: thirty years. More than that is a mistyped year.
MOST_DAYS = 11_000

_TIME = r"(\d{1,2})(?:[:.h](\d\d)?(?::(\d\d))?)?\s*(am|pm)?"
_HOURS = re.compile(rf"{_TIME}\s*(?:-|–|—|to)\s*{_TIME}", re.IGNORECASE)


class Hours(NamedTuple):
    """A stretch of the wall clock, from a day's midnight. ``end`` may lie in the next day."""

    start: timedelta = timedelta(0)
    end: timedelta = DAY


class Window(NamedTuple):
    """From ``start`` up to ``end``, both in UTC."""

    start: datetime
    end: datetime


def window(day: date, zone: tzinfo, hours: Hours) -> Window:
    """Return when the wall clock in ``zone`` shows those hours of ``day``."""
    midnight = datetime.combine(day, time(), zone)
    return Window((midnight + hours.start).astimezone(UTC), (midnight + hours.end).astimezone(UTC))


def parse_hours(value: object) -> Hours:
    """Read ``"08:00-18:00"``, ``"8am to 6pm"``, ``[8, 18]`` or a pair of TOML times."""
    text = "-".join(map(str, value)) if isinstance(value, list) else str(value)
    if match := _HOURS.fullmatch(text.strip()):
        with suppress(ValueError):
            start, end = _offset(*match.groups()[:4]), _offset(*match.groups()[4:])
            if start != end and start < DAY and bool(match[4]) == bool(match[8]):
                if end > start:
                    return Hours(start, end)
                if start >= DAY / 2 or match[4] or match[5].startswith("0"):  # "9-5" is unclear
                    return Hours(start, end + DAY)
    raise ValueError(f'{text!r} is not a window of hours such as "08:00-18:00"')


def _offset(hour: str, minute: str | None, second: str | None, half: str | None) -> timedelta:
    hours, minutes, seconds = int(hour), int(minute or 0), int(second or 0)
    if half and not 1 <= hours <= 12:
        raise ValueError
    if half:
        hours = hours % 12 + 12 * (half.lower() == "pm")
    offset = timedelta(hours=hours, minutes=minutes, seconds=seconds)
    if offset > DAY or max(minutes, seconds) > 59:
        raise ValueError
    return offset


def choose_days(
    day: date | str | None,
    first: date | str | None,
    last: date | str | None,
    *,
    today: date,
    catch_up: int,
) -> list[date]:
    """Return the days asked for, in order: by default the ``catch_up`` days up to yesterday."""
    if day and (first or last):
        raise UsageError("give either --date, or --from and --to")
    if last and not first:
        raise UsageError("--to needs --from")
    end = parse_day(day or last or "yesterday", today)
    start = parse_day(day or first or end - (catch_up - 1) * DAY, today)
    if start > end:
        raise UsageError(f"the first day, {start}, lies after the last, {end}")
    if (end - start).days >= MOST_DAYS:
        raise UsageError(f"{start} to {end} is more than {MOST_DAYS:,} days")
    return [start + count * DAY for count in range((end - start).days + 1)]


def parse_day(value: date | str, today: date) -> date:
    """Return the day that a user names, or raise UsageError."""
    text = str(value.date() if isinstance(value, datetime) else value).strip().lower()
    if text in ("today", "yesterday"):
        return today - (text == "yesterday") * DAY
    if match := re.fullmatch(r"([12]\d{3})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))", text):
        with suppress(ValueError):
            return date(*(int(part) for part in match.groups() if part))
    raise UsageError(f"{text!r} is not a day: write it as {today}, today or yesterday")
