import numpy as np
import pytest

import daskbgi
from daskbgi import synthetic
from daskbgi.segmentation.gaussian import Gaussian, agreeing_variance
from tests.segmentation.footage import similarity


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
    assert similarity(daskbgi.foreground(frames, model="gaussian", method=method), scene) > 0.9
    assert similarity(daskbgi.foreground(frames, model="gaussian", **moments), scene) < 0.7


def test_an_image_without_a_variance_copes_with_noise():
    scene = synthetic.scene("noise", 0, (72, 96), frames=60)
    frames = scene.array()
    assert (
        similarity(daskbgi.foreground(frames, model="gaussian", background=scene.truth), scene)
        > 0.75
    )
    quiet = np.zeros((72, 96))
    assert (
        similarity(
            daskbgi.foreground(frames, model="gaussian", background=scene.truth, variance=quiet),
            scene,
        )
        < 0.65
    )
