"""Arrays of all kinds, and ingest stores."""

import pickle

import dask
import dask.array as da
import numpy as np
import pytest
import zarr

import daskbgi
from daskbgi.core.errors import InputError, UsageError
from daskbgi.core.sampling import Request
from daskbgi.engine import ingest
from daskbgi.sources import locate, read_image
from tests.sources.making import exactly, number_of, numbered, numbers, read, write

FRAMES = np.stack([numbered(number) for number in range(30)])
GREY = FRAMES[..., 1]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (FRAMES, FRAMES),
        (list(FRAMES), FRAMES),
        (np.concatenate([FRAMES, FRAMES[..., :1]], axis=3), FRAMES),
        (FRAMES * np.uint16(257), FRAMES),
        (FRAMES / 255, FRAMES),
        (FRAMES.astype(np.float16), FRAMES),
        (GREY, GREY[..., None]),
        (GREY[..., None], GREY[..., None]),
        (GREY > 99, (GREY[..., None] > 99) * 255),
        (FRAMES[7], FRAMES[7:8]),
        (GREY[7], GREY[7:8, ..., None]),
        (zarr.array(FRAMES, chunks=(4, 32, 96, 3)), FRAMES),
    ],
)
def test_each_kind_of_array_gives_the_same_frames(given, expected):
    images = np.stack([frame.rgb() for frame in read(given)[0]])
    assert images.shape == (*expected.shape[:3], 3)
    assert (images == expected).all()


def test_a_dark_float_frame_keeps_the_scale_of_the_others():
    frames = FRAMES.astype(np.float32)
    frames[0] = 1
    assert (read(frames)[0][0].rgb() == 1).all()


def test_a_frame_of_nan_is_named_and_skipped():
    frames = FRAMES / 255
    frames[3] = np.nan
    found, problems = read(frames)
    assert (len(found), [problem.source for problem in problems]) == (29, ["frame 3 of the array"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (np.zeros(5, np.uint8), r"must be \(frames, rows, columns\).* is \(5,\)"),
        (np.zeros((5, 3, 8, 8), np.uint8), r"this one is \(5, 3, 8, 8\)"),
        (np.zeros((0, 8, 8), np.uint8), "empty"),
        (np.zeros((5, 8, 8), complex), "not complex128"),
        ([GREY[0], GREY[1] / 255], "one type"),
        (np.broadcast_to(np.uint8(0), (5, 10**5, 10**5)), "past the limit"),
    ],
)
def test_a_wrong_array_is_explained(given, message):
    with pytest.raises(InputError, match=message):
        daskbgi.estimate(given, method="median")


def test_a_job_carries_only_its_frames():
    jobs = locate(FRAMES).open().plan(exactly(6))
    assert sum(len(pickle.dumps(job)) for job in jobs) < 7 * FRAMES[0].nbytes


def test_only_the_sampled_chunks_of_a_dask_array_are_computed():
    computed = []

    def load(number):
        computed.append(number)
        return FRAMES[number]

    lazy = [da.from_delayed(dask.delayed(load)(n), FRAMES[0].shape, np.uint8) for n in range(30)]
    jobs = locate(da.stack(lazy)).open().plan(exactly(2))
    frames = [frame for job in jobs for frame in job.read(*dask.compute(*job.args))]
    assert [number_of(frame) for frame in frames] == sorted(computed) == [0, 29]


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_a_plain_zarr_array_is_read_by_its_path(tmp_path, zarr_format):
    zarr.create_array(tmp_path / "a::b.zarr", data=FRAMES, zarr_format=zarr_format)
    assert numbers(tmp_path / "a::b.zarr", start=1) == [25, 26, 27, 28, 29]


def test_a_foreign_zarr_group_is_refused(tmp_path):
    zarr.open_group(tmp_path / "a.zarr")
    with pytest.raises(InputError, match="not a store made by"):
        locate(tmp_path / "a.zarr").open()


def test_a_secret_in_a_zarr_array_stays_out_of_pickles(tmp_path):
    zarr.create_array(tmp_path / "a.zarr", data=FRAMES)
    options = {"secret": "hunter2"}
    array = zarr.open_array(f"local://{tmp_path}/a.zarr", mode="r", storage_options=options)
    assert b"hunter2" in pickle.dumps(array)
    source = locate(array)
    recording = source.open()
    assert b"hunter2" not in pickle.dumps((source, recording, recording.plan(exactly(2))))
    assert numbers(array, exactly(2)) == [0, 29]


def test_a_store_of_bursts_is_served_with_its_own_times(tmp_path, monkeypatch):
    monkeypatch.setattr(ingest, "MOST_FRAMES", 60)
    monkeypatch.setattr(ingest, "FEWEST_FRAMES", 60)
    daskbgi.ingest(write(tmp_path / "a.mp4", 400), tmp_path / "a.zarr")
    recording = locate(tmp_path / "a.zarr").open()
    held, _ = read(tmp_path / "a.zarr")
    assert (recording.complete, recording.footage.frames) == (False, len(held))
    assert [frame.time * 25 for frame in held] == pytest.approx([number_of(f) for f in held])
    bursts = np.reshape(numbers(tmp_path / "a.zarr", Request((0.1, 0.49, 0.9), 0.1, 5)), (3, 5))
    assert (np.diff(bursts) == 1).all()
    gap = int(np.argmax(np.diff([frame.time for frame in held])))
    with pytest.raises(UsageError, match="has no frames between"):
        locate(tmp_path / "a.zarr").open(held[gap].time + 0.01, held[gap + 1].time)


def test_an_image_may_be_an_array():
    assert (read_image(GREY[0] / 255) == GREY[0][..., None]).all()
    with pytest.raises(InputError, match="this one is"):
        read_image(FRAMES)
