"""The one parser of paths: templates, the fields that they find, and the times that those mean."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone, tzinfo

CAMERA = "{camera}"
# As a whole folder name in a template: a camera whose name is one folder or several.
CAMERA_PATH = "{camera/}"

HALF = r"[ap]\.?m\.??"
# With a minus and no colon, only the offsets that zones have: other digits are a counter.
ZONE = (
    r"(?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?)?|(?-i:Z)"
    r"|\+\d\d(?:[-_:]?[034][05])?|-\d\d:\d\d|-(?:0\d|1[0-2])[03]0"
)

_CODES = {
    "Y": r"\d{4}",
    **dict.fromkeys("ymd", r"\d\d"),
    "j": r"\d{3}",
    "H": r"\d\d",
    "I": r"\d\d?",
    **dict.fromkeys("MS", r"\d\d"),
    "p": HALF,
    "f": r"\d{1,6}",
    "s": r"\d{9,10}",
    "z": ZONE,
    **dict.fromkeys(["-m", "-d", "-H", "-I"], r"\d\d?"),
}
# A space may be a no-break one, which macOS and browsers put before am and pm.
_WILDCARDS = {"*": ".*?", "?": ".", "{number}": r"\d+", "%%": "%", " ": "[ \xa0\u202f]"}
_ALIASES = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%Z": "%z"}
# The finest field that a path gives, and the longest time that it can stand for.
_PERIODS = {
    "Y": timedelta(days=366),
    "m": timedelta(days=31),
    "d": timedelta(days=1),
    "H": timedelta(hours=1),
    "M": timedelta(minutes=1),
    "S": timedelta(seconds=1),
}

Fields = dict[str, str]


@dataclass(frozen=True)
class Level:
    """One folder or file name of a template. Later fields override earlier ones."""

    text: str
    pattern: re.Pattern[str]
    codes: tuple[str, ...]

    def match(self, name: str) -> Fields | None:
        """Return the fields in ``name``, or None if it does not fit."""
        found = self.pattern.fullmatch(name)
        return dict(zip(self.codes, found.groups(), strict=True)) if found else None


Template = tuple[Level, ...]


def template(text: str) -> Template:
    """Compile a template, or raise ValueError."""
    text = re.sub("%.", lambda code: _ALIASES.get(code[0], code[0]), text)
    names = [name for name in re.split(r"[/\\](?!\})", text) if name not in ("", ".")]
    if not names or ".." in names or "**" in names:
        raise ValueError("a template stays under root, and names each folder level, if only by *")
    if any(CAMERA_PATH in name for name in [names[-1], *(n for n in names if n != CAMERA_PATH)]):
        raise ValueError(f"{CAMERA_PATH} stands for whole folders, as in {CAMERA_PATH}/%s.mp4")
    levels = tuple(map(_level, names))
    codes = codes_of(levels)
    if ("I" in codes) != ("p" in codes):
        raise ValueError("%I, the hour from 1 to 12, and %p, am or pm, go together")
    dated = "s" in codes or (codes & {"Y", "y"} and ("j" in codes or codes >= {"m", "d"}))
    if not dated and codes & set("HIMS"):
        raise ValueError(f"{text!r} does not give a date: it needs %Y, %m and %d")
    return levels


def codes_of(levels: Template) -> set[str]:
    """Return the fields that a template gives: ``camera`` and strftime's letters."""
    return {code for level in levels for code in level.codes}


def _level(text: str) -> Level:
    pattern, codes = "", []
    for part in re.findall(r"\{[^{}]*\}|%-?.?|.", text):
        if part.lower() == CAMERA or part == CAMERA_PATH:
            pattern += "(.+?)"
            codes.append("camera")
        elif part[0] == "%" and part[1:] in _CODES:
            pattern += f"({_CODES[part[1:]]})"
            codes.append(part[-1])
        elif part in _WILDCARDS:
            pattern += _WILDCARDS[part]
        elif part[0] in "%{":
            known = " ".join(f"%{code}" for code in _CODES)
            raise ValueError(
                f"a template has no {part}: use {CAMERA}, {{number}}, *, ? and {known}"
            )
        else:
            pattern += re.escape(part)
    return Level(text, re.compile(pattern, re.IGNORECASE | re.DOTALL | re.ASCII), tuple(codes))


def start_of(fields: Fields, zone: tzinfo | None) -> datetime:
    """Return the first moment that these fields, of which the year is one, may stand for.

    Without a zone among the fields it is in ``zone``, or else in this machine's. Raises ValueError
    for a time that does not exist.
    """
    wall = _wall_clock(fields, zone)[0]
    return wall if wall.tzinfo else wall.astimezone()


def period(fields: Fields, zone: tzinfo) -> tuple[float, float] | None:
    """Return from when until when, as POSIX times, a path with these fields may have been begun.

    None if the fields do not yet say. Raises ValueError for a time that does not exist.
    """
    if not fields.keys() & {"Y", "y", "s"}:
        return None
    start, length = _wall_clock(fields, zone)
    return start.timestamp(), (start + length).replace(fold=1).timestamp()


def _wall_clock(fields: Fields, zone: tzinfo | None) -> tuple[datetime, timedelta]:
    micro = int(fields["f"].ljust(6, "0")) if "f" in fields else 0
    if "s" in fields:
        moment = datetime.fromtimestamp(int(fields["s"]), UTC)
        return moment.replace(microsecond=micro), _PERIODS["S"]
    known = {**fields, "Y": f"20{fields['y']}"} if "y" in fields else dict(fields)
    if "j" in known:
        day = datetime.strptime(known["Y"] + known["j"], "%Y%j")
        known |= {"m": str(day.month), "d": str(day.day)}
    if "I" in known and "p" in known:
        if not 1 <= int(known["I"]) <= 12:
            raise ValueError("no such hour")
        known["H"] = str(int(known["I"]) % 12 + 12 * (known["p"][0] in "pP"))
    numbers = []
    for code in _PERIODS:
        if code not in known:
            break
        numbers.append(int(known[code]))
        length = _PERIODS[code]
    if offset := known.get("z"):
        hours, minutes = [*re.findall(r"\d\d?", offset), "0", "0"][:2]
        sign = -1 if offset.lstrip("UTCGMutcgm").startswith("-") else 1
        zone = timezone(sign * timedelta(hours=int(hours), minutes=int(minutes)))
    year, month, number, hour, minute, second = numbers + [1, 1, 1, 0, 0, 0][len(numbers) :]
    return datetime(year, month, number, hour, minute, second, micro, zone), length
