"""Draw foreground.jpg from generated scenes. Run as ``python docs/pictures/foreground.py``."""

from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import daskbgi
from daskbgi import synthetic

ROWS, COLUMNS = 180, 240
GAP, CAPTION, SIDE = 6, 24, 76
# The caption, the kind of scene and the frame to show.
SCENES = (
    ("A shaking camera", "shake", 40),
    ("The light changes", "light-switch", 150),
    ("Shadows of clouds", "whole-day", 200),
    ("A parked van", "walkers-parked", 100),
)


def main() -> None:
    size = SIDE + len(SCENES) * (COLUMNS + GAP), CAPTION + 3 * (ROWS + GAP)
    page, font = Image.new("RGB", size, "white"), ImageFont.load_default(15)
    draw = ImageDraw.Draw(page)
    for row, name in enumerate(("Frame", "gaussian", "auto")):
        draw.text((GAP, CAPTION + row * (ROWS + GAP) + ROWS // 2), name, "black", font, "lm")
    for column, (caption, kind, number) in enumerate(SCENES):
        frames = synthetic.scene(kind, 3, (ROWS, COLUMNS)).array()
        background, pictures = daskbgi.estimate(frames), [frames[number]]
        for model in ("gaussian", "auto"):
            masks = daskbgi.foreground(frames, background=background, model=model)
            pictures.append(next(islice(masks, number, None)) * np.uint8(255))
        left = SIDE + column * (COLUMNS + GAP)
        draw.text((left + COLUMNS // 2, CAPTION // 2), caption, "black", font, "mm")
        for row, picture in enumerate(pictures):
            page.paste(Image.fromarray(picture), (left, CAPTION + row * (ROWS + GAP)))
    page.save(Path(__file__).with_suffix(".jpg"), quality=85)


if __name__ == "__main__":
    main()
