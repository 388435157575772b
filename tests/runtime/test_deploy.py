"""The files in deploy/: checked by the real servers, and their commands run as processes."""

import base64
import configparser
import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from daskbgi.runtime.workers import ENVIRONMENT
from tests.runtime.archive import ROOT, adapted, pictures
from tests.runtime.services import daemon, free_ports, listening, output, program

DEPLOY = ROOT / "deploy"
BIN = os.path.dirname(sys.executable)
# These choose OpenBLAS's kernels, which differ in their rounding, as another processor's would.
PROCESSOR = {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}


def service_command():
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(DEPLOY / "systemd/daskbgi.service")
    return unit["Service"]["ExecStart"]


def test_the_systemd_units_command(tmp_path, recordings, local_pictures):
    keys = {"output": "backgrounds", "root": str(recordings), "workers": 2}
    adapted("pipelines/s3-archive.toml", tmp_path, **keys).rename(tmp_path / "pipeline.toml")
    places = {"/opt/daskbgi/bin": BIN, "/etc/daskbgi": tmp_path}
    command = [moved(word, places) for word in shlex.split(service_command())]
    output(*command, cwd="/", env=PROCESSOR | {"PATH": os.defpath})
    assert pictures(tmp_path / "backgrounds") == local_pictures


@pytest.mark.services
def test_systemd_accepts_the_units(tmp_path):
    for unit in (DEPLOY / "systemd").iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/daskbgi/bin", BIN))
    command = [program("systemd-analyze"), "verify", "--recursive-errors=no", *tmp_path.iterdir()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_operators_workers_are_set_up_as_our_own():
    lines = (DEPLOY / "kubernetes/operator/dask.env").read_text().splitlines()
    assert {f"{name}={value}" for name, value in ENVIRONMENT.items()} <= set(lines)


def moved(text, places):
    """Replace the keys of ``places`` in ``text``, longest first and in one pass."""
    pattern = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    return re.sub(pattern, lambda found: str(places[found[0]]), text)


class Namespace:
    """A namespace with the strictest Pod Security level, in which any warning is an error."""

    def __init__(self, name):
        self.name = name
        self.kubectl("create", "namespace", name)
        levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        self.kubectl("label", "namespace", name, *levels)

    def kubectl(self, *arguments, **options):
        return output("kubectl", "--warnings-as-errors", "-n", self.name, *arguments, **options)

    def get(self, kind, name):
        return json.loads(self.kubectl("get", kind, name, "--output=json"))

    def follow_the_manual(self, folder):
        """Make the Secrets with the commands of the operator's page."""
        blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/deployment.md").read_text())
        script = "".join(block for block in blocks if "create secret" in block)
        keys = [f"{name}={value}\n" for name, value in os.environ.items() if name[:4] == "AWS_"]
        (folder / "s3.env").write_text("".join(keys))
        output("kubectl", "config", "set-context", "--current", f"--namespace={self.name}")
        output("bash", "-ec", script, cwd=folder)

    def contents(self, kind, name):
        data = self.get(kind, name)["data"]
        decode = (lambda text: base64.b64decode(text).decode()) if kind == "secret" else str
        return {key: decode(value) for key, value in data.items()}

    def process(self, pod, folder, places):
        """Do a kubelet's work: return the command and options that run a pod's container here.

        The process has only the manifest's environment and the image's. ``folder`` is its root.
        """
        (container,) = pod["containers"]
        volumes = {volume["name"]: volume for volume in pod["volumes"]}
        for mount in container["volumeMounts"]:
            volume, place = volumes[mount["name"]], Path(f"{folder}{mount['mountPath']}")
            places = places | {mount["mountPath"]: place}
            place.mkdir(parents=True)
            for kind, key in (("configMap", "name"), ("secret", "secretName")):
                if kind in volume:
                    for name, text in self.contents(kind, volume[kind][key]).items():
                        (place / name).write_text(text)
        image = re.search(r"(?m)^ENV (.*)", (DEPLOY / "Dockerfile").read_text())[1]
        env = dict(pair.split("=") for pair in image.split()) | {"DASK_WORKER_NAME": folder.name}
        env |= PROCESSOR | {"TMPDIR": "/tmp"}
        for source in container["envFrom"]:
            ((kind, reference),) = source.items()
            env |= self.contents(kind.removesuffix("Ref"), reference["name"])
        env |= {each["name"]: each.get("value", "127.0.0.1") for each in container.get("env", [])}
        places = places | {f"$({name})": value for name, value in env.items()}
        places |= {"/opt/daskbgi/bin:$PATH": BIN}
        name, *arguments = container["command"] + container.get("args", [])
        command = [f"{BIN}/{name}", *(moved(word, places) for word in arguments)]
        env = {name: moved(value, places) for name, value in env.items()}
        return command, {"env": env, "cwd": places["/tmp"]}


def pod_of(cronjob):
    return cronjob["spec"]["jobTemplate"]["spec"]["template"]


@pytest.mark.services
@pytest.mark.usefixtures("kubernetes", "s3")
def test_the_cronjob(tmp_path, local_pictures):
    namespace = Namespace("plain")
    namespace.follow_the_manual(tmp_path)
    namespace.kubectl("apply", "--validate=strict", "-k", DEPLOY / "kubernetes/cronjob")
    namespace.kubectl("create", "job", "now", "--from=cronjob/daskbgi")
    with pytest.raises(AssertionError, match="unknown time zone"):
        namespace.kubectl("patch", "cronjob", "daskbgi", "-p", '{"spec": {"timeZone": "Mars"}}')

    pod = pod_of(namespace.get("cronjob", "daskbgi"))["spec"]
    command, options = namespace.process(pod, tmp_path / "run", {})
    output(*command, **options)
    assert pictures("s3://backgrounds/cameras") == local_pictures
    assert os.listdir(tmp_path / "run/etc/daskbgi") == ["pipeline.toml"]
    assert os.listdir(tmp_path / "run/tmp") == []


@pytest.mark.services
@pytest.mark.usefixtures("kubernetes", "s3")
def test_the_operator_variant(tmp_path, local_pictures):
    """Each process has a temp folder of its own, as a pod has."""
    namespace = Namespace("operator")
    namespace.follow_the_manual(tmp_path)
    namespace.kubectl("apply", "--validate=strict", "-k", DEPLOY / "kubernetes/operator")
    cluster = namespace.get("daskcluster", "daskbgi")["spec"]
    runner = pod_of(namespace.get("cronjob", "daskbgi"))
    pods = [cluster["scheduler"]["spec"], cluster["worker"]["spec"], runner["spec"]]

    # The operator makes these of the DaskCluster, whose own schema is laxer.
    made = [("Pod", pod) for pod in pods] + [("Service", cluster["scheduler"]["service"])]
    for kind, spec in made:
        manifest = {"apiVersion": "v1", "kind": kind, "metadata": {"name": "any"}, "spec": spec}
        namespace.kubectl("create", "--dry-run=server", "-f-", input=yaml.dump(manifest))
    assert len({pod["containers"][0]["image"] for pod in pods}) == 1
    policy = namespace.get("networkpolicy", "daskbgi")["spec"]
    members = {"dask.org/cluster-name": "daskbgi"}
    assert policy["podSelector"]["matchLabels"] == members
    allowed = [peer["podSelector"]["matchLabels"] for peer in policy["ingress"][0]["from"]]
    assert allowed == [members, runner["metadata"]["labels"]]

    (port,) = free_ports(1)
    places = {"daskbgi-scheduler": "127.0.0.1", "8786": port}
    with ExitStack() as stack:
        for name, pod in (("scheduler", pods[0]), ("one", pods[1]), ("two", pods[1])):
            command, options = namespace.process(pod, tmp_path / name, places)
            log = tmp_path / f"{name}.log"
            stack.enter_context(daemon(command, log, lambda: listening(port), **options))
        command, options = namespace.process(runner["spec"], tmp_path / "run", places)
        output(*command, **options)
    assert "Remove client" in (tmp_path / "scheduler.log").read_text()
    assert pictures("s3://backgrounds/cameras") == local_pictures
