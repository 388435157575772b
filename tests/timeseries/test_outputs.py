import csv
import json
import threading

import av
import numpy as np
import pytest
import tifffile
import xarray as xr
from distributed import Client
from PIL import Image

import daskbgi
from daskbgi import InputError, SetupError, UsageError, synthetic
from daskbgi.fleet.publish.leases import leased
from daskbgi.io.places import Place
from daskbgi.store.layout import Layout
from tests.fleet import bucket  # noqa: F401 (it registers bucket://)
from tests.timeseries.making import contents, counts, days, flat, levels, opened, series, still


def test_xarray_finds_every_variable(tmp_path):
    days(tmp_path / "in", 0, 2)
    summary = series(tmp_path / "in", store := tmp_path / "s.zarr", method="auto")
    data = opened(store)
    assert dict(data.background.sizes) == {"time": 3, "row": 16, "column": 20, "rgb": 3}
    assert data.background.sel(time="2026-05-03", rgb="green").mean() == 102
    assert data.background.mean() == 101  # the gap is not black
    assert data.confidence[1].isnull().all() and 0 <= data.confidence.min() <= 1
    facts = {name: data[name].values.tolist() for name in ("samples", "coverage", "light", "view")}
    assert facts == {
        "samples": [2, 0, 2],
        "coverage": [1, 0, 1],
        "light": ["day", "", "day"],
        "view": [0, -1, 0],
    }
    assert (data.attrs["format_version"], data.attrs["every"]) == (1, "1d")
    assert xr.open_dataset(store, engine="zarr", consolidated=False).identical(data)
    assert (summary["periods"], summary["missing"], summary["made"]) == (3, 1, 2)


def test_a_period_is_what_estimate_gives(tmp_path):
    frames = np.random.default_rng(0).integers(0, 256, (3, 20, 300, 3), np.uint8)  # two tiles wide
    series(frames, store := tmp_path / "s.zarr")
    result = daskbgi.estimate(frames, method="median", scheduler="threads")
    assert np.array_equal(opened(store).background[0], result.image)
    assert np.allclose(opened(store).confidence[0], result.confidence, atol=0.005)


@pytest.mark.parametrize(
    ("dtype", "level"), [("uint16", 30_001), ("float32", -0.25), ("int32", 2**24 + 1)]
)
def test_deep_footage_keeps_its_levels(dtype, level, tmp_path):
    ramp = np.arange(16 * 20).reshape(16, 20)
    pictures = [(level + ramp + 100 * day).astype(dtype) for day in (0, 1)]
    (folder := tmp_path / "in").mkdir()
    for day, picture in enumerate(pictures, 1):
        tifffile.imwrite(folder / f"2026050{day}-120000.tif", picture)
    for name in ("s.zarr", "out", "film.mp4"):
        series(folder, tmp_path / name)
    assert np.array_equal(opened(tmp_path / "s.zarr").background.sel(rgb="red"), pictures)
    written = tifffile.imread(tmp_path / "out/2026-05-02T000000.tif")
    assert written.dtype == dtype and np.array_equal(written[..., 0], pictures[1])
    with av.open(tmp_path / "film.mp4") as film:
        first, second = (frame.to_ndarray(format="gray").mean() for frame in film.decode(video=0))
    assert second > first + 10  # one scale serves the whole film


def test_damage_costs_only_its_own_period_until_it_is_mended(tmp_path):
    files = days(tmp_path / "in", 0, 1, 2)
    for file in files[:3]:
        file.write_bytes(b"damaged" * 100)
    summary = series(tmp_path / "in", store := tmp_path / "s.zarr")
    assert levels(store) == [None, 101, 102]
    assert opened(store).coverage.values.tolist() == [0, 0.5, 1]
    assert [one["time"] for one in summary["failed"]] == ["2026-05-01T00:00:00"]
    assert str(files[2]) in [one["source"] for one in summary["skipped"]]
    days(tmp_path / "in", 0, 1)
    assert counts(series(tmp_path / "in", store)) == (2, 1, 0)
    assert opened(store).coverage.values.tolist() == [1, 1, 1]


@pytest.mark.slow
def test_a_period_that_hangs_fails_alone_and_is_tried_again(tmp_path, monkeypatch):
    days(tmp_path / "in", 0, 1, 2)
    released, pack = threading.Event(), Layout.pack

    def hanging(layout, frame, packed):
        if frame.rgb().mean() == 101:
            released.wait()
        return pack(layout, frame, packed)

    monkeypatch.setattr(Layout, "pack", hanging)
    try:
        summary = series(tmp_path / "in", store := tmp_path / "s.zarr", time_limit="1s")
    finally:
        released.set()
    assert levels(store) == [100, None, 102]
    assert [one["reason"] for one in summary["failed"]] == ["a task hung for 1 s (time_limit)"]
    assert counts(series(tmp_path / "in", store)) == (1, 2, 0)


@pytest.mark.parametrize("limit", ["0s", "-1s", 600, "soon", "nan", None])
def test_a_time_limit_that_is_no_time_is_refused(tmp_path, limit):
    with pytest.raises(UsageError, match="time_limit"):
        series(tmp_path / "in", tmp_path / "s.zarr", time_limit=limit)


def test_without_any_picture_nothing_is_left(tmp_path):
    days(tmp_path / "in", 0, 1, hours=[9])[1].write_bytes(b"damaged")
    with pytest.raises(InputError, match="20260502-090000"):
        series(tmp_path / "in", tmp_path / "s.zarr", start="2026-05-02")
    assert not (tmp_path / "s.zarr").exists()


