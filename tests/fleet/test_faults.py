"""Crashes, hangs, kills, a full disk and overlapping runs, each with real processes."""

import errno
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import daskbgi
from tests.conftest import ROOT
from tests.fleet.making import DAY, clip, states

pytestmark = pytest.mark.slow
WITH_BUCKET = "import tests.fleet.bucket, daskbgi.cli; daskbgi.cli.main()"
PRELOAD = {"DASK_DISTRIBUTED__WORKER__PRELOAD": "['tests.fleet.bucket']"}
INNOCENT = {(camera, DAY): "done" for camera in ("a", "door", "yard")}


def record_with_innocents(site, culprit):
    for camera, _ in INNOCENT:
        site.record(camera)
    return site.record(culprit)


def busy(dask_worker):
    return dask_worker.state.executing_count


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def test_a_decoder_that_crashes_its_worker_stops_no_other_camera(site, cluster):
    record_with_innocents(site, "crash")
    site.configure("in_flight = 4", root=f"bucket://{site.root}")
    summary = daskbgi.run(site.file, date=DAY)
    assert states(summary) == INNOCENT | {("crash", DAY): "failed"}
    assert "crashed" in summary.failed[0].reason and not summary.ok
    cluster.wait_for_workers(2, timeout=120)


@pytest.mark.parametrize("culprit", ["hang", "freeze"])
def test_a_decoder_that_hangs_its_worker_is_ended_and_named(site, cluster, culprit):
    path = record_with_innocents(site, culprit)
    path.with_name("112000.mp4").write_bytes(clip())
    retries = int(culprit == "hang")
    site.configure(f'time_limit = "8s"\nretries = {retries}', root=f"bucket://{site.root}")
    summary = daskbgi.run(site.file, date=DAY)
    assert states(summary) == INNOCENT | {(culprit, DAY): "failed"}, summary.failed
    assert ("hung for 8 s" if culprit == "hang" else "kept dying") in summary.failed[0].reason
    assert (path.parent / "opened").read_text().count("x") > retries
    until(lambda: list(cluster.run(busy, on_error="ignore").values()) == [0, 0])


def test_a_full_disk_ends_the_run_and_keeps_what_was_there(site, cluster):
    site.record("door")
    daskbgi.run(site.file, date=DAY)
    made, picture = site.result("door"), (site.output / "door/latest.png").read_bytes()
    site.record("door", time="112000", data=clip(frames=9))

    def fill(descriptor):
        if os.fstat(descriptor).st_size > 5_000:
            raise OSError(errno.ENOSPC, "No space left on device")

    cluster.run(lambda: setattr(os, "fsync", fill))
    try:
        with pytest.raises(daskbgi.SetupError, match="No space left"):
            daskbgi.run(site.file, date=DAY)
    finally:
        cluster.run(exec, "import os, posix; os.fsync = posix.fsync")
    assert site.result("door") == made
    assert (site.output / "door/latest.png").read_bytes() == picture
    assert os.listdir(site.output / ".daskbgi/pending") == []
    assert states(daskbgi.run(site.file, date=DAY)) == {("door", DAY): "done"}


@pytest.fixture
def start(site):
    """Start ``daskbgi run`` with a worker and a temp folder of its own."""
    started = []
    (site.folder / "tmp").mkdir()

    def start():
        process = psutil.Popen(
            [sys.executable, "-c", WITH_BUCKET, "run", site.file, "--date", DAY],
            env=os.environ | PRELOAD | {"TMPDIR": str(site.folder / "tmp")},
            cwd=ROOT,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        return process

    yield start
    for process in started:
        if process.poll() is None:
            process.kill()
        process.communicate()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_run_leaves_no_workers_and_does_not_delay_the_next(site, cluster, start, how):
    site.record("door")
    stuck = site.record("hang").parent
    top = 'scratch = "scratch"\nin_flight = 1\ncluster.workers = 1'
    site.configure(top, root=f"bucket://{site.root}")
    run = start()
    until(lambda: run.poll() or (stuck / "opened").exists())
    assert run.poll() is None, run.stderr.read()
    family = run.children(recursive=True)
    listening = [c for one in family for c in one.net_connections() if c.status == "LISTEN"]
    assert listening and {c.laddr.ip for c in listening} == {"127.0.0.1"}
    run.send_signal(how)
    assert run.wait(120) != 0
    until(lambda: all(map(is_gone, family)))
    assert os.listdir(site.folder / "tmp") == []
    assert bool(os.listdir(site.folder / "scratch")) == (how == signal.SIGKILL)

    site.configure('scratch = "scratch"')
    summary = daskbgi.run(site.file, date=DAY)
    assert states(summary) == {("door", DAY): "current", ("hang", DAY): "done"}
    assert os.listdir(site.folder / "scratch") == os.listdir(site.output / ".daskbgi/runs") == []
    assert (site.output / "door/latest.png").exists()


def test_two_runs_at_once_both_succeed_and_leave_whole_results(site, start):
    cameras = [f"camera{number}" for number in range(4)]
    for camera in cameras:
        site.record(camera)
    site.configure('scratch = "scratch"', "[cluster]\nworkers = 1")
    for run in [start(), start()]:
        _, messages = run.communicate(timeout=600)
        assert run.returncode == 0 and all(line.endswith("done") for line in messages.splitlines())
    for camera in cameras:
        site.result(camera)
        folder = site.output / camera
        assert (folder / "latest.png").read_bytes() == (
            folder / DAY / "background.png"
        ).read_bytes()
    assert os.listdir(site.output / ".daskbgi/pending") == os.listdir(site.folder / "scratch") == []


def test_a_crash_on_a_recording_from_before_the_hours_is_no_empty_day(site, cluster):
    site.record("crash")
    site.configure('hours = "12:01-13:00"', root=f"bucket://{site.root}")
    assert states(daskbgi.run(site.file, date=DAY)) == {("crash", DAY): "failed"}
    cluster.wait_for_workers(2, timeout=120)


@pytest.mark.parametrize(
    "moment", ["Popen.__enter__", "Client._ensure_connected", "Client._run", "Client.submit"]
)
def test_sigterm_while_the_cluster_starts_ends_the_run_without_a_word(site, moment):
    for camera in ("door", "yard"):
        site.record(camera)
    site.configure("cluster.workers = 1")
    script = f"""
import os, signal, time, daskbgi.cli
from subprocess import Popen
from distributed import Client

def signalled(*arguments, original={moment}, **options):
    {moment} = original
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(0.2)
    return original(*arguments, **options)

{moment} = signalled
daskbgi.cli.main()
"""
    command = [sys.executable, "-c", script, "run", site.file, "--date", DAY]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (128 + signal.SIGTERM, "")
    assert os.listdir(site.output / ".daskbgi/runs") == []
