"""The events in ``changes.json``."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from daskbgi.history.masks import Region, filled, grown, shrunk
from tests.fleet.making import SIZE, VAN, error, lit, with_van
from tests.history.scenes import CLOUD, DARK, EMPTY, PARKED, UNDECIDED, Days, day

BOX = [62, 24, 100, 76]


def told(days):
    return [(one["kind"], one["first_seen"], one["days"], one["accepted"]) for one in days.events]


@pytest.mark.slow
def test_a_thing_that_stays_and_then_goes_is_two_events(days):
    days.add(EMPTY, PARKED, lit(PARKED, **CLOUD))
    assert told(days) == [("appeared", day(1), 2, False)] and days.events[0]["pending"]
    days.add(PARKED, PARKED, EMPTY, lit(EMPTY, **CLOUD), EMPTY, EMPTY)
    assert told(days) == [("appeared", day(1), 3, True), ("vanished", day(5), 3, True)]
    assert all(np.abs(np.subtract(one["box"], BOX)).max() <= 2 for one in days.events)
    shares = [page.conclusion.change for page in days.standing.pages]
    assert shares == pytest.approx([None, 0.11, 0, 0, 0, 0.11, 0, 0, 0], abs=0.012)


def test_a_van_for_one_day_is_one_event_with_its_mask_and_crops(days):
    days.add(EMPTY, PARKED, EMPTY)
    (event,) = days.events
    assert told(days) == [("appeared", day(1), 1, False)] and not event["pending"]
    mask, truth = days.picture(f"changes/{event['id']}-mask.png") > 0, np.zeros(SIZE, bool)
    truth[VAN] = True
    assert (mask & truth).sum() > 0.9 * (mask | truth).sum()
    before, after = (days.picture(f"changes/{event['id']}-{n}.jpg") for n in ("before", "after"))
    middle = len(after) // 2 + 5, after.shape[1] // 2
    assert after[middle].min() > 225 > before[middle].max()


def test_a_thing_beside_one_that_is_pending_is_an_event_of_its_own(days):
    days.add(EMPTY, PARKED, with_van(PARKED, (150, 30, 30), np.s_[62:100, 76:120]))
    assert told(days) == [("appeared", day(1), 2, False), ("appeared", day(2), 1, False)]


def tinted(image):
    image[VAN] = image[VAN].mean(axis=(0, 1)) * (0.8, 1.25, 0.8)


def framed(image):
    """Its window, in the colour of the ground, leaves a frame of three pixels."""
    image[VAN] = 250
    image[65:97, 27:73] = EMPTY[65:97, 27:73][::-1]


def amid_clutter(image):
    for top, left in np.random.default_rng(0).integers((50, 8), (104, 110), (40, 2)):
        image[top : top + 7, left : left + 7] += 90 * (-1) ** left
    image[VAN] = (40, 150, 60)


@pytest.mark.parametrize("paint", [tinted, framed, amid_clutter])
@pytest.mark.slow
def test_a_thing_that_is_hard_to_draw_is_one_event_with_its_own_box(days, paint):
    paint(image := EMPTY.astype(float))
    days.add(EMPTY, lit(image.clip(0, 255), **CLOUD))
    boxes = [one["box"] for one in days.events]
    assert sum(np.abs(np.subtract(box, BOX)).max() <= 3 for box in boxes) == 1, boxes


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 3), st.integers(0, 99))
def test_masks_grow_shrink_and_fill_as_in_scipy(rows, columns, pixels, seed):
    mask = np.random.default_rng(seed).random((rows, columns)) < (seed + 1) / 101
    assert np.array_equal(grown(mask, pixels), ndimage.maximum_filter(mask, 2 * pixels + 1))
    assert np.array_equal(shrunk(mask, pixels), ndimage.minimum_filter(mask, 2 * pixels + 1))
    assert np.array_equal(filled(mask), ndimage.binary_fill_holes(mask))


def test_a_day_that_could_not_see_the_place_neither_counts_nor_breaks_the_row(days):
    days.add(EMPTY, PARKED, DARK)
    days.add(PARKED, confidence=UNDECIDED)
    days.add(PARKED)
    assert told(days) == [("appeared", day(1), 2, False)]


@pytest.mark.parametrize(("foggy", "first"), [(PARKED, 1), (EMPTY, 2)], ids=["in", "after"])
def test_a_thing_that_came_in_fog_is_dated_to_that_day(days, foggy, first):
    days.add(EMPTY, (0.4 * foggy + 120).astype(np.uint8), PARKED)
    assert days.verdicts[1].status == "poor" and told(days) == [("appeared", day(first), 1, False)]


def shadow(image):
    image[VAN] = image[VAN] * (0.5, 0.52, 0.6)


def cloud(image):
    blob = np.zeros(SIZE)
    blob[8:26, 40:100] = 70
    image += ndimage.gaussian_filter(blob, 5)[..., None]


def wet_ground(image):
    image[70:] *= 0.7


def ripples(image):
    image[VAN] += np.random.default_rng(1).normal(0, 25, (38, 52, 1))


def clock(image):
    image[3:9, 100:150] = 255


@pytest.mark.parametrize("effect", [shadow, cloud, wet_ground, ripples, clock])
def test_what_light_and_weather_do_is_no_change(days, effect):
    effect(image := EMPTY.astype(float))
    today = lit(image.clip(0, 255), **CLOUD)
    assert np.array_equal(days.add(EMPTY, today), today)
    assert days.events == [] and days.notes["change"] == 0


def test_an_ignored_place_reports_nothing_and_is_still_kept_empty(days):
    days.add(EMPTY, PARKED)
    left = Region.of(np.arange(40)[None].repeat(30, axis=0) < 20)
    assert error(days.add(ignore=left), EMPTY) == 0
    assert days.events == [] and days.notes["change"] == 0
    assert list((days.folder / "changes").iterdir()) == []


@pytest.mark.parametrize("also", ["", "history"])
def test_events_are_kept_when_old_days_are_deleted(days, also):
    days.add(EMPTY, PARKED, EMPTY, EMPTY)
    events, files = days.events, sorted((days.folder / "changes").iterdir())
    for name in filter(None, (day(0), day(1), day(2), also)):
        shutil.rmtree(days.folder / name)
    days.add(EMPTY)
    assert (days.events, sorted((days.folder / "changes").iterdir())) == (events, files)
    assert len(files) == 3


@pytest.mark.slow
@settings(max_examples=5)
@given(order=st.permutations(range(6)))
def test_events_are_the_same_in_whatever_order_the_days_come(tmp_path_factory, order):
    red = with_van(EMPTY, (150, 30, 30))
    images = [EMPTY, PARKED, lit(PARKED, **CLOUD), DARK, PARKED, red]
    shuffled, ordered = (Days(tmp_path_factory.mktemp("days")) for _ in range(2))
    for number in order:
        shuffled.store(number, images[number])
        shuffled.add()
    ordered.add(*images)
    assert told(ordered) == [("appeared", day(1), 3, True), ("changed", day(5), 1, False)]
    assert shuffled.events == ordered.events
    assert len(list((shuffled.folder / "changes").iterdir())) == 6


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 99))
def test_a_region_gives_back_its_mask(rows, columns, seed):
    mask = np.random.default_rng(seed).random((rows, columns)) < 0.5
    assert np.array_equal(Region.of(mask).mask(), mask)
    assert Region.of(mask).share == pytest.approx(mask.mean())
