import json
import os
import re
import tracemalloc

import av
import dask.array as da
import imageio.v3 as iio
import numpy as np
import pytest
from click.testing import CliRunner

import daskbgi
from daskbgi import InputError, SetupError, UsageError, synthetic
from daskbgi.cli import main
from daskbgi.io.pictures import write_image
from daskbgi.segmentation import writers
from daskbgi.segmentation.gaussian import Gaussian, agreeing_variance

GREY = np.full((21, 31, 3), 100, np.uint8)


@pytest.fixture
def frames():
    """Five frames of grey, in each of which a bar lies one row lower."""
    frames = np.repeat(GREY[None], 5, axis=0)
    frames[np.arange(5), np.arange(5), 3:9] = 220
    return frames


@pytest.fixture(scope="module")
def scene():
    return synthetic.scene("walkers", 5, (72, 96), frames=80)


def similarity(masks, scene):
    found, exact = np.stack(list(masks)), np.stack([scene.mask(n) for n in range(len(scene))])
    return (found & exact).sum() / (found | exact).sum()


def test_the_threshold_is_in_standard_deviations():
    variance = np.tile([9.0, 9.0, 84.0, 84.0], (3, 1, 1))  # 5 and 10 levels, with the floor
    model = Gaussian(np.full((3, 1, 4), 100), variance, 3, 0)
    frame = np.tile(np.array([114, 84, 129, 131], np.uint8), (3, 1, 1))
    assert model.apply(frame).tolist() == [[False, True, False, True]]


def test_the_model_follows_drift_and_never_learns_an_object():
    model = Gaussian(np.full((3, 1, 2), 50), np.zeros((3, 1, 2)), 3, 0.05)
    for level in range(500):
        mask = model.apply(np.tile(np.array([50 + level // 10, 200], np.uint8), (3, 1, 1)))
        assert mask.tolist() == [[False, True]]


def test_the_variance_comes_from_the_samples_that_agree():
    samples = np.random.default_rng(0).normal(100, [2, 10, 2], (3000, 3, 1, 3))
    samples[::2, ..., :2], samples[..., 2] = 200, 200
    deviation = np.sqrt(agreeing_variance(np.full((3, 1, 3), 100), lambda: samples))
    assert np.allclose(deviation[:, 0, :2], [2, 10], rtol=0.1)
    assert ((deviation[:, 0, 2] > 2) & (deviation[:, 0, 2] < 10)).all()


@pytest.mark.parametrize("method", ["auto", "mrf", "multipath", "median"])
def test_a_background_beats_the_training_frames_moments(scene, method):
    frames = scene.array()
    moments = {"background": frames.mean(axis=0).astype(np.uint8), "variance": frames.var(axis=0)}
    assert similarity(daskbgi.foreground(frames, method=method), scene) > 0.9
    assert similarity(daskbgi.foreground(frames, **moments), scene) < 0.7


def test_an_image_without_a_variance_copes_with_noise():
    scene = synthetic.scene("noise", 0, (72, 96), frames=60)
    frames = scene.array()
    assert similarity(daskbgi.foreground(frames, background=scene.truth), scene) > 0.75
    quiet = np.zeros((72, 96))
    assert (
        similarity(daskbgi.foreground(frames, background=scene.truth, variance=quiet), scene) < 0.65
    )


def test_dask_arrays_and_windows(frames):
    masks = daskbgi.foreground(da.from_array(frames, (2, -1, -1, -1)), background=GREY, start=0.08)
    assert np.array_equal(next(masks), frames[2, ..., 0] > 100) and masks.time == 0.08
    assert len(list(masks)) == 2


def test_memory_is_flat(tmp_path):
    def peak(count):
        clip = tmp_path / f"{count}.mp4"
        synthetic.write_video(clip, [np.full((120, 160, 3), 90, np.uint8)] * count)
        tracemalloc.start()
        try:
            empty = np.zeros((120, 160), np.uint8)
            daskbgi.foreground(clip, tmp_path / "masks.mkv", background=empty, variance=empty)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    short = peak(30)
    assert peak(300) < 1.5 * short


def test_a_folder_of_masks_replaces_an_earlier_one_whole(frames, tmp_path):
    folder = tmp_path / "masks"
    daskbgi.foreground(frames, folder, background=GREY)
    assert daskbgi.foreground(frames[2:4], folder, background=GREY)["frames"] == 2
    assert os.listdir(tmp_path) == ["masks"] and len(os.listdir(folder)) == 4
    assert np.array_equal(iio.imread(folder / "mask-000001.png"), (frames[3, ..., 0] > 100) * 255)
    assert (folder / "times.csv").read_text().split()[-1] == "mask-000001.png,0.040"
    assert json.loads((folder / "masks.json").read_text()) == {"format_version": 1, "frames": 2}


@pytest.mark.parametrize("name", ["masks.mkv", "masks.avi", "masks.MP4"])
def test_a_video_of_masks_is_lossless_and_can_be_written_again(frames, tmp_path, name):
    for _ in range(2):
        daskbgi.foreground(frames, tmp_path / name, background=GREY)
    with av.open(str(tmp_path / name)) as container:
        read = [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]
    assert np.array_equal(read, (frames[..., 0] > 100) * 255)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("name", ["masks", "masks.mkv"])
def test_an_interruption_leaves_the_earlier_masks(frames, tmp_path, name):
    def interrupted():
        yield 0.0, np.ones((4, 4), bool)
        raise KeyboardInterrupt

    daskbgi.foreground(frames, tmp_path / name, background=GREY)
    before = snapshot(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        writers.write_masks(tmp_path / name, interrupted(), 25)
    assert snapshot(tmp_path) == before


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
        ("memory://masks", UsageError, "local"),
    ],
)
def test_nothing_but_masks_is_replaced(frames, tmp_path, monkeypatch, output, error, message):
    monkeypatch.chdir(tmp_path)
    for name in ("clip.mp4", "holiday.mp4"):
        synthetic.write_video(name, frames)
    os.symlink("clip.mp4", "link.mp4")
    daskbgi.foreground(frames, "annotated", background=GREY)
    (tmp_path / "annotated" / "notes.txt").write_text("mine")
    os.mkdir("theirs")
    write_image("theirs/mask-000000.png", GREY)
    before = snapshot(tmp_path)
    with pytest.raises(error, match=message):
        daskbgi.foreground("clip.mp4", output, background=GREY)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"background": GREY[1:]}, InputError, "is 31 x 20 pixels, but the footage is 31 x 21"),
        ({"background": "none.png"}, InputError, "none.png"),
        ({"background": GREY, "variance": np.ones((3, 3))}, InputError, "variance is 3 x 3"),
        ({"background": GREY, "variance": 4}, InputError, "shape"),
        ({"background": GREY, "variance": GREY * np.nan}, InputError, "finite"),
        ({"background": GREY, "variance": "none.tif"}, InputError, "none.tif"),
        ({"background": GREY, "variance": __file__}, InputError, "not a TIFF"),
        ({"variance": GREY}, UsageError, "needs the background"),
        ({"background": GREY, "method": "mrf"}, UsageError, "method has no use"),
        ({"threshold": np.nan}, UsageError, "threshold"),
        ({"learning_rate": 2}, UsageError, "learning rate"),
    ],
)
def test_bad_arguments_are_refused_at_once(frames, options, error, message):
    with pytest.raises(error, match=message):
        daskbgi.foreground(frames, **options)


