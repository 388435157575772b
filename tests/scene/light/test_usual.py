from dataclasses import replace

import numpy as np
import pytest

from daskbgi.core.filters import gap, median
from daskbgi.scene import relight, survey
from daskbgi.scene.light.usual import cleared
from tests.scene.footage import COLUMNS, ROWS, film, view

DOWN, ACROSS = np.mgrid[0 : 1 : ROWS * 1j, 0 : 1 : COLUMNS * 1j]
BOX = np.s_[..., 60:78, 30:58]


def sunlit(index, picture):
    return picture * (0.6 + 0.4 * np.cos(2 * (ACROSS - index / 10)))


def usual(pictures):
    previews, _ = film(pictures, 0, light=sunlit)
    middle = median(previews)
    return cleared(middle, previews), middle


def with_box(colour):
    picture = view().copy()
    picture[BOX] = np.reshape(colour, (3, 1, 1))
    return picture


@pytest.mark.parametrize("order", [1, -1])
def test_a_thing_that_stands_for_most_of_a_changing_day_is_cleared(order):
    picture, middle = usual(([with_box((30, 60, 220))] * 7 + [view()] * 3)[::order])
    empty, _ = usual([view()] * 10)
    assert gap(middle, empty, axis=0)[BOX].mean() > 80
    assert gap(picture, empty, axis=0)[BOX].mean() < 12


def test_changing_light_alone_clears_nothing():
    assert np.mean(gap(*usual([view()] * 10), axis=0) > 20) < 0.005


def test_a_passer_by_of_the_ground_colour_does_not_remove_a_fixture():
    pictures = [with_box((30, 60, 220))] * 10
    pictures[4] = view()
    assert not gap(*usual(pictures), axis=0)[BOX].any()


def test_a_pool_of_lamplight_is_not_taken_for_an_object():
    pool = np.where(np.hypot(DOWN - 0.5, ACROSS - 0.4) < 0.22, 0.3, 0.75)
    previews, times = film([view()] * 24, 0, light=lambda n, one: one * (pool if n > 15 else 1))
    relit = relight(previews, survey(previews, times), 0)
    assert 0 < relit.trust[-1] < 1
    assert np.mean(gap(relit.images[-1], previews[0], axis=0) > 20) < 0.005


def test_a_thing_is_cleared_although_its_ground_shows_only_in_the_shade_of_evening():
    shade = np.where(ACROSS + DOWN > 0.75, 0.35, 0.8)
    picture, _ = usual([with_box((30, 60, 220))] * 8 + [view() * shade] * 2)
    empty, _ = usual([view()] * 10)
    assert gap(picture, empty, axis=0)[BOX].mean() < 25


def test_a_thing_at_the_edge_of_the_picture_is_cleared():
    corner, parked = np.s_[..., 50:72, :30], view().copy()
    parked[corner] = np.reshape((220, 40, 30), (3, 1, 1))
    picture, _ = usual([parked] * 7 + [view()] * 3)
    assert gap(picture, usual([view()] * 10)[0], axis=0)[corner].mean() < 12


def test_a_thing_that_leaves_after_the_lamp_is_dimmed_is_lent_its_ground():
    pictures = [with_box((30, 60, 220))] * 19 + [view()] * 5
    previews, times = film(pictures, 0, light=lambda n, one: one * (0.6 if n > 15 else 1))
    relit = relight(previews, survey(previews, times), 0)
    assert relit.trust[-1] > 0
    assert gap(relit.images[-1], film([view()], 0)[0][0], axis=0)[BOX].mean() < 8


def test_a_fixture_is_not_made_paler_because_haze_veils_it_for_a_while():
    tower = np.full_like(view(), 170)
    tower[BOX] = 40
    assert not gap(*usual([tower] * 7 + [0.4 * tower + 102] * 3), axis=0)[BOX].any()


def test_a_sign_that_is_lit_at_dusk_stays_as_it_is_by_day():
    dark, lit = with_box((40, 40, 50)), with_box((255, 250, 255))
    assert not gap(*usual([dark] * 8 + [lit] * 2), axis=0)[BOX].any()


def test_a_cloud_that_hides_a_hill_does_not_remove_it():
    hill = np.full_like(view(), 190)
    hill[:, 66:] = view()[:, 66:]
    hill[BOX] = view()[BOX] / 2 + 40
    cloud = np.clip(2 - 5 * np.hypot(DOWN - 69 / ROWS, ACROSS - 44 / COLUMNS), 0, 1)
    assert not gap(*usual([hill + cloud * (190 - hill)] * 3 + [hill] * 7), axis=0)[BOX].any()


def test_the_thin_parts_of_a_thing_go_with_it():
    arm, crane = np.s_[..., 66:68, 58:68], with_box((30, 60, 220))
    crane[arm] = 0
    picture, middle = usual([crane] * 7 + [view()] * 3)
    empty, _ = usual([view()] * 10)
    assert gap(middle, empty, axis=0)[arm].min() > 30 > gap(picture, empty, axis=0)[arm].max()


def test_a_thing_that_hid_the_ground_at_noon_leaves_no_dark_patch():
    def day(noon):
        pictures = [noon if 5 <= number < 11 else view() for number in range(16)]
        previews, times = film(pictures, 0, light=lambda n, one: one * (1 - abs(n - 7.5) / 18))
        scene = replace(survey(previews, times), uneven=(0,), typical=np.ones(16, bool))
        scene = replace(scene, states=np.zeros(16, int), kinds=["day", "night"])
        return relight(previews, scene, 0).usual

    assert gap(day(with_box((10, 10, 10))), day(view()), axis=0)[BOX].mean() < 5


def test_a_thing_that_only_the_last_sample_lacks_is_cleared():
    picture, _ = usual([with_box((30, 60, 220))] * 9 + [view()])
    assert gap(picture, usual([view()] * 10)[0], axis=0)[BOX].mean() < 20
