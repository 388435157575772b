"""Still pictures: textures, a street to use as a background, and objects to put on it."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageOps

from daskbgi.core.frames import Array, to_bytes

Size = tuple[int, int]  # rows, columns
SKY = (160, 190, 222)

# Outlines as boxes (left, top, right, bottom) in a unit square; a fifth item makes an ellipse.
_SHAPES: dict[str, list[tuple[float, ...]]] = {
    "box": [(0, 0, 1, 1)],
    "oval": [(0, 0, 1, 1, 1)],
    "car": [
        (0, 0.3, 1, 0.85),
        (0.15, 0, 0.8, 0.7, 1),
        (0.1, 0.7, 0.3, 1, 1),
        (0.7, 0.7, 0.9, 1, 1),
    ],
    "van": [(0, 0, 0.75, 0.9), (0.5, 0.3, 1, 0.9), (0.1, 0.7, 0.3, 1, 1), (0.7, 0.7, 0.9, 1, 1)],
    "person": [
        (0.28, 0, 0.72, 0.2, 1),
        (0, 0.15, 1, 0.75, 1),
        (0.16, 0.6, 0.45, 1),
        (0.55, 0.6, 0.84, 1),
    ],
}


class Sprite(NamedTuple):
    """An object: uint8 RGB ``pixels`` (rows, columns, 3) where the boolean ``mask`` is set."""

    pixels: Array
    mask: Array


def clouds(rng: Generator, size: Size, cells: int) -> Array:
    """Return smooth float32 noise of about unit spread, with ``cells`` features down it."""
    rows, columns = size
    grid = rng.standard_normal((cells + 1, cells * columns // rows + 2), np.float32)
    return np.asarray(Image.fromarray(grid).resize((columns, rows), Image.Resampling.BICUBIC))


def _grain(rng: Generator, size: Size, finest: int) -> Array:
    octaves = [clouds(rng, size, max(1, finest // step)) for step in (1, 3, 9)]
    return np.sum(octaves, axis=0)[..., None] / 2


def _colour(rng: Generator, saturation: float) -> tuple[int, ...]:
    levels = rng.uniform(25, 230) + rng.normal(0, saturation, 3)
    return tuple(int(level) for level in np.clip(levels, 10, 245))


def street(rng: Generator, size: Size) -> Array:
    """Paint a street with flat sky, façades, bushes and paving, as uint8 RGB."""
    rows, columns = size
    picture = Image.new("RGB", (columns, rows), SKY)
    draw = ImageDraw.Draw(picture)
    kerb, left = rows * rng.uniform(0.42, 0.55), 0.0
    while left < columns:
        width, top = rows * rng.uniform(0.2, 0.45), kerb * rng.uniform(0.05, 0.5)
        draw.rectangle((left, top, left + width, kerb), _colour(rng, 18))
        glass, pitch = _colour(rng, 10), width / rng.integers(3, 6)
        for row in np.arange(top + pitch / 3, kerb - pitch, pitch * 1.2):
            for column in np.arange(left + pitch / 4, left + width - pitch / 2, pitch):
                draw.rectangle((column, row, column + pitch / 2, row + pitch * 0.7), glass)
        left += width
    ground, line = int(rng.integers(95, 160)), max(1, rows // 200)
    draw.rectangle((0, kerb, columns, rows), (ground + 8, ground + 2, ground - 6))
    joint = (ground - 35,) * 3
    for share in np.linspace(0, 1, 8) ** 1.6:
        draw.line((0, (row := kerb + share * (rows - kerb)), columns, row), joint, line)
    for share in np.linspace(-0.5, 0.5, 15):
        draw.line((columns * (0.5 + share), kerb, columns * (0.5 + 2.4 * share), rows), joint, line)
    for column in rng.uniform(0, columns, 4):
        for down, across, green in rng.normal(0, 1, (60, 3)):
            centre = (column + across * rows * 0.035, kerb + (down - 1) * rows * 0.025)
            draw.circle(centre, rows * 0.014, (50, int(105 + 22 * green), 45))
    levels = np.asarray(picture, np.float32)
    strength = np.interp(np.arange(rows), [0, kerb, rows], [1, 6, 11]).astype(np.float32)
    return to_bytes(levels + _grain(rng, size, 110) * strength[:, None, None])


def fitted(photograph: Array, size: Size) -> Array:
    """Scale and crop a uint8 grey or RGB photograph to ``size``, as RGB."""
    picture = Image.fromarray(photograph).convert("RGB")
    return np.asarray(ImageOps.fit(picture, size[::-1], Image.Resampling.LANCZOS))


def sprite(rng: Generator, shape: str, size: Size, textured: bool) -> Sprite:
    """Paint a box, oval, car, van or person in one flat colour, or in panels with a grain."""
    rows, columns = size = (max(2, size[0]), max(2, size[1]))
    outline = Image.new("1", (columns, rows))
    draw = ImageDraw.Draw(outline)
    for left, top, right, bottom, *rounded in _SHAPES[shape]:
        box = (left * columns, top * rows, right * columns, bottom * rows)
        (draw.ellipse if rounded else draw.rectangle)(box, 1)
    levels = np.full((rows, columns, 3), _colour(rng, 50), np.float32)
    if textured:
        levels[int(rows * rng.uniform(0.4, 0.65)) :] = _colour(rng, 30)
        levels += _grain(rng, size, int(rng.integers(9, 28))) * rng.uniform(10, 30)
    facing = rng.choice((-1, 1))
    return Sprite(to_bytes(levels), np.asarray(outline)[:, ::facing].astype(bool))
