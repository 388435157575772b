import numpy as np
import pytest
from scipy import ndimage

import daskbgi
from daskbgi import synthetic
from daskbgi.segmentation.auto import filters, sizes
from tests.segmentation.footage import similarity

SIZE = (96, 128)
BOX = np.s_[30:60, 40:60]


@pytest.fixture
def ground():
    """A textured, tinted surface, as floats."""
    texture = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 40, SIZE), 1)
    return (140 + texture[..., None]) * [1, 0.95, 0.85]


def filmed(frames):
    noise = np.random.default_rng(1).normal(0, 2, np.shape(frames))
    return np.clip(frames + noise, 0, 255).astype(np.uint8)


def masks_of(frames, background, **options):
    background = background.astype(np.uint8)
    return np.stack(list(daskbgi.foreground(filmed(frames), background=background, **options)))


def only_the_box(masks):
    exact = np.zeros(SIZE, bool)
    exact[BOX] = True
    return (masks != exact).sum(axis=(1, 2)).max() < 0.05 * exact.sum()


def repeated(picture, count=20):
    return np.repeat(picture[None], count, axis=0)


@pytest.mark.parametrize("colour", [(200, 40, 40), (5, 5, 5), (80, 76, 68)])
def test_what_stands_still_stays_and_its_shadow_is_background(ground, colour):
    frames = repeated(ground)
    frames[:, 50:80, 60:100] *= 0.55
    frames[:, *BOX] = (200, 40, 40)
    assert only_the_box(masks_of(frames, ground))
    # Without a shadow, a plain thing of a shadow's colour is an object, at any exposure.
    frames = repeated(ground * 0.85 + 20)
    frames[:, *BOX] = colour
    assert only_the_box(masks_of(frames, ground, learning_rate=0.5))


def test_a_soft_shadow_on_a_plain_floor_is_background():
    floor, shade = np.full((*SIZE, 3), 150.0), np.zeros(SIZE)
    shade[55:80, 68:100] = 0.2
    frames = repeated(floor * (1 - ndimage.gaussian_filter(shade, 3))[..., None])
    frames[:, *BOX] = 30
    assert only_the_box(masks_of(frames, floor))


@pytest.mark.parametrize("change", ["dusk", "lamp", "infrared"])
def test_one_background_holds_through_a_change_of_light(ground, change):
    frames = repeated(ground)
    frames[:, *BOX] = (30, 40, 120)
    if change == "dusk":
        frames *= np.linspace(1, 0.4, 20)[:, None, None, None]
    elif change == "lamp":
        frames[10:] *= np.linspace(0.6, 1.4, SIZE[1])[:, None] * [1.1, 1, 0.8]
    else:
        frames[10:] = 1.2 * frames[10:].mean(axis=-1, keepdims=True)
    assert only_the_box(masks_of(frames, ground))


def test_water_is_background_and_a_boat_on_it_is_not(ground):
    frames = repeated(ground, 40)
    waves = ndimage.gaussian_filter(
        np.random.default_rng(2).normal(0, 120, frames.shape[:3]), (0, 1, 2)
    )
    frames += waves[..., None]
    frames[:, *BOX] = (170, 60, 60)
    masks = masks_of(frames, ground)
    assert masks[:, *BOX].mean() > 0.9 and masks.sum() < 1.05 * masks[:, *BOX].size


def test_the_place_of_something_that_has_left_is_no_object(ground):
    stale = ground.copy()
    stale[BOX] = 20
    assert not masks_of(repeated(ground), stale).any()


def test_an_object_that_differs_only_in_colour_is_found(ground):
    frames = repeated(ground)
    frames[:, *BOX] = (190, 95, 190)
    assert only_the_box(masks_of(frames, ground))


def test_an_object_is_solid_where_it_matches_the_scenery(ground):
    frames = repeated(ground, 3)
    frames[:, *BOX] = 250
    frames[:, 41:49, 46:54] = ground[41:49, 46:54]
    assert only_the_box(masks_of(frames, ground))


