"""What users are promised for a whole day out of doors, on generated days."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image

import daskbgi
from daskbgi import synthetic
from daskbgi.methods import NAMES
from daskbgi.synthetic.actors import cover

pytestmark = pytest.mark.slow

SIZE, FRAMES = (120, 160), 72
every_day = pytest.mark.parametrize("name", synthetic.DAYS)
few_and_many = pytest.mark.parametrize("samples", [8, "all"])


@cache
def filmed(name, seed=0):
    day = synthetic.day(name, seed, SIZE, frames=FRAMES)
    return day, day.array(), np.array(day.conditions)


@cache
def estimated(name, samples=None, method="auto", seed=0):
    return daskbgi.estimate(filmed(name, seed)[1], samples=samples, method=method)


def strays(image, frames):
    """The share of a picture whose colour none of the frames, nor their median, shows there."""
    pictures = [image, *frames, np.median(frames, axis=0).astype(np.uint8)]
    ours, *theirs = (np.asarray(Image.fromarray(one).reduce(4), int) for one in pictures)
    return np.mean(np.abs(theirs - ours).max(axis=3).min(axis=0) > 20)


def edges(image):
    """The mean step from pixel to pixel below the sky, which fog and blur lessen."""
    return np.abs(np.diff(image[SIZE[0] // 3 :].astype(float), axis=1)).mean()


def alarms(result, glimpsed=False):
    """The warnings about the footage.

    Methods without relighting are rightly unsure of a day, and so is any that only glimpsed it.
    """
    unsure = glimpsed or result.info["settings"]["method"] != "auto"
    return [line for line in result.info["warnings"] if not (unsure and "is uncertain" in line)]


def check_states(name, samples, method, seed=0):
    day, _, conditions = filmed(name, seed)
    result = estimated(name, samples, method, seed)
    assert [state["label"] for state in result.info["states"]] == ["day", conditions[0]]
    # Only two of eight samples of a foggy day are clear.
    assert result.label == "day" and not alarms(result, (name, samples) == ("foggy", 8))
    for state in result.info["states"]:
        for first, last in state["spans"]:
            seen = set(conditions[round(first * day.rate) : round(last * day.rate) + 1])
            assert {"day" if one == "fog" else one for one in seen} <= {state["label"], "twilight"}


@every_day
@few_and_many
def test_day_and_night_are_two_labelled_states_of_one_view(name, samples):
    check_states(name, samples, "auto")


@pytest.mark.parametrize("method", sorted(set(NAMES) - {"auto"}))
@pytest.mark.parametrize("name, samples", [("floodlit", 8), ("infrared", 24)])
def test_every_method_gets_those_states_and_shows_the_day(name, samples, method):
    check_states(name, samples, method)
    _, frames, conditions = filmed(name)
    assert strays(estimated(name, samples, method).image, frames[conditions == "day"]) < 0.01


@pytest.mark.parametrize("name, seed", [("foggy", 1), ("floodlit", 2)])
def test_lights_that_are_easily_mistaken(name, seed):
    check_states(name, None, "median", seed)


def test_hundreds_of_samples_give_the_same_states():
    frames = synthetic.day("floodlit", 1, (72, 96), frames=500).array()
    result = daskbgi.estimate(frames, samples="all", method="median")
    assert [state["label"] for state in result.info["states"]] == ["day", "night"]
    assert not alarms(result)


@every_day
@few_and_many
def test_the_main_picture_is_clear_daylight(name, samples):
    _, frames, conditions = filmed(name)
    image, clear = estimated(name, samples).image, frames[conditions == "day"]
    assert strays(image, clear) < 0.01
    assert edges(image) > 0.8 * edges(np.median(clear, axis=0))


@every_day
def test_the_night_picture_has_only_the_colours_of_the_night(name):
    _, frames, conditions = filmed(name)
    night = estimated(name, "all").states[1]
    assert strays(night.image, frames[conditions == conditions[0]]) < 0.01


def removed(name, seed):
    """Tell for each standing object that clear daylight ever shows gone whether it was removed."""
    day, _, conditions = filmed(name, seed)
    image, empty = estimated(name, seed=seed).image.astype(float), np.median(day.truths, axis=0)
    clear = np.flatnonzero(conditions == "day")
    for actor in day.standing:
        there = [index for index in clear if actor.place(index, SIZE)]
        if len(there) < len(clear):
            mask = cover([actor], there[0], SIZE)
            kept = np.median([replace(day, actors=[actor]).frame(n) for n in there[::3]], axis=0)
            yield np.abs(image - empty)[mask].mean() < 0.4 * np.abs(kept - empty)[mask].mean()


def test_standing_objects_are_removed():
    gone = [one for name in synthetic.DAYS for seed in (0, 1) for one in removed(name, seed)]
    assert len(gone) >= 18 and np.mean(gone) >= 0.9


def test_white_cars_that_come_and_go_are_not_the_lamps_of_a_night():
    rng = np.random.default_rng(0)
    ground = rng.integers(55, 95, (SIZE[0] // 4, SIZE[1] // 4, 3)).repeat(4, 0).repeat(4, 1)
    frames = np.array([ground] * 7, np.uint8)
    for place in range(6):
        frames[np.arange(7) != place, 50:66, 10 + 24 * place : 24 + 24 * place] = 240
    assert daskbgi.estimate(frames, method="median").label == "day"
    frames[:] = frames[-1]
    assert daskbgi.estimate(frames, method="median").label == "night"


@pytest.mark.parametrize("seed", [0, 1])
def test_a_floodlit_night_is_a_night_without_its_day(seed):
    _, frames, conditions = filmed("floodlit", seed)
    assert daskbgi.estimate(frames[conditions == "night"], method="median").label == "night"


@pytest.mark.parametrize("name", ["whole-day", "light-switch-parked"])
def test_no_passing_shadow_or_tint_is_left_where_the_light_repeats(name):
    scene = synthetic.scene(name, 1, SIZE, frames=120)
    image = daskbgi.estimate(scene.array(), states=False).image.astype(int)
    assert min(np.mean(np.abs(image - truth).max(axis=2) > 25) for truth in scene.truths) < 0.002
