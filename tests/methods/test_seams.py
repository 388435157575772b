import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from daskbgi.methods.mixing import PEDESTAL
from daskbgi.methods.seams import seam_gain


def levelled(weights, images):
    mixed = np.average(images, 0, np.broadcast_to(weights[:, None], images.shape))
    return (mixed + PEDESTAL) * seam_gain(weights, images) - PEDESTAL


@given(st.integers(0, 2**32 - 1), st.integers(1, 30), st.integers(1, 30))
def test_samples_that_agree_are_left_as_they_are_whatever_their_weights(seed, rows, columns):
    rng = np.random.default_rng(seed)
    images = rng.integers(0, 256, (1, 3, rows, columns), np.uint8).repeat(4, axis=0)
    weights = rng.integers(0, 256, (4, rows, columns), np.uint8)
    weights[0] |= 1
    assert np.abs(levelled(weights, images) - images[0]).max() < 0.01


def test_the_place_of_a_thing_leaves_no_edge_and_the_ground_keeps_its_own():
    images = np.full((2, 3, 40, 60), 100, np.uint8)
    images[1] += 16
    images[..., 50:] += 60
    weights = np.full((2, 40, 60), 255, np.uint8)
    weights[0, :, 10:25] = 0  # a thing stood there in the darker sample
    steps = np.diff(levelled(weights, images)[1, 20])
    assert np.abs(steps[:45]).max() < 1.5  # it was 8
    assert abs(steps[49] - 60) < 0.1


def test_an_edge_stays_if_no_sample_shows_both_of_its_sides():
    images = np.full((2, 3, 10, 20), 50, np.uint8)
    images[1] = 200
    weights = np.zeros((2, 10, 20), np.uint8)
    weights[0, :, :10] = weights[1, :, 10:] = 255
    assert np.allclose(seam_gain(weights, images), 1)
