import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daskbgi.core.filters import dilate
from daskbgi.methods.auto.blending import agreement
from daskbgi.methods.auto.choice import parked
from daskbgi.methods.auto.clustering import cluster
from daskbgi.methods.auto.labelling import regrets
from daskbgi.methods.auto.mosaic import longest_absence, mosaic
from daskbgi.methods.auto.outline import outline_evidence
from daskbgi.methods.auto.palette import suspicion

seeds = st.integers(0, 2**32 - 1)


@pytest.fixture
def road():
    return np.random.default_rng(0).integers(100, 130, (3, 12, 12), np.uint8)


@pytest.mark.parametrize("samples", [30, 600])
def test_clusters_are_the_things_that_repeat(samples):
    things = np.array([0] * (samples - 9) + [1] * 8 + [2])
    scores = (things[:, None] * 50 + np.random.default_rng(0).normal(0, 0.5, (samples, 2)))[None]
    ones = np.ones((1, samples), np.float32)
    found = cluster(scores.astype(np.float32), 100 * ones, ones, ones[0], columns=1, most=5)
    assert found.labels[0].tolist() == things.tolist()
    assert found.shares.sum(axis=2)[0] == pytest.approx([1, 1, 1, 0, 0])
    assert found.costs[0, 0] < found.costs[0, 1] < found.costs[0, 2]


def test_the_longest_absence_wraps_around():
    seen = np.array([[0, 0, 1, 0, 0, 1, 0], [1, 0, 0, 0, 1, 0, 1]], bool)
    expected = [[1, 1, 0, 0, 0, 0, 1], [0, 1, 1, 1, 0, 0, 0]]
    assert longest_absence(seen).astype(int).tolist() == expected


def test_a_mosaic_recovers_a_block_that_no_sample_shows_whole(road):
    rng, blocks = np.random.default_rng(1), np.stack([road] * 48)
    for block in blocks:
        for left in rng.choice(4, 2, replace=False) * 3:
            block[:, :, left : left + 3] = rng.integers(0, 256, (3, 1, 1))
    patch, repeats = mosaic(blocks[None], np.array([0]), np.ones((1, 48), bool))
    assert np.array_equal(patch[0], road) and repeats[0] > 2


@pytest.mark.parametrize("turn", range(4))
def test_the_outline_blames_the_object_however_long_it_stood(road, turn):
    van = road.copy()
    van[:, 6:] = 230
    patches = np.rot90(np.stack([van, road]), turn, (2, 3))[None]
    evidence = outline_evidence(patches, np.array([[20, 3]], np.float32))[0]
    assert evidence[0] > 0.4 and evidence[1] == 0


def test_the_palette_suspects_a_colour_that_passed_elsewhere():
    grey, green = np.full((2, 3, 12, 12), [[[[120]]], [[[40]]]], np.uint8)
    green[1] = 160
    patches = np.tile(np.stack([grey, green]), (1, 9, 1, 1, 1, 1))
    chosen, settled = np.array([[0] * 8 + [1]]), np.array([[1.0] * 8 + [0]])
    odds = suspicion(patches, np.ones((1, 9, 2), bool), chosen, settled)
    assert odds[0, -1, 0] < 0 < 2 < odds[0, -1, 1]


@given(seeds)
def test_message_passing_finds_the_cheapest_labels_of_a_small_grid(seed):
    rng = np.random.default_rng(seed)
    costs = rng.random((2, 3, 2)).astype(np.float32)
    across, down = (np.tile(0.3 * (1 - np.eye(2)), (*grid, 1, 1)) for grid in ((2, 2), (1, 3)))

    def total(labels):
        seams = np.count_nonzero(np.diff(labels, axis=0)) + np.count_nonzero(np.diff(labels))
        return np.take_along_axis(costs, labels[..., None], 2).sum() + 0.3 * seams

    best = min(total(np.reshape(each, (2, 3))) for each in itertools.product((0, 1), repeat=6))
    assert total(regrets(costs[None], across, down)[0].argmin(axis=2)) <= best + 0.05


def test_a_region_is_parked_by_its_outline_whatever_its_area():
    differs = np.zeros((20, 30), bool)
    differs[1:19, 1:19] = differs[5:9, 24:28] = True
    removed = 0.4 * (dilate(~differs) & differs) * (np.arange(30) < 20)
    assert np.array_equal(
        parked(differs, removed, np.ones(differs.shape)), differs & (np.arange(30) < 20)
    )


def test_samples_count_only_where_they_show_the_picture(road):
    previews = np.stack([road] * 4)
    previews[1, :, :4] = 255
    agreed = agreement(previews, np.array([1, 1, 1, 0.0]), road, np.full((12, 12), 3.0))
    assert (agreed.weights > 0).any(axis=2).sum(axis=1).tolist() == [12, 7, 12, 0]
    assert agreed.seen[0, 0] == 2 and agreed.seen[-1, -1] == 3
