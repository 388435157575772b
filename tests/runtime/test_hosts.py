"""A run whose workers are on other hosts: network namespaces with their own temp folders."""

import json
import os
import secrets
import subprocess
import sys
from contextlib import ExitStack

import pytest

from daskbgi.runtime.workers import ENVIRONMENT
from tests.fleet.making import DAY, Site
from tests.runtime.services import daemon, output, program, until, write_keys

pytestmark = [
    pytest.mark.services,
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="only root makes hosts"),
]

# A range for documentation, which exists only inside the namespaces.
NET = "192.0.2"
SCHEDULER = f"tls://{NET}.1:8786"
CAMERAS = [f"camera{number:02}" for number in range(16)]


@pytest.fixture
def hosts():
    """Three hosts on one switch, which is part of the first. Nothing else can reach them."""
    names = [f"daskbgi-{secrets.token_hex(4)}" for _ in range(3)]

    def ip(host, words):
        output("ip", "-n", host, *words.split())

    with ExitStack() as stack:
        for name in names:
            output(program("ip"), "netns", "add", name)
            stack.callback(output, "ip", "netns", "delete", name)
            ip(name, "link set lo up")
        ip(names[0], "link add eth0 type bridge")
        for number, name in enumerate(names[1:], 1):
            ip(names[0], f"link add port{number} type veth peer name eth0 netns {name}")
            ip(names[0], f"link set port{number} master eth0 up")
        for number, name in enumerate(names, 1):
            ip(name, f"address add {NET}.{number}/24 dev eth0")
            ip(name, "link set eth0 up")
        yield names


def on(host, temp, *command):
    """Run on ``host``, with a temp folder that no other process sees into."""
    script = 'mount -t tmpfs none "$0" && TMPDIR="$0" exec "$@"'
    return ["ip", "netns", "exec", host, "sh", "-c", script, str(temp), *map(str, command)]


def test_a_run_over_tls_survives_a_host_that_is_cut_off(hosts, tmp_path, cli):
    site, (certificate, key) = Site(tmp_path), write_keys(tmp_path)
    for camera in CAMERAS:
        site.record(camera)
    site.configure("cluster.workers = 1", output="alone")
    assert cli("run", site.file, "--date", DAY, "--camera", CAMERAS[0]).returncode == 0
    site.configure(
        tables=f'[cluster]\naddress = "{SCHEDULER}"\nwait = "2m"\n'
        'tls_ca = "tls.crt"\ntls_cert = "tls.crt"\ntls_key = "tls.key"'
    )
    (temp := tmp_path / "temp").mkdir()
    env = os.environ | ENVIRONMENT
    common = [f"--tls-ca-file={certificate}", f"--tls-cert={certificate}", f"--tls-key={key}"]
    common += ["--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    roles = [["scheduler"], *[["worker", SCHEDULER, "--nthreads=1", "--no-nanny"]] * 2]
    with ExitStack() as stack:
        for number, (host, role) in enumerate(zip(hosts, roles, strict=True), 1):
            role = [*role, f"--host=tls://{NET}.{number}"]
            command = on(host, temp, sys.executable, "-m", "dask", *role, *common)
            stack.enter_context(daemon(command, tmp_path / f"{host}.log", env=env))
        log = tmp_path / f"{hosts[0]}.log"
        until(lambda: log.read_text().count("Starting worker compute stream") == 2, 90)

        def start(*options):
            words = [sys.executable, "-m", "daskbgi", "run", site.file, "--date", DAY, *options]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            run = stack.enter_context(
                subprocess.Popen(on(hosts[0], temp, *words), env=env, **pipes)
            )
            stack.callback(run.kill)
            return run

        # One day is spread over both hosts.
        spread = start("--camera", CAMERAS[0])
        assert spread.wait(300) == 0, spread.stderr.read()

        run = start("--json")
        while not (line := run.stderr.readline()).endswith(": done\n"):
            assert line, "the run ended before any day did"
        output("ip", "-n", hosts[0], "link", "set", "port2", "down")
        assert run.wait(300) == 0, run.stderr.read()
        days = json.load(run.stdout)["days"]
        assert any(
            "Remove worker" in line and f"{NET}.3" in line for line in log.read_text().splitlines()
        )
    assert [day["state"] for day in days] == ["current"] + ["done"] * (len(CAMERAS) - 1)
    expected = (tmp_path / "alone" / CAMERAS[0] / "latest.png").read_bytes()
    for camera in CAMERAS:
        site.result(camera)
        assert (site.output / camera / "latest.png").read_bytes() == expected
    assert os.listdir(site.output / ".daskbgi/pending") == []
