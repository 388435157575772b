"""How a camera's days are judged."""

import os
import shutil
import time

import numpy as np
import pytest

from tests.fleet.making import error, lit
from tests.history.scenes import (
    BLURRED,
    COVERED,
    DARK,
    EMPTY,
    FOG,
    HALF_COVERED,
    INFRARED,
    NIGHT,
    OTHER_VIEW,
    PARKED,
    STATIC,
    day,
)

FAULTS = {
    "dark": (DARK, {}, "dark"),
    "covered": (COVERED, {}, "covered"),
    "no signal": (STATIC, {}, "covered"),
    "half covered": (HALF_COVERED, {}, "poor"),
    "sky covered": (np.concatenate([COVERED[:55] // 9, EMPTY[55:]]), {}, "poor"),
    "blurred": (BLURRED, {}, "poor"),
    "fog": (FOG, {}, "poor"),
    "infrared": (INFRARED, {"label": "infrared"}, "poor"),
    "tinted infrared": (lit(INFRARED, tint=(1, 0.8, 0.95)), {}, "poor"),
    "only night": (NIGHT, {"label": "night"}, "poor"),
    "dim": (lit(EMPTY, 0.4), {}, "poor"),
    "undecided": (PARKED, {"confidence": 0.2}, "poor"),
    "glimpsed": (PARKED, {"samples": 2}, "poor"),
    "unreadable": (OTHER_VIEW, {"coverage": 0.1}, "poor"),
}
each_fault = pytest.mark.parametrize(("image", "facts", "status"), FAULTS.values(), ids=FAULTS)


@each_fault
def test_one_bad_day_is_reported_and_spoils_nothing(days, image, facts, status):
    days.add(EMPTY)
    assert np.array_equal(days.add(image, **facts), EMPTY)
    assert (days.verdict, days.notes["date"]) == (status, day(0))
    assert error(days.add(PARKED), EMPTY) == 0 and days.verdict == "ok"


@each_fault
@pytest.mark.slow
def test_a_fault_shows_with_its_first_day_for_as_long_as_it_lasts(days, image, facts, status):
    days.add(EMPTY)
    days.add(*[image] * 4, **facts)
    for number in range(5):
        shutil.rmtree(days.folder / day(number))
    days.add(image, **facts)
    assert {(one.status, one.since) for one in days.verdicts[1:]} == {(status, day(1))}
    assert np.array_equal(days.add(EMPTY), EMPTY) and days.verdict == "ok"


def test_a_fault_outlives_a_rule_that_deletes_every_old_file(days):
    days.add(EMPTY, *[HALF_COVERED] * 6)
    for path in days.folder.rglob("*"):
        os.utime(path, (1, 1))
    days.add(HALF_COVERED)
    for path in list(days.folder.rglob("*.*")):
        if path.stat().st_mtime < time.time() - 3600 and path.name != "latest.png":
            path.unlink()
    assert np.array_equal(days.add(HALF_COVERED), EMPTY)
    assert (days.verdict, days.verdicts[-1].since) == ("poor", day(1))


def test_a_lens_that_is_covered_from_the_first_day_is_reported(days):
    clock = COVERED.copy()
    clock[3:10, 4:70] = np.random.default_rng(0).choice([0, 255], (7, 66, 1))
    days.add(clock, clock, clock)
    assert {(one.status, one.since) for one in days.verdicts} == {("covered", day(0))}
    assert np.array_equal(days.add(EMPTY), EMPTY) and days.verdict == "ok"


def test_a_move_shows_for_a_week(days):
    days.add(EMPTY, *[OTHER_VIEW] * 8)
    assert [one.status for one in days.verdicts] == ["ok", *["moved"] * 7, "ok"]
    assert days.verdicts[7].since == day(1) and days.events == []


def test_a_clear_day_after_a_foggy_first_one_is_no_move(days):
    assert np.array_equal(days.add(FOG, EMPTY), EMPTY)
    assert days.verdict == "ok" and days.events == []


def test_lasting_snow_becomes_the_usual(days):
    snow = EMPTY.copy()
    snow[40:] = 225
    days.add(EMPTY, *[snow] * 3)
    assert [one.status for one in days.verdicts] == ["ok", "poor", "poor", "ok"]
    assert "snow" in days.verdicts[1].note and days.notes["date"] == day(3)


def test_a_camera_can_be_told_that_its_new_look_is_the_usual_one(days):
    days.add(EMPTY, HALF_COVERED, HALF_COVERED)
    assert np.array_equal(days.add(usual_since=day(2)), HALF_COVERED)
    assert [one.status for one in days.verdicts] == ["ok", "poor", "ok"]
