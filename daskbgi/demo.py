"""A generated clip, emptied by a median and by the default method, side by side."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from daskbgi import synthetic
from daskbgi.core.frames import Array
from daskbgi.engine.estimate import estimate
from daskbgi.io.files import check_writable, write_bytes
from daskbgi.io.locations import writing
from daskbgi.io.pictures import write_image
from daskbgi.metrics import evaluate

COMPARISON = "comparison.png"

_SIZE = (288, 384)
# Pixels: the space around the panels, and the height of their captions.
_GAP, _CAPTION = 8, 30


def demo(folder: Path, name: str, seed: int, progress: bool) -> dict[str, dict[str, float]]:
    """Write the clip, its truth, our result and the comparison, and return both methods' scores."""
    scene = synthetic.scene(name, seed, _SIZE)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    check_writable(folder / COMPARISON)
    with tempfile.TemporaryDirectory() as scratch:
        synthetic.write_video(draft := Path(scratch, "clip.mp4"), scene)
        write_bytes(clip := folder / "clip.mp4", draft.read_bytes())
    images = {
        label: estimate(clip, method=method, progress=progress).image
        for label, method in (("median", "median"), ("daskbgi", "auto"))
    }
    scores = {label: evaluate(image, *scene.truths) for label, image in images.items()}
    panels = {f"one of {len(scene)} frames": scene.frame(len(scene) // 2)}
    for label, image in images.items():
        panels[f"{label}: {scores[label]['peps']:.1%} of pixels wrong"] = image
    write_image(folder / "truth.png", scene.truth)
    write_image(folder / "background.png", images["daskbgi"])
    write_image(folder / COMPARISON, side_by_side(panels))
    return scores


def side_by_side(panels: dict[str, Array]) -> Array:
    """Put RGB pictures of one size in a row, each above its caption."""
    rows, columns = next(iter(panels.values())).shape[:2]
    size = (_GAP + len(panels) * (columns + _GAP), _GAP + rows + _CAPTION)
    sheet = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(_CAPTION * 0.55)
    for number, (caption, image) in enumerate(panels.items()):
        left = _GAP + number * (columns + _GAP)
        sheet.paste(Image.fromarray(image), (left, _GAP))
        draw.text((left + columns / 2, size[1] - _CAPTION / 2), caption, "black", font, "mm")
    return np.asarray(sheet)
