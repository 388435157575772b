import json
import shutil
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from daskbgi import SetupError, UsageError
from daskbgi.io.places import Place
from daskbgi.timeseries import tasks
from tests.timeseries.making import contents, counts, days, flat, levels, opened, series, still


@pytest.fixture
def archive(tmp_path):
    """The folder of a series of the days 2 and 3, and that series."""
    days(tmp_path / "in", 2, 3)
    series(tmp_path / "in", tmp_path / "s.zarr")
    return tmp_path / "in", tmp_path / "s.zarr"


def test_new_periods_are_added_after_before_and_between(archive):
    folder, store = archive
    days(folder, 6)
    assert counts(series(folder, store)) == (1, 2, 0)
    days(folder, 0, 5)
    assert counts(series(folder, store)) == (2, 3, 0)
    assert levels(store) == [100, None, 102, 103, None, 105, 106]


def test_a_period_that_has_grown_is_made_again(archive):
    folder, store = archive
    days(folder, 3, hours=[20])
    assert counts(series(folder, store)) == (1, 1, 0)
    assert opened(store).samples.values.tolist() == [2, 3]


def test_deleting_footage_loses_nothing_unless_forced(archive):
    folder, store = archive
    for file in sorted(folder.iterdir())[:3]:
        file.unlink()
    assert counts(series(folder, store)) == (0, 0, 1)
    assert opened(store).samples.values.tolist() == [2, 2]
    assert counts(series(folder, store, force=True)) == (1, 0, 0)
    assert opened(store).samples.values.tolist() == [2, 1]


def test_footage_that_has_rotted_replaces_nothing(archive):
    folder, store = archive
    for file in sorted(folder.iterdir())[:3]:
        file.write_bytes(bytes(1000))
    assert counts(series(folder, store)) == (0, 0, 2)
    assert (levels(store), opened(store).samples.values.tolist()) == ([102, 103], [2, 2])


def test_another_camera_replaces_nothing_but_a_moved_archive_goes_on(archive, tmp_path):
    folder, store = archive
    for hour in (9, 12, 15):
        still(tmp_path / "other", 48 + hour, flat(5).repeat(3, axis=0))
    assert counts(series(tmp_path / "other", store)) == (0, 0, 1)
    days(moved := folder.rename(tmp_path / "moved"), 3, hours=[20])
    assert counts(series(moved, store)) == (1, 1, 0)
    assert levels(store) == [102, 103]


def test_a_lost_picture_is_never_black_and_is_made_again(archive):
    folder, store = archive
    (store / "background/c.0.0.0.0").unlink()
    assert opened(store).background[0].isnull().all()
    assert counts(series(folder, store)) == (1, 1, 0)
    assert levels(store) == [102, 103]


@pytest.mark.parametrize(
    "other", [{"every": "2d"}, {"method": "auto"}, {"samples": 1}, {"timezone": "UTC"}]
)
def test_other_settings_are_refused(archive, other):
    folder, store = archive
    before = contents(store)
    with pytest.raises(UsageError, match=f"its {next(iter(other))} is"):
        series(folder, store, **other)
    assert contents(store) == before


def test_other_footage_without_a_clock_is_refused(tmp_path):
    series(np.array([flat(1)]), tmp_path / "s.zarr")
    with pytest.raises(UsageError, match="its origin is"):
        series(np.array([flat(2)] * 2), tmp_path / "s.zarr")


@pytest.mark.parametrize(
    ("ledger", "words"), [("{", "is damaged"), (json.dumps({"format_version": 2}), "a newer")]
)
def test_a_ledger_that_cannot_be_read_stops_the_run(archive, ledger, words):
    folder, store = archive
    (store / ".daskbgi/series.json").write_text(ledger)
    before = contents(store)
    with pytest.raises(SetupError, match=words):
        series(folder, store)
    assert contents(store) == before


# Variables that are written just as another one is, so that a kill among them shows nothing new.
ALIKE = {"confidence", "coverage", "frames", "light", "rgb", "samples", "view"}


class Killed(BaseException):
    pass


def kill_after(steps, patch):
    """Let so many changes to the output happen, and none after them. The lease is spared."""
    done = []
    for name in ("write", "link", "remove", "remove_tree"):

        def step(place, *arguments, action=getattr(Place, name), **options):  # noqa: B008
            if "/runs/" not in place.path:
                if len(done) >= steps:
                    raise Killed
                if place.parent.name not in ALIKE:
                    done.append(place)
            return action(place, *arguments, **options)

        patch.setattr(Place, name, step)


@pytest.mark.slow
def test_a_kill_at_any_step_shows_no_wrong_period_and_loses_none(tmp_path):
    days(folder := tmp_path / "in", 2, 3, 5, hours=[9])
    series(folder, earlier := tmp_path / "earlier.zarr")
    shutil.rmtree(folder)
    days(folder, 1, 6, hours=[9])
    for steps in count():
        store = shutil.copytree(earlier, tmp_path / f"{steps}.zarr")
        try:
            with pytest.MonkeyPatch.context() as patch:
                kill_after(steps, patch)
                series(folder, store)
            break
        except Killed:
            if (store / "zarr.json").exists():
                means = opened(store).background.mean(["row", "column", "rgb"]).dropna("time")
                assert (means == 99 + means.time.dt.day).all(), steps
        series(folder, store)
        assert levels(store) == [101, 102, 103, None, 105, 106], steps
        assert not (store / ".daskbgi/drafts").exists()
    assert steps > 20


@pytest.mark.parametrize("name", ["s.zarr", "film.mp4"])
def test_a_killed_runs_estimates_are_not_made_again(name, tmp_path, monkeypatch):
    days(tmp_path / "in", 0, 1, 2)

    def settle(**_):
        raise Killed

    with pytest.MonkeyPatch.context() as patch, pytest.raises(Killed):
        patch.setattr(tasks, "settle", settle)
        series(tmp_path / "in", tmp_path / name)
    monkeypatch.setattr(tasks, "estimate_then", None)
    assert series(tmp_path / "in", tmp_path / name)["made"] == 3


def test_format_1_opens_and_grows(tmp_path):
    store = shutil.copytree(Path(__file__).with_name("format-1.zarr"), tmp_path / "s.zarr")
    assert levels(store) == [101, None, 103]
    days(tmp_path / "in", 0, 4)
    series(tmp_path / "in", store)
    assert levels(store) == [100, 101, None, 103, 104]
