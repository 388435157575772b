"""Methods of other people: passed as objects, installed by entry points, and on a cluster."""

import os
import re
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
from PIL import Image

import daskbgi
from daskbgi import methods, synthetic
from daskbgi.methods import median, params
from daskbgi.runtime.connection import connect
from daskbgi.runtime.settings import ClusterSettings
from tests.conftest import ROOT

MANUAL = (ROOT / "docs/methods.md").read_text("utf-8").partition("## Your own method")[2]
EXAMPLE = re.search(r"(?s)```python\n(.*?)```", MANUAL)[1]
FRAMES = np.random.default_rng(0).integers(0, 256, (9, 24, 32, 3), np.uint8)


def install(folder, target="darkest:METHOD", package="darkest"):
    (folder / "darkest.py").write_text(EXAMPLE)
    (info := folder / f"{package}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[daskbgi.methods]\ndarkest = {target}\n")


@pytest.fixture
def site(tmp_path, monkeypatch):
    (folder := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(folder)
    yield folder
    sys.modules.pop("darkest", None)


def test_the_manuals_method_is_short_and_works_as_an_object_and_by_name(site):
    assert len([line for line in EXAMPLE.splitlines() if line]) <= 20
    install(site)
    assert methods.names()[-1] == "darkest"
    for method in ("Darkest", methods.load("darkest")):
        result = daskbgi.estimate(FRAMES, method=method, params={"rank": "2"})
        assert np.array_equal(result.image, np.sort(FRAMES, axis=0)[2])
        assert result.info["settings"]["method"] == "darkest"
        assert result.info["settings"]["params"] == {"rank": 2}


@pytest.mark.parametrize(
    ("target", "message"),
    [("absent:METHOD", "No module named"), ("os:sep", "not a daskbgi.Method")],
)
def test_a_broken_entry_point_is_named(site, target, message):
    install(site, target)
    with pytest.raises(daskbgi.SetupError, match=f"cannot load the method darkest.*{message}"):
        methods.load("darkest")


def test_two_methods_with_one_name_are_refused(site):
    install(site)
    install(site, "other:METHOD", "other")
    with pytest.raises(daskbgi.UsageError, match="several methods are called darkest"):
        methods.load("darkest")


def test_a_picture_that_breaks_the_contract_is_refused():
    def floats(bands, clip, _):
        picture = methods.stack(bands)
        return replace(picture, image=picture.image / 255)

    with pytest.raises(daskbgi.UsageError, match=r"image must be uint8 \(24, 32, 3\), not float"):
        daskbgi.estimate(FRAMES, method=replace(median.METHOD, reconstruct=floats))


def test_parameters_may_be_text_or_of_other_types():
    @dataclass(frozen=True)
    class Params:
        weights: str = ""
        size: int | None = 1
        shape: tuple[int, int] = (1, 1)

    given = {"weights": "Model.PT", "size": "none", "shape": (2, 3)}
    assert params.build(Params, given) == Params("Model.PT", None, (2, 3))


@pytest.mark.parametrize(
    ("given", "meant"), [(None, None), (" ALL ", "all"), ("048", 48), (5.0, 5), (np.int8(3), 3)]
)
def test_samples_as_people_give_them(given, meant):
    assert params.check_samples(given) == meant


@pytest.mark.parametrize("given", [0, -1, 2.5, "", "many", True, "9" * 5000])
def test_samples_that_mean_nothing(given):
    with pytest.raises(daskbgi.UsageError, match="samples must be"):
        params.check_samples(given)


@pytest.mark.slow
def test_an_installed_method_runs_in_a_pipeline(site, tmp_path, cli):
    install(site)
    (door := tmp_path / "recordings/2026-05-17/12/door").mkdir(parents=True)
    synthetic.write_video(door / "00.00.mp4", FRAMES)
    (tmp_path / "p.toml").write_text(
        'output = "out"\ntimezone = "UTC"\nmethod = "darkest"\ncluster.workers = 1\n'
        '[[source]]\nroot = "recordings"\nlayout = "frigate"\n'
    )
    env = os.environ | {"PYTHONPATH": str(site)}
    done = cli("run", tmp_path / "p.toml", "--date=2026-05-17", env=env)
    assert done.returncode == 0, done.stderr
    made = np.asarray(Image.open(tmp_path / "out/door/2026-05-17/background.png"))
    assert np.array_equal(made, daskbgi.estimate(door, method="darkest").image)


@pytest.mark.slow
def test_a_cluster_runs_a_method_from_a_script_and_names_one_that_it_lacks(tmp_path, monkeypatch):
    script = {"__name__": "__main__"}
    exec(EXAMPLE, script)
    with connect(ClusterSettings(workers=1)) as connection:
        result = daskbgi.estimate(FRAMES, method=script["METHOD"], scheduler=connection.client)
        assert np.array_equal(result.image, FRAMES.min(axis=0))
        install(tmp_path)
        monkeypatch.syspath_prepend(tmp_path)
        with pytest.raises(daskbgi.SetupError, match=r"cannot load the method \(No module named"):
            daskbgi.estimate(FRAMES, method="darkest", scheduler=connection.client)
