from functools import cache

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from daskbgi import synthetic
from tests.timeseries.making import opened, series, still

ROWS, COLUMNS, MARGIN = 120, 160, 40


@cache
def world(seed):
    return synthetic.scene(
        "walkers", seed, (ROWS + 2 * MARGIN, COLUMNS + 2 * MARGIN), frames=2
    ).truth


def aimed(down=0.0, across=0.0, seed=1):
    moved = ndimage.shift(world(seed).astype(float), (-down, -across, 0), order=3)
    return moved[MARGIN:-MARGIN, MARGIN:-MARGIN].round().clip(0, 255).astype(np.uint8)


def daily(folder, pictures, first=0):
    for day, picture in enumerate(pictures, first):
        still(folder / "in", 24 * day + 12, picture)
    series(folder / "in", folder / "s.zarr")
    return opened(folder / "s.zarr")


def error(picture, truth):
    return float(np.abs(picture - truth)[8:-8, 8:-8].mean())


def test_a_bump_is_taken_out_and_its_border_is_unsure(tmp_path):
    data = daily(tmp_path, [aimed(), aimed(), aimed(2, -3)])
    assert data.view.values.tolist() == [0, 0, 0]
    assert np.array_equal(data.background[1], aimed())
    assert error(data.background[2], aimed()) == 0
    sure = data.confidence[2].values > 0
    assert sure[2:, :-3].all() and not sure[:2].any() and not sure[:, -3:].any()


@pytest.mark.slow
def test_a_slow_drift_does_not_add_up(tmp_path):
    pictures = [aimed(0.05 * day, 0.15 * day) for day in range(24)]
    data = daily(tmp_path, pictures)
    assert error(data.background[-1], aimed()) < 0.2 * error(pictures[-1].astype(float), aimed())


@pytest.mark.parametrize("other", [{"across": 15}, {"down": 35, "across": 38}, {"seed": 2}])
def test_a_re_aimed_camera_starts_a_view_and_may_return(other, tmp_path):
    data = daily(tmp_path, [aimed(), aimed(**other), aimed(**other), aimed(1, 1)])
    assert data.view.values.tolist() == [0, 1, 1, 0]
    assert np.array_equal(data.background[2], aimed(**other))
    assert error(data.background[3], aimed()) == 0


def test_fog_darkness_and_infrared_start_no_view(tmp_path):
    infrared = (255 - aimed().mean(axis=2, keepdims=True).repeat(3, axis=2)).astype(np.uint8)
    fog = (0.02 * aimed() + 200).astype(np.uint8)
    data = daily(tmp_path, [aimed(), fog, aimed() // 30, infrared, aimed()])
    assert data.view.values.tolist() == [0] * 5


def test_a_view_that_was_first_seen_in_haze_is_found_out_later(tmp_path):
    hazy = (0.25 * aimed(seed=2) + 120).astype(np.uint8)
    data = daily(tmp_path, [aimed(), hazy, aimed(seed=2)])
    assert data.view.values[[0, 2]].tolist() == [0, 1]


@pytest.mark.slow
def test_later_runs_keep_the_pose_without_the_old_footage(tmp_path):
    daily(tmp_path, [aimed()], first=5)
    next((tmp_path / "in").iterdir()).unlink()
    daily(tmp_path, [aimed(3, 2), aimed(seed=2)], first=6)
    data = daily(tmp_path, [aimed(-2, 1)], first=4)
    assert data.view.values.tolist() == [0, 0, 0, 1]
    assert [error(picture, aimed()) for picture in data.background[:3]] == [0, 0, 0]


@pytest.mark.slow
def test_a_real_camera_keeps_one_view_through_day_night_and_a_bump(real_data, tmp_path):
    files = sorted(real_data.glob("days/site/*/*.jpg"))[:144:4]
    for name, shift in (("steady", 0), ("bumped", 12)):
        for file in files:
            left = shift * (file.parent != files[0].parent)
            (folder := tmp_path / name / file.parent.name).mkdir(parents=True, exist_ok=True)
            Image.open(file).crop((left, 0, left + 940, 720)).save(folder / f"{file.stem}.bmp")
        assert series(tmp_path / name, tmp_path / f"{name}.zarr", "12h")["views"] == 1
    steady, bumped = (opened(tmp_path / f"{n}.zarr").background[-1] for n in ("steady", "bumped"))
    assert error(bumped[:, 16:], steady[:, 16:]) < 0.4 * error(
        steady.values[:, 12:], steady.values[:, :-12]
    )
