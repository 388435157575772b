import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage import data

from daskbgi.core.errors import InputError
from daskbgi.scene import register, relight, same_view, spans, survey
from tests.scene.footage import (
    COLUMNS,
    PHOTOS,
    ROWS,
    film,
    infrared,
    to_uint8,
    view,
    with_clock,
    with_van,
)

PLAIN = np.full((3, ROWS, COLUMNS), 120, np.float32)


@pytest.mark.parametrize("crowd", [0.1, 0.5])
@pytest.mark.parametrize("other", [("coffee", 3, 9), ("coffee", 0, 45), ("astronaut",)], ids=str)
@pytest.mark.parametrize("before", [8, 20])
def test_the_dominant_view_is_kept(other, before, crowd):
    scene = survey(*film([view()] * before + [view(*other)] * (28 - before), crowd, clock=True))
    first, second = (0, -1) if before > 14 else (-1, 0)
    assert scene.states.tolist() == [first] * before + [second] * (28 - before)
    assert scene.warps is None
    assert list(scene.notes) == ["another view"]
    assert np.array_equal(scene.notes["another view"][0], scene.states < 0)


def test_interleaved_cameras_are_told_apart():
    names = ["coffee", "rocket", "coffee", "chelsea"] * 6
    scene = survey(*film(map(view, names)))
    assert scene.states.tolist() == [0, -1] * 12


def test_two_views_of_equal_length_are_not_blended():
    scene = survey(*film([view()] * 10 + [view("coffee", 0, 12)] * 10))
    assert sorted([set(scene.states[:10]), set(scene.states[10:])], key=sum) == [{-1}, {0}]
    assert scene.warps is None


def test_a_bunch_of_samples_counts_for_the_time_it_spans():
    previews, _ = film([view()] * 8 + [view("astronaut")] * 16)
    times = np.r_[np.arange(8) * 10, 80 + np.arange(16)]
    assert survey(previews, times).states.tolist() == [0] * 8 + [-1] * 16


def test_a_slight_bump_is_aligned_and_reported():
    scene = survey(*film([view()] * 16 + [view("coffee", 1.5, -2)] * 8))
    assert not scene.states.any()
    assert (scene.warps[:16] == np.eye(2, 3)).all()
    assert scene.warps[16:, :, 2] == pytest.approx(np.tile([-1.5, 2], (8, 1)), abs=0.05)
    assert scene.notes["camera moved slightly"][0].tolist() == [False] * 16 + [True] * 8


@pytest.mark.parametrize("count", [4, 12, 60])
@pytest.mark.parametrize(
    "path",
    [
        lambda t: {"right": 100 * t - 50},
        lambda t: {"down": 50 * t - 25},
        lambda t: {"right": 45 * np.sin(8 * t)},
    ],
    ids=["pan", "tilt", "patrol"],
)
@pytest.mark.slow
def test_a_camera_that_moves_throughout_is_refused(path, count):
    pictures = [view("astronaut", **path(t)) for t in np.linspace(0, 1, count)]
    with pytest.raises(InputError, match="moves throughout"):
        survey(*film(pictures, clock=True))


def test_a_long_zoom_is_refused():
    with pytest.raises(InputError, match="moves throughout"):
        survey(*film([view("astronaut", zoom=zoom) for zoom in np.linspace(1, 1.5, 24)]))


def test_a_pan_that_comes_to_rest_gives_the_resting_view():
    pictures = [view("coffee", 0, right) for right in np.linspace(-50, 40, 10)]
    scene = survey(*film(pictures + [view("coffee", 0, 50)] * 20))
    assert (scene.states[:8] == -1).all() and not scene.states[10:].any()


@pytest.mark.parametrize("name", ["coffee", "camera", None])
@pytest.mark.parametrize("count", [2, 6, 32])
def test_a_crowd_is_no_movement_view_or_light(name, count):
    scenery = view(name) if name else PLAIN
    previews, times = film([scenery] * count, crowd=0.8)
    previews[1] = film([scenery], crowd=0)[0][0]
    scene = survey(previews, times)
    assert not scene.states.any() and scene.warps is None
    assert np.abs(relight(previews, scene, 0)[0][1] - scenery).mean() < 2


