"""Floors on the default method's quality, a little under what docs/benchmarks.md reports."""

import dask.array as da
import numpy as np
import pytest
import skimage.data

import daskbgi
from daskbgi import synthetic
from daskbgi.metrics import grey_error, nearest_pair


def peps(result, *truths):
    return 100 * daskbgi.evaluate(result, *truths)["peps"]


class Rendered:
    """A scene as an array that renders only the frames that are read."""

    def __init__(self, scene):
        self.scene, self.dtype, self.ndim = scene, np.dtype("uint8"), 4
        self.shape = (len(scene), *scene.truth.shape)

    def __getitem__(self, key):
        return np.stack([self.scene.frame(n) for n in range(len(self.scene))[key[0]]])[:, *key[1:]]


def lazily(scene):
    frames = Rendered(scene)
    return da.from_array(frames, (1, -1, -1, -1), meta=np.empty((0,) * 4, np.uint8), name=False)


@pytest.mark.parametrize("photograph", [False, True])
@pytest.mark.parametrize("name", synthetic.NAMES)
@pytest.mark.slow
def test_every_kind_of_generated_scene(name, photograph):
    scene = synthetic.scene(name, 7, background=skimage.data.coffee() if photograph else None)
    assert peps(daskbgi.estimate(lazily(scene)), *scene.truths) < 1.5


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.slow
def test_a_block_parked_on_a_plain_wall_goes(level):
    frames = np.full((20, 96, 128, 3), level, np.uint8)
    frames[:15, 30:60, 40:75] = 255 - level if level != 128 else 40
    assert (daskbgi.estimate(frames).image == level).all()


def test_a_glimpse_of_the_background_earns_a_second_round():
    street = synthetic.scene("walkers", 1).truth
    frames = np.stack([street[::2, ::2]] * 470)
    frames[:196, 40:90, 50:110] = frames[205:, 40:90, 50:110] = (200, 30, 40)
    result = daskbgi.estimate(frames)
    assert result.info["read"]["rounds"] > 1 and result.info["read"]["samples"] < 100
    assert peps(result, street[::2, ::2]) == 0


def test_the_empty_scene_keeps_its_own_exposure():
    room = synthetic.scene("walkers", 2).truth * 0.75
    frames = np.stack([room] * 48)
    frames[10:, 60:220, 140:190] = 15
    frames[10:] *= 1.15  # the camera opens up for the dark figure
    result = daskbgi.estimate(frames.round().astype(np.uint8))
    assert np.abs(result.image - room).mean() < 1.5


@pytest.mark.parametrize(("folder", "most_peps", "most_age"), [("sbi", 0.4, 1.5), ("hard", 1, 3.5)])
def test_real_footage(real_data, folder, most_peps, most_age):
    scores, wrong, doubted = [], 0, 0
    for case in sorted((real_data / folder).iterdir()):
        (footage,), truths = case.glob("input*"), sorted(case.glob("truth*.png"))
        result = daskbgi.estimate(footage)
        scores.append(daskbgi.evaluate(result, *truths))
        errors = grey_error(*nearest_pair(result.image, *truths)).ravel() > 20
        wrong += errors.sum()
        doubted += errors[np.argsort(result.confidence.ravel())[: errors.size // 20]].sum()
    assert 100 * np.mean([score["peps"] for score in scores]) < most_peps
    assert np.mean([score["age"] for score in scores]) < most_age
    assert doubted > (0.8 if folder == "sbi" else 0.3) * wrong
