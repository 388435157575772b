import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from daskbgi.core.errors import UsageError
from daskbgi.core.frames import RGB, Colour, Frame, to_rgb
from daskbgi.methods.auto.params import AutoParams
from daskbgi.methods.blocks import join, split
from daskbgi.methods.mixing import lighting_gain, mix
from daskbgi.methods.params import build
from daskbgi.methods.pca import project
from daskbgi.store.parts import write_parts

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.integers(8, 40), st.integers(8, 60))
def test_batched_pca_matches_scikit_learn(seed, samples, features):
    rng = np.random.default_rng(seed)
    data = rng.normal(size=(3, samples, features)) * 40 * 0.5 ** np.arange(features) + 100
    scores, variances, total = project(data.astype(np.float32), 3)
    for location, rows in enumerate(data):
        reference = PCA(3, svd_solver="full").fit(rows)
        assert variances[location] == pytest.approx(reference.explained_variance_, rel=1e-2)
        assert total[location] == pytest.approx(rows.var(axis=0, ddof=1).sum(), rel=1e-3)
        ours, theirs = scores[location], reference.transform(rows)
        assert np.abs(ours @ ours.T - theirs @ theirs.T).max() < 1e-2 * total[location]


def test_pca_of_a_location_that_never_changes_is_zero():
    scores, variances, total = project(np.full((2, 5, 12), 7, np.float32), 4)
    assert not scores.any() and not variances.any() and not total.any()


@given(seeds, st.integers(1, 40), st.integers(1, 40), st.integers(1, 16))
def test_blocks_join_to_the_picture_they_were_cut_from(seed, rows, columns, block):
    picture = np.random.default_rng(seed).integers(0, 256, (3, rows, columns))
    assert np.array_equal(join(split(picture, block, 2)[..., 2:-2, 2:-2], rows, columns), picture)


@pytest.mark.parametrize(
    ("colour", "planes", "rgb"),
    [
        (Colour("bt601", False), (235, 128, 128), (255, 255, 255)),
        (Colour("bt601", False), (16, 128, 128), (0, 0, 0)),
        (Colour("bt601", True), (76, 85, 255), (254, 0, 0)),
        (Colour("bt709", False), (173, 42, 26), (0, 255, 1)),
    ],
)
def test_colour_bars_convert_to_rgb(colour, planes, rgb):
    converted = to_rgb([np.full((1, 1), level, np.uint8) for level in planes], colour)
    assert converted.ravel().tolist() == list(rgb)


@given(seeds, st.integers(1, 500), st.integers(1, 500), st.sampled_from([1, 8, 16]))
def test_frames_come_back_from_the_store_unchanged(seed, rows, columns, block):
    pixels = np.random.default_rng(seed).integers(0, 256, (2, 3, rows, columns), np.uint8)
    frames = [Frame(tuple(planes), RGB, time, time) for time, planes in enumerate(pixels)]
    (part,) = write_parts(frames, None, samples=500, block=block)
    layout = part.contents.layout
    bands = [np.stack(layout.unpack(chunk.read()), axis=1) for chunk in part.bands]
    assert layout.band_rows % block == 0
    assert np.array_equal(np.concatenate(bands, axis=2)[:, :, :rows, :columns], pixels)


def test_composition_is_the_weighted_mean_and_variance():
    rng = np.random.default_rng(0)
    samples = rng.integers(0, 256, (5, 3, 8, 12), np.uint8)
    weights = rng.integers(1, 256, (5, 4, 6), np.uint8)
    chunks = [(numbers, samples[numbers].swapaxes(0, 1)) for numbers in ([0, 3], [1, 2, 4])]
    sure = np.ones((4, 6), np.float32)
    band = mix(chunks, weights, np.ones((3, 4, 6)), sure, colour=RGB, factor=2, shape=(7, 11))
    full = np.broadcast_to(weights.repeat(2, 1).repeat(2, 2)[:, None], samples.shape)
    mean = np.average(samples, 0, full)
    variance = np.average((samples - mean) ** 2, 0, full)
    assert np.abs(band.image - np.moveaxis(mean, 0, -1)[:7, :11]).max() <= 0.501
    assert band.variance == pytest.approx(np.moveaxis(variance, 0, -1)[:7, :11], abs=0.1)


def test_samples_from_a_dimmer_light_are_composed_in_the_chosen_one():
    dim, weights = np.full((2, 3, 2, 2), 60, np.uint8), np.ones((2, 2, 2), np.uint8)
    gain = lighting_gain(weights, dim, dim * 2, np.full(2, 0.5))
    chunks = [([0, 1], dim.swapaxes(0, 1))]
    band = mix(chunks, weights, gain, gain[0], colour=RGB, factor=1, shape=(2, 2))
    assert (band.image == 120).all()


def test_parameters_are_read_as_people_type_them():
    assert build(AutoParams, {"Block": " 16 ", "candidates": 3}) == AutoParams(16, 3)
    with pytest.raises(UsageError, match="did you mean block"):
        build(AutoParams, {"blok": 8})
    with pytest.raises(UsageError, match="block must be a whole number"):
        build(AutoParams, {"block": "8.5"})
