import json
import os
import pty
import signal
import stat
import subprocess
import sys
import termios
import time
from functools import partial

import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

import daskbgi
from daskbgi import synthetic
from daskbgi.core.frames import RGB, Frame
from daskbgi.io import files
from daskbgi.store.parts import write_parts
from daskbgi.store.scratch import private_scratch


def test_the_command_writes_every_output(cli, clip, street, tmp_path):
    extras = ["--confidence", "c.png", "--variance", "v.tif", "--states", "states", "--json"]
    done = cli("estimate", clip, "-o", "b.png", *extras, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    info, result = json.loads(done.stdout), daskbgi.estimate(clip)
    assert info["input"]["frames"] == len(street) and info["read"]["coverage"] == 1
    assert info["settings"]["method"] == "auto" and info["timings"]["total"] > 0
    assert daskbgi.evaluate(tmp_path / "b.png", street.truth)["peps"] < 0.005
    assert np.array_equal(iio.imread(tmp_path / "b.png"), result.image)
    assert np.array_equal(iio.imread(tmp_path / "states/state-0.png"), result.image)
    assert np.abs(iio.imread(tmp_path / "c.png") / 255 - result.confidence).max() < 0.003
    assert np.array_equal(tifffile.imread(tmp_path / "v.tif"), result.variance)


@given(st.integers(1, 12), st.integers(1, 20), st.integers(1, 20))
@pytest.mark.slow
def test_the_median_method_is_numpys_median(count, rows, columns):
    frames = np.random.default_rng(count).integers(0, 256, (count, rows, columns, 3), np.uint8)
    image = daskbgi.estimate(frames, method="median").image
    assert np.array_equal(image, np.floor(np.median(frames, axis=0) + 0.5))


@given(st.integers(1, 5), st.integers(1, 300), st.integers(1, 300))
@pytest.mark.slow
def test_a_still_scene_of_any_size_comes_back_exactly(count, rows, columns):
    still = np.random.default_rng(rows).integers(0, 256, (rows, columns, 3), np.uint8)
    result = daskbgi.estimate(np.stack([still] * count))
    assert np.array_equal(result.image, still)
    assert result.variance.shape == still.shape and result.variance.max() < 0.1
    assert result.confidence.shape == still.shape[:2]
    assert 0 <= result.confidence.min() <= result.confidence.max() <= 1


def test_the_variance_is_that_of_the_sensor_noise():
    frames = np.random.default_rng(0).normal(120, 4, (48, 60, 80, 3)).round().astype(np.uint8)
    assert daskbgi.estimate(frames).variance.mean() == pytest.approx(16, rel=0.1)


@pytest.mark.parametrize(("samples", "read"), [(7, 7), ("12", 12), ("all", 120), (999, 120)])
def test_samples_sets_how_many_frames_are_read(street, samples, read):
    frames = street.array()[:, ::4, ::4]
    assert daskbgi.estimate(frames, samples=samples).info["read"]["samples"] == read


def test_a_cut_file_says_how_much_of_it_was_read(street, tmp_path):
    synthetic.write_video(path := tmp_path / "cut.mkv", street, gop=10)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    read = daskbgi.estimate(path).info["read"]
    assert read["coverage"] == pytest.approx(0.5, abs=0.1)
    assert "cut short" in read["skipped"][0]["reason"]


def test_too_many_samples_are_refused_before_reading():
    frames = np.broadcast_to(np.uint8(0), (30_000, 8, 8, 3))
    with pytest.raises(daskbgi.InputError, match="limit of 20,000"):
        daskbgi.estimate(frames, samples="all")


@pytest.mark.parametrize(
    ("arguments", "status", "named"),
    [
        (["missing.mp4", "-o", "old.png"], 1, "missing.mp4"),
        (["empty.mp4", "-o", "old.png"], 1, "empty.mp4"),
        (["text.mp4", "-o", "old.png"], 1, "text.mp4"),
        (["CLIP", "-o", "nowhere/b.png"], 3, "nowhere/b.png"),
        (["CLIP", "-o", "b.doc"], 2, "b.doc"),
        (["old.png", "-o", "old.png"], 2, "old.png"),
        (["CLIP", "-o", "old.png", "--samples", "0"], 2, "samples"),
        (["CLIP", "-o", "old.png", "--param", "speed=2"], 2, "speed"),
        (["CLIP", "-o", "old.png", "--scratch", "text.mp4"], 3, "text.mp4"),
        (["CLIP", "-o", "old.png", "--start", "99"], 1, "street.mp4"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(cli, clip, tmp_path, arguments, status, named):
    before = {"empty.mp4": b"", "text.mp4": b"not a video\n" * 99, "old.png": b"earlier"}
    for name, content in before.items():
        (tmp_path / name).write_bytes(content)
    done = cli("estimate", *(clip if word == "CLIP" else word for word in arguments), cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    assert named in done.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_failed_write_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "b.png").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(daskbgi.SetupError, match="No space left"):
        files.write_bytes(path, b"later")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"earlier"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_scratch_data_is_private_and_goes_with_an_interrupted_run(clip, tmp_path, stop):
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "daskbgi", "estimate", clip, "-o", tmp_path / "b.png"]
    with subprocess.Popen(
        [*command, "--samples", "all", "--method", "multipath"],
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while not list(scratch.glob("*/*.bands")):
            assert run.poll() is None
            time.sleep(0.005)
        (folder,) = scratch.iterdir()
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        run.send_signal(stop)
        assert run.communicate()[1] == b""
    assert run.returncode == 128 + stop
    assert list(tmp_path.rglob("*")) == [scratch]


def test_a_lost_scratch_chunk_is_an_error_and_not_black(noise, tmp_path):
    frame = Frame(tuple(np.moveaxis(noise[0], -1, 0)), RGB, 0, 0)
    with private_scratch(tmp_path) as scratch:
        (part,) = write_parts([frame], scratch, samples=1, block=1)
        next(tmp_path.glob("*/*.bands/c.0.*")).unlink()
        with pytest.raises(daskbgi.SetupError, match="vanished"):
            part.bands[0].read()


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar(clip, tmp_path):
    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (24, 80))
    os.set_blocking(reader, False)
    command = [sys.executable, "-m", "daskbgi", "estimate", clip, "-o", tmp_path / "b.png"]
    subprocess.run(command, stderr=writer, check=True)
    assert b"sample:" in os.read(reader, 1 << 16)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "dask"}),
        (["estimate", "CLIP", "-o", "b.png"], {"scipy", "sklearn", "distributed", "pydantic"}),
    ],
)
def test_the_quick_paths_import_nothing_slow(cli, clip, tmp_path, arguments, unwanted):
    words = (clip if word == "CLIP" else word for word in arguments)
    done = cli(*words, cwd=tmp_path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "click" in imported
    assert not imported & unwanted


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("can't start new thread")])
def test_running_out_of_memory_is_an_input_error(noise, monkeypatch, error):
    def refuse(*_, **__):
        raise error

    monkeypatch.setattr("daskbgi.engine.samples.write_parts", refuse)
    with pytest.raises(daskbgi.InputError, match="memory ran out"):
        daskbgi.estimate(noise)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="caps the memory as Linux does")
def test_under_a_memory_cap_the_command_ends_in_one_line(cli, tmp_path):
    import resource

    for number in range(3):
        iio.imwrite(tmp_path / f"{number}.jpg", np.full((8000, 8000), 9 * number, np.uint8))
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (1 << 30, 1 << 30))
    done = cli("estimate", tmp_path, "-o", tmp_path / "b.png", preexec_fn=cap)
    assert done.returncode == 1
    assert done.stderr.startswith("daskbgi: memory ran out") and done.stderr.count("\n") == 1
