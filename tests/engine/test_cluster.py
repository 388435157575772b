"""A real scheduler and two worker processes, each with a temp folder of its own."""

import json
import os
import socket
import subprocess
import sys

import dask.array as da
import fsspec
import imageio.v3 as iio
import numpy as np
import pytest
import zarr
from distributed import Client, WorkerPlugin

import daskbgi
from daskbgi.methods import NAMES
from daskbgi.runtime import clients
from daskbgi.synthetic import write_video
from tests.methods.auto.test_fine import resting


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    shared = ["--scheduler-file", folder / "scheduler.json", "--host", "127.0.0.1"]
    shared += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    roles = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1"]] * 2]
    processes = []
    try:
        for number, role in enumerate(roles):
            (own := folder / f"temp-{number}").mkdir()
            command = [sys.executable, "-m", "dask", *role, *shared]
            environment = os.environ | {"TMPDIR": str(own)}
            processes.append(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
        with Client(scheduler_file=str(folder / "scheduler.json"), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


def assert_same(one, other):
    for name in ("image", "confidence", "variance"):
        assert np.array_equal(getattr(one, name), getattr(other, name)), name


@pytest.mark.parametrize("method", NAMES)
def test_a_cluster_gives_the_same_pixels_without_our_temp_folder(client, clip, method, monkeypatch):
    local = daskbgi.estimate(clip, method=method)
    monkeypatch.setattr("tempfile.tempdir", "/nonexistent")
    assert_same(daskbgi.estimate(clip, method=method, scheduler=client), local)


def test_every_way_of_naming_the_cluster_uses_it(client, cli, clip, tmp_path):
    address, local = client.scheduler.address, daskbgi.estimate(clip)
    for arguments, variables in (
        (["--scheduler", address], {}),
        (["--scratch", tmp_path / "shared"], {"DASK_SCHEDULER_ADDRESS": address}),
    ):
        output = tmp_path / "b.png"
        done = cli("estimate", clip, "-o", output, "--json", *arguments, env=os.environ | variables)
        assert json.loads(done.stdout)["settings"]["scheduler"] == address
        assert np.array_equal(iio.imread(output), local.image)
    assert not list((tmp_path / "shared").iterdir())
    with Client(address):
        assert daskbgi.estimate(clip).info["settings"]["scheduler"] == address


def test_arrays_and_ingest_run_on_a_cluster(client, street, tmp_path):
    frames = street.array()[::4, ::2, ::2]
    local = daskbgi.estimate(frames)
    assert_same(daskbgi.estimate(frames, scheduler=client), local)
    assert_same(daskbgi.estimate(da.from_array(frames, (7, -1, -1, -1)), scheduler=client), local)
    daskbgi.ingest(frames, tmp_path / "s.zarr", scheduler=client)
    assert np.array_equal(zarr.open(tmp_path / "s.zarr", mode="r")["frames"][:], frames)


@pytest.mark.parametrize("stage", ["sample", "analyse", "compose"])
def test_a_worker_killed_in_mid_run_changes_nothing(client, clip, tmp_path, stage):
    mark = str(tmp_path / "killed")

    class DieOnce(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "executing" and key.startswith(stage) and not os.path.exists(mark):
                os.mkdir(mark)
                os.kill(os.getpid(), 9)

    client.wait_for_workers(2, timeout=120)
    client.register_plugin(DieOnce(), name=stage)
    assert_same(daskbgi.estimate(clip, scheduler=client), daskbgi.estimate(clip))
    assert os.path.exists(mark)


def test_workers_that_cannot_see_a_place_say_so(client, clip):
    # Files in fsspec's memory exist in this process alone, as a laptop's do for a cluster.
    files = fsspec.filesystem("memory")
    files.pipe_file("/ours/street.mp4", clip.read_bytes())
    with pytest.raises(daskbgi.SetupError, match=r"cannot see the input .*street\.mp4"):
        daskbgi.estimate("memory://ours/street.mp4", scheduler=client)
    with pytest.raises(daskbgi.SetupError, match="cannot see the scratch space"):
        daskbgi.estimate(clip, scheduler=client, scratch="memory://ours/scratch")
    assert files.find("/ours") == ["/ours/street.mp4"]


@pytest.mark.slow
def test_a_scheduler_that_does_not_answer_is_a_setup_error(clip, monkeypatch):
    monkeypatch.setattr(clients, "CONNECT_SECONDS", 1)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(daskbgi.SetupError, match="cannot reach the scheduler"):
            daskbgi.estimate(clip, scheduler=f"tcp://127.0.0.1:{unheard.getsockname()[1]}")


@pytest.mark.slow
def test_the_closer_look_gives_the_same_pixels_on_a_cluster(client, tmp_path):
    write_video(path := tmp_path / "arena.mp4", resting((720, 1280), 14, 24)[0])
    here, there = (daskbgi.estimate(path, scheduler=where) for where in ("threads", client))
    assert np.array_equal(here.image, there.image)
    assert np.array_equal(here.confidence, there.confidence)
    assert np.mean(here.image[125:131, 167:173]) > 140  # where the first animal rested