def test_a_lorry_that_hides_most_of_the_view_is_not_another_view():
    hidden = view()
    hidden[:, :, 35:] = view("astronaut")[:, :, 35:]
    assert not survey(*film([hidden] * 20 + [view()] * 3)).states.any()


@pytest.mark.parametrize("level", [0, 16, 130, 255])
def test_blank_samples_do_not_win(level):
    covered = PLAIN * 0 + level + np.linspace(0, 12, COLUMNS) * (level == 130)
    blanks = film([covered] * 20, crowd=0, clock=True)[0]
    previews = np.concatenate([blanks, film([view()] * 4, clock=True)[0]])
    scene = survey(previews, np.arange(24))
    assert scene.states.tolist() == [-1] * 20 + [0] * 4
    assert scene.notes["blank"][0].tolist() == [True] * 20 + [False] * 4
    assert relight(previews, scene, 0)[1].tolist() == [0] * 20 + [1] * 4


@pytest.mark.parametrize("level", [0, 120])
def test_a_plain_background_is_not_blank(level):
    plain = PLAIN * 0 + level
    scene = survey(*film([with_van(plain)] * 12 + [plain] * 3, crowd=0))
    assert not scene.states.any() and not scene.warnings and not scene.notes


@given(
    st.integers(1, 7),
    st.sampled_from([1, 2, 23, 24, 33, 70]),
    st.sampled_from([1, 9, 24, 25, 90]),
    st.sampled_from([1, 3, 256]),
    st.booleans(),
)
def test_any_size_and_content_gives_a_scene(count, rows, columns, levels, still):
    shape = (1 if still else count, 3, rows, columns)
    previews = np.random.default_rng(count).integers(0, levels, shape, np.uint8)
    previews = np.broadcast_to(previews, (count, 3, rows, columns))
    scene = survey(previews, np.arange(count))
    relit, trust, _ = relight(register(previews, scene), scene, 0)
    assert np.array_equal(relit, previews) and (trust == 1).all()


def test_thousands_of_samples():
    steady, _ = film([view()] * 10)
    previews = steady[:, :, 30:90, 40:120][np.arange(1000) % 10]
    assert not survey(previews, np.arange(1000)).states.any()
    previews[700:] //= 2
    assert survey(previews, np.arange(1000)).states.tolist() == [0] * 700 + [1] * 300


def test_spans():
    states, times = np.array([0, 0, 1, -1, 0, 1, 1]), np.arange(7) * 2.0
    assert spans(states, times, 0) == [(0, 2), (8, 8)]
    assert spans(states, times, 1) == [(4, 4), (10, 12)]
    assert spans(states, times, 2) == []


def image(picture):
    return np.ascontiguousarray(to_uint8(picture).transpose(1, 2, 0))


@pytest.mark.parametrize("name", PHOTOS)
@pytest.mark.parametrize(
    "change",
    [
        lambda p: p,
        lambda p: p * 0.25,
        infrared,
        with_van,
        lambda p: 255 - p,
        lambda p: with_van(infrared(p)),
    ],
    ids=["same", "dim", "infrared", "van", "inverted", "van at night"],
)
def test_same_view(name, change):
    day = image(with_clock(view(name), 0))

    def compared(*aim):
        return same_view(day, image(with_clock(change(view(*aim)), 31)))

    assert compared(name) is True
    assert compared(name, 0.5, -1) is True
    for aim in [(name, 0, 4), (name, -5, 0), (name, 20, 45), ("immunohistochemistry",)]:
        assert compared(*aim) is False, aim


@pytest.mark.parametrize("pixels, same", [(2, True), (8, True), (20, False), (400, False)])
def test_same_view_goes_by_the_share_of_the_width(pixels, same):
    wide = np.asarray(Image.fromarray(data.coffee()).resize((2400, 1080)))
    assert same_view(wide[:, :1920], wide[:, pixels : 1920 + pixels]) is same


def test_same_view_of_other_sizes_and_of_nothing():
    day = image(view())
    assert same_view(day, day[:-1]) is False
    assert same_view(day[:1, :1], day[:1, :1]) is None
    for noise in (0, 4):
        dark = image(film([PLAIN / 8], crowd=0, noise=noise, clock=True)[0][0])
        assert same_view(day, dark) is None
        assert same_view(dark, day) is None
    assert same_view(image(PLAIN), image(PLAIN)) is None
