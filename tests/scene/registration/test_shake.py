import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daskbgi.scene import register, relight, survey, warp
from tests.scene.footage import COLUMNS, PHOTOS, ROWS, film, view, with_van

CENTRE = np.array([ROWS / 2, COLUMNS / 2, 1])


def errors(scene, moves):
    """How far each sample's measured shift is from the true one, in preview pixels."""
    missed = scene.warps @ CENTRE - CENTRE[:2] + moves
    return np.linalg.norm(missed - np.median(missed, axis=0), axis=1)


def shaken(name, size, count=24):
    moves = np.random.default_rng(1).normal(0, size, (count, 2))
    return moves, [view(name, *move) for move in moves]


@pytest.mark.parametrize("name", PHOTOS)
@pytest.mark.parametrize("size", [0.15, 1, 3])
@pytest.mark.slow
def test_shake_is_measured_to_hundredths_of_a_pixel(name, size):
    moves, pictures = shaken(name, size)
    scene = survey(*film(pictures, clock=True))
    assert not scene.states.any() and not scene.warnings and not scene.notes
    assert np.median(errors(scene, moves)) < 0.03
    assert errors(scene, moves).max() < 0.1


def test_the_common_view_is_the_middle_of_the_shake():
    moves, _ = shaken("coffee", 1.5, 12)
    pictures = [view("coffee", *move) for move in [*moves, *-moves]]
    previews, times = film(pictures, crowd=0)
    aligned = register(previews, survey(previews, times))
    assert np.abs(aligned - view())[..., 6:-6, 6:-6].mean() < 2.5


@pytest.mark.parametrize("crowd, most", [(0.4, 0.05), (0.5, 0.1)])
def test_shake_behind_a_crowd(crowd, most):
    moves, pictures = shaken("astronaut", 1.5, 32)
    scene = survey(*film(pictures, crowd=crowd))
    assert not scene.states.any()
    assert np.quantile(errors(scene, moves), 0.85) < most


def test_shake_across_a_light_switch():
    moves, pictures = shaken("coffee", 1.5)
    scene = survey(*film(pictures, light=lambda n, picture: picture * (0.4 if n >= 14 else 1)))
    assert scene.states.tolist() == [0] * 14 + [1] * 10
    assert errors(scene, moves).max() < 0.1


def test_samples_smeared_by_a_jolt_count_less():
    moves, pictures = shaken("astronaut", 1.5, 12)
    pictures[4] = np.mean(
        [view("astronaut", *moves[4] + step) for step in np.linspace(-1, 1, 5)], 0
    )
    previews, times = film(pictures)
    scene = survey(previews, times)
    trust = relight(register(previews, scene), scene, 0)[1]
    assert 0 < trust[4] < 0.9 and (np.delete(trust, 4) == 1).all()


def test_rotation_is_taken_out():
    turns = np.random.default_rng(2).normal(0, 0.7, 8)
    previews, times = film([view("astronaut", turn=turn) for turn in [*turns, *-turns]], crowd=0)
    scene = survey(previews, times)
    measured = np.degrees(scene.warps[:8, 1, 0] - scene.warps[:8, 0, 1]) / 2
    assert measured == pytest.approx(turns, abs=0.08)


def test_steady_samples_keep_the_exact_identity():
    pictures = [view()] * 24
    pictures[5], pictures[17] = view("coffee", 0.4, -0.3), view("coffee", -3, 5)
    scene = survey(*film(pictures))
    moved = (scene.warps != np.eye(2, 3)).any(axis=(1, 2))
    assert np.flatnonzero(moved).tolist() == [5, 17]
    assert scene.warps[17, :, 2] == pytest.approx([3, -5], abs=0.05)


def test_shifts_by_whole_pixels_stay_whole():
    moves = np.random.default_rng(3).integers(-4, 5, (20, 2)) / 2
    scene = survey(*film([view("coffee", *move) for move in moves]), factor=2)
    assert (scene.warps * 2 % 1 == 0).all()
    assert errors(scene, moves).max() == 0


def test_a_fraction_of_a_pixel_at_full_size_is_steady():
    assert survey(*film(shaken("coffee", 0.07)[1]), factor=2).warps is None


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("step", [0.3, 1, 4])
def test_a_large_object_that_creeps_is_not_the_camera(plain, step):
    pictures = []
    for index in range(12):
        picture = np.full((3, ROWS, COLUMNS), 90, np.float32) if plain else view("rocket")
        left = 10 + int(step * index)
        picture[:, 35:85, left : left + 60] = view("astronaut", 0, -step * index)[
            :, 35:85, left : left + 60
        ]
        pictures.append(picture)
    scene = survey(*film(pictures, crowd=0))
    assert scene.warps is None and not scene.states.any()


def test_a_parked_van_changes_nothing():
    scene = survey(*film([with_van(view())] * 20 + [view()] * 4))
    assert scene.warps is None and scene.gains is None and not scene.states.any()


@given(
    st.integers(1, 30), st.integers(1, 30), st.integers(-40, 40), st.integers(-40, 40), st.randoms()
)
def test_whole_pixel_shifts_are_exact_and_edges_repeat(rows, columns, down, right, random):
    plane = np.frombuffer(random.randbytes(rows * columns), np.uint8).reshape(rows, columns)
    moved = warp(plane, np.array([[1.0, 0, down], [0, 1, right]]), (9, 12))
    index = np.ix_(
        (np.arange(9) + down).clip(0, rows - 1), (np.arange(12) + right).clip(0, columns - 1)
    )
    assert np.array_equal(moved, plane[index])


@pytest.mark.parametrize("shear", [0, 0.02])
def test_warp_follows_the_map_from_the_top_left_corner(shear):
    down, across = np.mgrid[:40, :50] + 0.5
    matrix = np.array([[1, shear, 1.3], [-shear, 1, -0.6]])
    moved = warp(np.round(3 * down + 2 * across).astype(np.uint8), matrix, (40, 50))
    expected = np.tensordot([3, 2] @ matrix, [down, across, np.ones_like(down)], 1)
    assert np.abs(moved - expected)[5:-6, 5:-5].max() < 2


def test_warp_keeps_a_line_sharp():
    plane = np.full((20, 20), 50, np.uint8)
    plane[:, 10] = 200
    assert warp(plane, np.array([[1, 0, 0], [0, 1, 0.25]]), (20, 20)).max() > 180