def test_the_threshold_and_the_variance_are_in_standard_deviations():
    frames = repeated(floor := np.full((*SIZE, 3), 100.0), 3)
    frames[:, *BOX] += 70
    options = {"variance": np.full(SIZE, 10.0**2), "learning_rate": 0}
    assert only_the_box(masks_of(frames, floor, threshold=3, **options))
    assert not masks_of(frames, floor, threshold=8, **options).any()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("shake", 0.85),
        ("light-switch", 0.8),
        ("crowd-fast", 0.85),
        ("noise", 0.85),
        ("parked-flat", 0.9),
    ],
)
def test_generated_scenes(name, least):
    scene = synthetic.scene(name, 7, (144, 192), frames=100)
    assert similarity(daskbgi.foreground(scene.array()), scene) > least


def test_a_small_object_in_a_large_frame_is_found_where_it_is():
    empty = np.full((1080, 1920, 3), 120, np.uint8)
    frame = empty.copy()
    frame[503:509, 1004:1012] = 20
    (mask,) = daskbgi.foreground([frame], background=empty)
    assert mask[505:507, 1006:1010].all() and mask.sum() == mask[497:517, 998:1018].sum()


def test_small_objects_are_found_in_footage_that_is_halved():
    frames = repeated(floor := np.full((240, 320, 3), 120.0), 12)
    frames[:, 101:106, 51:56] = 20
    frames[:, 151:159, 201:207] = 145
    masks = masks_of(frames, floor)
    assert masks[:, 102:105, 52:55].all() and masks[:, 153:157, 203:205].all()
    assert masks.sum(axis=(1, 2)).max() < 1.5 * (5 * 5 + 8 * 6)


def test_frames_that_are_segmented_together_do_not_touch_each_other(ground):
    frames, exact = repeated(ground, 6), np.zeros((6, *SIZE), bool)
    exact[0, -20:, 30:50] = exact[1, :20, 30:50] = exact[4, 30:60, -20:] = True
    frames[exact] = (200, 40, 40)
    assert (masks_of(frames, ground) != exact).sum(axis=(1, 2)).max() < 20


def test_masks_follow_a_camera_that_starts_to_shake(ground):
    shifts = np.random.default_rng(3).uniform(-5, 5, (60, 2))
    shifts[:25] = 0
    exact = np.zeros(SIZE)
    exact[BOX] = 1
    scene = np.where(exact[..., None], (200, 40, 40), ground)
    frames = np.array([ndimage.shift(scene, (*by, 0), order=1, mode="nearest") for by in shifts])
    moved = np.array([ndimage.shift(exact, by, order=1) for by in shifts]) > 0.5
    masks = masks_of(frames, ground)
    assert (filters.erode(moved, 1) <= masks).all() and (masks <= filters.dilate(moved, 1)).all()


@pytest.mark.parametrize("size", [(1, 1), (2, 50), (37, 3), (401, 403)])
@pytest.mark.parametrize("level", [0, 255])
def test_any_size_and_a_blank_picture_give_empty_masks(size, level):
    frames = np.full((2, *size, 3), level, np.uint8)
    masks = np.stack(list(daskbgi.foreground(frames, background=frames[0])))
    assert masks.shape == (2, *size) and not masks.any()


@pytest.mark.parametrize("seed", range(4))
def test_the_filters_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    values = rng.random((2, *rng.integers(2, 30, 2)))
    square = np.ones((1, 3, 3), bool)
    assert np.allclose(filters.total(values, 1), ndimage.convolve(values, square, mode="nearest"))
    assert np.array_equal(
        filters.dilate(values > 0.9, 1), ndimage.binary_dilation(values > 0.9, square)
    )


@pytest.mark.parametrize("factor", [2, 3, 4, 20])
def test_enlarging_and_shrinking_again_gives_the_same_mask(factor):
    mask = ndimage.gaussian_filter(np.random.default_rng(factor).normal(size=(30, 40)), 2) > 0
    (large,) = sizes.enlarge(mask[None], factor, (30 * factor, 40 * factor))
    assert np.mean((sizes.shrink(large * np.uint8(255), factor) > 127) != mask) < 0.005
