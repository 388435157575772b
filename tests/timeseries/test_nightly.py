import shutil
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image

import daskbgi
from daskbgi import SetupError, UsageError
from daskbgi.io.places import Place
from tests.conftest import ROOT
from tests.history.scenes import EMPTY, OTHER_VIEW, Days, day
from tests.timeseries.making import days, opened, series


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    """Five days, of which the second is deleted and the last two show another view."""
    output = tmp_path_factory.mktemp("nightly")
    Days(output / "live%2Fdoor").add(EMPTY, EMPTY, EMPTY, OTHER_VIEW, OTHER_VIEW)
    shutil.rmtree(output / "live%2Fdoor" / day(1))
    return output


def test_days_have_the_shape_of_a_series(output, tmp_path):
    days(tmp_path / "in", 0)
    series(tmp_path / "in", tmp_path / "s.zarr")
    data = daskbgi.open_results(output, "live/door")
    shapes = [
        {name: (one.dims, one.dtype, one.attrs) for name, one in each.variables.items()}
        for each in (data, opened(tmp_path / "s.zarr"))
    ]
    assert shapes[0] == shapes[1]
    assert data.view.values.tolist() == [0, -1, 0, 1, 1]
    assert data.missing.values.tolist() == [False, True, False, False, False]
    assert np.array_equal(data.background.sel(time=day(3)), OTHER_VIEW)
    assert data.background[1].isnull().all() and data.confidence.max().compute() == 1


def test_only_the_pictures_in_use_are_read(output, monkeypatch):
    read, original = [], Place.read
    monkeypatch.setattr(Place, "read", lambda place: read.append(place.path) or original(place))
    daskbgi.open_results(output, "live/door").background[2].compute(scheduler="sync")
    pictures = [name.split("/")[-2:] for name in read if name.endswith(".png")]
    assert pictures == [[day(2), "background.png"]]


def test_a_day_that_is_deleted_after_opening_is_not_black(output, tmp_path):
    data = daskbgi.open_results(shutil.copytree(output, tmp_path / "copy"), "live/door")
    shutil.rmtree(tmp_path / "copy/live%2Fdoor" / day(0))
    assert data.background[0].isnull().all()


@pytest.mark.slow
def test_a_run_on_deep_footage_gives_its_own_levels(tmp_path):
    counts = (7000 + np.arange(16 * 20).reshape(16, 20)).astype(np.uint16)
    (folder := tmp_path / "in/door/2026-05-17").mkdir(parents=True)
    tifffile.imwrite(folder / "120000.tif", counts)
    (pipeline := tmp_path / "p.toml").write_text(
        'output = "out"\ntimezone = "UTC"\ncluster.workers = 1\n'
        'source = {root = "in", layout = "{camera}/%Y-%m-%d/%H%M%S.tif"}'
    )
    assert daskbgi.run(pipeline, start="2026-05-17", end="2026-05-17").ok
    data = daskbgi.open_results(tmp_path / "out", "door")
    assert np.array_equal(data.background.sel(rgb="red")[0], counts)
    assert (data.samples.item(), data.light.item()) == (1, "day")


def test_format_1_opens():
    output = ROOT / "tests/fleet/format-1"
    picture = Image.open(output / "door/2026-05-17/background.png")
    assert np.array_equal(daskbgi.open_results(output, "door").background[0], picture)


def test_mistakes_are_named(monkeypatch):
    with pytest.raises(UsageError, match="did you mean door"):
        daskbgi.open_results(ROOT / "tests/fleet/format-1", "dor")
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(SetupError, match=r"daskbgi\[xarray\]"):
        daskbgi.open_results(ROOT / "tests/fleet/format-1", "door")
