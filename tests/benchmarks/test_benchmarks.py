import json
import shlex
import sys

import av
import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks import cases
from benchmarks.__main__ import main
from benchmarks.cases import large, windows
from benchmarks.contenders import doubted
from benchmarks.timing import timed
from daskbgi import synthetic


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cases") / "some set" / "van"
    scene = synthetic.scene("walkers-parked", 0, (47, 63), frames=60)
    with cases.new_case(folder, scene.truths):
        synthetic.write_video(folder / "input.mp4", scene, gop=10)
    (found,) = cases.find(folder.parents[1])
    return found


@pytest.mark.slow
def test_one_command_scores_recipes_and_peers_and_survives_a_failing_one(case, tmp_path):
    pytest.importorskip("matplotlib")
    peers = [
        f"--peer=oracle=env IN={{input}} cp {shlex.quote(str(case.truths[0]))} {{output}}",
        "--peer=broken=false {input} {output}",
    ]
    done = CliRunner().invoke(main, [str(case.input.parents[1]), "-o", str(tmp_path), *peers])
    assert done.exit_code == 0, done.output
    rows = {r["method"]: r for r in json.loads((tmp_path / "results.json").read_text())["cases"]}
    assert rows["oracle"]["age"] == 0
    assert rows["auto"]["age"] == rows["api"]["age"]
    assert rows["median"]["age"] > 1 and rows["median25"]["age"] > 1 and rows["mog2"]["age"] > 0
    assert rows["floor"]["samples"] > 0
    assert "| oracle | 1 | 1 | 0.00% | 0.00% | 0.00% | 0.00 |" in done.stdout
    assert "Failed: broken on van" in (tmp_path / "results.md").read_text("utf-8")
    assert (tmp_path / "error-time.png").exists()


def test_peak_memory_is_the_childs_own():
    ballast = np.ones(150_000_000, np.uint8)
    peak = timed([sys.executable, "-S", "-c", "b'x' * 50_000_000"])["megabytes"]
    assert 50 < peak < ballast.size / 1e6


def test_errors_in_the_least_confident_twentieth_are_counted_and_ties_earn_nothing():
    wrong = np.arange(1000) % 25 == 0
    assert doubted(wrong, np.arange(1000.0)) == 2
    assert doubted(wrong, 1.0 - wrong) == 40
    assert doubted(wrong, np.ones(1000)) == pytest.approx(2)


def test_remuxing_repeats_whole_gops(case, tmp_path):
    def decoded(path):
        with av.open(path) as video:
            return [(frame.time, frame.to_ndarray()) for frame in video.decode(video=0)]

    large.remux(case.input, tmp_path / "long.mp4", [4, 0, 4])
    source, (times, frames) = decoded(case.input), zip(*decoded(tmp_path / "long.mp4"), strict=True)
    assert times == pytest.approx(np.arange(30) / 25)
    assert np.array_equal(frames, [f for _, f in source[40:50] + source[:10] + source[40:50]])


def test_windows_are_cut_only_where_they_reveal_the_truth(case, tmp_path):
    windows.make(tmp_path / "fair", case)
    assert "van-lopsided" in [cut.name for cut in cases.find(tmp_path / "fair")]
    with cases.new_case(tmp_path / "other", [np.full((48, 64, 3), (255, 0, 255), np.uint8)]):
        (tmp_path / "other" / "input.mp4").symlink_to(case.input)
    windows.make(tmp_path / "unfair", *cases.find(tmp_path / "other"))
    assert not (tmp_path / "unfair").exists()
