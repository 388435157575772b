"""What both published methods must do, and the modules that they share."""

from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn
from skimage import data

import daskbgi
from daskbgi import methods, synthetic
from daskbgi.core.sampling import EVERY_FRAME, Footage
from daskbgi.methods import bursts, edges
from daskbgi.methods.candidates import assemble
from daskbgi.methods.spectrum import dct_energy
from tests.methods.published import clip_of, flat_candidates, noisy, run, texture

both = pytest.mark.parametrize("name", ["multipath", "mrf"])


@both
@pytest.mark.parametrize("look", ["flat", "textured"])
@pytest.mark.parametrize("stay", [slice(0, 350), slice(100, 450), slice(50, 400)])
@pytest.mark.slow
def test_an_object_that_stands_for_350_of_450_frames_is_removed(name, look, stay):
    truth = data.coffee()[::5, ::6][:80, :96]
    frames = np.repeat(truth[None], 450, axis=0)
    frames[stay, 21:59, 27:61] = (30, 200, 220) if look == "flat" else texture(1, 38, 34)
    result = daskbgi.estimate(noisy(frames, 2), method=name)
    assert daskbgi.evaluate(result, truth)["eps"] == 0
    assert result.variance[25:55, 30:58].mean() == pytest.approx(4, rel=0.2)


@both
@given(st.integers(1, 20), st.integers(1, 40), st.integers(1, 40), st.sampled_from([4, 7, 16]))
def test_a_still_picture_of_any_size_comes_back_exactly(name, samples, rows, columns, block):
    truth = texture(0, rows, columns)
    picture = run(name, [truth] * samples, height=block, block=block)
    assert np.array_equal(picture.image, truth)
    assert picture.variance.shape == truth.shape and picture.variance.max() < 0.1
    assert np.allclose(picture.confidence, samples / (samples + 1))


@both
@given(st.integers(0, 99), st.lists(st.booleans(), min_size=1, max_size=24))
def test_chaos_gives_a_valid_picture(name, seed, follows):
    frames = np.random.default_rng(seed).integers(0, 256, (len(follows), 11, 14, 3))
    picture = run(name, frames, follows=follows, block=4)
    assert ((picture.confidence > 0) & (picture.confidence <= 1)).all()
    # Each block is the mean of the samples that are said to be behind it.
    behind = picture.choices.labels[:, 1, 2] == picture.choices.chosen[1, 2]
    members = frames[behind, 4:8, 8:12]
    assert np.abs(picture.image[4:8, 8:12] - members.mean(axis=0)).max() <= 0.51
    assert np.allclose(picture.variance[4:8, 8:12], members.var(axis=0), rtol=2e-3, atol=0.1)


@both
def test_the_picture_does_not_depend_on_the_tiling(name):
    frames = synthetic.scene("crowd-fast", 3, (70, 90), frames=60).array()
    whole, banded = run(name, frames, block=7), run(name, frames, height=14, block=7)
    assert np.array_equal(whole.image, banded.image)
    assert np.array_equal(whole.choices.labels, banded.choices.labels)


@both
@pytest.mark.parametrize("samples", [1, 2, 40])
def test_any_budget_is_kept(name, samples):
    scene = synthetic.scene("walkers", 1, (48, 64), frames=120)
    result = daskbgi.estimate(scene.array(), method=name, samples=samples)
    assert result.info["read"]["samples"] == samples
    assert daskbgi.evaluate(result, scene.truth)["peps"] < (0.04 if samples == 40 else 0.4)


@both
def test_every_parameter_is_checked_and_documented(name, pytestconfig):
    page = (pytestconfig.rootpath / "docs" / "methods.md").read_text("utf-8")
    for field in fields(methods.load(name).params):
        assert f"`{field.name}`" in page
        with pytest.raises(daskbgi.UsageError, match=field.name):
            daskbgi.estimate(texture(0)[None], method=name, params={field.name: -2})


@both
def test_quality_floor_on_real_footage(name, real_data):
    errors = [
        daskbgi.evaluate(
            daskbgi.estimate(next(case.glob("input*")), method=name, states=False),
            case / "truth.png",
        )["peps"]
        for case in sorted((real_data / "sbi").iterdir())
    ]
    assert len(errors) == 14 and np.mean(errors) < 0.02


def test_short_clips_are_read_whole_and_long_ones_in_bursts():
    assert bursts.request(Footage(240, 320, 1000, 40, 25), None, 8) == EVERY_FRAME
    hour = Footage(1080, 1920, 90_000, 3600, 25)
    request = bursts.request(hour, None, 8)
    assert (request.size(hour), request.burst) == (120, 8)
    assert (request.places[0], request.places[-1]) == (0, 1)
    assert len(bursts.request(hour, 16, 8).places) == 8
    assert bursts.request(Footage(4320, 7680, 900, 36, 25), None, 4).size(hour) == 32


def test_dct_energy_matches_scipy():
    patch = np.random.default_rng(0).uniform(0, 255, (3, 8, 16))
    sizes = np.abs(dctn(patch, axes=(1, 2), norm="ortho"))
    assert dct_energy(patch) == pytest.approx(sizes.sum() - sizes[:, 0, 0].sum(), rel=1e-4)


def test_dct_energy_leaves_out_the_highest_frequencies():
    finest = np.cos(np.pi * 7 * (np.arange(8) + 0.5) / 8)
    checks = (100 + 40 * np.outer(finest, finest))[None]
    assert dct_energy(checks) == pytest.approx(160, abs=0.01)
    assert dct_energy(checks, 0.75) == pytest.approx(0, abs=0.01)


def test_borders_compare_the_lines_that_touch():
    candidates = flat_candidates([[{10: 1}, {30: 2, 90: 1}], [{15: 1}, {0: 1}]])
    candidates.means[0, :, :, -1] = 20
    table = edges.borders(candidates, edges.discontinuity)
    above, right, _, left = range(4)
    assert table[0, left].tolist() == [10, 70]
    assert table[2, right, 0] == 70
    assert table[0, above, 0] == 5
    assert not table[-1].any()


def test_dissimilarity_sees_hue_and_not_brightness():
    red, dim_red, green = np.array([[255, 0, 0], [127, 0, 0], [0, 255, 0]])[:, None, :, None]
    assert edges.dissimilarity(red, dim_red) == pytest.approx(0, abs=1e-3)
    assert edges.dissimilarity(red, green) == pytest.approx(1, abs=1e-2)


def test_an_outline_counts_against_the_block_that_holds_it():
    candidates = flat_candidates([[{100: 8, 101: 2}]])
    candidates.means[0, :, :, 2:] = 160
    assert edges.outlines(candidates).tolist() == [[[0, -60]]]


def test_confidence_falls_only_where_a_likely_rival_differs():
    candidates = flat_candidates([[{100: 9, 105: 10}]])
    candidates.means[1, :, 0] = 200
    picture = assemble(candidates, np.zeros((1, 1), int), np.zeros((1, 1, 2)), clip_of(19, 4, 4))
    assert np.allclose(picture.confidence[0], 0.5 * 0.9)
    assert np.allclose(picture.confidence[1:], 0.95)
