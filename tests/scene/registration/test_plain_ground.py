import numpy as np
import pytest

import daskbgi
from daskbgi.core.errors import InputError
from daskbgi.scene import survey
from daskbgi.scene.registration.plain_ground import lacks_scenery
from tests.scene.footage import COLUMNS, PHOTOS, ROWS, film, view
from tests.scene.registration.test_shake import errors

DOWN, ACROSS = np.mgrid[:ROWS, :COLUMNS].astype(np.float32)
VIGNETTE = 1 - ((DOWN - 50) ** 2 + (ACROSS - 90) ** 2) / 90_000


def places(count, seed=0):
    return np.random.default_rng(seed).uniform(0, (ROWS, COLUMNS), (count, 2))


def arena(things, size=1.5, ground=140, contrast=-60):
    """Paint round things on a plain ground. What leaves at one edge comes in at the other."""
    down, across = (
        np.exp(-0.5 * (((np.arange(side) - at[:, None] + side / 2) % side - side / 2) / size) ** 2)
        for at, side in zip(things.T, (ROWS, COLUMNS), strict=True)
    )
    return np.tile((ground + contrast * (down.T @ across).clip(0, 1)) * VIGNETTE, (3, 1, 1))


@pytest.mark.parametrize("ground, contrast", [(140, -60), (20, 150)], ids=["bright", "dark"])
@pytest.mark.parametrize("step", [0.3, 4])
def test_specks_that_drift_together_are_not_the_camera(step, ground, contrast):
    pictures = [arena(places(120) + step * n, 1.2, ground, contrast) for n in range(16)]
    scene = survey(*film(pictures, crowd=0))
    assert scene.warps is None and not scene.states.any()
    assert not scene.notes and not scene.warnings


@pytest.mark.parametrize("noise", [0, 1.5])
@pytest.mark.parametrize("exposure", [1, 0.88])
@pytest.mark.parametrize(
    "later",
    [places(0), places(30, seed=1), places(30) + 9, places(30)[places(30)[:, 0] < 60]],
    ids=["gone", "elsewhere", "a step aside", "half gone"],
)
def test_the_few_samples_in_which_resting_animals_have_left_are_kept(later, exposure, noise):
    pictures = [arena(places(30), 2.5)] * 14 + [exposure * arena(later, 2.5)] * 3
    scene = survey(*film(pictures, crowd=0, noise=noise))
    assert scene.warps is None and not scene.states.any() and not scene.notes


def test_a_covered_lens_over_an_arena_is_still_blank():
    pictures = [arena(places(30), 2.5)] * 10 + [arena(places(0), ground=8)] * 3
    scene = survey(*film(pictures, crowd=0))
    assert scene.states.tolist() == [0] * 10 + [-1] * 3 and list(scene.notes) == ["blank"]


def test_shake_over_a_plain_ground_is_taken_out():
    moves = np.random.default_rng(1).normal(0, 1.5, (16, 2))
    scene = survey(*film([arena(places(120) - move) for move in moves], crowd=0))
    assert not scene.states.any() and errors(scene, moves).max() < 0.1


@pytest.mark.parametrize("name", [*PHOTOS, "gravel", "grass", "brick", "camera", "text"])
def test_photographs_have_scenery(name):
    assert not lacks_scenery(film([view(name)], crowd=0)[0])


def test_the_wall_of_an_arena_is_scenery():
    wall = np.abs(np.hypot(DOWN - 60, ACROSS - 80) - 52) < 2
    assert lacks_scenery(film([arena(places(30))], crowd=0, clock=True)[0])
    assert not lacks_scenery(film([arena(places(30)) - 60 * wall], crowd=0)[0])


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "median"])
@pytest.mark.parametrize("name", ["slow-specks", "fast-specks"])
def test_drifting_specks_go_and_the_fibre_stays(real_data, name, method):
    case = real_data / "faults" / name
    result = daskbgi.estimate(case / "input.mp4", method=method)
    assert daskbgi.evaluate(result, case / "truth.png")["peps"] < 0.0005
    assert not result.info["warnings"]


@pytest.mark.slow
def test_a_real_pan_is_refused(real_data):
    with pytest.raises(InputError, match="moves throughout"):
        daskbgi.estimate(real_data / "containers" / "moving-camera.mp4")
