"""Recordings, stores, scratch space and results on a real MinIO."""

import itertools
import json
import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest

import daskbgi
from daskbgi import synthetic
from daskbgi.core.errors import DaskbgiError
from tests.runtime.archive import CAMERAS, DAYS, SEGMENTS, adapted, pictures, segment_name
from tests.runtime.services import free_ports, running, until
from tests.timeseries.making import days, levels, series

pytestmark = pytest.mark.services

OUTPUT = "s3://backgrounds/cameras"


@pytest.fixture
def pipeline(tmp_path):
    keys = {"workers": 2, "scratch": "s3://backgrounds/scratch"}
    return adapted("pipelines/s3-archive.toml", tmp_path, **keys)


def reads(relay):
    return [each for each in relay.log if each.method == "GET" and each.path.endswith(".mp4")]


def start(pipeline):
    return subprocess.Popen([sys.executable, "-m", "daskbgi", "run", pipeline])


def test_a_flaky_store_gives_the_local_pixels_and_a_rerun_does_nothing(
    cli, pipeline, relay, s3, local_pictures
):
    requests = itertools.count()
    relay.fault = lambda method, path: {7: "busy", 23: "drop"}.get(next(requests) % 60)
    done = cli("run", pipeline)
    assert done.returncode == 0, done.stderr
    assert pictures(OUTPUT) == local_pictures
    assert any(each.path.startswith("/backgrounds/scratch/") for each in relay.log)
    assert not s3.find("backgrounds/scratch")

    relay.log.clear()
    assert cli("run", pipeline).returncode == 0
    # These files were uploaded late, so only a header tells whether one lasts past midnight.
    assert len(reads(relay)) <= len(CAMERAS) and all(DAYS[0] in each.path for each in reads(relay))
    assert not [each for each in relay.log if each.method == "PUT" and DAYS[0] in each.path]
    status = cli("status", pipeline, "--json")
    assert all(camera in json.dumps(json.loads(status.stdout)) for camera in CAMERAS)


def test_a_killed_run_and_two_overlapping_ones_lose_nothing(pipeline, relay, s3, local_pictures):
    killed, family = threading.Event(), []

    def kill_while_publishing(method, path):
        if method == "PUT" and path.endswith("/result.json"):
            if not killed.is_set():
                killed.set()
                family.extend(psutil.Process(first.pid).children(recursive=True))
                first.kill()
            return "busy"

    relay.fault = kill_while_publishing
    with start(pipeline) as first:
        pass
    assert first.returncode == -9
    until(lambda: not any(map(running, family)))
    relay.fault = lambda method, path: None
    assert not s3.glob(f"{OUTPUT}/*/*/result.json")

    with start(pipeline) as second, start(pipeline) as third:
        pass
    assert (second.returncode, third.returncode) == (0, 0)
    assert pictures(OUTPUT) == local_pictures
    assert len(s3.glob(f"{OUTPUT}/*/*/result.json")) == len(CAMERAS) * len(DAYS)
    assert not s3.find("backgrounds/scratch")


def test_an_outage_is_an_error_and_not_a_picture_from_fewer_files(relay, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)
    relay.fault = lambda method, path: "busy" if method == "GET" and "/07/" in path else None
    with pytest.raises(DaskbgiError, match=r"/07/door/00\.00\.mp4"):
        daskbgi.estimate(f"s3://recordings/frigate/{DAYS[0]}/*/door/*.mp4")


def test_a_store_in_a_bucket_is_the_same_as_on_disk(s3, recordings, tmp_path):
    files = f"{DAYS[0]}/*/door/*.mp4"
    daskbgi.ingest(f"{recordings}/{files}", tmp_path / "door.zarr")
    daskbgi.ingest(f"s3://recordings/frigate/{files}", "s3://backgrounds/door.zarr")
    remote = daskbgi.estimate("s3://backgrounds/door.zarr")
    assert np.array_equal(remote.image, daskbgi.estimate(tmp_path / "door.zarr").image)

    s3.rm_file(s3.glob("backgrounds/door.zarr/frames/c.*")[0])
    with pytest.raises(DaskbgiError, match="part of the store is missing"):
        daskbgi.estimate("s3://backgrounds/door.zarr")


