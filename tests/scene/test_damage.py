import numpy as np
import pytest

from daskbgi.scene import survey
from daskbgi.scene.damage import damaged
from tests.scene.footage import PHOTOS, film, view


@pytest.mark.parametrize("photo", PHOTOS[:2])
@pytest.mark.parametrize("row", [40, 70, 100])
@pytest.mark.parametrize("smeared", [False, True])
def test_a_guessed_bottom_is_left_out(photo, row, smeared):
    previews, times = film([view(photo)] * 12, crowd=0.2)
    for number in (0, 5, 6):
        previews[number, :, row:] = previews[number, :, row : row + 1] if smeared else 128
    scene = survey(previews, times)
    assert np.flatnonzero(scene.notes["damaged"][0]).tolist() == [0, 5, 6]
    assert np.flatnonzero(scene.states < 0).tolist() == [0, 5, 6]


def test_a_plain_lorry_or_an_unlit_ground_is_no_damage():
    previews, _ = film([view()] * 12, crowd=0.2)
    previews[3, :, 40:90] = 220
    previews[7, :, 60:] = 3
    assert not damaged(previews).any()
