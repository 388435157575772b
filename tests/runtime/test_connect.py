"""Local clusters and existing schedulers, as real processes on loopback."""

import os
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import dask
import psutil
import pytest
from distributed import Client, LocalCluster

from daskbgi.core.errors import SetupError
from daskbgi.runtime.connection import cluster_at_hand, connect
from daskbgi.runtime.settings import ClusterSettings
from tests.runtime.services import daemon, free_ports, listening, running, until, write_keys

pytestmark = pytest.mark.slow


def test_local_workers_are_private_quiet_and_gone_afterwards(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "16")
    environment = dict(os.environ)
    with connect(ClusterSettings(workers=2)) as connection:
        client = connection.client
        assert list(client.nthreads().values()) == [1, 1]
        assert client.submit(os.getenv, "OPENBLAS_NUM_THREADS").result() == "1"
        assert isinstance(client.submit(int, "x").exception(), ValueError)
        host = psutil.Process(client.run_on_scheduler(os.getpid))
        processes = [host, *host.children()]
        sockets = [each for process in processes for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        assert [folder.stat().st_mode & 0o777 for folder in tmp_path.iterdir()] == [0o700]

        with pytest.raises(OSError):
            Client(client.scheduler.address.replace("tls:", "tcp:"), timeout=0.5)
        port = client.scheduler_info()["services"]["dashboard"]
        with pytest.raises(HTTPError, match="404"):
            build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/json/identity.json")

        assert cluster_at_hand() is not client
        with Client(connection.address, security=client.security) as active:
            with connect(ClusterSettings()) as borrowed:
                assert borrowed.client is active
            assert active.submit(abs, -1).result() == 1
    until(lambda: not any(map(running, processes)))
    assert not list(tmp_path.iterdir())
    assert dict(os.environ) == environment
    assert capfd.readouterr() == ("", "")


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="limits the cores as Linux does")
def test_a_script_without_a_main_guard_gets_its_cores_and_may_be_killed(tmp_path):
    (tmp_path / "script.py").write_text("""
import os
from daskbgi.runtime.connection import connect
from daskbgi.runtime.settings import ClusterSettings
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
with connect(ClusterSettings()) as connection:
    client = connection.client
    print(len(client.nthreads()), flush=True)
    input()
""")
    (temp := tmp_path / "temp").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = os.environ | {"TMPDIR": str(temp)}
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], env=env, **pipes) as script:
        try:
            assert script.stdout.readline() == b"1\n"
            children = psutil.Process(script.pid).children(recursive=True)
        finally:
            script.kill()
    until(lambda: not any(map(running, children)))
    assert not list(temp.iterdir())


def test_losing_the_scheduler_ends_the_wait_for_a_result(capfd):
    settings = ClusterSettings(workers=1)
    with pytest.raises(SetupError, match="lost the scheduler"), connect(settings) as connection:
        client = connection.client
        unserved = client.submit(abs, -1, resources={"absent": 1})
        psutil.Process(client.run_on_scheduler(os.getpid)).terminate()
        connection.gather([unserved])
    assert capfd.readouterr().err == ""


def test_an_existing_scheduler_with_tls(tmp_path):
    certificate, key = write_keys(tmp_path)
    (port,) = free_ports(1)
    address = f"tls://127.0.0.1:{port}"
    common = [f"--tls-ca-file={certificate}", f"--tls-cert={certificate}", f"--tls-key={key}"]
    common += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    scheduler = [sys.executable, "-m", "dask", "scheduler", f"--port={port}", *common]
    worker = [sys.executable, "-m", "dask", "worker", address, "--no-nanny", *common]
    keys = {"tls_ca": "tls.crt", "tls_cert": "tls.crt", "tls_key": "tls.key"}

    def refused(message, folder=tmp_path, **table):
        with pytest.raises(SetupError, match=message), connect(ClusterSettings(**table), folder):
            pass

    refused(f"cannot reach the scheduler at {address}", address=address, wait="0.5s", **keys)
    with daemon(scheduler, tmp_path / "scheduler.log", lambda: listening(port)):
        refused("no workers within 2 s", address=address, wait="2s", **keys)
        refused("needs cluster.tls_ca", address=address)
        refused("No such file", tmp_path / "other", address=address, **keys)
        (tmp_path / "other").mkdir()
        write_keys(tmp_path / "other")
        refused("certificate verify failed", tmp_path / "other", address=address, **keys)
        with daemon(worker, tmp_path / "worker.log") as process:
            with connect(
                ClusterSettings(address=f"127.0.0.1:{port}", **keys), tmp_path
            ) as connection:
                client = connection.client
                assert client.submit(os.getpid).result() == process.pid
            with (
                dask.config.set(scheduler_address=address),
                connect(ClusterSettings(**keys), tmp_path) as connection,
            ):
                client = connection.client
                assert client.submit(os.getpid).result() == process.pid
                client.run(exec, "import daskbgi; daskbgi.__version__ = '0.0'")
            refused("needs daskbgi .*, but has: 0.0", address=address, **keys)


def test_an_adaptive_cluster_gets_a_worker_and_a_wait_ends_without_closing_its_client():
    options = {"processes": False, "protocol": "inproc", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, **options) as cluster, Client(cluster) as client:
        adaptive = cluster.adapt(minimum=0, maximum=1, interval="0.1s", wait_count=1000)
        with connect(ClusterSettings(wait="30s")) as connection:
            assert connection.threads()
        adaptive.stop()
        with connect(ClusterSettings(wait="0.5s")) as connection:
            cluster.scale(0)
            with pytest.raises(SetupError, match=r"no workers within 0\.5 s"):
                connection.gather([client.submit(abs, -1, resources={"absent": 1})])
        assert client.status == "running"
