import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from daskbgi import UsageError, evaluate, synthetic

SMALL = (48, 64)


def hidden_share(scene):
    return np.mean([scene.mask(index) for index in range(len(scene))], axis=0)


@pytest.mark.parametrize("name", synthetic.NAMES)
def test_every_pixel_is_revealed(name):
    scene = synthetic.scene(name, 3, SMALL, frames=300 if name == "long-reveal" else None)
    assert 0 < hidden_share(scene).max() < 1


@given(st.integers(0, 10**6), st.sampled_from(["few-frames", "few-frames-parked"]))
def test_very_short_scenes_reveal_every_pixel_too(seed, name):
    scene = synthetic.scene(name, seed, SMALL)
    assert 5 <= len(scene) <= 10
    assert hidden_share(scene).max() < 1


@given(st.sampled_from(synthetic.NAMES), st.integers(1, 12), st.integers(8, 40), st.integers(8, 40))
def test_any_size_and_length_renders_the_same_twice(name, frames, rows, columns):
    one, two = (synthetic.scene(name, 1, (rows, columns), frames=frames) for _ in range(2))
    video = one.array()
    assert video.shape == (frames, rows, columns, 3)
    assert np.array_equal(video[-1], two.frame(-1))


def test_seeds_differ():
    assert evaluate(*(synthetic.scene("walkers", seed, SMALL).truth for seed in (0, 1)))["age"] > 10


@pytest.mark.parametrize("name", ["parked-in-crowd", "light-switch"])
def test_outside_its_mask_a_noiseless_frame_is_a_truth(name):
    scene = synthetic.scene(name, 0, SMALL, noise=0)
    matched = set()
    for index in range(0, len(scene), 20):
        frame, mask = scene.frame(index), scene.mask(index)
        same = [(frame == truth).all(axis=-1) for truth in scene.truths]
        (state,) = (number for number, equal in enumerate(same) if equal[~mask].all())
        assert not same[state][mask].any()
        matched.add(state)
    assert len(matched) == len(scene.truths)


@pytest.mark.parametrize(
    ("name", "stay", "area"),
    [("parked-start", 0.65, 0.03), ("parked-95", 0.86, 0.03), ("parked-large", 0.62, 0.17)],
)
def test_parked_objects_stay_and_cover_as_much_as_their_kind_says(name, stay, area):
    assert (hidden_share(synthetic.scene(name, 2, SMALL)) > stay).mean() > area


@pytest.mark.parametrize("name", ["crowd-fast", "crowd-slow"])
def test_crowds_hide_most_pixels_most_of_the_time(name):
    assert (hidden_share(synthetic.scene(name, 0, SMALL)) > 0.5).mean() > 0.7


def test_noise_has_the_stated_spread_and_is_fresh_in_each_frame():
    grey = np.full((9, 9), 128, np.uint8)
    noisy, clean = (synthetic.scene("walkers", 0, SMALL, grey, noise=level) for level in (5, 0))
    first, second = (noisy.frame(i).astype(float) - clean.frame(i) for i in (0, 1))
    assert (clean.truth == 128).all()
    assert first.std() == pytest.approx(5, abs=0.3)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.05


def test_a_day_is_grey_at_night_but_its_truths_are_in_colour():
    scene = synthetic.scene("whole-day", 0, SMALL, noise=0)
    assert not np.ptp(scene.frame(0), axis=-1).any()
    assert all(np.ptp(image, axis=-1).mean() > 5 for image in (scene.frame(240), *scene.truths))


def test_a_shaking_camera_moves_about_the_true_view():
    scene = synthetic.scene("shake", 0, (120, 160), frames=60, noise=0)
    rolled = [np.roll(scene.truth, step, (0, 1)) for step in [(0, 1), (0, -1), (1, 0), (-1, 0)]]
    median = np.median(scene.array(), axis=0).astype(np.uint8)
    assert evaluate(median, scene.truth)["age"] < evaluate(median, *rolled)["age"]
    assert np.abs(scene.frame(0).astype(int) - scene.truth)[~scene.mask(0)].mean() > 2


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(UsageError, match="crowd-fast"):
        synthetic.scene("crowd")


@pytest.mark.parametrize("size", [SMALL, (47, 63)])
def test_a_written_video_has_the_frames_rate_and_keyframes(tmp_path, size):
    scene = synthetic.scene("walkers", 0, size, frames=25, noise=0)
    synthetic.write_video(tmp_path / "clip.mp4", scene, rate=12.5, gop=10)
    with av.open(tmp_path / "clip.mp4") as video:
        frames = list(video.decode(video=0))
    assert [frame.time for frame in frames if frame.key_frame] == [0, 0.8, 1.6]
    assert len(frames) == 25
    assert evaluate(frames[10].to_ndarray(format="rgb24"), scene.frame(10))["age"] < 3


@pytest.mark.parametrize("name", synthetic.DAYS)
def test_a_day_is_repeatable_and_knows_what_each_frame_shows(name):
    day, again = (synthetic.day(name, 3, (48, 64), frames=24) for _ in range(2))
    frames, conditions = day.array(), np.array(day.conditions)
    assert np.array_equal(frames, again.array())
    for index, truth in zip(np.flatnonzero(conditions == "day"), day.truths, strict=True):
        assert np.abs(frames[index].astype(int) - truth)[~day.mask(index)].max() < 8
    colour = np.ptp(frames.astype(int), axis=3).mean(axis=(1, 2))
    assert (colour[0] < 4) == (conditions[0] == "infrared")
    if name in ("floodlit", "infrared"):
        assert frames[0].mean() == pytest.approx(frames[12].mean(), rel=0.15)
