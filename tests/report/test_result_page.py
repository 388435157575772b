import re
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from daskbgi import estimate, synthetic
from daskbgi.core.result import Choices
from daskbgi.report import result_page

pytestmark = pytest.mark.slow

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
    assert page.inner_text("h1") == f"{HOSTILE}.mp4"
    assert str(path.parent) not in path.read_text("utf-8")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    assert page.locator("#states strong").all_text_contents() == [s.label for s in result.states]
    assert page.locator("#timeline .marks i").count() == result.info["read"]["samples"]
    shown = page.locator("#stage .other:visible")
    assert shown.get_attribute("alt") == "plain median"
    page.select_option("#compare", index=1)
    assert shown.get_attribute("alt") == page.inner_text("#compared") != "plain median"
    page.wait_for_selector(".candidate.chosen")
    where = page.inner_text("#where")
    drag_divider(page, 0.2)
    assert page.get_attribute("#divider", "aria-valuenow") == "20"
    page.press("#divider", "ArrowRight")
    assert "75%" in shown.evaluate("image => getComputedStyle(image).clipPath")
    assert page.inner_text("#where") == where
    assert not page.is_visible("#doubt")
    page.check("#doubts")
    assert page.is_visible("#doubt")
    page.locator("#states button").last.click()
    assert page.locator("dialog img").bounding_box()["width"] > 0.9 * width
    page.keyboard.press("Escape")
    assert not page.is_visible("dialog")


def drag_divider(page, share):
    page.locator("#stage").scroll_into_view_if_needed()
    box = page.locator("#stage").bounding_box()
    grip = box["y"] + box["height"] - 26
    page.mouse.move(box["x"] + box["width"] / 2, grip)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * share, grip - 50)
    page.mouse.up()


def test_on_a_phone_a_tap_brings_its_answer_onto_the_screen(switched, visit):
    page = visit(switched[1], 360, 560)
    page.wait_for_selector(".candidate")
    page.click("#stage", position={"x": 20, "y": 20})
    for selector in ("#marker", ".candidate canvas"):
        box = page.locator(selector).first.bounding_box()
        assert 0 <= box["y"] <= 560 - box["height"] and box["width"] >= 18


def test_the_copied_options_of_a_rival_bring_it_out(visit, tmp_path, cli):
    scene = synthetic.scene("walkers", 0, (96, 128), frames=40)
    frames, van = scene.array(), np.s_[32:80, 40:96]
    frames[:, *van] = scene.truth[van]
    frames[12:17, *van] = (220, 30, 30)
    synthetic.write_video(tmp_path / "clip.mp4", frames)
    estimate(tmp_path / "clip.mp4", report=tmp_path / "page.html")
    page = visit(tmp_path / "page.html")
    page.wait_for_selector(".candidate")
    page.click("#stage")
    rival = page.locator(".candidate:not(.chosen)")
    rival.locator("button").click()
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.press("textarea", "Control+v")
    options = page.input_value("textarea")
    assert options == "--start 0.48 --end 0.65"
    cli("estimate", tmp_path / "clip.mp4", "-o", tmp_path / "van.png", *options.split(), check=True)
    assert np.allclose(Image.open(tmp_path / "van.png").getpixel((64, 48)), (220, 30, 30), atol=12)


def test_clicking_a_place_shows_its_candidates_their_times_and_the_winner(
    switched, visit, tmp_path
):
    # At location (1, 5), something red stands in 6 of 10 samples, and loses.
    copies = np.full((10, 48, 64, 3), (0, 0, 200), np.uint8)
    copies[[0, 2, 3, 4, 5, 6], 8:16, 40:48] = (200, 0, 0)
    labels, chosen = np.zeros((10, 6, 8), int), np.zeros((6, 8), int)
    labels[7:, 1, 5], labels[9, 1, 5], labels[1], chosen[1, 5] = 300, -1, -1, 300
    states = np.array([0, -1, 0, 0, 0, 0, 0, 0, 0, 1])
    evidence = replace(
        switched[0].evidence,
        times=np.arange(10) / 10,
        states=states,
        typical=states >= 0,
        notes={"blank": states < 0},
        frames={},
        copies=dict(enumerate(copies)),
        choices=Choices(16, labels, chosen),
    )
    confidence = np.ones((96, 128), np.float32)
    confidence[16:32, 80:96], confidence[80:, :16] = 0.4, 0.1
    page = visit(saved(replace(switched[0], evidence=evidence, confidence=confidence), tmp_path))
    page.wait_for_selector(".candidate")
    assert page.inner_text("#where") == "Row 80, column 0: confidence 10%."

    box = page.locator("#stage").bounding_box()
    page.click("#stage", position={"x": box["width"] * 5.5 / 8, "y": box["height"] * 1.5 / 6})
    assert page.inner_text("#where") == "Row 16, column 80: confidence 40%."
    assert [" ".join(text.split()) for text in page.locator(".candidate").all_inner_texts()] == [
        "2 of 10 samples closest to the result Seen from 0.70 s to 0.80 s "
        "--start 0.7 --end 0.81 Copy",
        "6 of 10 samples Seen in 2 stretches, the longest from 0.20 s to 0.60 s "
        "--start 0.2 --end 0.61 Copy",
    ]
    assert page.locator("#rest li").all_inner_texts() == [
        "Left out as blank: 1 sample",
        f"In another light ({switched[0].states[1].label}): 1 sample",
    ]
    centres = page.locator("canvas").evaluate_all(
        "all => all.map(one => [...one.getContext('2d').getImageData(112, 67, 1, 1).data])"
    )
    assert np.allclose(centres, [[0, 0, 200, 255], [200, 0, 0, 255]], atol=8)
    page.keyboard.press("ArrowLeft")
    assert page.locator(".candidate strong").all_inner_texts() == ["9 of 10 samples"]


def test_warnings_and_skipped_files_stay_text(switched, visit, tmp_path):
    info = deepcopy(switched[0].info)
    info["warnings"] = [HOSTILE]
    info["read"]["skipped"] = [
        {"source": f"/srv/{HOSTILE}", "reason": f"</script>{HOSTILE}", "time": 0.5},
        {"source": "latin-\udce9.mp4", "reason": "empty", "time": None},
    ]
    result = replace(switched[0], info=info)
    page = visit(saved(result, tmp_path), 360)
    assert page.inner_text("#warnings li") == HOSTILE
    assert page.locator("#skipped li").all_inner_texts() == [
        f"{HOSTILE} at 0.50 s: </script>{HOSTILE}",
        "latin-?.mp4: empty",
    ]
    assert page.locator("#timeline .error i").count() == 1

    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{result._repr_html_()}", "utf-8")
    page = visit(tmp_path / "notebook.html", 4000)
    assert HOSTILE in page.inner_text("p")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [128] * 3


def test_a_lighting_state_shows_itself_in_a_notebook(switched):
    assert (
        f"Background ({switched[0].states[1].label}), 128×96" in switched[0].states[1]._repr_html_()
    )


@pytest.mark.parametrize("method", ["auto", "median", "multipath", "mrf"])
@pytest.mark.parametrize("frames", [1, 12])
def test_every_method_reports_on_tiny_footage_of_an_odd_size(tmp_path, method, frames):
    video = synthetic.scene("walkers", 0, (37, 51), frames=frames).array()
    estimate(video, method=method, report=tmp_path / "page.html")
    assert ('id="places"' in (tmp_path / "page.html").read_text("utf-8")) == (method != "median")
