import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import daskbgi
from daskbgi import synthetic
from daskbgi.methods.auto.rounds import IN_LULLS, in_lulls
from daskbgi.sources import locate
from daskbgi.sources.video import timeline
from daskbgi.sources.video.activity import lulls_in

FRAMES, LEAVES, RETURNS = 2400, 1301, 1325


def beats(sizes):
    return np.c_[np.arange(len(sizes)), np.arange(len(sizes)) + 1, sizes]


def quiet(count=400):
    return np.random.default_rng(0).normal(500, 20, count)


def test_the_lull_between_the_strongest_bursts_comes_first():
    sizes = quiet()
    sizes[[50, 200, 201, 205]] = 900, 3000, 3000, 4000
    sizes[300] = 800
    assert lulls_in(beats(sizes)).tolist() == [
        [202, 205],
        [0, 50],
        [51, 200],
        [206, 300],
        [301, 400],
    ]


def test_still_busy_and_short_scenes_have_no_lulls():
    busy = quiet()
    busy[::3] *= 5
    for sizes in (quiet(), busy, np.full(400, 12), [10, 900, 10], []):
        assert not len(lulls_in(beats(sizes)))


@given(st.lists(st.floats(0, 1), min_size=2, max_size=40, unique=True), st.integers(2, 128))
def test_few_samples_are_added_and_only_where_there_are_too_few(edges, count):
    lulls, places = np.sort(edges)[: len(edges) // 2 * 2].reshape(-1, 2), np.linspace(0, 1, count)
    request = in_lulls(lulls, places)
    added = request.places if request else ()
    assert len(added) <= IN_LULLS and list(added) == sorted(added)
    for place in added:
        ((first, last),) = lulls[(lulls[:, 0] < place) & (place < lulls[:, 1])]
        assert np.sum((first <= places) & (places < last)) < 2


@pytest.fixture(scope="module")
def footage():
    """A box that is away for 1% of the time, from a street in which nothing else happens."""
    empty = synthetic.scene("walkers", size=(72, 96)).truth
    hidden = empty.copy()
    hidden[42:62, 30:60] = 200, 40, 40
    return [empty if LEAVES <= index < RETURNS else hidden for index in range(FRAMES)]


@pytest.mark.slow
@pytest.mark.parametrize("files", [1, 3])
def test_a_reveal_of_one_per_cent_is_found(footage, tmp_path, files):
    for number, first in enumerate(range(0, FRAMES, FRAMES // files)):
        synthetic.write_video(tmp_path / f"{number}.mp4", footage[first:][: FRAMES // files])
    result = daskbgi.estimate(tmp_path)
    assert daskbgi.evaluate(result, footage[LEAVES])["remnants"] == 0
    assert result.info["read"]["samples"] <= 128 + IN_LULLS


@pytest.mark.slow
def test_a_long_file_is_judged_by_its_keyframes_and_only_within_the_window(
    footage, tmp_path, monkeypatch
):
    synthetic.write_video(tmp_path / "long.mp4", footage, gop=8)
    monkeypatch.setattr(timeline, "LISTED_FRAMES", 100)
    source = locate(tmp_path / "long.mp4")
    lulls = 1000 + source.open(40, 80).lulls() * 1000
    assert any(LEAVES <= first < last <= RETURNS for first, last in lulls)
    assert (np.diff(source.open(0, 40).lulls()) > 0.5).all()
