import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daskbgi.methods import mrf
from daskbgi.methods.contract import Tile
from daskbgi.methods.mrf import field, representatives
from daskbgi.methods.mrf.params import MrfParams
from tests.methods.published import clip_of, flat_candidates, noisy, run, texture, tiles_of


def collect(frames, **params):
    return representatives.collect(tiles_of(frames)[0], MrfParams(**{"t2": 5, "noise": 1} | params))


def calibrated(frames, follows=None, **params):
    (tile,), params = tiles_of(frames, follows=follows), MrfParams(**params)
    return mrf.calibrate([representatives.successive_differences(tile, params)], tile.clip, params)


@given(st.integers(0, 99))
def test_correlation_is_pearsons(seed):
    one, other = np.random.default_rng(seed).uniform(0, 255, (2, 1, 64))
    expected = np.corrcoef(one, other)[0, 1]
    assert representatives.correlation(one, other, 0) == pytest.approx(expected, abs=1e-6)


def test_flat_blocks_correlate():
    one, other = np.random.default_rng(0).normal(100, 1, (2, 1, 256))
    assert representatives.correlation(one, other, 0) < 0.2
    assert representatives.correlation(one, other, 3) > 0.85
    assert representatives.correlation(one * 0, other * 0 + 9, 0) == pytest.approx(1)


@pytest.mark.parametrize("grey", [True, False])
def test_representatives_hold_the_mean_variance_and_weight_of_their_blocks(grey):
    order = np.array([1] * 10 + [0] * 25 + [1] * 5)
    frames = noisy(np.stack([texture(0), texture(1)])[order], 2)
    found = collect(frames, grey=grey)
    assert found.weights[0, 0, :3].tolist() == [25, 15, 0]
    assert np.array_equal(found.labels[:, 0, 0], order)
    for slot in (0, 1):
        members = np.moveaxis(frames[order == slot], -1, 1)
        assert np.abs(found.means[slot] - members.mean(axis=0)).max() <= 0.501
        assert np.allclose(found.variances[slot], members.var(axis=0), rtol=2e-3)


def test_a_match_needs_both_thresholds():
    brighter = [texture(0), texture(0) + 10]
    assert collect(brighter).counts == 2
    assert collect(brighter, t2=11).counts == 1
    faint = [texture(0) // 30 + 100, texture(1) // 30 + 100]
    assert collect(faint, noise=0).counts == 2
    assert collect(faint, noise=0, t1=-1).counts == 1


def test_only_colour_mode_tells_hues_of_one_brightness_apart():
    frames = [np.full((16, 16, 3), colour) for colour in [(196, 0, 0), (0, 100, 0)]]
    assert collect(frames, grey=True).counts == 1
    assert collect(frames, grey=False).counts == 2


def test_passers_by_are_dropped_and_evict_nothing_lasting():
    frames = [texture(0)] * 5 + [texture(seed) for seed in range(1, 60)] + [texture(0)]
    found = collect(frames, representatives=3)
    assert found.weights.tolist() == [[[6, 0, 0]]]
    assert found.labels[:, 0, 0].tolist() == [0] * 5 + [-1] * 59 + [0]
    assert collect(frames, representatives=3, prune=0).weights.tolist() == [[[6, 1, 1]]]


def test_memory_does_not_follow_the_frames():
    chunk = np.moveaxis(noisy([texture(0, 64, 64)] * 10, 2), -1, 1)

    def peak(samples):
        tile = Tile(
            clip_of(samples, 64, 64), 0, lambda: (chunk.copy() for _ in range(samples // 10))
        )
        tracemalloc.start()
        try:
            representatives.collect(tile, MrfParams(t2=5, noise=1))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(400) < 1.2 * peak(40)


def test_automatic_t2_uses_the_middle_quartiles():
    levels = np.cumsum([0, 0, 0, 1, 1, 2, 2, 60, 90])
    frames = [np.full((16, 16, 3), level) for level in levels]
    assert calibrated(frames).t2 == pytest.approx(2 * (1.5 + 2 * 0.5))
    assert calibrated(frames, t2_max=4).t2 == 4
    assert calibrated(frames, t2=7).t2 == 7
    assert calibrated(frames[:3]).t2 == 3


def test_t2_ignores_the_jump_between_bursts():
    frames = [np.full((16, 16, 3), level) for level in (0, 2, 100, 102)]
    assert calibrated(frames, follows=[0, 1, 0, 1], t2_max=255).t2 == pytest.approx(4)


def test_t2_and_flatness_follow_heavy_noise():
    frames = noisy(np.full((40, 32, 32, 3), 128), 15)
    assert run("mrf", frames).image.std() < 4
    assert run("mrf", frames, noise=0).image.std() > 10


@pytest.mark.parametrize(
    ("samples", "frames", "rate", "cap"),
    [(450, 450, 30, 150), (450, 450, None, 125), (300, 1500, 25, 25), (120, 90_000, 25, 8)],
)
def test_the_cap_is_five_seconds_of_samples(samples, frames, rate, cap):
    assert mrf.weight_cap(clip_of(samples, frames=frames, rate=rate), MrfParams()) == cap


def test_the_likelihood_is_capped():
    likelihood = np.exp(field.log_likelihood(np.array([950, 50, 0]), 150))
    assert np.allclose(likelihood, [0.75, 0.25, 0])


def test_the_prior_prefers_low_energy():
    assert np.allclose(np.exp(field.log_prior(np.array([1.0, 3.0]))), [0.7311, 0.2689], atol=1e-4)
    assert np.allclose(np.exp(field.log_prior(np.zeros(2))), 0.5)


def test_seeds_are_the_single_nodes_or_else_the_heaviest_corner():
    weights = np.tile([5, 4], (3, 3, 1))
    weights[1, 1], weights[2, 0] = (9, 1), (7, 2)
    assert np.argwhere(field.seeds(weights)).tolist() == [[2, 0]]
    weights[0, 1, 1] = 0
    assert np.argwhere(field.seeds(weights)).tolist() == [[0, 1]]


def ring_around(centre, **params):
    grid = [[{100: 9}] * 3, [{100: 9}, centre, {100: 9}], [{100: 9}] * 3]
    return field.Field(flat_candidates(grid), 125, MrfParams(block=4, edges=0, **params))


def test_cliques_are_squares_or_else_pairs():
    nodes = ring_around({200: 5, 100: 4})
    assert nodes.cliques((1, 1)) == [(0, 0), (0, 2), (2, 0), (2, 2)]
    nodes.chosen = {(0, 1): 0, (2, 2): 0}
    assert nodes.cliques((1, 1)) == [(0, 1)]


def test_the_posterior_adds_likelihood_and_three_priors_a_clique():
    # The energies are V and 0, so the log priors differ by V / (V / 2).
    merits = ring_around({200: 350, 100: 100}).posterior((1, 1))
    assert merits[1] - merits[0] == pytest.approx(4 * (np.log(100 / 125) + 3 * 2), abs=1e-3)


@pytest.mark.parametrize(("eta", "slot"), [(1, 1), (0, 0)])
def test_the_prior_overrules_the_longer_stay(eta, slot):
    nodes = ring_around({200: 350, 100: 100}, eta=eta)
    nodes.fill()
    assert nodes.labels()[1, 1] == slot


@pytest.mark.parametrize(("passes", "slot"), [(0, 0), (1, 1)])
def test_icm_mends_a_wrong_label(passes, slot):
    nodes = ring_around({200: 350, 100: 100})
    nodes.label((1, 1), 0)
    nodes.icm(passes)
    assert nodes.labels()[1, 1] == slot
