import numpy as np
import pytest

from daskbgi.scene.registration.warping import Box, project, square, warp, warp_each

MAPS = {
    "shift": [[1, 0, 2.3], [0, 1, -1.6]],
    "slight turn": [[1.002, 0.006, 0.4], [-0.006, 0.998, 1.1]],
    "slight perspective": [[1, 0.002, 0.4], [-0.002, 1, 1.1], [1e-5, -1e-5, 1]],
    "turn": [[1, 0.05, -1], [-0.05, 1, 2]],
}


def waves(rows, columns):
    return 128 + 50 * np.sin(rows / 2.5) + 50 * np.cos(columns / 3)


@pytest.mark.parametrize("kind", [np.uint8, np.float32])
@pytest.mark.parametrize("name", MAPS)
def test_a_warp_shows_what_lies_at_the_mapped_places(name, kind):
    matrix, shape = np.array(MAPS[name]), (53, 71)
    centres = np.indices(shape) + 0.5
    plane = waves(*centres).round().astype(kind)
    places = project(matrix, np.r_[centres.reshape(2, -1), [np.ones(plane.size)]])
    exact = waves(*places.reshape(2, *shape))
    first, second = warp(np.stack([plane, 255 - plane]), matrix, shape)
    assert first.dtype == kind and np.array_equal(first, warp(plane, matrix, shape))
    assert np.abs(first - exact)[8:-8, 8:-8].max() < (5 if name == "turn" else 2.5)
    assert np.abs(255.0 - second - first).max() <= 1


@pytest.mark.parametrize("shift", [(-40.5, 0.2), (0.3, 90.7), (33.3, -70.1), (0.999, -0.001)])
def test_edges_repeat_however_far_a_plane_is_shifted(shift):
    plane = np.full((5, 9), 77, np.uint8)
    assert np.array_equal(warp(plane, np.c_[np.eye(2), shift], plane.shape), plane)


def test_a_missing_value_spoils_only_its_neighbours():
    plane = np.ones((40, 40), np.float32)
    plane[20, 20] = np.nan
    assert 0 < np.isnan(warp(plane, np.array(MAPS["shift"]), plane.shape, sharp=True)).sum() <= 16


def test_boxes_overlap_where_both_have_pixels():
    one, other = Box(2, 3, 4, 5), Box(5, 0, 9, 5)
    assert one.overlap(other) == Box(5, 3, 1, 2) and one.overlap(Box(6, 3, 4, 5)) is None
    assert one.overlap(other).within(one) == np.s_[3:4, 0:2]


@pytest.mark.parametrize("kind", [np.uint8, np.float32])
def test_samples_warped_together_are_as_when_warped_alone(kind):
    rng = np.random.default_rng(0)
    maps = np.array([square(np.array(one)) for one in MAPS.values()] + [np.eye(3)] * 4)
    maps[-4:, :2, 2] = [(3, -2), (0.25, 7), (-20.5, 0.1), (0, 0)]
    pictures = rng.integers(0, 256, (len(maps), 3, 37, 50)).astype(kind)
    alone = [warp(*pair, (35, 60)) for pair in zip(pictures, maps, strict=True)]
    assert np.allclose(warp_each(pictures, maps, (35, 60)), alone, atol=1e-3)
    assert np.array_equal(alone[-4][:, :34, 2:52], pictures[-4][:, 3:])
