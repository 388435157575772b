"""The times on the result page can be given back as ``--start`` and ``--end``."""

import json
import re
import time
from datetime import UTC, datetime
from itertools import combinations_with_replacement
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from daskbgi import estimate, synthetic
from daskbgi.core.clock_face import ClockFace
from daskbgi.sources import clock, locate

FRAMES = list(synthetic.scene("walkers", 0, (48, 64), frames=12))
# Madrid's clocks go back from 03:00 to 02:00 on 26 October 2025, which is 01:00 in UTC.
INPUTS = {
    "a short clip": (["clip.mp4"], 30_000 / 1001, "0.00 s", "0.37 s"),
    "a fast clip": (["clip.mp4"], 240, "0.00 s", "0.05 s"),
    "undated files": (["1.mp4", "2.mp4", "3.mp4"], 0.1, "0:00:00.0", "0:01:50.0"),
    "hourly files": (
        ["20250517-160000.mp4", "20250517-170000.mp4", "20250518-030000.mp4"],
        0.1,
        "2025-05-17 16:00:00",
        "2025-05-18 03:00:30",
    ),
    "Frigate, as the clocks go back": (
        [f"2025-10-26/{hour:02}/door/30.00.mp4" for hour in range(3)],
        0.1,
        "02:30:00 CEST",
        "03:30:30 CET",
    ),
    "photos": ([f"IMG_{n}.png" for n in range(1, 13)], None, "IMG_1.png", "IMG_12.png"),
    "dated photos": (
        [f"2025-05-17/{hour:02}1500.png" for hour in range(6, 18)],
        None,
        "06:15:00",
        "17:15:00",
    ),
}


@pytest.fixture(autouse=True, scope="module")
def in_madrid():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Europe/Madrid")
        time.tzset()
        yield
    time.tzset()


def record(folder, names, rate, frames=FRAMES):
    for name, part in zip(names, np.array_split(np.array(frames), len(names)), strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if rate:
            synthetic.write_video(folder / name, part, rate)
        else:
            Image.fromarray(part[0]).save(folder / name)
    return folder


@pytest.mark.parametrize("kind", INPUTS)
@pytest.mark.slow
def test_the_options_of_any_stretch_of_samples_read_just_that_stretch(kind, tmp_path):
    names, rate, first, last = INPUTS[kind]
    folder = record(tmp_path / "in", names, rate)
    result = estimate(folder, samples="all", report=tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    samples = json.loads(re.search(r'application/json">(.*?)</script>', page)[1])["samples"]
    assert (samples[0]["time"], samples[-1]["time"], len(samples)) == (first, last, 12)
    assert str(tmp_path) not in page
    source, times = locate(folder), result.evidence.times
    for a, b in combinations_with_replacement([0, 3, 4, 7, 11], 2):
        again = source.open(samples[a]["bounds"][0], samples[b]["bounds"][1])
        assert again.window == pytest.approx((times[a], times[b]), abs=1e-4)


@given(
    st.none() | st.datetimes(datetime(2025, 1, 1), datetime(2026, 1, 1), timezones=st.just(UTC)),
    st.integers(0, 3_000_000),
    st.sampled_from([25, 30_000 / 1001, 60, 120, 1000]),
)
def test_the_bounds_of_a_frame_hold_it_and_neither_neighbour(begins, number, rate):
    seconds = round(number / rate, 6)
    first, stop = clock.resolve(*ClockFace(begins, (0, seconds), rate).bounds(seconds), begins)
    assert seconds - 1 / rate < first <= seconds < stop <= seconds + 1 / rate


def test_the_clock_is_labelled_and_a_pipeline_keeps_its_own_zone():
    begins = datetime(2025, 3, 30, tzinfo=UTC)
    assert ClockFace(begins, (0, 7200)).legend == (
        "Times are local, in CET (UTC+01:00), then CEST (UTC+02:00). "
        "The footage begins on 2025-03-30."
    )
    assert ClockFace(begins, (0, 7200)).phrase(0, 7200) == "from 01:00:00 CET to 04:00:00 CEST"
    tokyo = ClockFace(begins.astimezone(ZoneInfo("Asia/Tokyo")), (0, 7200))
    assert tokyo.phrase(60, 60) == "at 09:01:00 JST"
    assert ClockFace(None, (0, 9)).phrase(1, 2) == "from 1.00 s to 2.00 s into the recording"
    assert ClockFace(begins, (0, 90), None, {90: "IMG_7.jpg"}).time(90) == "01:01:30 (IMG_7.jpg)"
    assert clock.parse("0.23 s", "start") == 0.23


def test_warnings_use_that_clock_and_the_timeline_names_what_was_left_out(tmp_path):
    frames = np.array(list(synthetic.scene("walkers", 0, (96, 128), frames=28)))
    frames[8:12] = 0
    names = [f"20250517-{hour}0000.mp4" for hour in range(16, 23)]
    folder = record(tmp_path / "in", names, 0.1, frames)
    (folder / names[4]).write_bytes(b"")
    result = estimate(folder, report=tmp_path / "page.html")
    blank = "4 of 24 samples, from 18:00:00 to 18:00:30 CEST, are blank"
    assert result.info["warnings"][0].startswith(blank)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert f"Skipped {names[4]} at 20:00:00 (the file is empty). About 86% of" in page
    assert "Left out as blank (4)" in page and "another view" not in page
    assert '<div class="marks error"><i style="left:66.6%">' in page
    assert str(tmp_path) not in page


def test_a_start_that_looks_like_a_time_of_day_is_explained(tmp_path):
    folder = record(tmp_path, [f"20250517-{hour}0000.mp4" for hour in (16, 19, 22)], 0.1)
    warning = estimate(folder, start="03:00:00", end="9:00:00").info["warnings"][0]
    assert "start 03:00:00 counts from the start" in warning and "2025-05-17T19:00:00" in warning