def test_a_first_frame_of_another_size_is_passed_over(frames):
    masks = daskbgi.foreground([GREY[:9], *frames], method="median")
    assert [int(mask.sum()) for mask in masks] == [6] * 5
    assert masks.skipped[0].reason == "some frames have another size"


def test_a_variance_may_have_any_name(frames, tmp_path):
    write_image(variance := tmp_path / "a::b [1].tif", np.zeros(GREY.shape, np.float32))
    assert next(daskbgi.foreground(frames, background=GREY, variance=variance)).sum() == 6


def test_a_damaged_still_is_named_and_skipped(frames, tmp_path):
    for number, frame in enumerate(frames):
        write_image(tmp_path / f"{number}.png", frame)
    (tmp_path / "3.png").write_bytes(b"broken")
    summary = daskbgi.foreground(tmp_path.glob("*.png"), tmp_path / "masks", method="median")
    assert summary["frames"] == 4
    assert [os.path.basename(one["source"]) for one in summary["skipped"]] == ["3.png"]


def test_the_command_takes_what_estimate_writes(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    synthetic.write_video("clip.mp4", scene)
    for line in (
        "estimate clip.mp4 -o empty.png --variance variance.tif --method mrf --param block=8",
        "foreground clip.mp4 -o given --background empty.png --variance variance.tif",
        "foreground clip.mp4 -o made --method mrf --param block=8 --json",
    ):
        done = CliRunner().invoke(main, line)
        assert done.exit_code == 0, done.output
    assert json.loads(done.stdout)["frames"] == len(scene)
    given, made = (
        [*map(iio.imread, sorted(tmp_path.glob(f"{n}/*.png")))] for n in ("given", "made")
    )
    assert np.array_equal(given, made)
    assert similarity(np.array(made) > 0, scene) > 0.7


def test_the_examples_in_the_docs(scene, tmp_path, monkeypatch, pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "foreground.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    synthetic.write_video("lobby.mp4", scene)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example, names)
    # Started from the background, MOG2 finds the people who are there in the very first frame.
    first, exact = names["masks"][0] > 0, scene.mask(0)
    assert (first & exact).sum() / (first | exact).sum() > 0.6
