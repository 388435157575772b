"""Job scripts, for the queues that the tests cannot run too."""

import asyncio
import shlex
import sys
from pathlib import Path

import pytest

from daskbgi.core.errors import SetupError, UsageError
from daskbgi.runtime.connection import connect
from daskbgi.runtime.queue_jobs import new_job
from daskbgi.runtime.settings import ClusterSettings


def script_of(base=Path("/shared"), **keys):
    async def build():
        settings = ClusterSettings(**keys)
        return new_job(settings, "job0", "tls://127.0.0.1:1", base, base / "keys.pem").job_script()

    return asyncio.run(build())


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        ("slurm", {}, ["-p long", "-A lab", "-t 26:30:00", "--cpus-per-task=2", "--mem=4G"]),
        ("pbs", {}, ["-q long", "-A lab", "walltime=26:30:00", "ncpus=2"]),
        ("moab", {}, ["-q long", "-A lab", "walltime=26:30:00"]),
        ("sge", {"resource_spec": "mem=4G"}, ["-q long", "-P lab", "h_rt=26:30:00", "-l mem=4G"]),
        ("lsf", {"lsf_units": "mb", "use_stdin": True}, ["-q long", '-P "lab"', "-W 26:30\n"]),
        ("oar", {"memory_per_core_property_name": "not_applicable"}, ["walltime=26:30:00"]),
    ],
)
def test_the_keys_reach_each_queue(kind, options, expected):
    keys = {"queue": "long", "account": "lab", "walltime": "1-02:30:00", "options": options}
    script = script_of(kind=kind, workers_per_job=2, memory="2GiB", **keys)
    for text in [*expected, "--nworkers 2", "--nthreads 1", "--protocol tls", "--no-dashboard"]:
        assert text in script


def test_htcondor_takes_its_own_options():
    assert "RequestDisk" in script_of(kind="htcondor", options={"disk": "1GB"})


def test_an_option_that_the_queue_lacks_is_named():
    with pytest.raises(UsageError, match=r"do not suit slurm.*'colour'"):
        script_of(kind="slurm", options={"colour": "red"})


def test_paths_stay_text(monkeypatch):
    base = Path("/it's $(id); a `name`")
    monkeypatch.setattr(sys, "executable", f"{base}/python")
    lines = [shlex.split(line) for line in script_of(base, kind="slurm").splitlines()]
    assert ["cd", str(base), "||", "exit"] in lines
    assert lines[-1][0] == f"{base}/python"
    assert lines[-1][lines[-1].index("--tls-key") + 1] == f"{base}/keys.pem"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "no workers: cannot run sbatch: No such file"),
        ({"job_folder": "absent"}, r"absent \(cluster.job_folder\): No such file"),
        ({"job_folder": "100%j"}, "Slurm misreads the %"),
        ({"interface": "absent0"}, "'absent0' is not a valid network interface"),
    ],
)
@pytest.mark.slow
def test_a_queue_that_cannot_be_used_fails_at_once(tmp_path, monkeypatch, keys, message):
    monkeypatch.setenv("PATH", str(tmp_path))
    settings = ClusterSettings(**{"kind": "slurm", "interface": "lo"} | keys)
    with pytest.raises(SetupError, match=message), connect(settings, tmp_path):
        pass
    assert not list(tmp_path.iterdir())
