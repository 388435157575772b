"""Path templates: what the name of a folder or a file says about its camera and its time."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

# The first template of each is the one that messages and the manual show.
PRESETS = {
    "frigate": ["%Y-%m-%d/%H/{camera}/%M.%S.*"],
    "mediamtx": ["{camera}/%Y-%m-%d_%H-%M-%S-%f.*"],
    "motion": ["*-%Y%m%d%H%M%S.*", "*-%Y%m%d%H%M%S-*.jpg", "%Y%m%d%H%M%S-*.*"],
    "zoneminder": [
        f"{{camera}}/{folders}/{name}"
        for folders in ("%Y-%m-%d/*", "%y/%m/%d/%H/%M/%S")
        for name in ("*-video.*", "*-capture.jpg")
    ],
    "dahua": ["{camera}/%Y-%m-%d/001/dav/%H/%H.%M.%S-*.*"],
    "reolink": ["Mp4Record/%Y-%m-%d/RecM*_*%Y%m%d_%H%M%S_*.*"],
}
UTC_PRESETS = ("frigate",)

CAMERA = "{camera}"
_CODES = {"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d{1,6}", "s": r"\d{9,10}", "z": r"Z|[+-]\d\d:?\d\d"}
_CODES |= dict.fromkeys("ymdHMS", r"\d\d")
_ALIASES = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S"}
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


def templates(layout: str) -> list[Template]:
    """Compile a preset's name or a template, or raise ValueError."""
    return [_template(text) for text in PRESETS.get(layout.lower(), [layout])]


def codes_of(template: Template) -> set[str]:
    """Return the fields that a template gives: ``camera`` and strftime's letters."""
    return {code for level in template for code in level.codes}


def _template(text: str) -> Template:
    text = re.sub("%.", lambda code: _ALIASES.get(code[0], code[0]), text)
    names = [name for name in re.split(r"[/\\]", text) if name not in ("", ".")]
    if ".." in names or "**" in names:
        raise ValueError("a template stays under root, and names each folder level, if only by *")
    template = tuple(map(_level, names))
    codes = codes_of(template)
    if not ("s" in codes or (codes & {"Y", "y"} and ("j" in codes or codes >= {"m", "d"}))):
        raise ValueError(f"{text!r} does not give a date: it needs %Y, %m and %d")
    return template


def _level(text: str) -> Level:
    pattern, codes = "", []
    for part in re.findall(r"\{[^{}]*\}|%.?|.", text):
        if part.lower() == CAMERA:
            pattern += "(.+?)"
            codes.append("camera")
        elif part[0] == "%" and part[1:] in _CODES:
            pattern += f"({_CODES[part[1:]]})"
            codes.append(part[1:])
        elif part in ("*", "?", "%%"):
            pattern += {"*": ".*?", "?": ".", "%%": "%"}[part]
        elif part[0] in "%{":
            known = " ".join(f"%{code}" for code in _CODES)
            raise ValueError(f"a template has no {part}: use {CAMERA}, *, ? and {known}")
        else:
            pattern += re.escape(part)
    return Level(text, re.compile(pattern, re.IGNORECASE | re.DOTALL | re.ASCII), tuple(codes))


def period(fields: Fields, zone: tzinfo) -> tuple[datetime, datetime] | None:
    """Return from when until when, in UTC, a path with these fields may have been begun.

    None if the fields do not yet say. Raises ValueError for a date that does not exist.
    """
    if "s" in fields:
        start = datetime.fromtimestamp(int(fields["s"]), UTC)
        return start, start + _PERIODS["S"]
    known = fields | ({"Y": f"20{fields['y']}"} if "y" in fields else {})
    if "j" in known and "Y" in known:
        day = datetime.strptime(known["Y"] + known["j"], "%Y%j")
        known |= {"m": str(day.month), "d": str(day.day)}
    numbers = []
    for code in _PERIODS:
        if code not in known:
            break
        numbers.append(int(known[code]))
        length = _PERIODS[code]
    if not numbers:
        return None
    if "z" in known:
        zone = datetime.strptime(known["z"], "%z").tzinfo or zone
    year, month, number, hour, minute, second = numbers + [1, 1, 1, 0, 0, 0][len(numbers) :]
    micro = int(known.get("f", "").ljust(6, "0"))
    start = datetime(year, month, number, hour, minute, second, micro, zone)
    return start.astimezone(UTC), (start + length).replace(fold=1).astimezone(UTC)
