import subprocess
import sys

import numpy as np
import pytest

from daskbgi.scene import relight, survey
from tests.scene.footage import COLUMNS, ROWS, VAN, film, infrared, view, with_van

DOWN, ACROSS = np.mgrid[0 : 1 : ROWS * 1j, 0 : 1 : COLUMNS * 1j]
WARM = np.array([1.1, 1, 0.8])[:, None, None]
LIGHTS = {
    "dimmed": lambda picture: picture * 0.5,
    "tinted": lambda picture: picture * 0.6 * WARM,
    "gamma": lambda picture: 255 * (picture.clip(0) / 255) ** 1.8,
    "lamp": lambda picture: picture * (0.35 + 0.6 * ACROSS),
    "half the room": lambda picture: picture * np.where(DOWN + ACROSS < 0.9, 0.5, 1),
}


def after(moment, light):
    return lambda index, picture: light(picture) if index >= moment else picture


def test_constant_light_is_left_alone():
    previews, times = film([view()] * 16, crowd=0.4)
    relit, trust, _ = relight(previews, survey(previews, times), 0)
    assert relit is previews and (trust == 1).all()


@pytest.mark.parametrize("crowd", [0.1, 0.7])
def test_drift_is_divided_out_onto_a_middle_exposure(crowd):
    gains = 1 + 0.2 * np.sin(np.linspace(0, 4 * np.pi, 32))
    scenery = view("astronaut") * 0.8
    previews, times = film([scenery] * 32, crowd, light=lambda n, picture: picture * gains[n])
    scene = survey(previews, times)
    assert not scene.states.any()
    reached = scene.gains[:, 1] * gains
    assert np.median(reached) == pytest.approx(1, abs=0.05)
    assert np.quantile(np.abs(reached - np.median(reached)), 0.8) < 0.05 * crowd + 0.01


def test_an_offset_is_taken_out_too():
    lifts = np.linspace(-12, 12, 15)
    scenery = view() * 0.7 + 30
    previews, times = film([scenery] * 15, 0, 0, lambda n, picture: picture + lifts[n])
    relit, *_ = relight(previews, survey(previews, times), 0)
    assert np.abs(relit[[0, -1]] - relit[7].astype(int)).mean() < 2


def test_a_short_change_of_exposure_is_corrected():
    previews, times = film(
        [with_van(view())] * 30 + [view()] * 2, 0, light=after(30, lambda p: p * 0.88)
    )
    relit, trust, _ = relight(previews, survey(previews, times), 0)
    assert np.abs(relit[-1] - view()).mean() < 3 and trust[-1] > 0


@pytest.mark.parametrize("count, crowd", [(2, 0), (6, 0.2), (32, 0.1), (32, 0.4)])
@pytest.mark.parametrize("light", LIGHTS)
def test_a_switch_makes_two_states_and_the_brighter_wins_a_tie(light, count, crowd):
    scene = survey(*film([view()] * count, crowd, light=after(count // 2, LIGHTS[light])))
    # One sample that is put on the wrong side breaks the tie.
    first = scene.states[0] if crowd > 0.3 else 0
    right = scene.states == np.repeat([first, 1 - first], count // 2)
    assert right.mean() >= (0.9 if crowd > 0.3 else 1)
    assert scene.warps is None and not scene.warnings


def test_a_switch_behind_a_dense_crowd():
    scene = survey(*film([view()] * 32, 0.7, light=after(20, LIGHTS["tinted"])))
    assert np.mean(scene.states == np.repeat([0, 1], [20, 12])) > 0.9


@pytest.mark.parametrize("textured", [False, True])
@pytest.mark.parametrize("light", LIGHTS)
def test_a_place_seen_only_in_the_other_light_is_mapped(light, textured):
    pictures = [with_van(view(), textured)] * 16 + [view()] * 8
    previews, times = film(pictures, 0, light=after(16, LIGHTS[light]))
    relit, trust, _ = relight(previews, survey(previews, times), 0)
    assert (trust[:16] == 1).all() and 0 < trust[-1] < 1
    assert np.array_equal(relit[:16], previews[:16])
    missed = np.abs(relit[-1] - view()).mean(axis=0)
    assert np.median(missed) < 4
    assert missed[VAN].mean() < (16 if light == "half the room" else 8)


def test_any_state_can_be_the_target():
    previews, times = film([view()] * 12, 0, light=after(8, LIGHTS["lamp"]))
    relit, trust, _ = relight(previews, survey(previews, times), 1)
    assert (trust[8:] == 1).all() and (trust[:8] < 1).all()
    assert np.abs(relit[0] - LIGHTS["lamp"](view())).mean() < 2


def lamps_only(picture):
    """A night in colour that shares no detail with the day."""
    return picture * 0.02 + view("hubble_deep_field") * 0.9


@pytest.mark.parametrize(
    "night", [infrared, lambda p: infrared(p) * WARM, lambda p: p * 0.2, lamps_only]
)
def test_a_steady_night_does_not_outvote_a_changing_day(night):
    def light(index, picture):
        if not 16 <= index < 28:
            return night(picture)
        shadow = np.abs(ACROSS - (index - 16) / 12 + 0.3 * DOWN) < 0.12
        return picture * np.where(shadow, 0.6, 1) * (0.7 + 0.3 * np.sin((index - 16) / 4))

    previews, times = film([view()] * 44, light=light, clock=True)
    scene = survey(previews, times)
    assert set(np.flatnonzero(scene.states == 0)) <= set(range(16, 28))
    assert np.sum(scene.states == 0) >= 6 and (scene.states[16:28] >= 0).all()
    assert scene.states.max() < 4
    assert relight(previews, scene, 0)[1][:16].max() < 0.5


@pytest.mark.parametrize("days, shown", [(1, "infrared"), (2, "day")])
def test_daylight_is_shown_unless_one_sample_is_all_there_is(days, shown):
    previews, times = film([view()] * 40, light=after(days, infrared))
    scene = survey(previews, times)
    assert scene.labels[0] == shown
    assert [scene.labels[n] for n in scene.states] == ["day"] * days + ["infrared"] * (40 - days)
    assert np.array_equal(relight(previews, scene, 0).trust > 0, scene.states == 0)


def test_a_coloured_van_in_a_grey_street_is_not_daylight():
    grey = view("camera")
    assert not survey(*film([with_van(grey)] * 16 + [grey] * 4, crowd=0)).states.any()


def test_states_stay_few_and_repeatable():
    gains = np.repeat([1, 0.8, 0.45, 0.36, 0.28], [9, 9, 6, 6, 6])
    footage = film([view()] * 36, light=lambda index, picture: picture * gains[index])
    states = survey(*footage).states
    assert 2 <= states.max() <= 3 and np.array_equal(states, survey(*footage).states)


def test_one_light_needs_no_heavy_import():
    code = (
        "import sys, numpy as np; from daskbgi.scene import survey;"
        "still = np.random.default_rng(0).integers(0, 200, (1, 3, 60, 80), np.uint8);"
        "survey(still + np.arange(20, dtype=np.uint8)[:, None, None, None], np.arange(20));"
        "sys.exit('sklearn' in sys.modules or 'scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], timeout=600).returncode == 0
