"""The package works when it is installed, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from daskbgi import __version__, evaluate, synthetic
from tests.conftest import ROOT


def pip(verb, *arguments):
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    subprocess.run([sys.executable, "-m", "pip", verb, *offline, *arguments], check=True)


@pytest.fixture(scope="module", params=["wheel", "git"])
def target(request, tmp_path_factory):
    """A folder with the package installed in it. Its dependencies come from this environment."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        pip("wheel", "--wheel-dir", folder, ROOT)
        (source,) = folder.glob("*.whl")
    elif (ROOT / ".git").exists() and shutil.which("git"):
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    pip("install", "--no-compile", "--target", folder / "site", source)
    return folder / "site"


@pytest.fixture
def python(target, tmp_path):
    def run(*arguments):
        env = os.environ | {"PYTHONPATH": str(target)}
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    return run


def test_it_ships_the_package_and_nothing_else(target, python):
    assert python("-c", "import daskbgi; print(daskbgi.__file__)").startswith(str(target))
    assert set(os.listdir(target)) == {"bin", "daskbgi", f"daskbgi-{__version__}.dist-info"}
    for path in (ROOT / "daskbgi/py.typed", *ROOT.glob("daskbgi/report/templates/*")):
        assert (target / path.relative_to(ROOT)).is_file()


def test_it_empties_a_clip_and_writes_a_report(target, python, tmp_path):
    scene = synthetic.scene("walkers", 1, (96, 128), frames=40)
    synthetic.write_video(tmp_path / "clip.mp4", scene)
    python(target / "bin/daskbgi", "estimate", "clip.mp4", "-o", "out.png", "--report", "out.html")
    assert evaluate(tmp_path / "out.png", scene.truth)["peps"] < 0.01
    assert "clip.mp4" in (tmp_path / "out.html").read_text(encoding="utf-8")


def test_it_removes_the_man_from_cavignal(real_data, target, python):
    case, command = real_data.resolve() / "sbi/CaVignal", target / "bin/daskbgi"
    python(command, "estimate", case / "input.mp4", "-o", "out.png")
    scores = python(command, "evaluate", "out.png", *case.glob("truth*.png"), "--json")
    assert json.loads(scores)["peps"] < 0.005
