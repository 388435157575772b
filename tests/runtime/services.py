"""Real Slurm, MinIO and Kubernetes API servers, each on free ports of 127.0.0.1.

``.ci/services`` installs them. Each function yields the environment with which clients reach it.
"""

import getpass
import os
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest
from distributed import Security


def until(condition, seconds=180):
    """Return the first true value of ``condition()``."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.2)
    return value


def running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(name):
    return shutil.which(name) or pytest.fail(f"{name} is not on PATH: see .ci/services")


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def daemon(command, log, ready=lambda: True, **options):
    """Run ``command`` in the background, and yield its process once ``ready()``."""
    with open(log, "w") as file:
        process = subprocess.Popen(
            [program(command[0]), *map(str, command[1:])],
            stdout=file,
            stderr=file,
            **options,
        )
    try:
        until(lambda: process.poll() is not None or ready())
        assert process.poll() is None, Path(log).read_text()
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def slurm(folder):
    """One node that claims eight cores, in the partition ``main``; ``closed`` starts no job."""
    controller, node = free_ports(2)
    host, user = socket.gethostname().partition(".")[0], getpass.getuser()
    key, munge = folder / "munge.key", folder / "munge"
    key.touch(mode=0o600)
    key.write_bytes(secrets.token_bytes(64))
    (folder / "slurm.conf").write_text(f"""
        ClusterName=test
        SlurmctldHost={host}(127.0.0.1)
        SlurmctldPort={controller}
        SlurmdPort={node}
        SlurmUser={user}
        SlurmdUser={user}
        AuthInfo=socket={munge}
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
        StateSaveLocation={folder}/state
        SlurmdSpoolDir={folder}/spool
        SlurmctldPidFile={folder}/slurmctld.pid
        SlurmdPidFile={folder}/slurmd.pid
        ProctrackType=proctrack/linuxproc
        TaskPlugin=task/none
        MpiDefault=none
        MailProg=/bin/true
        SelectType=select/cons_tres
        SelectTypeParameters=CR_CPU
        SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
        SlurmdParameters=config_overrides
        NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000
        PartitionName=main Nodes={host} Default=YES State=UP
        PartitionName=closed Nodes={host} State=DOWN
    """)
    env = {"SLURM_CONF": str(folder / "slurm.conf")}
    full = os.environ | env

    def ask(*command):
        return output(*command, env=full)

    def controls():
        return listening(controller)

    def idle():
        return listening(node) and "idle" in ask("sinfo")

    munged = ["munged", "--foreground", "--force", f"--key-file={key}", f"--socket={munge}"]
    munged += [f"--pid-file={folder}/munged.pid", f"--seed-file={folder}/munged.seed"]
    with (
        daemon(munged, folder / "munged.log", munge.exists),
        daemon(["slurmctld", "-D"], folder / "slurmctld.log", controls, env=full),
        daemon(["slurmd", "-D"], folder / "slurmd.log", idle, env=full),
    ):
        try:
            yield env
        finally:
            ask("scancel", "--me")
            until(lambda: not ask("squeue", "--noheader"))


@contextmanager
def minio(folder):
    (port,) = free_ports(1)
    env = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "tester",
        "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    own = {
        "MINIO_ROOT_USER": env["AWS_ACCESS_KEY_ID"],
        "MINIO_ROOT_PASSWORD": env["AWS_SECRET_ACCESS_KEY"],
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_API_ODIRECT": "off",
    }
    command = ["minio", "server", "--address", f"127.0.0.1:{port}", "--certs-dir", folder / "certs"]

    def ready():
        with suppress(OSError), closing(HTTPConnection("127.0.0.1", port)) as server:
            server.request("GET", "/minio/health/cluster")
            return server.getresponse().status == 200

    with daemon([*command, folder / "data"], folder / "minio.log", ready, env=os.environ | own):
        yield env


def write_keys(folder):
    """Write a self-signed certificate and its key, and return their paths."""
    security = Security.temporary()
    (folder / "tls.crt").write_text(security.tls_ca_file)
    (folder / "tls.key").write_text(security.tls_client_key)
    return folder / "tls.crt", folder / "tls.key"


@contextmanager
def kubernetes(folder):
    """An API server, without nodes, that knows the Dask operator's resources."""
    clients, peers, port = free_ports(3)
    certificate, key = write_keys(folder)
    token = secrets.token_hex(16)
    (folder / "tokens.csv").write_text(f"{token},tester,1,system:masters\n")
    (folder / "config").write_text(f"""
        current-context: test
        contexts: [{{name: test, context: {{cluster: test, user: test}}}}]
        users: [{{name: test, user: {{token: "{token}"}}}}]
        clusters:
        - name: test
          cluster:
            server: https://127.0.0.1:{port}
            certificate-authority: {certificate}
            tls-server-name: dask-internal
    """)
    env = {"KUBECONFIG": str(folder / "config"), "KUBECACHEDIR": str(folder / "cache")}
    store, peer = f"http://127.0.0.1:{clients}", f"http://127.0.0.1:{peers}"
    etcd = ["etcd", f"--data-dir={folder}/etcd", "--unsafe-no-fsync"]
    etcd += [f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
    etcd += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"]
    etcd += [f"--initial-cluster=default={peer}"]
    server = ["kube-apiserver", f"--etcd-servers={store}", f"--secure-port={port}"]
    server += ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"]
    server += ["--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"]
    server += [f"--tls-cert-file={certificate}", f"--tls-private-key-file={key}"]
    server += [f"--token-auth-file={folder}/tokens.csv", "--service-account-issuer=test"]
    server += [f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"]
    server += ["--disable-admission-plugins=ServiceAccount"]  # no controller makes the accounts
    kubectl = program("kubectl")

    def ready():
        ask = [kubectl, "get", "--raw=/readyz"]
        options = {"env": os.environ | env, "capture_output": True}
        return listening(port) and subprocess.run(ask, **options).returncode == 0

    with (
        daemon(etcd, folder / "etcd.log", lambda: listening(clients)),
        daemon(server, folder / "server.log", ready),
    ):
        definitions = Path(program("kube-apiserver")).parents[1] / "share" / "dask-crds"
        output(kubectl, "create", "-f", definitions, env=os.environ | env)
        output(kubectl, "wait", "--for=condition=Established", "crd", "--all", env=os.environ | env)
        yield env
