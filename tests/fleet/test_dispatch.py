"""Where a run's work happens, and what it leaves on a cluster."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import date, timedelta

import fsspec
import pytest
from distributed import Client

import daskbgi
from daskbgi import synthetic
from daskbgi.engine.session import task
from daskbgi.fleet import camera_days
from daskbgi.fleet.health import camera_status
from daskbgi.fleet.publish import records
from daskbgi.runtime import executors
from daskbgi.runtime.connection import Connection
from daskbgi.runtime.watchdog import GRACE
from tests.conftest import ROOT
from tests.fleet.making import DAY, SIZE, encoded, states

pytestmark = pytest.mark.slow
WEEK = [date.fromisoformat(DAY) - timedelta(back) for back in range(6, -1, -1)]


@pytest.fixture
def sent(monkeypatch):
    """The names of the tasks that the run sends whole."""
    names, call = [], Connection.call

    def noted(self, name, *arguments):
        names.append(name)
        return call(self, name, *arguments)

    monkeypatch.setattr(Connection, "call", noted)
    return names


@contextmanager
def in_process(workers):
    options = {"processes": False, "threads_per_worker": 1, "protocol": "inproc"}
    with Client(n_workers=workers, dashboard_address="127.0.0.1:0", **options) as client:
        yield client


def pictures(record):
    return {name: file for name, file in record["files"].items() if name.endswith(("png", "tif"))}


def test_a_day_has_the_same_pixels_whole_and_spread_and_none_come_to_the_run(
    site, cluster, sent, monkeypatch
):
    for module, name in ((records, "pack"), (camera_status, "update")):
        monkeypatch.setattr(module, name, None)
    data = encoded(synthetic.scene("walkers", 1, SIZE, frames=30))
    for camera in ("a", "b", "c"):
        site.record(camera, data=data)
    assert daskbgi.run(site.file, date=DAY, cameras="a").ok
    assert sent.count("plan") == 1
    assert daskbgi.run(site.file, date=DAY, cameras=["b", "c"]).ok
    assert sent.count("plan") == 1
    assert pictures(site.result("a")) == pictures(site.result("b")) == pictures(site.result("c"))
    assert all((site.output / camera / "latest.png").exists() for camera in "abc")
    day = site.output / "a" / DAY
    assert (day / "states/state-0.png").samefile(day / "background.png")


def test_a_night_costs_one_task_a_camera(site, sent):
    cameras = [f"camera{number}" for number in range(4)]
    for camera in cameras:
        site.record(camera)
    with in_process(1):
        summary = daskbgi.run(site.file, start=WEEK[0], end=DAY)
    assert states(summary) == {(camera, DAY): "done" for camera in cameras}
    assert len(summary.days) == 28 and sent == ["day"] * 4
    assert [row["status"] for row in daskbgi.status(site.file)["cameras"]] == ["ok"] * 4


@pytest.mark.parametrize("workers", [1, 4])
def test_each_day_of_a_backfill_ends_once_and_each_camera_is_updated_once(
    site, monkeypatch, workers
):
    updated, update = [], camera_status.update

    def noted(camera, outcomes, lease):
        updated.append((camera.name, len(outcomes)))
        return update(camera, outcomes, lease)

    monkeypatch.setattr(camera_status, "update", noted)
    made = {("a", WEEK[0]), ("a", WEEK[1]), ("a", WEEK[6]), ("b", WEEK[3])}
    for camera, day in made:
        site.record(camera, day)
    site.record("c", data=b"no video")
    site.configure('method = "median"')
    with in_process(workers):
        summary = daskbgi.run(site.file, start=WEEK[0] - timedelta(3), end=DAY)
    done = {(camera, str(day)): "done" for camera, day in made}
    assert states(summary) == done | {("c", DAY): "failed"} and len(summary.days) == 30
    assert sorted(updated) == [("a", 10), ("b", 10), ("c", 10)]


def test_samples_that_do_not_fit_in_a_workers_memory_go_to_its_temp_folder(site, monkeypatch):
    for camera in "ab":
        site.record(camera)
    with in_process(1) as client:
        daskbgi.run(site.file, date=DAY, cameras="a")
        monkeypatch.setattr(executors, "INLINE_BYTES", 0)
        daskbgi.run(site.file, date=DAY, cameras="b")
        left = client.run(lambda dask_worker: os.listdir(dask_worker.local_directory))
    assert pictures(site.result("a")) == pictures(site.result("b"))
    assert not any("daskbgi" in name for names in left.values() for name in names)


def test_workers_that_cannot_see_the_output_end_the_run_before_any_work(site, cluster, sent):
    site.record("door")
    site.configure(output="memory://only-here")
    with pytest.raises(daskbgi.SetupError, match=r"worker tls://.* cannot see the output memory:"):
        daskbgi.run(site.file, date=DAY)
    assert sent == []


def test_a_worker_that_cannot_see_the_recordings_does_not_call_the_day_empty(site, cluster):
    fsspec.filesystem("memory").pipe_file(f"/here/door/{DAY}/120000.mp4", b"x")
    site.configure(root="memory://here")
    (failed,) = daskbgi.run(site.file, date=DAY).failed
    assert "cannot see the input memory://here" in failed.reason


def test_a_hung_task_in_the_callers_own_process_fails_only_its_day(site, monkeypatch):
    compute = camera_days.compute

    def hanging(job, *arguments):
        if job.camera.name == "stuck":
            return executors.Inline().fetch([task(time.sleep, 30)], lambda: None)
        return compute(job, *arguments)

    monkeypatch.setattr(camera_days, "compute", hanging)
    for camera in ("stuck", "yard"):
        site.record(camera)
    site.configure('time_limit = "2s"\nretries = 0\nmethod = "median"')
    with in_process(1) as client:
        plugins = client.run(lambda dask_worker: set(dask_worker.plugins))
        summary = daskbgi.run(site.file, date=DAY)
        time.sleep(GRACE + 0.2)
        assert client.run(lambda dask_worker: set(dask_worker.plugins)) == plugins
    assert states(summary) == {("stuck", DAY): "failed", ("yard", DAY): "done"}
    assert summary.failed[0].reason == "a task hung for 2 s (time_limit)"


def test_runs_in_two_threads_each_keep_their_own_cluster(site):
    site.record("door")
    site.record("yard")
    site.configure('method = "median"\ncluster.workers = 1')
    script = """
import sys, threading, daskbgi
from daskbgi.runtime.connection import cluster_at_hand

def second(outcome):
    assert cluster_at_hand() is None
    thread = threading.Thread(target=lambda: ok.append(run("yard").ok))
    thread.start(), thread.join()

def run(camera, **options):
    return daskbgi.run(sys.argv[1], date=sys.argv[2], cameras=camera, **options)

ok = []
assert run("door", on_outcome=second).ok and ok == [True]
"""
    subprocess.run([sys.executable, "-c", script, site.file, DAY], cwd=ROOT, check=True)
    assert site.result("door")["run"] != site.result("yard")["run"]
