"""What is decided pixel by pixel, and in the full-size samples."""

import numpy as np
import pytest

import daskbgi
from benchmarks import cases
from benchmarks.cases import windows
from daskbgi import synthetic
from daskbgi.core.filters import gap
from daskbgi.engine import driver
from daskbgi.methods.auto import reconstruction
from daskbgi.methods.auto.pixels.refinement import Refined
from daskbgi.methods.closer import MOST_PIXELS, plan
from daskbgi.methods.contract import Blend
from daskbgi.methods.edges import smoother
from daskbgi.synthetic.painting import street


def noisy(frames, seed=0):
    noise = np.random.default_rng(seed).integers(-2, 3, (*frames.shape[:3], 1), np.int8)
    return np.clip(frames + noise.astype(np.int16), 0, 255).astype(np.uint8)


def wrong(result, truth, levels=20):
    return gap(result.image, truth, axis=2) > levels


def resting(size, side, contrast):
    """Return 20 frames in which six small animals rest for all but the last two, and the truth."""
    truth = np.full((*size, 3), 150, np.uint8)
    truth[:, :: size[1] // 4] = truth[:: size[0] // 3] = 60
    frames = np.stack([truth] * 20)
    for top in (size[0] // 6 + 3, size[0] // 2 + 1):
        for left in np.array([1, 3, 5]) * size[1] // 8 + 5:
            frames[:18, top : top + side, left : left + side] -= contrast
    return noisy(frames), truth


def test_small_resting_things_go_and_need_the_pixel_stage(monkeypatch):
    frames, truth = resting((120, 160), 3, 60)
    assert not wrong(daskbgi.estimate(frames), truth).any()
    unjudged = np.full((120, 160), np.nan, np.float32)
    monkeypatch.setattr(reconstruction, "refine", lambda *given: Refined(given[2], unjudged))
    assert wrong(daskbgi.estimate(frames), truth).any()


@pytest.mark.slow
def test_faint_tiny_animals_in_a_large_frame_go_and_need_the_closer_look(monkeypatch):
    frames, truth = resting((1536, 2048), 16, 15)
    assert wrong(daskbgi.estimate(frames), truth, 8).sum() < 50
    monkeypatch.setattr(driver, "plan", lambda blend, trust, factor: plan(blend, trust, 1))
    assert wrong(daskbgi.estimate(frames), truth, 8).sum() > 500


def test_what_is_never_uncovered_alike_is_uncertain_and_warned_of():
    rng = np.random.default_rng(0)
    frames = np.stack([street(rng, (96, 128))] * 16)
    frames[:, 30:90, 20:100] = rng.integers(0, 256, (16, 6, 8, 3)).repeat(10, 1).repeat(10, 2)
    result = daskbgi.estimate(noisy(frames))
    assert np.mean(result.confidence[30:90, 20:100] < 0.5) > 0.8
    assert result.confidence[:20].min() > 0.5
    assert any("of the picture is uncertain" in line for line in result.info["warnings"])


def test_a_clean_picture_is_certain():
    result = daskbgi.estimate(synthetic.scene("walkers", 3, (96, 128), frames=40).array())
    assert result.info["confidence"]["low_share"] < 0.05 and not result.info["warnings"]


def test_only_the_picture_without_the_object_is_smoother():
    ground = np.random.default_rng(0).integers(90, 130, (3, 40, 40), np.uint8)
    parked = ground.copy()
    parked[:, 10:30, 8:25] = 230
    assert smoother(ground, parked)[10:30, 8:25].all()
    assert not smoother(parked, ground).any()


def test_a_patch_of_light_is_no_object_but_its_shadow_is():
    shade = np.full((3, 40, 40), 90, np.uint8)
    lit, dark = shade.copy(), shade.copy()
    lit[:, 10:30, 8:25], dark[:, 10:30, 8:25] = 125, 62
    assert smoother(lit, shade, 1.2)[10:30, 8:25].all()
    assert not smoother(dark, shade, 1.2).any()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "most"),
    [("hotel_tram", 0.0005), ("shoal", 0.0005), ("yard_deer", 0.002), ("yard_lamp", 0.002)],
)
def test_real_shadows_glare_and_fish_do_not_stay(real_data, case, most):
    folder = real_data / "wild" / case
    result = daskbgi.estimate(next(folder.glob("input*")), states=False)
    assert daskbgi.evaluate(result, *folder.glob("truth*.png"))["remnants"] < most


@pytest.mark.slow
def test_a_canoe_is_not_kept_for_the_ripples_around_it(real_data, tmp_path):
    windows.make(tmp_path, *cases.find(real_data / "hard/water"))
    (cut,) = cases.find(tmp_path / "water-few")
    assert daskbgi.evaluate(daskbgi.estimate(cut.input), *cut.truths)["remnants"] < 0.001


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "again"), [("masks/fall", False), ("masks/traffic", False), ("sbi/Snellen", True)]
)
def test_what_is_hidden_is_sampled_again_and_wind_or_shake_is_not(real_data, case, again):
    result = daskbgi.estimate(real_data / case / "input.mp4", states=False)
    assert (result.info["read"]["samples"] > 48) == again


def test_much_doubt_in_a_middling_frame_is_left_to_the_previews():
    doubt = np.ones((120, 213), np.float32)
    blend = Blend(np.ones((40, 120, 213), np.uint8), doubt, None, None, doubt)
    assert not plan(blend, np.ones(40), 6).windows


@pytest.mark.parametrize("share", [0, 0.002, 1])
def test_the_closer_look_follows_the_doubt_up_to_a_budget(share):
    doubt = np.float32(np.random.default_rng(0).random((135, 240)) < share)
    look = plan(Blend(np.ones((60, 135, 240), np.uint8), doubt, None, None, doubt), np.ones(60), 8)
    area = sum(doubt[box].size for box, _ in look.windows) * (8 // look.scale) ** 2
    assert (area > 0) == (share > 0) and area <= MOST_PIXELS


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", ["smeared-stills", "grey-bottoms", "flicker-bands", "tiny-animals-hd"]
)
def test_faults_leave_nothing(real_data, case):
    folder = real_data / "faults" / case
    scores = daskbgi.evaluate(daskbgi.estimate(next(folder.glob("input*"))), folder / "truth.png")
    assert scores["peps"] < 0.0005
