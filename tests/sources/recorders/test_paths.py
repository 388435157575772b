"""The one parser of paths, as ``estimate`` and ``run`` use it."""

import re
import tempfile
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from daskbgi.io.places import Place
from daskbgi.sources.recorders.days import Window
from daskbgi.sources.recorders.layouts import PRESETS, UTC_PRESETS, templates, times_in
from daskbgi.sources.recorders.search import Recorder

MADRID = ZoneInfo("Europe/Madrid")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("2025-07-09/13/door/04.05.mp4", "13:04:05+00:00"),
        ("door/2025-07-09_13-04-05-250000.mp4", "13:04:05.25+02:00"),
        ("door/2025-07-09_13-04-05-250000Z.mp4", "13:04:05.25+00:00"),
        ("door/2025-07-09_13-04-05-250000-0500.mp4", "13:04:05.25-05:00"),
        ("17-20250709130405.mkv", "13:04:05+02:00"),
        ("17-20250709130405-03.jpg", "13:04:05+02:00"),
        ("17-20250709130405-0003.jpg", "13:04:05+02:00"),
        ("1/25/07/09/13/04/05/00012-capture.jpg", "13:04:05+02:00"),
        ("AB12/2025-07-09/001/dav/13/13.04.05-13.05.00[M][0@0][0].dav", "13:04:05+02:00"),
        ("Mp4Record/2025-07-09/RecM01_20250709_130405_130500_6D28_1A46.mp4", "13:04:05+02:00"),
        ("door/2025-07-09/130405.mp4", "13:04:05+02:00"),
        ("door/2025-07-09/130405.jpg", "13:04:05+02:00"),
        ("door-2025-07-09T13-04.ts", "13:04:00+02:00"),
        ("door-20250709T130405Z.ts", "13:04:05+00:00"),
        ("door-20250709T130405+0530.ts", "13:04:05+05:30"),
        ("door-2025-07-09T13:04:05.5-03:00.ts", "13:04:05.5-03:00"),
        ("door 2025-07-09 13.04.05 UTC.ts", "13:04:05+00:00"),
        ("door 2025-07-09 13.04.05 GMT+9.ts", "13:04:05+09:00"),
        ("stack_20250709_130405_Z01.tif", "13:04:05+02:00"),
        ("Yard - 7-9-2025, 1.04.05pm.mp4", "13:04:05+02:00"),
        ("Yard - 7-9-2025, 12.04.05am - 7-9-2025, 1.00.00am.mp4", "00:04:05+02:00"),
        ("Screenshot 2025-07-09 at 12.04.05\u202fPM.png", "12:04:05+02:00"),
        ("20250709_110405_amsterdam.jpg", "11:04:05+02:00"),
        ("20250709_130405_AM.jpg", "13:04:05+02:00"),
        ("door/1752059045.m4s", "11:04:05+00:00"),
        ("1/2025-07-09/1234/1234-video.mp4", None),
        ("2025-07-09/000012.jpg", None),
        ("20251399130405.mp4", None),
    ],
)
def test_names_give_their_times(path, expected):
    times = times_in([f"/r/{path}"], MADRID)
    assert times == (expected and [datetime.fromisoformat(f"2025-07-09T{expected}")])


@pytest.mark.parametrize("ends", [("0499", "0500", "0501"), ("0800", "0900", "1000")])
def test_a_counter_or_an_end_is_not_taken_for_a_zone(ends):
    times = times_in([f"/r/20250709_130405-{end}.jpg" for end in ends], MADRID)
    assert set(times) == {datetime(2025, 7, 9, 13, 4, 5, tzinfo=MADRID)}


@pytest.mark.parametrize(
    ("layout", "fault"),
    [("%F/%I%M.mp4", "go together"), ("{camera/}.mp4", "whole folders"), ("%F/%q", "no %q")],
)
def test_a_wrong_template_says_why(layout, fault):
    with pytest.raises(ValueError, match=fault):
        templates(layout)


def written(template, moment, camera):
    """Fill in a template as a recorder would."""
    text = template.replace("{camera/}", f"live/{camera}").replace("{camera}", camera)
    text = text.replace("%s", str(int(moment.timestamp()))).replace("{number}", "07")
    text = re.sub(r"\.\*$|(?<=%p)\*$", ".mp4", text).replace("*", "x")
    return moment.strftime(text)


OTHERS = [
    "{camera}/%Y%m%dT%H%M%S%z.mp4",
    "{camera}/%F/%I-%M-%S %p.mp4",
    "{camera}/%F/%H%M%S.jpg",
    "{camera}-%s.ts",
]
TIMED = [
    (layout, template)
    for layout, own in [*PRESETS.items(), *((one, [one]) for one in OTHERS)]
    for template in own
    if re.search("%[Ss]", template)
]


@pytest.mark.parametrize(("layout", "template"), TIMED, ids=[template for _, template in TIMED])
@settings(max_examples=12)
@given(
    wall=st.datetimes(datetime(2012, 1, 1, 1), datetime(2032, 12, 31)),
    zone=st.sampled_from(
        [MADRID, UTC, timezone(timedelta(hours=-3.5)), ZoneInfo("Asia/Kathmandu")]
    ),
    camera=st.sampled_from(["door", "front_door", "lot 2", "CAM01", "café"]),
)
def test_estimate_and_run_read_the_time_that_was_written(layout, template, wall, zone, camera):
    clock = UTC if layout in UTC_PRESETS else zone
    wall = wall.replace(microsecond=wall.microsecond * ("%f" in template), fold=0)
    moment = wall.replace(tzinfo=clock, hour=wall.hour or 1).astimezone(UTC).astimezone(clock)
    name = written(template, moment, camera)
    # A name that gives its zone must not need to be told it.
    told = ZoneInfo("Asia/Tokyo") if re.search("%[zs]", template) else zone
    assert times_in([f"/r/{name}"], told)[0].timestamp() == moment.timestamp()

    with tempfile.TemporaryDirectory() as root:
        Path(root, name).parent.mkdir(parents=True, exist_ok=True)
        Path(root, name).touch()
        span = Window(moment - timedelta(hours=2), moment + timedelta(hours=2))
        recorder = Recorder(Place(root), layout, UTC if clock is UTC else told, span, Place("/o"))
        found = {
            key: [file.begins.timestamp() for file in files]
            for key in recorder.cameras()
            if (files := recorder.only(key, span).serving(span))
        }
    key = (
        f"live/{camera}" if "{camera/}" in template else camera if "{camera}" in template else None
    )
    assert (found, recorder.strays) == ({key: [moment.timestamp()]}, [])
