"""How a scene's light changes, and which of its looks count as the right background."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from daskbgi.core.frames import Array
from daskbgi.synthetic.painting import Size, clouds

Look = Callable[[Array], Array]  # float32 RGB under plain light -> under this light


class Lighting(NamedTuple):
    """``at(index)`` is the look of one frame; each of ``right`` gives a truth."""

    at: Callable[[int], Look]
    right: list[Look]


def _scaled(gain: float | Array) -> Look:
    factor = np.asarray(gain, np.float32)
    return lambda levels: levels * factor


def _plain(levels: Array) -> Array:
    return levels


def steady(rng: Generator, size: Size, frames: int) -> Lighting:
    """No change."""
    return Lighting(lambda index: _plain, [_plain])


def drift(rng: Generator, size: Size, frames: int) -> Lighting:
    """The exposure swings by a fifth either way."""
    gains = 1 + 0.2 * np.sin(np.linspace(0, rng.uniform(6, 12), frames) + rng.uniform(0, 7))
    right = [_scaled(gain) for gain in (1, *np.arange(0.82, 1.2, 0.04))]
    return Lighting(lambda index: _scaled(gains[index]), right)


def switch(rng: Generator, size: Size, frames: int) -> Lighting:
    """Near the middle, a lamp goes on or off: the other light is dim, tinted and uneven."""
    field = np.clip(rng.uniform(0.45, 0.6) + 0.1 * clouds(rng, size, 2), 0.25, 0.85)
    looks = [_plain, _scaled(field[..., None] * rng.uniform(0.88, 1.12, 3))]
    moment, dim_first = frames * rng.uniform(0.4, 0.6), rng.random() < 0.5
    return Lighting(lambda index: looks[int((index < moment) == dim_first)], looks)


def day(rng: Generator, size: Size, frames: int) -> Lighting:
    """Midnight to midnight: 11 hours of sun with wandering shadows, the rest in infrared."""
    rows, columns = size
    shade = 1 - 0.4 * np.clip(4 * clouds(rng, (rows, 3 * columns), 4)[..., None] - 2.5, 0, 1)
    down, across = np.ogrid[-1 : 1 : rows * 1j, -1 : 1 : columns * 1j]  # type: ignore[misc]
    beam = (0.95 - 0.3 * (down**2 + across**2))[..., None].astype(np.float32)

    def infrared(levels: Array) -> Array:
        return ((levels @ np.array([[0.5], [0.4], [0.0]], np.float32) + 15) * beam).repeat(3, 2)

    def at(index: int) -> Look:
        progress = (24 * index / frames - 6.5) / 11
        if not 0 <= progress <= 1:
            return infrared
        low_sun = (2 * progress - 1) ** 4
        left = int(progress * 2 * columns)
        return _scaled(shade[:, left : left + columns] * (1 - low_sun * np.array([0.3, 0.4, 0.5])))

    return Lighting(at, [_scaled(gain) for gain in (1, 0.93, 0.86)])