def test_another_resolution_is_resized_and_named(tmp_path):
    days(tmp_path / "in", 0)
    still(tmp_path / "in", 30, flat(50).repeat(2, axis=0).repeat(2, axis=1))
    summary = series(tmp_path / "in", store := tmp_path / "s.zarr")
    assert levels(store) == [100, 50]
    assert summary["warnings"] == ["2026-05-02T00:00:00: its 40x32 pixels were resized to 20x16"]


def test_a_folder_gets_dated_pictures_which_are_an_input_too(tmp_path):
    days(tmp_path / "in", 0, 2)
    series(tmp_path / "in", folder := tmp_path / "out")
    rows = list(csv.DictReader((folder / "series.csv").read_text().splitlines()))
    assert [row["file"] for row in rows] == ["2026-05-01T000000.png", "", "2026-05-03T000000.png"]
    assert [row["missing"] for row in rows] == ["False", "True", "False"]
    assert np.array_equal(Image.open(folder / rows[2]["file"]), flat(102))
    series(folder, tmp_path / "s.zarr")
    assert levels(tmp_path / "s.zarr") == [100, None, 102]


@pytest.mark.parametrize("name", ["out", "out.zarr", "out.mp4"])
def test_an_output_among_the_footage_is_not_read_back(name, tmp_path):
    days(tmp_path, 0, 1)
    series(tmp_path, tmp_path / name)
    summary = series(tmp_path, tmp_path / name)
    assert (summary["periods"], summary["kept"], summary["skipped"]) == (2, 0, [])


@pytest.mark.parametrize("name", ["film.mp4", "film.mkv", "film.mov"])
def test_a_film_shows_the_periods_that_have_footage(name, tmp_path):
    colours = [(200, 40, 40), (40, 160, 40), (40, 40, 200)]
    for day, colour in zip((0, 1, 3), colours, strict=True):
        still(tmp_path / "in", 24 * day, np.full((31, 45, 3), colour, np.uint8))
    for _ in range(2):
        series(tmp_path / "in", tmp_path / name)
    with av.open(tmp_path / name) as film:
        shown = [frame.to_ndarray(format="rgb24")[15, 20] for frame in film.decode(video=0)]
    assert np.abs(np.array(shown, int) - colours).max() <= 5
    assert {path.name for path in tmp_path.iterdir()} == {"in", name}


@pytest.mark.parametrize(
    "name", ["in", "theirs", "theirs.zarr", "theirs.mp4", "a.png", "note", "."]
)
def test_what_is_not_ours_is_left_alone(name, tmp_path):
    days(tmp_path / "in", 0)
    days(tmp_path / "theirs", 0)
    daskbgi.ingest(tmp_path / "in", tmp_path / "theirs.zarr", scheduler="threads")
    synthetic.write_video(tmp_path / "theirs.mp4", [flat(0)])
    (tmp_path / "note").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises((SetupError, UsageError), match="cannot write"):
        series(tmp_path / "in", tmp_path / name, force=True)
    assert contents(tmp_path) == before


def test_a_persons_picture_in_our_folder_is_left_alone(tmp_path):
    days(tmp_path / "in", 0)
    series(tmp_path / "in", folder := tmp_path / "out")
    Image.fromarray(flat(7)).save(theirs := folder / "2026-05-02T000000.png")
    days(tmp_path / "in", 1)
    with pytest.raises(SetupError, match="did not write it"):
        series(tmp_path / "in", folder)
    assert np.array_equal(Image.open(theirs), flat(7))


def test_one_run_at_a_time(tmp_path):
    days(tmp_path / "in", 0)
    with (
        leased(Place(str(tmp_path / "s.zarr")), None),
        pytest.raises(SetupError, match="another run"),
    ):
        series(tmp_path / "in", tmp_path / "s.zarr")


def test_a_series_grows_both_ways_in_a_bucket(tmp_path):
    for numbers in ((2, 3), (0, 4)):
        days(tmp_path / "in", *numbers)
        series(f"bucket://{tmp_path}/in", f"bucket://{tmp_path}/s.zarr")
    assert levels(tmp_path / "s.zarr") == [100, None, 102, 103, 104]


@pytest.mark.slow
def test_a_cluster_gives_the_same_series(tmp_path):
    scene = synthetic.scene("walkers", 1, (96, 128), frames=75)
    synthetic.write_video(clip := tmp_path / "clip.mp4", scene, gop=5)
    series(clip, tmp_path / "here.zarr", "1s", method="auto")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=2, threads_per_worker=1, set_as_default=False, **local) as client:
        series(clip, tmp_path / "there.zarr", "1s", method="auto", scheduler=client)
    assert opened(tmp_path / "there.zarr").identical(opened(tmp_path / "here.zarr"))


@pytest.mark.slow
def test_the_command(cli, tmp_path):
    days(tmp_path / "in", 0, 2)
    done = cli("series", "in", "--every", "1d", "-o", "s.zarr", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "periods 3, made 2, missing 1" in done.stdout
    again = cli("series", "in", "--every", "24h", "-o", "s.zarr", "--json", cwd=tmp_path)
    assert counts(json.loads(again.stdout)) == (0, 2, 0)
    wrong = cli("series", "in", "--every", "6h", "-o", "s.zarr", cwd=tmp_path)
    assert wrong.returncode == 2 and "its every is 1d, but now it is 6h" in wrong.stderr
