from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from daskbgi.io.pictures import write_image
from daskbgi.report import HISTORY, CameraCard, NightBar, fleet_page

TODAY = date(2024, 5, 17)
NAMES = [
    "<img src=x onerror=alert(1)>",
    '" onmouseover="alert(1)',
    "javascript:alert(1)",
    "yard #2 100%25?é\\",
    "w" * 150,
]


def saved(cameras, folder):
    written = datetime(2024, 5, 18, 3, tzinfo=UTC)
    (folder / "index.html").write_text(fleet_page(cameras, written), "utf-8")
    return folder / "index.html"


@pytest.mark.parametrize("width", [1280, 360])
def test_names_stay_text_and_their_links_reach_the_files(visit, tmp_path, width):
    cameras = []
    for name in NAMES:
        (tmp_path / name).mkdir()
        write_image(tmp_path / (picture := f"{name}/latest.png"), np.zeros((9, 16), np.uint8))
        night = NightBar(TODAY, name, "warning", 0.9, 0.01, [name], picture)
        cameras.append(CameraCard(name, [night], picture, picture))
    page = visit(saved(cameras, tmp_path), width)
    for selector in ("h2", "article .badge", "article li"):
        assert page.locator(selector).all_text_contents() == sorted(NAMES)
    for image in page.locator("img").all():
        image.scroll_into_view_if_needed()
        assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") == 16
    links = page.locator("a").evaluate_all("all => all.map(a => decodeURIComponent(a.href))")
    assert set(links) == {f"file://{tmp_path}/{name}/latest.png" for name in NAMES}


def test_a_thousand_cameras_show_problems_first_with_their_history(visit, tmp_path):
    past = [
        NightBar(TODAY - timedelta(30 - n), "ok", "ok", 0.9, 0.002, (), "p.png") for n in range(30)
    ]
    last = {
        700: NightBar(TODAY, "failed", "error", notes=["Nothing could be read."]),
        20: NightBar(TODAY, "moved", "warning", 0.5, 0.625),
    }
    fine = NightBar(TODAY, "ok", "ok", 0.97, 0)
    cameras = [CameraCard(f"cam-{n:03}", [*past, last.get(n, fine)]) for n in range(1000)]
    page = visit(path := saved(cameras, tmp_path))
    assert path.stat().st_size < 3e6
    assert page.locator("h2").all_text_contents()[:3] == ["cam-700", "cam-020", "cam-000"]
    badges = page.locator("header .badge").all_inner_texts()
    assert badges == ["1 with errors", "1 to check", "998 fine"]
    page.fill("#find", "MOVED")
    card = page.locator("article:not([hidden])")
    assert card.locator("dd").all_text_contents() == ["2024-05-17", "50%", "62.5%"]
    assert card.locator("nav a").count() == HISTORY
    title = card.locator("nav a").last.get_attribute("title")
    assert title == "2024-05-17: moved, 62.5% changed, confidence 50%"


def test_no_cameras(tmp_path):
    assert "0 cameras" in saved([], tmp_path).read_text("utf-8")
