import imageio.v3 as iio
import numpy as np
import pytest

import daskbgi
from benchmarks.masks import f_measure

pytestmark = pytest.mark.slow


def test_masks_of_real_footage_beat_subsense(real_data, tmp_path):
    scores = []
    for truths in (real_data / "masks").glob("*/truth"):
        daskbgi.foreground(truths.parent / "input.mp4", tmp_path / "masks")
        scores.append(f_measure(tmp_path / "masks", truths))
    assert sum(scores) / len(scores) >= 0.87


def test_a_passing_cloud_marks_little(real_data):
    shares = [mask.mean() for mask in daskbgi.foreground(real_data / "hard/lighting/input.mp4")]
    assert 0.005 < max(shares) <= 0.05


def test_people_who_stand_on_one_spot_stay_marked(real_data):
    shares = [mask.mean() for mask in daskbgi.foreground(real_data / "hard/queue/input.mp4")]
    assert sorted(shares)[len(shares) // 3] > 0.05


def test_deep_thermal_stills_give_solid_objects(real_data):
    case = real_data / "faults/thermal-16-bit"
    frames = np.array([iio.imread(path) for path in sorted(case.glob("input/*.png"))], int)
    warm = np.abs(frames - iio.imread(case / "truth16.png")) > 40
    masks = np.stack(list(daskbgi.foreground(case / "input")))
    assert (masks & warm).sum() / (masks | warm).sum() > 0.8


@pytest.mark.parametrize("samples", [56, 64])
def test_leaves_are_background_even_if_the_picture_shows_one_gust(real_data, tmp_path, samples):
    case = real_data / "masks/fall"
    daskbgi.foreground(case / "input.mp4", tmp_path / "masks", samples=samples)
    assert f_measure(tmp_path / "masks", case / "truth") > 0.93
