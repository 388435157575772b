"""Worker jobs on a real Slurm."""

import itertools
import os
import secrets
import stat
import subprocess
import sys

import pytest

from daskbgi.core.errors import SetupError
from daskbgi.runtime.connection import connect
from daskbgi.runtime.settings import ClusterSettings
from tests.runtime.archive import DAYS, ROOT, adapted, pictures
from tests.runtime.services import output, until

pytestmark = [pytest.mark.services, pytest.mark.usefixtures("slurm")]


def on_slurm(**keys):
    return ClusterSettings(**{"kind": "slurm", "interface": "lo", "workers": 1} | keys)


def queued():
    return output("squeue", "--noheader", "--format=%i").split()


def jobs_of(client):
    return set(client.run(os.getenv, "SLURM_JOB_ID", on_error="ignore").values())


def test_jobs_are_private_and_leave_nothing_behind(tmp_path, monkeypatch):
    base = tmp_path / "it's $(touch run) é"
    base.mkdir()
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", secret := secrets.token_hex())
    settings = on_slurm(workers=2, workers_per_job=2, prologue=["export SITE=$PWD"], memory="1GB")
    with connect(settings, base) as connection:
        client = connection.client
        client.wait_for_workers(2, timeout=180)
        assert all(address.startswith("tls://") for address in client.nthreads())
        assert set(client.nthreads().values()) == {1}
        assert client.submit(os.getenv, "SITE").result() == str(base)
        assert client.submit(os.getenv, "AWS_SECRET_ACCESS_KEY").result() == secret
        (job,) = queued()
        (folder,) = base.iterdir()
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert stat.S_IMODE((folder / "keys.pem").stat().st_mode) == 0o600
        script = output("scontrol", "write", "batch_script", job, "-")
        log = (folder / f"daskbgi-worker-{job}.err").read_text()
        assert "Start worker" in log
        assert not any(word in script + log for word in (secret, "PRIVATE KEY"))
    assert not list(base.iterdir())
    until(lambda: not queued())


def test_a_worker_near_its_wall_time_hands_its_results_to_a_successor(tmp_path):
    with connect(on_slurm(walltime="36s"), tmp_path) as connection:
        client = connection.client
        first = jobs_of(client)
        unrepeatable = client.submit(secrets.token_hex, pure=False)
        value = unrepeatable.result()
        until(lambda: not first & set(queued()))
        assert unrepeatable.result(timeout=180) == value
        assert jobs_of(client).isdisjoint(first)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"queue": "absent"}, "no workers: sbatch: error: invalid partition specified: absent"),
        ({"queue": "closed", "wait": "4s"}, r"within 4 s .*job \d+ is PENDING \(PartitionDown\)"),
        ({"prologue": ["echo no such module >&2; exit 1"]}, r"job \d+ ended: no such module"),
    ],
)
def test_no_workers_is_an_error_in_the_queues_words(tmp_path, monkeypatch, keys, message):
    filters = {"SQUEUE_STATES": "RUNNING", "SQUEUE_PARTITION": "main", "SCANCEL_STATE": "RUNNING"}
    for name, value in filters.items():  # a user's own, which must hide no waiting job from a run
        monkeypatch.setenv(name, value)
    with pytest.raises(SetupError, match=message), connect(on_slurm(**keys), tmp_path):
        pass
    for name in filters:
        monkeypatch.delenv(name)
    assert not list(tmp_path.iterdir())
    until(lambda: not queued())


def test_losing_all_workers_for_good_ends_the_wait_for_a_result(tmp_path):
    settings = on_slurm(prologue=["[ -e ran ] && echo node is broken >&2 && exit 1", "touch ran"])
    with (
        pytest.raises(SetupError, match="node is broken"),
        connect(settings, tmp_path) as connection,
    ):
        client = connection.client
        unserved = client.submit(abs, -1, resources={"absent": 1})
        output("scancel", *jobs_of(client))
        connection.gather([unserved])


def test_a_killed_run_leaves_no_job_and_no_key(tmp_path):
    script = """
from daskbgi.runtime.connection import connect
from daskbgi.runtime.settings import ClusterSettings
with connect(ClusterSettings(kind="slurm", interface="lo", queue="closed", workers=3)):
    pass
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as run:
        try:
            until(lambda: len(queued()) == 3)
        finally:
            run.kill()
    until(lambda: not queued() and not list(tmp_path.iterdir()))


def test_a_backfill_from_sbatch_survives_a_cancelled_worker(
    tmp_path, monkeypatch, relay, s3, local_pictures
):
    """The only job is cancelled while its workers hold samples and are reading more."""
    reads, cancelled = itertools.count(), []

    def cancel_once(method, path):
        if method == "GET" and path.endswith(".mp4") and next(reads) == 14:
            cancelled.extend(output("squeue", "-h", "-o%i", "--name=daskbgi-worker").split())
            output("scancel", "--signal=KILL", *cancelled)

    relay.fault = cancel_once
    keys = {"workers": 2, "workers_per_job": 2, "interface": "lo", "queue": "main"}
    keys |= {"root": "s3://recordings/frigate", "output": "s3://backgrounds/cameras"}
    pipeline = adapted("pipelines/slurm-backfill.toml", tmp_path, **keys)
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    script = ROOT / "deploy/slurm/run.sbatch"
    output("sbatch", script, pipeline.name, "--from", DAYS[0], "--to", DAYS[-1], cwd=tmp_path)
    until(lambda: not queued(), 600)

    (log,) = tmp_path.glob("daskbgi-*.log")
    job = output("scontrol", "show", "job", log.stem.removeprefix("daskbgi-"))
    assert "JobState=COMPLETED" in job, log.read_text()
    assert len(cancelled) == 1
    assert pictures("s3://backgrounds/cameras") == local_pictures
    assert set(tmp_path.iterdir()) == {pipeline, log}
    stored = b"".join(s3.cat(s3.find("backgrounds")).values()) + log.read_bytes()
    assert os.environ["AWS_SECRET_ACCESS_KEY"].encode() not in stored
