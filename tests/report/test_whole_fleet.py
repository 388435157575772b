"""The pages that real runs write: from a folder, from a bucket, and in Firefox."""

import json
import shutil

import numpy as np
import pytest
import s3fs

import daskbgi
from daskbgi import synthetic
from tests.fleet.making import SIZE, VAN, Site, encoded, view, with_van
from tests.report.conftest import program
from tests.report.firefox import firefox
from tests.runtime.conftest import minio  # noqa: F401

pytestmark = pytest.mark.slow

DAYS = [f"2026-05-{day}" for day in range(11, 15)]
YARD, DOOR = "yard 100%25+1", "door #2?"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """On the last day a van stands in the yard. The door's lens is covered from the third."""
    site = Site(tmp_path_factory.mktemp("site"))
    night = (view() @ np.array([[0.3], [0.3], [0.0]])).astype(np.uint8).repeat(3, axis=2)
    covered = np.full((*SIZE, 3), 120, np.uint8)
    for day in DAYS:
        site.record(YARD, day, data=encoded([with_van(view()) if day == DAYS[-1] else view()] * 9))
        site.record(YARD, day, "230000", encoded([night] * 5))
        site.record(DOOR, day, data=encoded([view(2) if day < DAYS[2] else covered] * 5))
    site.record("shed", DAYS[-1], data=b"no video")
    site.configure(tables="[cluster]\nworkers = 1")
    daskbgi.run(site.file, start=DAYS[0], end=DAYS[-1])
    return site


def picture(page, selector):
    """Wait until an image has loaded, and return its path from the camera's folder on."""
    image = f"document.querySelector('{selector}')"
    page.wait_for_function(f"{image}.complete && {image}.naturalWidth")
    return page.get_attribute(selector, "src").partition("?")[0].removeprefix("./")


def tour(page):
    """Go from the fleet to the yard, and through its days."""
    assert page.locator("h2").all_inner_texts() == ["shed", DOOR, YARD]
    assert picture(page, "article.ok .thumbnail img").endswith("/thumbnail-last-day.jpg")
    assert picture(page, "article.ok .latest img").endswith("/thumbnail.jpg")
    page.click(f"article.ok i[title^='{DAYS[2]}']")
    page.wait_for_selector("#facts h2:not(:empty)")
    assert page.inner_text("h1") == YARD
    assert picture(page, "#shown") == f"{DAYS[2]}/background.png"
    assert not page.locator("#boxes div").count()

    page.click("#next")
    page.select_option("#other", DAYS[0])
    assert picture(page, "#shown") == f"{DAYS[3]}/background.png"
    assert picture(page, "#compared") == f"{DAYS[0]}/background.png"
    stage, box = (page.locator(one).bounding_box() for one in ("#stage", "#boxes div"))
    scale = SIZE[1] / stage["width"]
    found = [box["y"] - stage["y"], box["x"] - stage["x"], box["height"], box["width"]]
    assert np.allclose(np.multiply(found, scale), [VAN[0].start, VAN[1].start, 38, 52], atol=8)

    page.select_option("#light", "night")
    page.select_option("#other", "latest")
    assert picture(page, "#shown") == f"{DAYS[3]}/states/state-1.png"
    assert picture(page, "#compared") == "latest-night.png"
    page.click(f"text=Something appeared on {DAYS[3]}")
    page.wait_for_selector("#boxes div")
    assert picture(page, "#compared") == f"{DAYS[2]}/background.png"
    assert picture(page, ".change img").endswith("-before.jpg")
    page.click("text=All cameras")
    page.wait_for_selector("text=3 cameras")


def test_a_card_says_which_day_its_picture_is(site, visit):
    page = visit(site.output / "index.html")
    shed, door, yard = (card.inner_text() for card in page.locator("article").all())
    assert "No background yet" in shed and f"in shed/{DAYS[3]}/120000.mp4 (since" in shed
    assert f"As seen on {DAYS[3]}" in door and f"latest.png is of {DAYS[1]}" in door
    assert f"covered? (since {DAYS[2]})" in door
    assert f"latest.png is of {DAYS[3]}, with places from {DAYS[2]}" in yard
    assert page.locator("article.ok rect").count() == 1
    for path in site.output.rglob("*.html"):
        assert str(site.folder) not in path.read_text("utf-8")
    tour(page)


