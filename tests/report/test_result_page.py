import re
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from daskbgi import estimate, synthetic
from daskbgi.core.result import Evidence
from daskbgi.methods.contract import Choices
from daskbgi.report import result_page
from daskbgi.report.timeline import TimeBar

HOSTILE = "<img src=x onerror=alert(1)>\"'&amp;{{7*7}}<!--<script>" + "w" * 120


@pytest.fixture(scope="module")
def switched(tmp_path_factory):
    """A result with two lighting states, from a file with markup in its name, and its page."""
    folder = tmp_path_factory.mktemp("page")
    clip = folder / f"{HOSTILE}.mp4"
    synthetic.write_video(clip, synthetic.scene("light-switch", 0, (96, 128), frames=40))
    return estimate(clip, report=folder / "page.html"), folder / "page.html"


def saved(result, folder):
    (folder / "page.html").write_text(result_page(result), "utf-8")
    return folder / "page.html"


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_stands_alone_and_its_controls_work(switched, visit, width):
    result, path = switched
    assert not re.search(r'(src|href)="(?!data:)|url\(|@import', path.read_text("utf-8"))
    page = visit(path, width)
    assert page.inner_text("h1") == result.info["input"]["name"]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    assert page.locator("#states figure").count() == 2
    assert page.locator("#timeline .marks i").count() == result.info["read"]["samples"]
    shown = page.locator("#stage .other:visible")
    assert shown.get_attribute("alt") == "plain median"
    page.select_option("#compare", index=1)
    assert shown.get_attribute("alt") == page.inner_text("#compared") != "plain median"
    page.fill("#split", "20")
    assert "80%" in shown.evaluate("image => getComputedStyle(image).clipPath")
    assert not page.is_visible("#doubt")
    page.check("#doubts")
    assert page.is_visible("#doubt")
    page.wait_for_selector(".candidate.chosen")


def test_clicking_a_place_shows_its_candidates_their_times_and_the_winner(
    switched, visit, tmp_path
):
    # At location (1, 5), something red stands for the first 7 of 10 samples, and loses.
    previews = np.full((10, 48, 64, 3), (0, 0, 200), np.uint8)
    previews[:7, 8:16, 40:48] = (200, 0, 0)
    labels, chosen = np.zeros((10, 6, 8), int), np.zeros((6, 8), int)
    labels[7:, 1, 5], labels[9, 1, 5], chosen[1, 5] = 300, -1, 300
    times, image = np.arange(10) / 10, switched[0].image
    evidence = Evidence(previews, 2, times, np.zeros(10), [], image, Choices(16, labels, chosen))
    confidence = np.ones((96, 128), np.float32)
    confidence[16:32, 80:96], confidence[80:, :16] = 0.4, 0.1
    page = visit(saved(replace(switched[0], evidence=evidence, confidence=confidence), tmp_path))
    page.wait_for_selector(".candidate")
    assert page.inner_text("#where") == "Row 80, column 0: confidence 10%."

    box = page.locator("#stage").bounding_box()
    page.click("#stage", position={"x": box["width"] * 5.5 / 8, "y": box["height"] * 1.5 / 6})
    assert page.inner_text("#where") == "Row 16, column 80: confidence 40%."
    assert [" ".join(text.split()) for text in page.locator(".candidate").all_inner_texts()] == [
        "2 of 10 samples chosen 0.70 s to 0.80 s",
        "7 of 10 samples 0.00 s to 0.60 s",
    ]
    assert "1 more matched none" in page.inner_text("#candidates")
    centres = page.locator("canvas").evaluate_all(
        "all => all.map(one => [...one.getContext('2d').getImageData(80, 80, 1, 1).data])"
    )
    assert np.allclose(centres, [[0, 0, 200, 255], [200, 0, 0, 255]], atol=8)
    page.keyboard.press("ArrowLeft")
    assert page.locator(".candidate strong").all_inner_texts() == ["10 of 10 samples"]


def test_warnings_and_skipped_files_stay_text(switched, visit, tmp_path):
    info = deepcopy(switched[0].info)
    info["warnings"] = [HOSTILE]
    info["read"]["skipped"] = [
        {"source": f"</script>{HOSTILE}", "reason": HOSTILE, "time": 0.5},
        {"source": "latin-\udce9.mp4", "reason": "empty", "time": None},
    ]
    result = replace(switched[0], info=info, evidence=None)
    page = visit(saved(result, tmp_path), 360)
    assert page.inner_text("#warnings li") == HOSTILE
    assert page.locator("#skipped li").all_inner_texts() == [
        f"</script>{HOSTILE} at 0.50 s: {HOSTILE}",
        "latin-?.mp4: empty",
    ]
    assert page.locator("#timeline .error i").count() == 1

    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{result._repr_html_()}", "utf-8")
    page = visit(tmp_path / "notebook.html", 4000)
    assert HOSTILE in page.inner_text("p")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [128] * 3


def test_a_lighting_state_shows_itself_in_a_notebook(switched):
    assert "Background, 128×96" in switched[0].states[1]._repr_html_()


@pytest.mark.parametrize("method", ["auto", "median", "multipath", "mrf"])
@pytest.mark.parametrize("frames", [1, 12])
def test_every_method_reports_on_tiny_footage_of_an_odd_size(tmp_path, method, frames):
    video = synthetic.scene("walkers", 0, (37, 51), frames=frames).array()
    estimate(video, method=method, report=tmp_path / "page.html")
    assert ('id="places"' in (tmp_path / "page.html").read_text("utf-8")) == (method != "median")


def test_the_timeline_sorts_samples_into_lanes_and_tells_the_wall_clock():
    timeline = TimeBar(
        {
            "input": {"window": [0, 7200], "begins": "2024-05-17T22:30:00+02:00"},
            "read": {"times": [0, 1800, 3600, 7200], "skipped": [{"time": 5400}]},
            "states": [{"spans": [(0.0004, 1799.9996)]}, {"spans": [(7200, 7200)]}],
        }
    )
    assert [marks for _, _, marks in timeline.lanes()] == [[0, 25], [100], [50], [75]]
    assert timeline.clock(7200) == "00:30:00"
