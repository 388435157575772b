"""Each optional stage of the first look has footage that fails without it."""

import pytest

import daskbgi
from benchmarks.cases import find, generated, windows
from daskbgi.methods.auto import candidates, choice, clustering

pytestmark = pytest.mark.slow


def remnants(folder, samples=None):
    result = daskbgi.estimate(folder / "input.mp4", samples=samples)
    scores = daskbgi.evaluate(result, *folder.glob("truth*.png"))
    return 100 * scores["remnants"]


@pytest.mark.parametrize(
    "module, constant, off, clip, cut",
    [
        (choice, "PALETTE", 0, "sbi/Board", "lopsided"),
        (choice, "LEAST_OUTLINE", 1e9, "sbi/Foliage", "lopsided"),
        (clustering, "MOTION", 0, "sbi/Foliage", "few"),
    ],
)
def test_on_real_footage(real_data, tmp_path, monkeypatch, module, constant, off, clip, cut):
    (case,) = find(real_data / clip)
    windows.make(tmp_path, case)
    with_it = remnants(tmp_path / f"{case.name}-{cut}")
    monkeypatch.setattr(module, constant, off)
    assert remnants(tmp_path / f"{case.name}-{cut}") > with_it + 0.3


def test_one_round_of_a_crowd_needs_mosaics(tmp_path, monkeypatch):
    generated.make(tmp_path, [0], ["parked-in-crowd"])
    with_them = remnants(tmp_path / "parked-in-crowd-0", 48)
    monkeypatch.setattr(candidates, "MOSAIC", 1e3)
    assert remnants(tmp_path / "parked-in-crowd-0", 48) > with_them + 0.3
