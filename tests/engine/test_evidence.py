import numpy as np
import pytest

from daskbgi import estimate, synthetic
from daskbgi.core.result import Choices
from daskbgi.engine import evidence


def test_the_winner_is_the_candidate_that_the_final_picture_shows():
    previews = np.zeros((5, 3, 4, 7), np.uint8)
    previews[3:] = 200
    labels = np.broadcast_to(np.array([0, 0, 0, 1, -1])[:, None, None], (5, 1, 2))
    image = np.zeros((8, 13, 3), np.uint8)
    image[:, 8:] = 180
    found = evidence.closest(Choices(8, labels, np.array([[1, 0]])), previews, image, 2)
    assert found.chosen.tolist() == [[0, 1]]


def test_among_many_samples_every_winner_keeps_a_picture():
    rng = np.random.default_rng(0)
    labels = rng.integers(1, 400, (1000, 10, 10))
    rare = rng.choice(1000, 90, replace=False)
    labels[:, 9] = 0
    labels.reshape(1000, -1)[rare, np.arange(90)] = 0
    kept = evidence.witnesses(Choices(8, labels, np.zeros((10, 10), int)))
    assert kept[rare].all() and kept.sum() == evidence.MOST_COPIES


@pytest.mark.slow
def test_no_sample_is_dropped_and_too_many_labels_thin_the_locations(monkeypatch, tmp_path):
    monkeypatch.setattr(evidence, "MOST_LABELS", 3000)
    video = synthetic.scene("walkers", 0, (48, 64), frames=200).array()
    settings = {"method": "mrf", "params": {"block": 8}, "samples": "all"}
    found = estimate(video, **settings, report=tmp_path / "page.html").evidence
    assert found.choices.labels.shape == (200, 3, 4) and found.stride == 2
    assert len(found.copies) <= evidence.MOST_COPIES
    assert all(np.array_equal(copy, video[number]) for number, copy in found.copies.items())