def test_a_deleted_day_shows_its_preview_also_on_a_phone(site, visit, tmp_path):
    folder = shutil.copytree(site.output / DOOR, tmp_path / "door")
    shutil.rmtree(folder / DAYS[0])
    page = visit(f"{(folder / 'camera.html').as_uri()}#day={DAYS[0]}", 360)
    assert picture(page, "#shown").startswith(f"history/main/{DAYS[0]}.")
    assert page.inner_text("#right") == f"{DAYS[0]} (only a preview is left)"
    for _ in DAYS:
        page.keyboard.press("ArrowRight")
    assert page.inner_text(".badge") == f"covered since {DAYS[2]}"


def test_a_page_is_written_only_when_it_is_lost_and_only_selected_cameras_count(site, tmp_path):
    copy = Site(shutil.copytree(site.folder, tmp_path / "site"))
    copy.configure('cameras = ["door*", "yard*"]', root=site.root)
    kept, lost = copy.output / DOOR / "camera.html", next(copy.output.glob("yard*/camera.html"))
    before, content = kept.stat().st_mtime_ns, lost.read_bytes()
    lost.unlink()
    assert {day.state for day in daskbgi.run(copy.file, date=DAYS[-1]).days} == {"current"}
    assert kept.stat().st_mtime_ns == before and lost.read_bytes() == content
    page = (copy.output / "index.html").read_text("utf-8")
    assert "2 cameras" in page and "shed" not in page


@pytest.mark.services
@pytest.mark.usefixtures("minio")
def test_the_pages_work_when_a_bucket_serves_them(site, visit_served, tmp_path):
    store = s3fs.S3FileSystem(skip_instance_cache=True)
    store.mkdir("pages")
    anyone_may_read = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    statement = anyone_may_read | {"Resource": "arn:aws:s3:::pages/*"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    store.call_s3("put_bucket_policy", Bucket="pages", Policy=policy)
    there = Site(tmp_path)
    there.configure(tables="[cluster]\nworkers = 1", root=site.root, output="s3://pages/all")
    s3fs.S3FileSystem.clear_instance_cache()  # an instance keeps the endpoint that it first saw
    daskbgi.run(there.file, start=DAYS[0], end=DAYS[-1])
    tour(visit_served(f"{store.s3.meta.endpoint_url}/pages/all/index.html"))


def test_all_pages_work_in_firefox(site, tmp_path):
    frames = synthetic.scene("walkers", 0, (96, 128), frames=12).array()
    daskbgi.estimate(frames, report=tmp_path / "page.html")
    with firefox(program("firefox-esr"), tmp_path) as browser:
        browser.open(site.output / "index.html")
        browser.type("#find", " Yard fine")
        assert browser.read("article:not([hidden]) h2") == YARD
        browser.click(f"article.ok i[title^='{DAYS[2]}']")
        assert browser.read("#facts h2") == DAYS[2]
        browser.click("#next")
        browser.click("#other [value=before]")
        assert browser.read("#compared", "naturalWidth") == SIZE[1]
        assert (browser.read("#left"), browser.read("#boxes span")) == (DAYS[2], "appeared 05-14")
        browser.back()
        assert browser.read("#find", "value") == " Yard fine"
        assert browser.read("article:not([hidden]) h2") == YARD

        browser.open(tmp_path / "page.html")
        assert browser.read(".candidate.chosen canvas", "toDataURL().length") > 5000
        width, height = (browser.read("#stage", side) for side in ("clientWidth", "clientHeight"))
        browser.drag("#divider", height // 2 - 26, -width // 4)
        assert browser.read("#divider", "getAttribute('aria-valuenow')") == "25"
        browser.click(".candidate button")
        assert browser.read(".candidate button") == "Copied"
