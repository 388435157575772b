import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from daskbgi.core.filters import dilate, median, pool, smooth
from daskbgi.core.regions import boxes, regions, rims

seeds, sides = st.integers(0, 2**32 - 1), st.integers(1, 24)


def speckled(seed, rows, columns):
    rng = np.random.default_rng(seed)
    return rng.random((rows, columns)) < rng.random()


@given(seeds, sides, sides)
def test_filters_match_scipy(seed, rows, columns):
    values = np.random.default_rng(seed).random((2, rows, columns))
    options = {"size": (1, 3, 3), "mode": "nearest"}
    assert smooth(values, axis=1) == pytest.approx(ndimage.uniform_filter(values, **options))
    assert np.array_equal(dilate(values, axis=1), ndimage.maximum_filter(values, **options))


@given(seeds, sides)
def test_the_median_matches_numpy(seed, count):
    frames = np.random.default_rng(seed).integers(0, 256, (count, 3, 5), np.uint8)
    assert np.array_equal(median(frames), np.ceil(np.median(frames, axis=0)))


def test_pooling_repeats_an_odd_edge_and_does_not_overflow():
    values = np.array([[200, 200, 7], [200, 200, 9], [1, 2, 3]], np.uint8)
    assert pool(values, np.uint16).tolist() == [[800, 32], [6, 12]]


@given(seeds, sides, sides, st.booleans())
def test_regions_match_scipy(seed, rows, columns, corners):
    mask = np.stack([speckled(seed, rows, columns), speckled(seed + 1, rows, columns)])
    touching = np.zeros((3, 3, 3), bool)
    touching[1] = ndimage.generate_binary_structure(2, 1 + corners)
    ours, (theirs, count) = regions(mask, corners), ndimage.label(mask, touching)
    assert np.array_equal(ours > 0, mask)
    assert len(set(zip(ours[mask], theirs[mask], strict=True))) == len(set(ours[mask])) == count


@given(seeds, sides, sides, st.integers(1, 4), st.integers(2, 12))
def test_boxes_cover_a_mask_once_and_stay_small(seed, rows, columns, apart, most):
    mask, covered = speckled(seed, rows, columns), np.zeros((rows, columns), int)
    for box in boxes(mask, apart, most):
        covered[box] += 1
        assert max(covered[box].shape) <= most and mask[box].any()
    assert (covered[mask] == 1).all() and covered.max() <= 1


def test_a_rim_is_as_long_as_the_outline_inside_the_picture():
    mask = np.zeros((12, 12), bool)
    mask[:4, 4:9] = True
    last, inside, beyond = rims(mask)
    assert len(last) == 4 + 5 + 4
    assert mask.take(last).all() and mask.take(inside).all() and not mask.take(beyond).any()
