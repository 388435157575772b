from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from daskbgi.fleet.health.status import cause_first, without_paths
from daskbgi.io.pictures import write_image
from daskbgi.io.places import Place
from daskbgi.report import HISTORY, CameraCard, DayEntry, LatestPicture, camera_page, fleet_page

TODAY = "2024-05-17"
NAMES = [
    '" onmouseover="alert(1)',
    "</script><img src=x onerror=alert(1)>",
    "javascript:alert(1)",
    "w" * 150,
    "yard #2 100%25?é\\",
]
FINE = DayEntry(TODAY, "ok", "ok", confidence=0.97, change=0)
FAILED = DayEntry(TODAY, "failed", "error", "2024-05-15", notes=["nothing could be read"])
MOVED = DayEntry(TODAY, "moved", "warning", TODAY, 0.5, 0.625)

# The contrast of each element's text with the nearest background behind it, as WCAG defines it.
CONTRASTS = """all => all.map((element) => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  const light = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) =>
      v <= 10 ? v / 3294 : ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  let behind = element;
  while (getComputedStyle(behind).backgroundColor.endsWith(", 0)")) behind = behind.parentElement;
  const text = light(getComputedStyle(element).color);
  const ratio = text / light(getComputedStyle(behind).backgroundColor);
  return Math.max(ratio, 1 / ratio);
})"""


def saved(cameras, folder):
    written = datetime(2024, 5, 18, 3, tzinfo=UTC)
    (folder / "index.html").write_text(fleet_page(cameras, written), "utf-8")
    return folder / "index.html"


def shown(page):
    return page.locator("article:not([hidden]) h2").all_text_contents()


@pytest.mark.slow
def test_names_stay_text_and_their_links_reach_the_files(visit, tmp_path):
    cameras = []
    for name in NAMES:
        (tmp_path / name).mkdir(parents=True)
        write_image(tmp_path / (picture := f"{name}/latest.png"), np.zeros((9, 16), np.uint8))
        day = DayEntry(TODAY, name, "warning", None, 0.9, 0.01, [name], {"day": (picture, picture)})
        cameras.append(CameraCard(name, [day], None, LatestPicture(picture, TODAY), picture))
    page = visit(saved(cameras, tmp_path), 360)
    for selector in ("h2", "article .badge", "article li"):
        assert page.locator(selector).all_text_contents() == NAMES
    for image in page.locator("img").all():
        image.scroll_into_view_if_needed()
        assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") == 16
    links = page.locator("a[href]").evaluate_all("all => all.map(a => decodeURIComponent(a.href))")
    assert set(links) == {f"file://{tmp_path}/{name}/latest.png" for name in NAMES}

    name, days = cameras[1].name, cameras[1].days
    (tmp_path / "camera.html").write_text(camera_page(name, days, {}, []), "utf-8")
    page = visit(tmp_path / "camera.html", 360)
    assert page.locator("h1, #facts li, .badge").all_text_contents() == [name] * 3
    assert page.evaluate("byId('shown').naturalWidth") == 16


@pytest.mark.slow
def test_a_thousand_cameras_show_problems_first_with_their_history(visit, tmp_path):
    dates = [str(date.fromisoformat(TODAY) - timedelta(30 - n)) for n in range(30)]
    past = [DayEntry(one, "ok", "ok", None, 0.9, 0.002) for one in dates]
    cameras = [
        CameraCard(f"cam-{n}", [*past, {700: FAILED, 20: MOVED}.get(n, FINE)], f"{n}/camera.html")
        for n in range(1000)
    ]
    page = visit(path := saved(cameras, tmp_path))
    assert path.stat().st_size < 3e6
    assert shown(page)[:5] == ["cam-700", "cam-20", "cam-0", "cam-1", "cam-2"]
    badges = page.locator("header .badge").all_inner_texts()
    assert badges == ["1 with errors", "1 to check", "998 fine"]
    assert page.inner_text("article li") == "nothing could be read (since 2024-05-15)"
    page.fill("#find", "MOVED")
    card = page.locator("article:not([hidden])")
    assert card.locator("dd").all_text_contents() == ["2024-05-17", "50%", "62.5%"]
    assert card.locator(".days i").count() == HISTORY
    title = card.locator(".days i").last.get_attribute("title")
    assert title == "2024-05-17: moved, 62.5% changed, confidence 50%"
    assert card.get_by_role("link", name="cam-20").count() == card.get_by_role("link").count()


@pytest.mark.slow
def test_the_filter_finds_what_people_type_and_survives_back(visit, tmp_path):
    (tmp_path / "camera.html").write_text("<p>one camera")
    days = {"Café Süd": FINE, "door": FAILED, "Dock": FINE, "yard": MOVED}
    cameras = [CameraCard(name, [day], "camera.html") for name, day in days.items()]
    page = visit(saved([*cameras, CameraCard("annex", [FAILED], counted=False)], tmp_path))
    assert page.inner_text("h1") == "4 cameras"
    assert shown(page) == ["door", "yard", "Café Süd", "Dock", "annex"]
    for text, names in {
        "errors": ["door"],
        "to check": ["yard"],
        " cafe": ["Café Süd"],
        "sud  CAFÉ ": ["Café Süd"],
        "do fine": ["Dock"],
        "garage": [],
    }.items():
        page.fill("#find", text)
        assert (shown(page), page.is_visible("#none")) == (names, not names)
    page.click("#none button")
    page.click("text=2 fine")
    assert shown(page) == ["Café Süd", "Dock"]
    page.fill("#find", "do")
    page.click("text=Dock")
    page.wait_for_selector("text=one camera")
    page.go_back()
    assert (shown(page), page.input_value("#find")) == (["Dock"], "do")
    page.click("text=2 fine")
    assert shown(page) == ["door", "Dock"]

    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert min(page.locator(".badge, .faint, dt, u").evaluate_all(CONTRASTS)) >= 4.5


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        ("cannot read /srv/my rec/door/1.mp4: it is empty", "it is empty, in door/1.mp4"),
        (
            "/srv/my rec/door/1.mp4 and 1,200 more: the camera moves throughout",
            "the camera moves throughout, in door/1.mp4 and 1,200 more",
        ),
        (
            "cannot read /srv/my rec/a.ts and 1 more: none is readable (/srv/my rec/a.ts: empty)",
            "none is readable (a.ts: empty)",
        ),
        ("[Errno 28] No space left: '/scratch/me/part-1'", "[Errno 28] No space left: 'me/part-1'"),
        ("cannot write s3://bucket/scratch/a: denied", "cannot write scratch/a: denied"),
    ],
)
def test_a_reason_begins_with_its_cause_and_has_no_server_path(error, reason):
    assert cause_first(without_paths(error, Place("/srv/my rec"))) == reason


def test_no_cameras(tmp_path):
    assert "0 cameras" in saved([], tmp_path).read_text("utf-8")
