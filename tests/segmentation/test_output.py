import json
import os

import av
import fsspec
import imageio.v3 as iio
import numpy as np
import pytest
import xarray
import zarr
from scipy import ndimage

import daskbgi
from daskbgi import SetupError, UsageError, synthetic
from daskbgi.io.pictures import write_image
from daskbgi.segmentation.output.journal import Journal
from daskbgi.segmentation.parts import objects_in
from tests.segmentation.footage import GREY, bars


def test_a_folder_of_masks_replaces_an_earlier_one_whole(frames, tmp_path):
    folder = tmp_path / "masks"
    daskbgi.foreground(frames, folder, background=GREY)
    assert daskbgi.foreground(frames[2:4], folder, background=GREY)["frames"] == 2
    assert os.listdir(tmp_path) == ["masks"] and len(os.listdir(folder)) == 4
    assert np.array_equal(iio.imread(folder / "mask-000001.png"), (frames[3, ..., 0] > 100) * 255)
    assert (folder / "times.csv").read_text().split()[-1] == "mask-000001.png,0.040"
    assert json.loads((folder / "masks.json").read_text()) == {"format_version": 1, "frames": 2}


@pytest.mark.parametrize("name", ["masks.mkv", "masks.avi", "masks.MP4"])
def test_a_video_of_masks_is_lossless_and_can_be_written_again(tmp_path, name):
    frames = bars(120)  # two stretches
    for _ in range(2):
        daskbgi.foreground(frames, tmp_path / name, background=GREY)
    with av.open(str(tmp_path / name)) as container:
        read = list(container.decode(video=0))
        assert container.streams.video[0].average_rate == 25
    pictures = [frame.to_ndarray(format="gray") for frame in read]
    assert np.array_equal(pictures, (frames[..., 0] > 100) * 255)
    assert np.allclose([frame.time for frame in read], np.arange(120) / 25)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("name", ["masks", "masks.mkv", "masks.zarr"])
def test_a_failure_leaves_the_earlier_masks(frames, tmp_path, monkeypatch, name):
    def broken(journal, count):
        yield journal.read(0)
        raise KeyboardInterrupt

    daskbgi.foreground(frames, tmp_path / name, background=GREY)
    before = snapshot(tmp_path)
    monkeypatch.setattr(Journal, "parts", broken)
    with pytest.raises(KeyboardInterrupt):
        daskbgi.foreground(frames[:2], tmp_path / name, background=GREY)
    assert before.items() <= snapshot(tmp_path).items()


@pytest.mark.parametrize(
    ("output", "error", "message"),
    [
        ("clip.mp4", UsageError, "is an input"),
        ("link.mp4", UsageError, "is an input"),
        (".", UsageError, "holds an input"),
        ("holiday.mp4", SetupError, "no video of masks"),
        ("annotated", SetupError, "holds other files"),
        ("theirs", SetupError, "holds other files"),
        ("theirs/mask-000000.png", UsageError, "folder or video"),
        ("missing/masks", SetupError, "cannot write"),
        ("theirs.zarr", SetupError, "holds other files"),
    ],
)
def test_nothing_but_masks_is_replaced(frames, tmp_path, monkeypatch, output, error, message):
    monkeypatch.chdir(tmp_path)
    for name in ("clip.mp4", "holiday.mp4"):
        synthetic.write_video(name, frames)
    os.symlink("clip.mp4", "link.mp4")
    daskbgi.foreground(frames, "annotated", background=GREY)
    (tmp_path / "annotated" / "notes.txt").write_text("mine")
    zarr.create_group("theirs.zarr").create_array("masks", data=np.ones(3))
    os.mkdir("theirs")
    write_image("theirs/mask-000000.png", GREY)
    before = snapshot(tmp_path)
    with pytest.raises(error, match=message):
        daskbgi.foreground("clip.mp4", output, background=GREY)
    assert snapshot(tmp_path) == before


def test_a_zarr_holds_masks_and_times(frames, tmp_path):
    for _ in range(2):
        daskbgi.foreground(frames, tmp_path / "m.zarr", background=GREY, start=0.04)
    stored = xarray.open_zarr(tmp_path / "m.zarr", consolidated=False)
    assert stored.masks.dims == ("time", "row", "column")
    assert np.array_equal(stored.masks, frames[1:, ..., 0] > 100)
    assert np.allclose(stored.time, [0.04, 0.08, 0.12, 0.16])
    assert stored.attrs["daskbgi_masks"] == {"format_version": 1, "finished": True, "begins": None}


@pytest.mark.parametrize("name", ["masks", "masks.mp4", "masks.zarr"])
def test_a_url_gets_what_a_disk_gets_and_nothing_stale(frames, tmp_path, name):
    url, memory = f"memory://{tmp_path.name}", fsspec.filesystem("memory")
    daskbgi.foreground(bars(9), f"{url}/{name}", background=GREY)
    for folder in (url, tmp_path):
        daskbgi.foreground(frames, f"{folder}/{name}", background=GREY, objects=f"{folder}/o.csv")
    there = {path.split("/", 2)[2]: memory.cat_file(path) for path in memory.find(url)}
    here = {
        str(path.relative_to(tmp_path)): data for path, data in snapshot(tmp_path).items() if data
    }
    assert there == here


def test_other_files_at_a_url_are_safe(frames, tmp_path):
    url = f"memory://{tmp_path.name}/masks"
    fsspec.filesystem("memory").pipe_file(f"{url}/notes.txt", b"mine")
    with pytest.raises(SetupError, match="holds other files"):
        daskbgi.foreground(frames, url, background=GREY)


@pytest.mark.parametrize("model", ["auto", "gaussian"])
def test_objects_are_listed_with_their_times(frames, tmp_path, model):
    frames[1], frames[2, 12:18, 20:28] = GREY, 10
    for number, frame in enumerate(frames[:3]):
        write_image(tmp_path / f"2026-05-17_08-00-{10 * number:02}.png", frame)
    table = tmp_path / "objects.csv"
    options = {"background": GREY, "variance": 0 * GREY, "model": model}
    daskbgi.foreground(tmp_path, tmp_path / "m.mkv", objects=table, **options)
    assert table.read_text().split() == [
        "frame,seconds,time,top,left,bottom,right,centroid_row,centroid_column,area",
        "0,0.000,2026-05-17T08:00:00.000+00:00,0,3,4,9,1.5,5.5,24",
        "2,20.000,2026-05-17T08:00:20.000+00:00,2,3,6,9,3.5,5.5,24",
        "2,20.000,2026-05-17T08:00:20.000+00:00,12,20,18,28,14.5,23.5,48",
    ]


@pytest.mark.parametrize("seed", range(5))
def test_objects_are_the_connected_parts_of_any_mask(seed):
    mask = np.random.default_rng(seed).random((20, 30)) < 0.08 * seed
    numbers, count = ndimage.label(mask, np.ones((3, 3)))
    expected = []
    for number in range(1, count + 1):
        pixels = np.argwhere(numbers == number)
        expected.append([*pixels.min(0), *pixels.max(0) + 1, *pixels.mean(0), len(pixels)])
    assert np.allclose(list(objects_in(mask)), expected)


@pytest.mark.parametrize(
    ("output", "objects", "message"),
    [(None, "o.csv", "an output too"), ("m", "m/o.csv", "beside"), ("m", "clip.mp4", ".csv")],
)
def test_objects_need_a_place_of_their_own(frames, tmp_path, output, objects, message):
    with pytest.raises(UsageError, match=message):
        daskbgi.foreground(frames, output and tmp_path / output, objects=tmp_path / objects)