def test_a_long_listing_is_read_to_its_end(cli, tmp_path, relay, s3, recordings):
    """S3 lists 1,000 keys at a time, and the recordings come after as many others."""
    s3.pipe({f"recordings/flat/0{number}.txt": b"" for number in range(1000)})
    for hour, file in enumerate(sorted(recordings.glob(f"{DAYS[0]}/*/door/*")), 6):
        s3.put_file(file, f"recordings/flat/door_{DAYS[0]}_{hour:02}.mp4")
    keys = {"root": "s3://recordings/flat", "layout": "{camera}_%Y-%m-%d_%H.mp4", "workers": 1}
    done = cli("run", adapted("pipelines/s3-archive.toml", tmp_path, **keys), "--date", DAYS[0])
    assert done.returncode == 0, done.stderr
    assert any("continuation-token" in each.path for each in relay.log)
    assert len({each.path for each in reads(relay)}) == SEGMENTS
    assert daskbgi.estimate("s3://recordings/flat").info["input"]["files"] == SEGMENTS


def test_only_headers_and_sampled_keyframes_are_fetched(tmp_path, relay, s3):
    clip = tmp_path / "clip.mp4"
    scene = synthetic.scene("noise", size=(180, 240), frames=100)
    synthetic.write_video(clip, scene, rate=10, gop=20, crf=12)
    names = [segment_name("gate", DAYS[0], 10 * number) for number in range(24)]
    s3.pipe({f"recordings/busy/{name}": clip.read_bytes() for name in names})
    daskbgi.estimate("s3://recordings/busy", samples=8)
    assert 0 < sum(each.size for each in reads(relay)) < 0.06 * len(names) * clip.stat().st_size


@pytest.mark.parametrize("fault", ["no keys", "wrong key", "no server"])
def test_a_store_that_cannot_be_used_is_one_clear_error(
    fault, s3, pipeline, recordings, tmp_path, monkeypatch
):
    changes = {
        "no keys": {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""},
        "wrong key": {"AWS_SECRET_ACCESS_KEY": "hunter2"},
        "no server": {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_ports(1)[0]}"},
    }
    for name, value in (changes[fault] | {"AWS_MAX_ATTEMPTS": "1"}).items():
        monkeypatch.setenv(name, value)
    name = segment_name("door", DAYS[0], 0)
    uses = [
        lambda: daskbgi.estimate(f"s3://recordings/frigate/{name}"),
        lambda: daskbgi.estimate(recordings / name, scratch="s3://backgrounds/scratch"),
        lambda: daskbgi.estimate(recordings / name, report="s3://backgrounds/page.html"),
        lambda: daskbgi.ingest(recordings / name, "s3://backgrounds/door.zarr"),
        lambda: daskbgi.run(pipeline),
    ]
    for use in uses:
        with pytest.raises(DaskbgiError, match=r"\A[^\n]*s3://[^\n]*\Z") as caught:
            use()
        assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("name", ["masks", "masks.mkv", "masks.zarr"])
def test_masks_in_a_bucket_are_those_on_disk(relay, s3, tmp_path, name):
    scene = synthetic.scene("walkers", 1, (48, 64), frames=12)
    url, options = "s3://backgrounds/masks", {"background": scene.truth}
    daskbgi.foreground(scene.array(), f"{url}/{name}", **options)
    for folder in (url, tmp_path):
        objects = f"{folder}/objects.csv"
        daskbgi.foreground(scene.array()[:9], f"{folder}/{name}", objects=objects, **options)
    s3.invalidate_cache()
    there = {path.split("/", 2)[2]: s3.cat_file(path) for path in s3.find(url)}
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert there.keys() == {str(path.relative_to(tmp_path)) for path in files}
    # Matroska gives each file a random identifier.
    for path in (path for path in files if path.suffix != ".mkv"):
        assert there[str(path.relative_to(tmp_path))] == path.read_bytes()


def test_a_series_grows_both_ways_in_a_bucket_and_xarray_opens_it(s3, tmp_path):
    for numbers in ((2, 3), (0, 4)):
        days(tmp_path / "in", *numbers)
        series(tmp_path / "in", "s3://backgrounds/series.zarr")
    assert levels("s3://backgrounds/series.zarr") == [100, None, 102, 103, 104]
    for _ in range(2):
        series(tmp_path / "in", "s3://backgrounds/films/days.mp4")
    assert s3.find("backgrounds/films") == ["backgrounds/films/days.mp4"]
