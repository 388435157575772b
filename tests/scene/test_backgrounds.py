"""Each kind of scene, from frames to the background."""

import numpy as np
import pytest
from PIL import Image

import daskbgi
from daskbgi.core.errors import InputError
from daskbgi.scene import same_view
from tests.scene.footage import film, infrared, view, with_van

DAY = view("astronaut")


def estimate(pictures, **options):
    return daskbgi.estimate(film(pictures, **options)[0].transpose(0, 2, 3, 1))


def wrong(image, truth):
    """The share of pixels that are visibly wrong."""
    return np.mean(np.abs(image - truth.transpose(1, 2, 0)).mean(axis=2) > 15)


@pytest.mark.slow
def test_a_shaking_camera_gives_a_sharp_picture():
    moves = np.random.default_rng(0).normal(0, 1.5, (12, 2))
    result = estimate([view("astronaut", *move) for move in [*moves, *-moves]])
    assert (
        wrong(result.image, DAY)
        < 0.02
        < wrong(view("astronaut", 0.25, 0.25).transpose(1, 2, 0), DAY)
    )
    assert not result.info["warnings"]


def test_a_light_switch_gives_each_state_its_own_background():
    result = estimate([DAY] * 24, light=lambda n, picture: picture * (0.45 if n >= 13 else 1))
    assert wrong(result.image, DAY) < 0.002
    assert [state["samples"] for state in result.info["states"]] == [13, 11]
    assert wrong(result.states[1].image, DAY * 0.45) < 0.002


def test_drift_leaves_no_patches():
    gains = np.linspace(0.6, 1, 25)
    result = estimate([DAY] * 25, light=lambda n, picture: picture * gains[n])
    assert wrong(result.image, DAY * 0.8) < 0.002


def test_the_day_is_shown_though_the_night_is_longer():
    result = estimate([DAY] * 32, light=lambda n, p: p if 12 <= n < 21 else infrared(p))
    assert wrong(result.image, DAY) < 0.005


def test_a_van_that_leaves_only_after_the_lights_are_dimmed():
    pictures = [with_van(DAY, textured=False)] * 20 + [DAY] * 12
    result = estimate(pictures, crowd=0, light=lambda n, p: p * (0.55 if n >= 20 else 1))
    assert wrong(result.image, DAY) < 0.01


def test_a_reaimed_camera_gives_the_longer_view_and_says_so():
    result = estimate([view("astronaut", 4, 25)] * 10 + [DAY] * 14)
    assert wrong(result.image, DAY) < 0.002
    assert any("another view" in warning for warning in result.info["warnings"])


def test_a_pan_is_refused():
    with pytest.raises(InputError, match="moves throughout"):
        estimate([view("astronaut", 0, right) for right in range(-40, 40, 5)])


def test_a_clock_does_no_harm_to_the_rest():
    result = estimate([DAY] * 24, clock=True)
    assert wrong(result.image[14:104], DAY[:, 14:104]) < 0.001


def test_darkness_alone_still_gives_a_picture():
    assert estimate([DAY * 0] * 6, crowd=0, noise=0).image.max() == 0


@pytest.mark.parametrize("name", ["Foliage", "Snellen", "PeopleAndFoliage", "Board"])
@pytest.mark.parametrize("samples", [6, 100])
def test_real_leaves_and_people_are_all_kept(real_data, name, samples):
    info = daskbgi.estimate(real_data / "sbi" / name / "input.mp4", samples=samples).info
    assert [state["samples"] for state in info["states"]] == [info["read"]["samples"]]


def test_real_sun_and_cloud_are_two_states_of_one_view(real_data):
    case = real_data / "hard" / "lighting"
    sun, cloud = (state.image for state in daskbgi.estimate(case / "input.mp4").states[:2])
    for image, truth in ((sun, "truth.png"), (cloud, "truth-2.png")):
        assert (
            daskbgi.evaluate(image, np.array(Image.open(case / truth).convert("RGB")))["age"] < 10
        )
    assert same_view(sun, cloud)


@pytest.mark.parametrize("end", [None, 2])
def test_the_real_moving_camera_is_refused_and_the_shaking_one_is_not(real_data, end):
    clips = real_data / "containers"
    with pytest.raises(InputError, match="moves throughout"):
        daskbgi.estimate(clips / "moving-camera.mp4", end=end, samples=24)
    # Few samples may see the road in the tree's shadow so rarely that it is called uncertain.
    warnings = daskbgi.estimate(clips / "shaking-camera.mp4", end=end, samples=24).info["warnings"]
    assert not [warning for warning in warnings if "of the picture is uncertain" not in warning]
    assert daskbgi.estimate(clips / "shaking-camera.mp4", end=end).confidence.mean() > 0.8
