"""Make the manual's pictures from generated footage: ``python docs/pictures/make.py``.

It needs the ``test`` extra and Chromium, and takes about a minute. Every background in the
pictures is what daskbgi makes of that footage.
"""

import io
import shutil
import tempfile
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from playwright.sync_api import sync_playwright

import daskbgi
from daskbgi import synthetic
from daskbgi.core.frames import Array
from daskbgi.synthetic.lighting import Lighting
from daskbgi.synthetic.painting import sprite

HERE = Path(__file__).parent
SIZE = (270, 480)
# Pixels: the height of a panel, the gap between two, and the room for a caption.
PANEL, GAP, CAPTION = 170, 8, 26
DAYS = [datetime.now(UTC).date() - timedelta(back) for back in range(6, 0, -1)]
PIPELINE = """
output = "backgrounds"
timezone = "UTC"
source = { root = "recordings", layout = "{camera}/%Y-%m-%d/%H%M%S.jpg" }
cluster = { workers = 1 }
"""


def save(name: str, picture: Image.Image) -> None:
    picture.convert("RGB").save(HERE / f"{name}.jpg", quality=75, optimize=True)


def strip(name: str, panels: dict[str, Array | Path | Image.Image]) -> None:
    """Save pictures side by side, each over its caption."""
    sheet, left = Image.new("RGB", (4000, PANEL + CAPTION), "white"), 0
    for caption, panel in panels.items():
        picture = Image.open(panel) if isinstance(panel, Path) else Image.fromarray(np.array(panel))
        picture = ImageOps.contain(picture, (sheet.width, PANEL), Image.Resampling.LANCZOS)
        sheet.paste(picture, (left, 0))
        ImageDraw.Draw(sheet).text((left, PANEL + 4), caption, "black", ImageFont.load_default(14))
        left += picture.width + GAP
    save(name, sheet.crop((0, 0, left - GAP, sheet.height)))


def one_clip(folder: Path) -> tuple[float, float]:
    """Estimate a clip with a parked thing, show its candidates, and return where they are."""
    scene = synthetic.scene("walkers-parked", 3, SIZE)
    synthetic.write_video(folder / "street.mp4", scene)
    result = daskbgi.estimate(folder / "street.mp4", report=folder / "result.html")
    evidence = result.evidence
    assert evidence and evidence.choices
    choices, block = evidence.choices, evidence.choices.block
    parked = np.mean([scene.mask(index) for index in range(0, 140, 10)], axis=0) == 1
    row, column = np.argwhere(parked).mean(axis=0).astype(int) // block
    corners = np.array([column, row, column + 1, row + 1]) * block

    def marked(image: Array) -> Image.Image:
        picture = Image.fromarray(image)
        ImageDraw.Draw(picture).rectangle(corners.tolist(), outline="yellow", width=2)
        return picture

    labels = choices.labels[:, row, column]
    panels = {"One sample, with one location marked": marked(next(iter(evidence.frames.values())))}
    for label in np.argsort(-np.bincount(labels[labels >= 0]))[:2]:
        members = [number for number in evidence.copies if labels[number] == label]
        copy = marked(evidence.copies[members[len(members) // 2]])
        verdict = "Chosen" if label == choices.chosen[row, column] else "Rival"
        around = (corners + 2 * block * np.array([-1, -1, 1, 1])).tolist()
        panels[f"{verdict}: {(labels == label).sum()} of {len(labels)} samples"] = copy.crop(around)
    strip("candidates", panels | {"The background": marked(result.image)})
    return float(row + 0.5) * block / SIZE[0], float(column + 0.5) * block / SIZE[1]


def record(folder: Path, day: date, view: Array) -> None:
    """Write a photo for each hour of a day with passers-by, whose night is in infrared."""
    (folder / str(day)).mkdir(parents=True)
    scene = synthetic.scene("whole-day", DAYS.index(day), SIZE, view, frames=24)
    night = scene.lighting.at(0)
    # An even light and few people, so that nothing distracts from what each picture explains.
    light = Lighting(lambda hour: np.asarray if 7 <= hour < 19 else night, [])
    for hour, frame in enumerate(replace(scene, lighting=light, actors=scene.actors[::2])):
        Image.fromarray(frame).save(folder / f"{day}/{hour:02}0000.jpg", quality=92)


def a_fleet(folder: Path) -> None:
    """Run four cameras: a van parks in the yard, a lens is covered, and the gate falls silent."""
    van = sprite(np.random.default_rng(5), "van", (70, 130), False)
    for seed, camera in enumerate(("yard", "door", "gate", "car park")):
        for number, day in enumerate(DAYS):
            view = synthetic.scene("walkers", seed, SIZE, frames=2).truth.copy()
            if camera == "yard" and number >= 4:
                view[170:240, 280:410][van.mask] = (240, 236, 225)
            if camera == "door" and number >= 3:
                for hour in range(24):
                    (folder / f"recordings/door/{day}").mkdir(exist_ok=True)
                    lens = Image.new("RGB", SIZE[::-1], (128, 120, 108))
                    lens.save(folder / f"recordings/door/{day}/{hour:02}0000.jpg")
            elif camera != "gate" or number < 4:
                record(folder / "recordings" / camera, day, view)
    (folder / "fleet.toml").write_text(PIPELINE)
    daskbgi.run(folder / "fleet.toml", start=DAYS[0], end=DAYS[-1])

    photos, yard = folder / f"recordings/yard/{DAYS[0]}", folder / "backgrounds/yard"
    states = daskbgi.estimate(photos).states
    panels = {f"A sample at {hour}:00": photos / f"{hour}0000.jpg" for hour in ("12", "22")}
    strip("states", panels | {f'The state "{one.label}"': one.image for one in states})
    strip(
        "latest",
        {
            "The background of three days ago": yard / f"{DAYS[3]}/background.png",
            "Yesterday's: a van has stood for two days": yard / f"{DAYS[-1]}/background.png",
            "latest.png: the van is not yet accepted": yard / "latest.png",
        },
    )
    event = max(daskbgi.changes(folder / "fleet.toml")["changes"], key=lambda one: one["share"])
    strip("change", {name.capitalize(): Path(event[name]) for name in ("before", "after", "mask")})


def pages(folder: Path, place: tuple[float, float]) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1180, "height": 700})

        def shoot(name: str) -> None:
            page.wait_for_function("[...document.images].every((image) => image.complete)")
            box = page.locator("main").bounding_box()
            assert box
            clip = {"x": 0, "y": 0, "width": 1180, "height": box["y"] + box["height"] + 10}
            save(name, Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True))))

        page.goto((folder / "result.html").as_uri())
        page.wait_for_selector(".candidate")
        size = page.locator("#stage").bounding_box()
        assert size
        down, across = place[0] * size["height"], place[1] * size["width"]
        page.click("#stage", position={"x": across, "y": down})
        shoot("result-page")
        page.goto((folder / "backgrounds/index.html").as_uri())
        shoot("fleet-page")
        page.goto(f"{(folder / 'backgrounds/yard/camera.html').as_uri()}#other={DAYS[3]}")
        shoot("camera-page")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        place = one_clip(Path(name))
        a_fleet(Path(name))
        pages(Path(name), place)
