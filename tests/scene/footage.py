"""Previews with known movement and light, made without the code under test."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

ROWS, COLUMNS, FACTOR = 120, 160, 2
PHOTOS = ("coffee", "astronaut", "rocket", "chelsea")


@cache
def _world(name):
    return Image.fromarray(getattr(data, name)()).convert("RGB").resize((800, 600), Image.LANCZOS)


def view(name="coffee", down=0.0, right=0.0, turn=0.0, zoom=1.0):
    """Film a photograph: the camera moves by preview pixels, and turns by degrees."""
    world = _world(name)
    if turn:
        world = world.rotate(turn, Image.BILINEAR)
    x, y, half = 400 + 3 * right, 300 + 3 * down, 60 / zoom
    box = (x - 4 * half, y - 3 * half, x + 4 * half, y + 3 * half)
    full = world.resize((COLUMNS * FACTOR, ROWS * FACTOR), Image.LANCZOS, box)
    return np.asarray(full.reduce(FACTOR), np.float32).transpose(2, 0, 1)


def crowded(picture, share, rng):
    """Hide a share of a picture behind striped and plain people."""
    picture, hidden = picture.copy(), np.zeros((ROWS, COLUMNS), bool)
    while hidden.mean() < share:
        top, left = rng.integers(-30, ROWS), rng.integers(-15, COLUMNS)
        place = np.s_[max(top, 0) : top + 44, max(left, 0) : left + 20]
        stripes = rng.normal(0, rng.choice([0, 15]), (hidden[place].shape[0], 1))
        picture[:, *place] = rng.uniform(20, 220, (3, 1, 1)) + stripes
        hidden[place] = True
    return picture


VAN = np.s_[40:90, 40:110]


def with_van(picture, textured=True):
    """Park something that covers nearly a fifth of the picture."""
    picture = picture.copy()
    picture[:, *VAN] = view("immunohistochemistry")[:, *VAN] if textured else 200
    return picture


def with_clock(picture, second):
    image = Image.fromarray(to_uint8(picture).transpose(1, 2, 0))
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, 110, 12), "black")
    pen.text((2, 0), f"2024-05-17 14:03:{second % 60:02}", "white")
    pen.text((100, ROWS - 14), "CAMERA 3", "white")
    return np.asarray(image, np.float32).transpose(2, 0, 1)


def infrared(picture):
    """Grey, lit from the camera, and with the brightness of materials changed."""
    down, across = np.ogrid[-1 : 1 : ROWS * 1j, -1 : 1 : COLUMNS * 1j]
    grey = 60 + np.tensordot([0.9, -0.7, 0.4], picture, 1)
    return (grey * (1 - 0.35 * (down**2 + across**2)))[None].repeat(3, 0)


def to_uint8(levels):
    return np.clip(np.round(levels), 0, 255).astype(np.uint8)


def film(pictures, crowd=0.1, noise=1.5, light=None, clock=False, seed=0):
    """Add people, then ``light(index, picture)``, noise and a clock. Returns previews and times."""
    rng = np.random.default_rng(seed)
    previews = []
    for index, picture in enumerate(pictures):
        picture = crowded(picture, crowd, rng)
        picture = light(index, picture) if light else picture
        picture = picture + noise * rng.standard_normal((ROWS, COLUMNS), np.float32)
        previews.append(to_uint8(with_clock(picture, index) if clock else picture))
    return np.array(previews), 10.0 * np.arange(len(previews))
