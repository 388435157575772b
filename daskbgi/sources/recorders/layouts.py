"""The layouts of known recorders, and the times in paths whose layout nobody has named."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import cache

from daskbgi.sources.files import is_still
from daskbgi.sources.recorders.paths import HALF, ZONE, Fields, Template, start_of, template

_MOTION_ENDS = ("%Y%m%d%H%M%S.*", "%Y%m%d%H%M%S-*.jpg")
# The first template of each is the one that messages and the manual show. Where several fit a
# path, the first counts.
PRESETS = {
    "frigate": ["%Y-%m-%d/%H/{camera}/%M.%S.*"],
    "mediamtx": [f"{{camera/}}/%Y-%m-%d_%H-%M-%S-%f{zone}.*" for zone in ("", "%z", "-%z", "_%z")],
    "motion": [
        *(
            f"{start}-{end}"
            for start in (
                "{camera}_{number}-{number}",
                "{camera}_{number}",
                "0-{number}",  # Motion gives a lone camera the id 0
                "{camera}-{number}",
                "*",
            )
            for end in _MOTION_ENDS
        ),
        "%Y%m%d%H%M%S-*.*",
    ],
    "motioneye": ["{camera}/%Y-%m-%d/%H-%M-%S.*", "{camera}/%Y-%m-%d/%H-%M-%S-*.jpg"],
    "zoneminder": [
        f"{{camera}}/{folders}/{name}"
        for folders in ("%Y-%m-%d/*", "%y/%m/%d/%H/%M/%S")
        for name in ("*-video.*", "*-capture.jpg")
    ],
    "viseron": ["segments/{camera}/%s.m4s", "{camera}/%s.m4s"],
    "unifi": ["{camera} - %-m-%-d-%Y, %I.%M.%S%p*", "{camera} - %-m-%-d-%Y, %I.%M.%S %p*"],
    "dahua": [
        "{camera}/%Y-%m-%d/001/dav/%H/%H.%M.%S-*.*",
        "{camera}/%Y-%m-%d/pic_001/%H.%M.%S*.jpg",
    ],
    "reolink": [
        "Mp4Record/%Y-%m-%d/RecM*_*%Y%m%d_%H%M%S_*.*",
        "%Y/%m/%d/{camera}_%Y%m%d%H%M%S.*",
        "%Y/%m/%d/*%Y%m%d%H%M%S.*",
    ],
}
UTC_PRESETS = ("frigate",)

_DATE = r"(?P<Y>(?:19|20)\d\d)(?<!\d{5})[-_./]?(?P<m>\d\d)[-_./]?(?P<d>\d\d)"
_DAY_FOLDER = _DATE + r"/(?:[^/]+/)*"
_TWELVE = rf"(?P<I>\d\d?)[-_.:]?(?P<M>\d\d)(?:[-_.:]?(?P<S>\d\d))?[-_\s]?(?P<p>{HALF})(?![a-z])"
_FRACTION = r"(?:[-.](?P<f>\d{6}|(?<=\.)\d{1,5}(?=Z|[+-]\d\d))|\d{3})?(?!\d)"
_END = rf"(?:[-_ ]??(?P<z>{ZONE})(?![a-z\d]))?[^/]*$"
_ANY_DATE = re.compile(r"(19|20)\d\d|1\d{9}|/\d\d/\d\d/")
# Ways of writing a time, which between them cover every preset.
_FORMS = [
    _DATE + r"/(?P<H>\d\d)/[^/]+/(?P<M>\d\d)\.(?P<S>\d\d)\.\w+$(?P<utc>)",  # Frigate
    _DATE + r"[^\d/]{0,4}" + _TWELVE + _END,
    _DATE + r"[^\d/]{0,4}(?P<H>\d\d)[-_.:h]?(?P<M>\d\d)[-_.:m]?(?P<S>\d\d)" + _FRACTION + _END,
    _DAY_FOLDER + _TWELVE + _END,
    _DAY_FOLDER + r"(?P<H>\d\d)[-_.:](?P<M>\d\d)[-_.:](?P<S>\d\d)(?!\d)" + _END,
    _DAY_FOLDER + r"(?P<bare>(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d))" + rf"(?P<z>{ZONE})?\.\w+$",
    r"/(?P<y>\d\d)/(?P<m>\d\d)/(?P<d>\d\d)/(?P<H>\d\d)/(?P<M>\d\d)/(?P<S>\d\d)/[^/]+$",
    _DATE + rf"[-_T ](?P<H>\d\d)[-_.:h]?(?P<M>\d\d)(?P<z>{ZONE})?\.\w+$",
    # With am or pm, a date that ends in the year begins with the month.
    r"(?<!\d)(?P<m>\d\d?)[-_.](?P<d>\d\d?)[-_.](?P<Y>20\d\d)[^\d/]{1,4}" + _TWELVE + _END,
    # Seconds since 1970, from 2011 to 2033, perhaps with milliseconds.
    r"(?<![a-z\d])(?P<s>1[3-9]\d{8})(?:[-.]?(?P<f>\d{3}|\d{6}))?\.\w+$",
]


@cache
def templates(layout: str) -> list[Template]:
    """Compile a preset's name or a template, or raise ValueError."""
    return [template(text) for text in PRESETS.get(layout.lower(), [layout])]


def times_in(paths: Sequence[str], zone: tzinfo | None = None) -> list[datetime] | None:
    """Read when each of a series of files begins from its path, or return None if one does not say.

    A time without a zone is in UTC for Frigate, and else in ``zone`` or this machine's.

    Examples
    --------
    >>> str(times_in(["Yard - 5-17-2026, 1.05.00pm.mp4"], UTC)[0])
    '2026-05-17 13:05:00+00:00'
    """
    found = []
    for path in paths:
        if not (reading := _read(path.replace("\\", "/"), zone)):
            return None
        found.append(reading)
    times = [time for time, _ in found]
    # A name may end in -0500 as a counter or as the hour of its end. One camera's zone is the same
    # in every name, but for summer time.
    zones = {fields.get("z", "") for _, fields in found}
    if any(re.fullmatch(r"-\d{4}", one) for one in zones) and ("" in zones or len(zones) > 2):
        times = [start_of(fields | {"z": ""}, zone) for _, fields in found]
    bare = [fields.get("bare", "") for _, fields in found]
    return None if paths and _is_counter(bare, is_still(paths[0])) else times


def has_time(path: str) -> bool:
    """Tell whether a path, taken alone, says when its file begins."""
    return _read(path.replace("\\", "/"), UTC) is not None


def _is_counter(names: list[str], stills: bool) -> bool:
    """Tell whether names such as 000012 count files, and are no times just after midnight."""
    if len(names) < 2 - stills or not all(name.startswith("00") for name in names):
        return False
    return int(max(names)) - int(min(names)) < 2 * len(names)


def _read(path: str, zone: tzinfo | None) -> tuple[datetime, Fields] | None:
    for fields in _readings(path):
        with suppress(ValueError, OverflowError):
            return start_of(fields, UTC if "utc" in fields else zone), fields
    return None


def _readings(path: str) -> Iterator[Fields]:
    """Yield what a path may say, likeliest first."""
    if not _ANY_DATE.search(path):  # which also saves compiling the rest
        return
    for form in _forms():
        if match := form.search(path):
            yield {code: text for code, text in match.groupdict().items() if text is not None}


@cache
def _forms() -> list[re.Pattern[str]]:
    return [re.compile(form, re.IGNORECASE) for form in _FORMS]
