import os

import numpy as np
import pytest
from distributed import Client

import daskbgi
from daskbgi import synthetic
from daskbgi.core.frames import RGB, Frame
from daskbgi.segmentation import auto, stretches
from daskbgi.segmentation.output.destination import journal_of
from daskbgi.segmentation.output.journal import Journal
from daskbgi.sources import locate
from tests.segmentation.footage import GREY, bars


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("footage") / "clip.mp4"
    synthetic.write_video(path, synthetic.scene("walkers", 1, (48, 64), frames=120), 25, 20)
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.slow
@pytest.mark.parametrize("given", [False, True])
def test_a_cluster_of_any_size_gives_the_masks_of_threads(clip, tmp_path, given):
    options = {"background": daskbgi.estimate(clip).image} if given else {}
    daskbgi.foreground(clip, tmp_path / "threads", **options)
    expected = contents(tmp_path / "threads")
    for workers in (1, 3):
        local = {"processes": False, "host": "127.0.0.1", "dashboard_address": None}
        with Client(n_workers=workers, set_as_default=False, protocol="tcp", **local) as client:
            daskbgi.foreground(clip, tmp_path / "cluster", scheduler=client, **options)
            log = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes))
        assert "masks" in log and contents(tmp_path / "cluster") == expected


@pytest.mark.parametrize("frames", [300, 600, 1200])
def test_stretches_are_equally_long_so_that_no_core_waits(frames):
    recording = locate(np.zeros((frames, 160, 160, 3), np.uint8)).open()
    lengths = [len(list(job.read(*job.args))) for job in stretches.stretches_of(recording)]
    assert lengths == [frames // len(lengths)] * len(lengths) and len(lengths) % 2 == 0


@pytest.fixture
def stopped(clip, tmp_path, monkeypatch):
    """Stop a run after its first part, and count the parts that later runs write."""
    write, written = Journal.write, []

    def stopping(journal, number, part):
        written.append(number)
        if written == [0, 1]:
            raise KeyboardInterrupt
        write(journal, number, part)

    monkeypatch.setattr(Journal, "write", stopping)
    with pytest.raises(KeyboardInterrupt):
        daskbgi.foreground(clip, tmp_path / "masks", objects=tmp_path / "o.csv", method="median")
    assert not (tmp_path / "masks").exists()
    return written


def test_a_killed_run_goes_on_where_it_stopped(clip, tmp_path, stopped):
    daskbgi.foreground(clip, tmp_path / "masks", objects=tmp_path / "o.csv", method="median")
    assert stopped[2:] == [1] and sorted(os.listdir(tmp_path)) == ["masks", "o.csv"]
    daskbgi.foreground(clip, tmp_path / "whole", objects=tmp_path / "w.csv", method="median")
    assert contents(tmp_path / "masks") == contents(tmp_path / "whole")
    assert (tmp_path / "o.csv").read_text() == (tmp_path / "w.csv").read_text()


@pytest.mark.parametrize("change", ["threshold", "footage", "damage"])
def test_parts_that_no_longer_fit_are_made_again(clip, tmp_path, stopped, change):
    if change == "footage":
        os.utime(clip, (0, 0))
    if change == "damage":
        (part,) = tmp_path.glob(".*/*.npz")
        part.write_bytes(part.read_bytes()[:500])
    options = {"method": "median", "threshold": 4.0 if change == "threshold" else 3.0}
    daskbgi.foreground(clip, tmp_path / "masks", objects=tmp_path / "o.csv", **options)
    assert stopped[2:] == [0, 1]


def test_outputs_with_long_names_keep_their_parts_apart(tmp_path):
    one, other = (journal_of(tmp_path / f"{'x' * 240}-{day}.mkv") for day in (1, 2))
    assert one != other and len(one.name) < 100


def test_only_a_stretch_and_a_half_is_held_however_long_a_job_is(monkeypatch):
    monkeypatch.setattr(auto, "STRETCH", 10)
    read = []

    def reading():
        for number, frame in enumerate(bars(64)):
            read.append(number)
            yield Frame(tuple(np.moveaxis(frame, -1, 0)), RGB, number, 0)

    model = auto.Auto([(np.moveaxis(GREY, -1, 0), None)], 3, 0.01, None)
    held = [len(read) - time for time, mask in model.masks(reading()) if mask.sum() == 24]
    assert len(held) == 64 and max(held) == 15
