import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score, davies_bouldin_score, silhouette_score

from daskbgi.methods import multipath
from daskbgi.methods.multipath import clustering, growth, motion, temporal
from daskbgi.methods.multipath.params import MultipathParams
from tests.methods.published import flat_candidates, noisy, texture, tiles_of


def analyse(frames, follows=None, **params):
    (tile,), params = tiles_of(frames, follows=follows), MultipathParams(**params)
    calibrated = multipath.calibrate([multipath.measure(tile, params)], tile.clip, params)
    return temporal.analyse(tile, calibrated)


@given(st.integers(0, 999), st.integers(2, 5))
def test_linkage_and_indexes_match_scipy_and_scikit_learn(seed, clusters):
    rng = np.random.default_rng(seed)
    points = rng.normal(0, 30, (3, 16, 4)).astype(np.float32)
    valid = rng.permuted(np.arange(16) < np.array([[16], [11], [6]]), axis=1)
    apart = clustering.distances(points, points)
    cut = clustering.complete_linkage(apart, valid, 5)[clusters - 1]
    members = clustering.membership(cut, clusters)
    silhouettes = clustering.silhouette(apart, members)
    bouldins = clustering.davies_bouldin(points, members)
    assert (cut[~valid] == -1).all()
    for at in range(3):
        real, labels = points[at, valid[at]], cut[at, valid[at]]
        expected = fcluster(linkage(real, "complete"), clusters, "maxclust")
        assert adjusted_rand_score(labels, expected) == 1
        assert silhouettes[at] == pytest.approx(silhouette_score(real, labels), abs=1e-4)
        assert bouldins[at] == pytest.approx(davies_bouldin_score(real, labels), abs=1e-3)


@pytest.mark.parametrize(("w", "cut"), [(1, 1), (0, 3), (0.5, 2)])
def test_the_cut_weighs_high_silhouette_against_low_davies_bouldin(w, cut):
    silhouettes = np.array([[np.nan], [0.9], [0.8], [0.1]])
    bouldins = np.array([[np.nan], [2.0], [0.6], [0.5]])
    assert clustering.best_cut(silhouettes, bouldins, w) == cut


def test_clusters_are_bounded_by_the_number_given():
    points = noisy(np.repeat([20, 90, 230], 8)[:, None], 1).astype(np.float32)
    labels = clustering.cluster(
        np.stack([points] * 3), np.ones((3, 24), bool), np.array([1, 2, 6]), 0.5
    )
    assert labels[:, ::8].tolist() == [[0, 0, 0], [0, 0, 1], [0, 1, 2]]


@given(st.integers(0, 99))
@pytest.mark.slow
def test_kapur_maximises_the_entropy_of_both_sides(seed):
    counts = np.random.default_rng(seed).integers(1, 10_000 // np.arange(1, 257))
    sums = [entropy(counts[: level + 1]) + entropy(counts[level + 1 :]) for level in range(255)]
    assert motion.kapur(counts) == np.argmax(sums)


def test_partners_lie_k_apart_and_never_across_a_gap():
    follows = np.array([0, 1, 1, 1, 1, 1, 0, 1, 0], bool)
    assert motion.partners(follows, 3).tolist() == [3, 4, 5, 0, 1, 2, 7, 6, 8]


def test_one_moving_pixel_moves_its_block():
    moved = np.zeros((3, 5, 6), np.uint8)
    moved[1, 4, 5], moved[2, 0, 0] = 11, 10
    still = motion.still_blocks(moved, np.full(3, 10), 4)
    assert np.argwhere(~still).tolist() == [[3, 1]]


def test_a_location_that_never_rests_keeps_its_quietest_samples():
    moved = np.array([200, 40, 90, 55], np.uint8).reshape(4, 1, 1)
    assert motion.still_blocks(moved, np.full(4, 10), 4).tolist() == [[False, True, False, True]]


def test_motion_and_gaps_end_a_stable_interval():
    still, follows = np.array([[1, 1, 0, 1, 1, 1]], bool), np.array([0, 1, 1, 1, 1, 0], bool)
    assert np.flatnonzero(temporal.stable_intervals(still, follows)).tolist() == [0, 3, 5]


def test_thinning_keeps_a_brief_interval():
    still = np.ones((1, 1000), bool)
    still[0, 990:995] = False
    picked, valid = temporal.thin(still, temporal.stable_intervals(still, np.ones(1000, bool)), 48)
    assert valid.all() and still[0, picked].all() and (picked >= 995).any()


def test_candidates_are_the_means_of_the_still_states():
    passers = [texture(seed) for seed in range(2, 8)]
    frames = noisy([texture(0)] * 40 + passers + [texture(1)] * 23 + [texture(0)] * 33, 1)
    found, _ = analyse(frames)
    assert found.weights[0, 0, :3].tolist() == [70, 20, 0]
    assert (found.labels[40:49] == -1).all()
    for slot in (0, 1):
        assert np.abs(np.moveaxis(found.means[slot], 0, -1) - texture(slot).astype(int)).max() <= 1


def test_bursts_of_one_state_stay_one_cluster():
    found, _ = analyse(noisy([texture(0)] * 32, 1), follows=np.arange(32) % 8 > 0)
    assert found.weights[0, 0, :2].tolist() == [32, 0]


def test_activity_counts_changes_from_the_first_frame_and_from_the_last():
    frames = np.zeros((20, 16, 48, 3))
    frames[:15, 3, 20], frames[8:10, 3, 40] = 200, 200
    assert analyse(frames)[1].tolist() == [[0, 5 + 15, 2 + 2]]


def test_there_are_eight_paths_round_the_ring():
    assert len(np.unique(growth.PATHS, axis=0)) == 8
    steps = np.abs(np.diff(growth.PATHS))
    assert np.isin(steps, [1, 5]).all() and np.isin(growth.PATHS[:, 0], [7, 11, 13, 17]).all()


def growing(grid, seeds, **params):
    return growth.Growth(flat_candidates(grid), np.array(seeds, bool), MultipathParams(**params))


def test_growth_follows_continuity_and_not_the_largest_cluster():
    both = {200: 35, 100: 10}
    grid = [[{100: 45}, both, both], [both] * 3, [both] * 3]
    chosen, _ = growing(grid, [[1, 0, 0], [0, 0, 0], [0, 0, 0]]).run()
    assert chosen.tolist() == [[0, 1, 1], [1, 1, 1], [1, 1, 1]]


def test_the_best_path_overrules_the_nearest_match():
    # From the seed alone 90 fits best, but the way round by the row below shows that 130 does.
    grid = [[{100: 9}, {90: 9, 130: 9}, {130: 9}], [{110: 9}, {130: 9}, {130: 9}]]
    chosen, _ = growing(grid, [[1, 0, 0], [0, 0, 0]], rejection=False).run()
    assert chosen[0, 1] == 1


@pytest.mark.parametrize(("rejection", "empty"), [(True, 1), (False, 0)])
def test_a_seed_in_doubt_waits_for_another(rejection, empty):
    grid = [[{100: 9}, {84: 9, 118: 9}, {101: 9}, {101: 9}]]
    state = growing(grid, [[1, 0, 0, 1]], rejection=rejection)
    state.variability[:, 0] = 1  # the winner is the rougher one
    state.step()
    assert state.empty.sum() == empty


def test_growth_goes_on_when_every_seed_waits():
    state = growing([[{100: 9}, {84: 9, 118: 9}]], [[1, 0]])
    state.variability[:, 0] = 1
    assert state.run()[0].tolist() == [[0, 0]]
