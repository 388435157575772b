"""Paste standing objects into a day's stills, lit like the ground under them."""

from dataclasses import dataclass

import numpy as np

from daskbgi.core.frames import Array

PAINTS = (
    (190, 40, 40),
    (40, 70, 170),
    (225, 225, 220),
    (35, 35, 40),
    (215, 180, 40),
    (50, 130, 70),
)
STAYS = 0.7  # share of the daylight for which an object stands
LEFT = 0.1  # share of an object's area that may stay if it counts as removed


@dataclass(frozen=True)
class Pasted:
    """An object's box, and the numbers of the stills that show it."""

    box: tuple[slice, slice]
    stills: Array
    paint: Array


def paste(stills: Array, daylight: Array, seed: int) -> tuple[Array, list[Pasted]]:
    """Return a copy of (stills, rows, columns, 3) with one object early and one late in the day."""
    random = np.random.default_rng(seed)
    rows, columns = stills.shape[1:3]
    numbers = np.flatnonzero(daylight)
    count = min(round(STAYS * len(numbers)), len(numbers) - 1)
    pasted, objects = stills.copy(), []
    for side, during in enumerate((numbers[:count], numbers[-count:])):
        height, width = (random.uniform(0.08, 0.13) * np.array([rows, columns])).astype(int)
        top = random.integers(rows // 2, int(0.87 * rows) - height)
        left = side * columns // 2 + random.integers(columns // 20, columns // 2 - width)
        box = np.s_[top : top + height, left : left + width]
        paint = np.tile(np.float32(PAINTS[random.integers(len(PAINTS))]), (height, width, 1))
        paint[height // 6 : height // 2, width // 6 : -width // 6] *= 0.45  # a window
        ground = stills[:, *box].mean(axis=(1, 2))
        light = (ground + 4) / (np.median(ground[numbers], axis=0) + 4)
        for number in during:
            noise = random.normal(0, 1.5, paint.shape)
            pasted[number, *box] = (paint * light[number] + noise).clip(0, 255)
        objects.append(Pasted(box, during, paint))
    return pasted, objects


def share_left(picture: Array, empty: Array, thing: Pasted) -> float:
    """Return the share of an object that ``picture`` shows, where ``empty`` shows the ground."""
    ours, ground = picture[thing.box].astype(float), empty[thing.box].astype(float)
    plain = np.abs(thing.paint - ground).max(axis=2) > 30
    towards = thing.paint - ground
    along = ((ours - ground) * towards).sum(axis=2) / (np.square(towards).sum(axis=2) + 1)
    return float(np.mean(plain & (along > 0.5)))
