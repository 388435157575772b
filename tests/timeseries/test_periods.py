from datetime import UTC, datetime, timedelta

import dask.array
import numpy as np
import pytest
import tifffile
import zarr
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

import daskbgi
from daskbgi import InputError, UsageError, synthetic
from daskbgi.io.places import Place
from daskbgi.timeseries.periods import Periods, parse_every
from tests.timeseries.making import days, flat, levels, opened, series, still, times

HOUR = 3_600_000


@pytest.mark.parametrize(
    ("every", "length"),
    [
        ("6h", 6 * HOUR),
        (" 6 Hours ", 6 * HOUR),
        ("1D", 24 * HOUR),
        ("day", 24 * HOUR),
        ("1w", 168 * HOUR),
        ("30m", HOUR // 2),
        ("0.5s", 500),
        ("1:30:00", 1.5 * HOUR),
        (90, 90_000),
        (timedelta(hours=2), 2 * HOUR),
        ("Month", None),
    ],
)
def test_lengths_as_people_write_them(every, length):
    assert parse_every(every) == length


@pytest.mark.parametrize(
    "every",
    ["", "6", "0h", "-1d", "1M", "2 months", "soon", "2026-05-01T10:00", None, "9" * 400 + "d"],
)
def test_other_lengths_are_refused(every):
    with pytest.raises(UsageError, match="every"):
        parse_every(every)


@given(
    st.integers(0, 2**31), st.sampled_from([None, 40, HOUR, 7 * HOUR, 168 * HOUR]), st.booleans()
)
def test_a_time_lies_in_its_period(seconds, length, dated):
    periods = Periods(length, dated)
    number = periods.number(seconds)
    assert periods.starts(number) <= 1000 * seconds < periods.starts(number + 1)


@pytest.mark.parametrize(
    ("every", "expected"),
    [
        ("7d", ["2026-04-27T00:00", "2026-05-04T00:00"]),
        ("month", ["2026-04-01T00:00", "2026-05-01T00:00"]),
    ],
)
def test_weeks_begin_on_monday_and_months_on_the_first(every, expected, tmp_path):
    days(tmp_path / "in", -1, 3)
    series(tmp_path / "in", store := tmp_path / "s.zarr", every)
    assert (times(store), levels(store)) == (expected, [99, 103])


def test_a_still_on_the_hour_begins_a_period(tmp_path):
    for hours, level in ((5.99, 10), (6, 20), (18, 30)):
        still(tmp_path / "in", hours, flat(level))
    series(tmp_path / "in", store := tmp_path / "s.zarr", "6h")
    assert [time[11:] for time in times(store)] == ["00:00", "06:00", "12:00", "18:00"]
    assert levels(store) == [10, 20, None, 30]


@pytest.mark.parametrize(("day", "hours"), [("2026-03-29", 23), ("2026-10-25", 25)])
def test_days_follow_the_zone_through_summer_time(day, hours, tmp_path):
    first = datetime.fromisoformat(day).replace(tzinfo=UTC) - timedelta(hours=3)
    for hour in range(30):
        Image.fromarray(flat(hour)).save(tmp_path / f"{first.timestamp() + 3600 * hour:.0f}.png")
    series(tmp_path / "*.png", tmp_path / "local.zarr", timezone="Europe/Madrid")
    series(tmp_path / "*.png", tmp_path / "utc.zarr")
    assert opened(tmp_path / "local.zarr").frames.sel(time=day) == hours
    assert opened(tmp_path / "utc.zarr").frames.values.tolist() == [3, 24, 3]


def test_names_without_a_zone_are_in_the_one_that_is_given(tmp_path):
    days(tmp_path / "in", 0, hours=(0.5, 23.5))
    series(tmp_path / "in", store := tmp_path / "s.zarr", timezone="Asia/Tokyo")
    assert times(store) == ["2026-05-01T00:00"]


def test_times_come_from_tags_too(tmp_path):
    for name, day in (("a", 3), ("b", 1)):
        exif = Image.Exif()
        exif[ExifTags.Base.DateTime] = f"2026:05:0{day} 10:00:00"
        Image.fromarray(flat(10 * day)).save(tmp_path / f"{name}.jpg", exif=exif)
    Image.fromarray(flat(200)).save(tmp_path / "a-logo.jpg")
    series(tmp_path, tmp_path / "s.zarr")
    assert levels(tmp_path / "s.zarr") == [10, None, 30]


def test_a_stray_without_a_time_does_not_cost_the_others_theirs(tmp_path):
    days(tmp_path, 0, 1)
    Image.fromarray(flat(200)).save(stray := tmp_path / "latest.png")
    summary = series(tmp_path, tmp_path / "s.zarr")
    assert levels(tmp_path / "s.zarr") == [100, 101]
    assert [one["source"] for one in summary["skipped"]] == [str(stray)]


STEPS = np.array([flat(level) for level in (40, 80, 120) for _ in range(25)])


def video(path, frames, rate=25):
    synthetic.write_video(path, frames, rate, gop=10)
    return path


def in_kind(kind, folder):
    if kind == "video":
        return video(folder / "v.mp4", STEPS)
    if kind == "videos":
        return [video(folder / "1.mp4", STEPS[:40]), video(folder / "2.mp4", STEPS[40:])]
    if kind == "stills":
        for number, frame in enumerate(STEPS):
            Image.fromarray(frame).save(folder / f"{number}.png")
        return folder / "*.png"
    if kind == "stacks":
        for number, pages in enumerate((STEPS[:40], STEPS[40:])):
            tifffile.imwrite(folder / f"{number}.tif", pages, photometric="rgb")
        return folder / "*.tif"
    if kind == "store":
        daskbgi.ingest(STEPS, folder / "in.zarr", all_frames=True, scheduler="threads")
        return folder / "in.zarr"
    makers = {"array": np.array, "list": list, "dask": dask.array.from_array, "zarr": zarr.array}
    return makers[kind](STEPS)


@pytest.mark.parametrize(
    "kind", ["video", "videos", "stills", "stacks", "store", "array", "list", "dask", "zarr"]
)
def test_any_input_without_a_clock_is_cut_from_its_start(kind, tmp_path):
    series(in_kind(kind, tmp_path), store := tmp_path / "s.zarr", "1s")
    data = opened(store)
    assert (data.time / np.timedelta64(1, "s")).values.tolist() == [0, 1, 2]
    assert data.frames.values.tolist() == [25, 25, 25]
    assert levels(store) == pytest.approx([40, 80, 120], abs=2)


def test_dated_videos_are_cut_between_periods_and_leave_gaps(tmp_path):
    video(tmp_path / "20260501-095935.mp4", STEPS[:50], rate=1)
    video(tmp_path / "20260501-100200.mp4", STEPS[50:], rate=1)
    series(tmp_path, store := tmp_path / "s.zarr", "1min")
    assert [time[11:] for time in times(store)] == ["09:59", "10:00", "10:01", "10:02"]
    assert opened(store).frames.values.tolist() == [25, 25, 0, 25]
    assert levels(store) == pytest.approx([40, 80, None, 120], abs=2)
    assert series(tmp_path, store, "1min")["made"] == 0


def test_a_start_and_an_end_leave_the_periods_aligned(tmp_path):
    days(tmp_path / "in", 0, 1, 2, 3)
    series(
        tmp_path / "in", store := tmp_path / "s.zarr", start="2026-05-02T12:00", end="2026-05-04"
    )
    assert times(store) == ["2026-05-02T00:00", "2026-05-03T00:00"]
    assert opened(store).frames.values.tolist() == [1, 2]


def test_each_folder_is_listed_once(tmp_path, monkeypatch):
    days(tmp_path / "in", *range(4))
    listed, entries = [], Place.entries
    monkeypatch.setattr(Place, "entries", lambda place: listed.append(place.name) or entries(place))
    series(tmp_path / "in", tmp_path / "s.zarr")
    assert listed.count("in") == 1


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"start": "2026-06-01"}, InputError, "runs from 2026-05-01T09:00:00 to 2026-05-04T15"),
        ({"start": "2026-05-02", "end": "2026-05-03"}, InputError, "no frames between"),
        ({"start": 10, "end": 5}, UsageError, "must be later"),
        ({"every": "1s"}, UsageError, "the limit is 200,000"),
        ({"timezone": "Madrid"}, UsageError, "did you mean Europe/Madrid"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(options, error, words, tmp_path):
    days(tmp_path / "in", 0, 3)
    with pytest.raises(error, match=words):
        series(tmp_path / "in", tmp_path / "s.zarr", **options)
    assert not (tmp_path / "s.zarr").exists()


@pytest.mark.parametrize("options", [{"every": "month"}, {"start": "2026-05-01"}])
def test_dates_need_a_clock(options, tmp_path):
    with pytest.raises(UsageError, match="has none in its file names"):
        series(STEPS, tmp_path / "s.zarr", **options)
