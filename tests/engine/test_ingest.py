import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import zarr

import daskbgi
from daskbgi.methods import NAMES


def test_plain_zarr_reads_a_store(noise, tmp_path):
    summary = daskbgi.ingest(noise, tmp_path / "s.zarr")
    store = zarr.open(tmp_path / "s.zarr", mode="r")
    assert (summary["kept"], summary["total"]) == (9, 9)
    assert np.array_equal(store["frames"][:], noise)
    assert store["times"][:] == pytest.approx(np.arange(9) / 25)
    assert store["follows"][:].tolist() == [False] + [True] * 8
    assert store.attrs["daskbgi"]["format_version"] == 1


def test_a_store_of_format_1_opens_whole():
    store = Path(__file__).with_name("format-1.zarr")
    result = daskbgi.estimate(store, method="median", samples="all")
    assert result.info["read"]["times"] == [0, 0.04, 0.08]
    assert np.array_equal(result.image, np.arange(72, 144).reshape(4, 6, 3))


@pytest.mark.parametrize("method", NAMES)
def test_every_method_reads_a_store_as_it_reads_the_video(cli, clip, tmp_path, method):
    done = cli("ingest", clip, "-o", tmp_path / "s.zarr", "--all")
    assert "kept 120 of 120 frames" in done.stdout
    stored, direct = (
        daskbgi.estimate(source, method=method, samples="all")
        for source in (tmp_path / "s.zarr", clip)
    )
    assert daskbgi.evaluate(stored, direct)["age"] < 0.5


@pytest.mark.slow
def test_long_footage_is_kept_as_bursts_over_its_whole_length(tmp_path):
    frames = np.broadcast_to(np.uint8(9), (5000, 4, 4, 3))
    summary = daskbgi.ingest(frames, tmp_path / "s.zarr")
    store = zarr.open(tmp_path / "s.zarr", mode="r")
    assert (summary["kept"], summary["total"]) == (800, 5000)
    assert (~store["follows"][:]).sum() == 80
    assert store["times"][:][[0, -1]] == pytest.approx([0, 4999 / 25])
    with pytest.raises(daskbgi.UsageError, match="does not hold every frame"):
        daskbgi.estimate(tmp_path / "s.zarr", samples="all")


@pytest.mark.parametrize(
    ("change", "message"), [({"finished": False}, "unfinished"), ({"format_version": 99}, "newer")]
)
def test_a_store_that_we_cannot_vouch_for_is_refused(noise, tmp_path, change, message):
    daskbgi.ingest(noise, store := tmp_path / "s.zarr")
    content = json.loads((store / "zarr.json").read_text())
    content["attributes"]["daskbgi"] |= change
    (store / "zarr.json").write_text(json.dumps(content))
    with pytest.raises(daskbgi.InputError, match=message):
        daskbgi.estimate(store)


@pytest.mark.parametrize("lost", ["frames/c.4.0.0.0", "times/c.0"])
def test_a_store_that_lost_a_file_is_refused(noise, tmp_path, lost):
    daskbgi.ingest(noise, store := tmp_path / "s.zarr")
    (store / lost).unlink()
    with pytest.raises(daskbgi.InputError, match="missing"):
        daskbgi.estimate(store)


def test_a_store_is_replaced_only_by_a_whole_one(clip, noise, tmp_path):
    daskbgi.ingest(noise, store := tmp_path / "s.zarr")
    (tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[:5000])
    with pytest.raises(daskbgi.InputError):
        daskbgi.ingest(tmp_path / "cut.mp4", store)
    assert np.array_equal(zarr.open(store, mode="r")["frames"][:], noise)
    daskbgi.ingest(noise[:2], store)
    assert zarr.open(store, mode="r")["frames"].shape[0] == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.mp4", "s.zarr"]


def test_a_folder_of_other_things_is_never_replaced(clip, tmp_path):
    shutil.copy(clip, tmp_path)
    with pytest.raises(daskbgi.SetupError, match="something other"):
        daskbgi.ingest(clip, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [clip.name]


@pytest.mark.parametrize(
    ("name", "keep"),
    [
        ("times/c.0", None),
        ("times/c.0", 0),
        ("frames/c.4.0.0.0", 0),
        ("frames/c.4.0.0.0", 99),
        ("frames/c.4.0.0.0", None),
    ],
)
def test_a_store_with_a_zeroed_or_cut_file_is_refused(noise, tmp_path, name, keep):
    daskbgi.ingest(noise, store := tmp_path / "s.zarr")
    data = (store / name).read_bytes()
    (store / name).write_bytes(bytes(len(data)) if keep is None else data[:keep])
    with pytest.raises(daskbgi.InputError, match=r"s\.zarr"):
        daskbgi.estimate(store, method="median")


@pytest.mark.parametrize("name", ["notes.txt", "frames/notes.txt", "labels/zarr.json"])
def test_a_users_file_in_a_store_is_never_deleted(noise, tmp_path, name):
    daskbgi.ingest(noise, store := tmp_path / "s.zarr")
    (store / name).parent.mkdir(exist_ok=True)
    (store / name).write_text("mine")
    with pytest.raises(daskbgi.SetupError, match=f"move {name.removesuffix('/zarr.json')} out"):
        daskbgi.ingest(noise[:2], store)
    assert (store / name).read_text() == "mine"


def test_a_store_never_replaces_its_own_input(noise, tmp_path):
    daskbgi.ingest(noise, store := tmp_path / "s.zarr")
    (tmp_path / "link").symlink_to(store)
    for source in (store, store / "frames", tmp_path / "link", zarr.open(store)["frames"]):
        with pytest.raises(daskbgi.UsageError, match="the input is in it"):
            daskbgi.ingest(source, store, end=0.1)
    assert np.array_equal(zarr.open(store, mode="r")["frames"][:], noise)
