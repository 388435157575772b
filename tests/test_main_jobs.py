"""Each main job once, through the command, with nothing but the declared dependencies.

CI also runs this file on an install with no extras, and on one at the lower bounds.
"""

import json
import re
import shutil
import sys
import threading
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import packages_distributions

import numpy as np
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image

import daskbgi
from daskbgi import synthetic
from daskbgi.cli import main
from daskbgi.methods import NAMES
from tests.conftest import ROOT

pytestmark = pytest.mark.slow
SCENE = synthetic.scene("walkers", 1, (96, 128), frames=40)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("jobs") / "clip.mp4"
    synthetic.write_video(path, SCENE)
    return path


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(name, *arguments):
    words = list(map(str, arguments))
    done = CliRunner().invoke(main.get_command(None, name), words, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def is_empty(path):
    return daskbgi.evaluate(path, SCENE.truth)["peps"] < 0.02


@pytest.mark.parametrize("method", NAMES)
def test_estimate_with_every_output(clip, method):
    extras = ["--confidence=c.png", "--variance=v.tif", "--states=states", "--report=r.html"]
    command("estimate", clip, "-o", "b.png", "--method", method, *extras)
    assert is_empty("b.png") and is_empty("states/state-0.png")
    assert tifffile.imread("v.tif").shape == SCENE.truth.shape
    assert json.loads(command("evaluate", "b.png", "b.png", "--json"))["peps"] == 0


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
def test_estimate_from_stills(tmp_path, suffix):
    (tmp_path / "stills").mkdir()
    for number in range(0, 40, 4):
        Image.fromarray(SCENE.frame(number)).save(f"stills/{number}.{suffix}")
    command("estimate", "stills", "-o", "b.png")
    assert is_empty("b.png")


def test_estimate_from_a_web_server(clip):
    handler = partial(SimpleHTTPRequestHandler, directory=clip.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            command("estimate", f"http://127.0.0.1:{server.server_port}/clip.mp4", "-o", "b.png")
        finally:
            server.shutdown()
    assert is_empty("b.png")


def test_ingest_and_estimate_from_the_store(clip):
    command("ingest", clip, "-o", "s.zarr")
    command("estimate", "s.zarr", "-o", "b.png")
    assert is_empty("b.png")


def test_foreground(clip, tmp_path):
    command("foreground", clip, "-o", "masks")
    masks = np.stack([Image.open(path) for path in (tmp_path / "masks").glob("*.png")])
    assert len(masks) == 40 and 0 < (masks > 0).mean() < 0.3


@pytest.mark.parametrize("cameras", [["door"], ["door", "yard"]], ids=["spread", "whole"])
def test_run_and_status(clip, cli, tmp_path, cameras):
    for camera in cameras:
        (folder := tmp_path / f"recordings/2026-05-17/12/{camera}").mkdir(parents=True)
        shutil.copy(clip, folder / "00.00.mp4")
    (tmp_path / "p.toml").write_text(
        'output = "out"\ntimezone = "Europe/Madrid"\ncluster.workers = 2\n'
        '[[source]]\nroot = "recordings"\nlayout = "frigate"\n'
    )
    done = cli("run", "p.toml", "--date", "2026-05-17")
    assert done.returncode == 0, done.stderr
    assert all(line.endswith(": done") for line in done.stderr.splitlines()), done.stderr
    assert is_empty("out/door/latest.png")
    rows = json.loads(command("status", "p.toml", "--json"))["cameras"]
    assert [row["latest"] for row in rows] == ["2026-05-17"] * len(cameras)


def test_the_dependencies_are_what_the_package_imports():
    def names(requirements):
        return {re.match(r"[\w-]+", line)[0] for line in requirements}

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = names(project["dependencies"])
    extras = project["optional-dependencies"]
    optional = names(line for name in ("s3", "hpc", "xarray", "heic") for line in extras[name])
    source = "\n".join(path.read_text("utf-8") for path in ROOT.glob("daskbgi/**/*.py"))
    modules = set(re.findall(r"(?m)^ *(?:import|from(?= [\w.]+ import )) (\w+)", source))
    owners = packages_distributions()
    imported = {
        owners.get(module, [module])[0].lower().replace("_", "-")
        for module in modules - sys.stdlib_module_names - {"daskbgi"}
    }
    assert imported - optional == required - {
        "aiohttp",  # for fsspec, to read https:// inputs
        "cryptography",  # for distributed, to make a run's TLS key
        "tzdata",  # for zoneinfo, where the system has no zones
    }
    assert all(">=" in line for line in project["dependencies"])
