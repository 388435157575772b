"""Random grounds, and random things with their ways of moving, at the size of a preview."""

from functools import cache
from typing import NamedTuple

import numpy as np
import skimage.data
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter
from sklearn.datasets import load_sample_images

from daskbgi.core.frames import Array
from daskbgi.synthetic.painting import Size, clouds, sprite, street

_PHOTOGRAPHS = "astronaut coffee chelsea rocket camera brick grass gravel text page moon coins"
_SHAPES = ("box", "oval", "car", "van", "person", "person", "blob", "blob", "leaves")
_WAYS = ("passes", "creeps", "stops", "parks", "lingers", "sways", "returns")
_ODDS = (0.27, 0.18, 0.13, 0.2, 0.12, 0.06, 0.04)


class Thing(NamedTuple):
    """A picture with alpha, and its pose in each sample."""

    picture: Image.Image
    poses: Array  # (samples, 4): row, column, turn and scale; NaN while it is away


def between(rng: Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


@cache
def _photographs() -> list[Image.Image]:
    arrays = [getattr(skimage.data, name)() for name in _PHOTOGRAPHS.split()]
    arrays += [skimage.data.stereo_motorcycle()[0], *load_sample_images().images] * 3
    return [Image.fromarray(array).convert("RGB") for array in arrays]


def _crop(rng: Generator, size: Size) -> Array:
    photograph = _photographs()[rng.integers(len(_photographs()))]
    most = min(photograph.height / size[0], photograph.width / size[1])
    height, width = np.multiply(size, min(most, between(rng, 0.7, 5))) * 0.999
    top, left = rng.uniform(0, (photograph.height - height, photograph.width - width))
    box = (left, top, left + width, top + height)
    levels = np.float32(photograph.resize(size[::-1], Image.Resampling.BILINEAR, box))
    return levels[:, :: rng.choice((-1, 1)), rng.permutation(3)] * rng.uniform(0.85, 1.15, 3)


def _floor(rng: Generator, size: Size) -> Array:
    """Paint a road, a wall or a lawn: a plain colour with a grain and some lines."""
    colour = rng.uniform(30, 210) + rng.normal(0, between(rng, 2, 25), 3)
    picture = Image.new("RGB", (3 * size[1], 3 * size[0]), tuple(colour.clip(0, 255).astype(int)))
    for _ in range(rng.integers(0, 10)):
        ends = rng.uniform(-0.2, 1.2, (2, 2)) * picture.size
        paint = (colour + rng.normal(0, 60) + rng.normal(0, 10, 3)).clip(0, 255).astype(int)
        ImageDraw.Draw(picture).line(ends.ravel().tolist(), tuple(paint), int(between(rng, 2, 40)))
    grain = clouds(rng, size, int(between(rng, 15, 90))) * between(rng, 0.3, 12)
    shading = 1 + between(rng, 0.02, 0.2) * clouds(rng, size, 2)
    return (np.float32(picture.reduce(3)) + grain[..., None]) * shading[..., None]


def ground(rng: Generator, size: Size) -> Array:
    """Return a float32 background (rows, columns, 3), often of two kinds that meet."""

    def one() -> Array:
        kind = rng.random()
        if kind < 0.12:
            return np.float32(street(rng, (2 * size[0], 2 * size[1]))[::2, ::2])
        return _crop(rng, size) if kind < 0.6 else _floor(rng, size)

    share = np.clip(30 * clouds(rng, size, 1) + rng.normal(0, 20), 0, 1)[..., None]
    return np.float32(one() * share + one() * (1 - share)).clip(0, 255)


def _outline(rng: Generator, size: Size) -> Image.Image:
    shape, fine = str(rng.choice(_SHAPES)), (3 * size[0], 3 * size[1])
    if shape in ("blob", "leaves"):
        down, across = np.ogrid[-1 : 1 : fine[0] * 1j, -1 : 1 : fine[1] * 1j]
        ragged = clouds(rng, fine, 3) * 0.25 if shape == "blob" else clouds(rng, fine, 7) * 0.7
        mask = np.hypot(down, across) + ragged < 0.8
        mask &= np.maximum(np.abs(down), np.abs(across)) < 0.97
    else:
        mask = sprite(rng, shape, fine, False).mask
    return Image.fromarray(mask * np.uint8(255)).reduce(3)


def picture(rng: Generator, span: float, scenery: Array) -> Image.Image:
    """Paint a thing about ``span`` pixels across. Some are camouflaged, and some out of focus."""
    aspect = between(rng, 0.55, 1.8)
    size = max(2, int(span * aspect)), max(2, int(span / aspect))

    def colour() -> Array:
        if rng.random() < 0.25:
            seen = scenery[rng.integers(len(scenery)), rng.integers(scenery.shape[1])]
            return seen + rng.normal(0, 22) + rng.normal(0, 6, 3)
        return rng.choice(
            (rng.uniform(0, 270), rng.uniform(5, 60), rng.uniform(150, 330)), p=(0.6, 0.3, 0.1)
        ) + rng.normal(0, between(rng, 3, 60), 3)

    levels = np.tile(np.float32(colour()), (*size, 1))
    kind = rng.random()
    if kind < 0.2:
        levels = _crop(rng, size)
    elif kind < 0.7:
        for _ in range(rng.integers(1, 5)):
            rows, columns = (slice(*np.sort(rng.integers(0, side + 1, 2))) for side in size)
            levels[rows, columns if rng.random() < 0.5 else slice(None)] = colour()
    folds = clouds(rng, size, int(between(rng, 1, max(2, size[0] / 2))))
    levels = levels * (1 + between(rng, 0.005, 0.25) * folds[..., None])
    inner = Image.fromarray(levels.clip(0, 255).astype(np.uint8))
    inner.putalpha(_outline(rng, size))
    whole = Image.new("RGBa", (size[1] + 12, size[0] + 12))
    whole.paste(inner.convert("RGBa"), (6, 6))
    blur = between(rng, 0.6, min(3, 0.7 + span / 12)) if rng.random() < 0.25 else 0.3
    return whole.filter(ImageFilter.GaussianBlur(blur))


def poses(rng: Generator, samples: int, span: float, size: Size, way: str) -> Array:
    """Move a thing in one of the ways in which people, animals, leaves and cars do."""
    clock = np.linspace(0, 1, samples)
    home, heading = rng.uniform(0, size), rng.uniform(0, 2 * np.pi)
    stay = rng.uniform(0.2, 1) ** 0.6 * (1 - 1.2 / samples)
    begins = rng.choice((-0.01, 1.01 - stay, rng.uniform(0, 1 - stay)))
    away = np.minimum(clock - begins, 0) + np.maximum(clock - begins - stay, 0)
    restless = 0.0 if way == "parks" else between(rng, 0.005, 0.1)
    if way == "passes":
        along = rng.uniform(-1, 1, samples) * max(size) * between(rng, 0.5, 3)
    elif way == "creeps":
        along = (clock - rng.random()) * span * between(rng, 0.8, 10)
    elif way == "sways":
        along = rng.normal(0, span * rng.uniform(0.3, 1), samples)
    elif way == "returns":
        gone = np.abs(clock - rng.random()) < between(rng, 0.02, 0.2)
        along, restless = np.where(gone, np.nan, 0), restless * rng.choice((0, 1))
    elif way == "stops":
        along = away * span * between(rng, 3, 40)
    else:
        along = away * span * samples * between(rng, 0.5, 10)
    fidget = rng.normal(0, restless, (samples, 4))
    if rng.random() < 0.6:
        fidget = fidget.cumsum(axis=0) * 2 / samples**0.5
    places = home + along[:, None] * [np.sin(heading), np.cos(heading)] + span * fidget[:, :2]
    return np.c_[places, rng.normal(0, 0.4) + 2 * fidget[:, 2], np.exp(fidget[:, 3] / 2)]


def things(rng: Generator, samples: int, scenery: Array) -> tuple[list[Thing], list[Thing]]:
    """Return a scene's fixtures, which look like any thing but never leave, and the others."""
    size = scenery.shape[:2]
    usual = between(rng, 3.5, 65)
    count = int(np.clip(between(rng, 0.15, 2) * size[0] * size[1] / usual**2, 1, 18))
    # A herd, or the leaves of one branch, all look alike.
    look = rng.integers(1 << 30) if rng.random() < 0.2 else None
    odds, fixed, made = rng.dirichlet(np.multiply(_ODDS, 4)), rng.integers(0, 6), []
    for number in range(fixed + count):
        span = between(rng, 4, 35) if number < fixed else min(usual * between(rng, 0.55, 1.8), 90)
        way = "parks" if number < fixed else str(rng.choice(_WAYS, p=odds))
        path = poses(rng, samples, span, size, way)
        if number < fixed:
            path[:, :2] = rng.uniform(0, size)
        painter = rng if look is None or number < fixed else np.random.default_rng(look)
        made.append(Thing(picture(painter, span, scenery), path))
    return made[:fixed], made[fixed:]
