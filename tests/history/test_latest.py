"""``latest.png`` from stored days whose pictures the tests choose."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tests.fleet.making import SIZE, VAN, error, lit, with_van
from tests.history.scenes import (
    CLOUD,
    COVERED,
    DARK,
    EMPTY,
    INFRARED,
    NIGHT,
    OTHER_VIEW,
    PARKED,
    STATIC,
    UNDECIDED,
    Days,
    day,
)


def test_a_clear_day_is_shown_as_it_is_in_its_own_light(days):
    today = lit(EMPTY, **CLOUD)
    assert np.array_equal(days.add(EMPTY, EMPTY, today), today)
    assert days.notes["leaned_on"] == {day(2): 1} and days.notes["change"] == 0


@pytest.mark.parametrize("light", [{}, CLOUD, {"gain": 1.2}])
@pytest.mark.parametrize("colour", [(235, 235, 235), (150, 30, 30), (15, 15, 20)])
def test_a_van_that_stood_all_day_is_filled_in_todays_light(days, light, colour):
    picture, truth = days.add(EMPTY, lit(with_van(EMPTY, colour), **light)), lit(EMPTY, **light)
    assert error(picture, truth) == 0
    assert np.abs(picture[VAN].astype(int) - truth[VAN]).mean() < 2.5
    notes = json.loads((days.folder / "latest.json").read_text())
    assert notes["date"] == day(1) and 0.1 < notes["leaned_on"][day(0)] < 0.15
    assert 0.09 < notes["change"] < 0.13


@pytest.mark.parametrize("accept_after", [1, 3, 4])
def test_a_change_is_accepted_on_the_day_that_the_setting_says(days, accept_after):
    days.add(EMPTY, EMPTY)
    for seen in range(1, accept_after + 2):
        light = CLOUD if seen % 2 else {}
        picture = days.add(lit(PARKED, **light), accept_after=accept_after)
        assert error(picture, lit(PARKED if seen >= accept_after else EMPTY, **light)) == 0


def test_another_van_each_day_is_no_lasting_change(days):
    colours = [(235, 235, 235), (150, 30, 30), (20, 60, 170), (230, 200, 20)]
    assert error(days.add(EMPTY, *(with_van(EMPTY, colour) for colour in colours)), EMPTY) == 0


def test_a_red_van_does_not_make_a_grey_scene_look_like_infrared(days):
    assert error(days.add(INFRARED, with_van(INFRARED, (200, 40, 40))), INFRARED) == 0
    assert np.array_equal(days.add(INFRARED), INFRARED) and days.verdict == "ok"


def test_a_day_without_the_van_breaks_its_row(days):
    assert error(days.add(EMPTY, PARKED, PARKED, EMPTY, PARKED), EMPTY) == 0


def test_a_stark_van_in_a_scene_of_little_contrast_is_no_change_of_weather(days):
    faint = (0.15 * EMPTY + 90).astype(np.uint8)
    assert error(days.add(faint, with_van(faint)), faint) == 0
    assert np.array_equal(days.add(faint), faint) and days.verdict == "ok"


def test_what_has_gone_is_not_brought_back(days):
    assert np.array_equal(days.add(PARKED, PARKED, PARKED, EMPTY), EMPTY)


def test_a_car_parked_on_all_weekdays_but_wednesday_stays_out(days):
    days.add(PARKED, PARKED)
    for image in (EMPTY, PARKED, PARKED, EMPTY):
        assert error(days.add(image), EMPTY) == 0


@pytest.mark.parametrize("scale", [0.75, 2, 3.5])
def test_a_change_of_resolution_lets_no_van_in(days, scale):
    size = int(SIZE[1] * scale), int(SIZE[0] * scale)
    empty, parked = (np.asarray(Image.fromarray(one).resize(size)) for one in (EMPTY, PARKED))
    assert error(days.add(EMPTY, parked), empty) < 0.002 and days.verdict == "ok"


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.slow
def test_one_good_day_outlasts_any_number_of_dark_ones(days, at_once):
    for images in [[EMPTY, *[DARK] * 20]] if at_once else [[EMPTY], *[[DARK]] * 20]:
        picture = days.add(*images)
    assert np.array_equal(picture, EMPTY)


def test_a_deleted_day_still_keeps_a_van_out(days):
    large = [one.repeat(3, axis=0).repeat(3, axis=1) for one in (EMPTY, PARKED)]
    days.add(large[0])
    shutil.rmtree(days.folder / day(0))
    assert np.abs(days.add(large[1]).astype(int) - large[0]).max() <= 2


def test_the_night_has_its_own_picture_by_the_same_rules(days):
    days.add(EMPTY, night=NIGHT)
    assert np.array_equal(days.add(EMPTY, night=with_van(NIGHT)), EMPTY)
    assert error(days.picture("latest-night.png"), NIGHT) == 0 and days.events == []
    days.add(EMPTY)
    days.add(EMPTY, EMPTY, night=with_van(NIGHT))
    assert np.array_equal(days.picture("latest-night.png"), with_van(NIGHT))


@pytest.mark.slow
def test_nights_alone_serve_until_there_is_daylight_and_never_after(days):
    assert np.array_equal(days.add(NIGHT, NIGHT, label="night"), NIGHT) and days.verdict == "ok"
    assert np.array_equal(days.add(EMPTY), EMPTY) and days.verdict == "ok"
    assert np.array_equal(days.add(*[NIGHT[::-1]] * 4, label="night"), EMPTY)
    assert np.array_equal(days.picture("latest-night.png"), NIGHT[::-1])


def test_a_day_from_before_the_labels_is_shown_but_never_built_upon(days):
    spoiled = with_van(EMPTY, (5, 5, 5), np.s_[10:60, 90:150])
    assert np.array_equal(days.add(spoiled, spoiled, label=None), spoiled)
    assert np.array_equal(days.add(PARKED), PARKED)
    assert (days.verdict, days.events, days.notes["leaned_on"]) == ("ok", [], {day(2): 1})


def test_a_backfill_of_another_season_does_not_move_it_back(days):
    days.store(200, dull := lit(EMPTY, 0.4))
    days.add()
    assert np.array_equal(days.add(EMPTY), dull) and days.verdict == "ok"


@pytest.mark.parametrize("name", ["latest.png", "latest.json", "history/main/*.png", "h*/*/*.json"])
def test_a_zeroed_file_is_made_again(days, name):
    good = days.add(EMPTY, PARKED)
    for path in days.folder.glob(name):
        path.write_bytes(bytes(path.stat().st_size))
    assert np.array_equal(days.add(), good) and np.array_equal(days.add(PARKED), good)
    assert [event["days"] for event in days.events] == [2]


def test_a_van_on_the_oldest_day_does_not_come_back(days):
    red, blue = with_van(EMPTY, (150, 30, 30)), with_van(EMPTY, (20, 60, 170))
    assert error(days.add(PARKED, EMPTY, EMPTY, red, EMPTY, EMPTY, blue), EMPTY) == 0


def test_two_places_are_each_filled_from_their_own_day(days):
    elsewhere = np.s_[66:104, 100:150]
    second = with_van(PARKED, (150, 30, 30), elsewhere)
    assert error(days.add(EMPTY, PARKED, lit(second, **CLOUD)), lit(EMPTY, **CLOUD)) == 0
    assert list(days.notes["leaned_on"]) == [day(0), day(1), day(2)]


@pytest.mark.slow
def test_an_undecided_region_is_filled_for_longer_than_a_change_takes(days):
    days.add(EMPTY)
    picture = days.add(*[lit(PARKED, **CLOUD)] * 9, confidence=UNDECIDED)
    assert error(picture, lit(EMPTY, **CLOUD)) == 0


def test_a_guess_gives_way_at_once_to_a_day_that_saw_the_place(days):
    days.add(PARKED, confidence=UNDECIDED)
    assert np.array_equal(days.add(EMPTY), EMPTY)


def test_a_shadow_is_no_change(days):
    shaded = EMPTY.copy()
    shaded[VAN] = shaded[VAN] * 0.55
    assert np.array_equal(days.add(EMPTY, shaded), shaded)


def test_a_fill_is_aligned_when_the_mount_has_drifted(days):
    picture = days.add(np.roll(EMPTY, (1, -1), (0, 1)), PARKED)
    assert days.verdict == "ok" and np.abs(picture[VAN].astype(int) - EMPTY[VAN]).mean() < 1


@pytest.mark.parametrize("new", [OTHER_VIEW, np.roll(EMPTY, 14, axis=1)], ids=["turned", "nudged"])
def test_a_new_view_is_shown_at_once_and_filled_only_from_itself(days, new):
    assert np.array_equal(days.add(EMPTY, EMPTY, EMPTY, new), new)
    assert days.verdict == "moved"
    assert error(days.add(with_van(new)), new) == 0
    assert list(days.notes["leaned_on"]) == [day(3), day(4)]


@pytest.mark.parametrize("size", [(1, 1), (2, 90), (17, 9)])
def test_any_size_of_picture_will_do(days, size):
    tiny = EMPTY[: size[0], : size[1]]
    assert days.add(tiny, 255 - tiny, tiny, confidence=0.6).shape == tiny.shape


def test_a_new_resolution_is_no_move(days):
    larger = EMPTY.repeat(2, axis=0).repeat(2, axis=1)
    assert np.array_equal(days.add(EMPTY, larger), larger)
    assert days.verdict == "ok"


@pytest.mark.slow
def test_a_covered_lens_is_never_accepted(days):
    days.add(EMPTY)
    assert np.array_equal(days.add(*[COVERED] * 20), EMPTY)
    assert days.verdict == "covered"


def test_lasting_infrared_is_accepted_and_colour_returns_at_once(days):
    assert np.array_equal(days.add(EMPTY, *[INFRARED] * 3), INFRARED)
    assert np.array_equal(days.add(EMPTY), EMPTY)


def test_a_dark_picture_serves_until_there_is_a_better_one(days):
    assert np.array_equal(days.add(DARK), DARK) and days.verdict == "dark"
    assert np.array_equal(days.add(EMPTY), EMPTY) and days.verdict == "ok"


def test_it_never_goes_back_in_time(days):
    days.store(5, OTHER_VIEW)
    assert np.array_equal(days.add(), OTHER_VIEW)
    assert np.array_equal(days.add(EMPTY), OTHER_VIEW)
    shutil.rmtree(days.folder / day(5))
    assert np.array_equal(days.add(EMPTY), OTHER_VIEW)


def test_a_lost_picture_is_made_again_and_a_rotten_day_passed_over(days):
    days.add(EMPTY, OTHER_VIEW)
    (days.folder / "latest.png").unlink()
    assert np.array_equal(days.add(), OTHER_VIEW)
    days.store(2, EMPTY)
    rotten = days.folder / day(2) / "background.png"
    rotten.write_bytes(bytes(rotten.stat().st_size))
    assert np.array_equal(days.add(), OTHER_VIEW)


@pytest.mark.slow
@settings(max_examples=6)
@given(order=st.permutations(range(5)))
def test_the_order_of_a_backfill_makes_no_difference(tmp_path_factory, order):
    images = [OTHER_VIEW, EMPTY, DARK, lit(PARKED, **CLOUD), COVERED]
    shuffled = Days(tmp_path_factory.mktemp("shuffled"))
    for number in order:
        shuffled.store(number, images[number])
        picture = shuffled.add()
    assert np.array_equal(picture, Days(tmp_path_factory.mktemp("ordered")).add(*images))
    assert error(picture, lit(EMPTY, **CLOUD)) == 0


def test_sun_and_cloud_in_real_footage(real_data, tmp_path):
    sun, cloud = (
        np.asarray(Image.open(real_data / "hard/lighting" / name).convert("RGB"))
        for name in ("truth.png", "truth-2.png")
    )
    days = Days(tmp_path)
    assert error(days.add(sun, with_van(cloud, place=np.s_[190:250, 180:290])), cloud) < 0.02


@pytest.mark.parametrize("saturation, gain", [(0.1, 1), (1, 0.45)], ids=["drab", "shady"])
def test_a_new_view_has_its_own_colours_and_light(days, saturation, gain):
    grey = OTHER_VIEW.mean(axis=2, keepdims=True)
    new = lit(grey + saturation * (OTHER_VIEW - grey), gain)
    assert np.array_equal(days.add(EMPTY, new), new) and days.verdict == "moved"


def test_a_pan_along_strong_lines_is_a_move(days):
    fence = (EMPTY * np.where(np.arange(SIZE[0]) % 8 < 4, 1, 0.5)[:, None, None]).astype(np.uint8)
    days.add(fence, np.roll(fence, 14, axis=1))
    assert days.verdict == "moved"


def test_a_scene_of_fine_grain_is_not_taken_for_noise(days):
    assert np.array_equal(days.add(STATIC, with_van(STATIC), STATIC), STATIC)
    assert {verdict["status"] for verdict in days.notes["days"].values()} == {"ok"}
