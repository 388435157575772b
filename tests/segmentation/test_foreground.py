import json
import os
import re

import dask.array as da
import imageio.v3 as iio
import numpy as np
import pytest
from click.testing import CliRunner

import daskbgi
from daskbgi import InputError, UsageError, synthetic
from daskbgi.cli import main
from daskbgi.io.pictures import write_image
from tests.segmentation.footage import GREY, bars, similarity


def test_dask_arrays_and_windows(frames):
    masks = daskbgi.foreground(da.from_array(frames, (2, -1, -1, -1)), background=GREY, start=0.08)
    assert np.array_equal(next(masks), frames[2, ..., 0] > 100) and masks.time == 0.08
    assert len(list(masks)) == 2


@pytest.mark.parametrize("model", ["auto", "gaussian"])
@pytest.mark.parametrize("white", [True, 1, np.uint8(1), np.uint8(255), 1.0])
def test_what_is_ignored_is_never_marked(frames, model, white):
    frames[:, 16:20, 24:29] = 250
    ignored = np.zeros(GREY.shape[:2], type(white))
    ignored[12:, 15:] = white
    masks = daskbgi.foreground(frames, background=GREY, ignore=ignored, model=model)
    assert np.array_equal(list(masks), bars()[..., 0] > 100)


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
        ({"model": "mog2"}, UsageError, "auto or gaussian"),
        ({"ignore": GREY[1:]}, InputError, "mask to ignore is 31 x 20"),
        ({"ignore": "none.png"}, InputError, "none.png"),
        ({"threshold": np.nan}, UsageError, "threshold"),
        ({"learning_rate": 2}, UsageError, "learning rate"),
    ],
)
def test_bad_arguments_are_refused_at_once(frames, options, error, message):
    with pytest.raises(error, match=message):
        daskbgi.foreground(frames, **options)


def test_a_first_frame_of_another_size_is_passed_over():
    masks = daskbgi.foreground([GREY[:9], *bars(17)[::4]], method="median")
    assert [int(mask.sum()) for mask in masks] == [24] * 5
    assert masks.skipped[0].reason == "some frames have another size"


def test_a_variance_may_have_any_name(frames, tmp_path):
    write_image(variance := tmp_path / "a::b [1].tif", np.zeros(GREY.shape, np.float32))
    assert next(daskbgi.foreground(frames, background=GREY, variance=variance)).sum() == 24


def test_a_damaged_still_is_named_and_skipped(frames, tmp_path):
    for number, frame in enumerate(frames):
        write_image(tmp_path / f"{number}.png", frame)
    (tmp_path / "3.png").write_bytes(b"broken")
    summary = daskbgi.foreground(tmp_path.glob("*.png"), tmp_path / "masks", method="median")
    assert summary["frames"] == 4
    assert [os.path.basename(one["source"]) for one in summary["skipped"]] == ["3.png"]


@pytest.mark.slow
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


@pytest.mark.slow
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
