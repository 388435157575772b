"""Things that hide the background: where they are in each frame, and how they are cast."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from daskbgi.core.frames import Array
from daskbgi.synthetic.painting import Size, Sprite, sprite

# Different-looking people in a scene: enough to vary, few enough to paint quickly.
_LOOKS = 40
# Frames that a vehicle takes to drive in or out: long enough to be seen moving.
_DRIVE = 8


@dataclass(frozen=True)
class Actor:
    """A sprite whose top left corner is at ``rows`` and ``columns`` at the frames ``keys``.

    It moves in straight lines between them, and is absent before the first and after the last.
    """

    sprite: Sprite
    keys: Sequence[float]
    rows: Sequence[float]
    columns: Sequence[float]

    def place(self, index: int, size: Size) -> tuple[tuple[slice, slice], Sprite] | None:
        """Return the window of frame ``index`` that it touches and its part there, if any."""
        if not self.keys[0] <= index <= self.keys[-1]:
            return None
        window, part = [], []
        for path, length, limit in zip(
            (self.rows, self.columns), self.sprite.mask.shape, size, strict=True
        ):
            corner = round(float(np.interp(index, self.keys, path)))
            first, last = max(corner, 0), min(corner + length, limit)
            if first >= last:
                return None
            window.append(slice(first, last))
            part.append(slice(first - corner, last - corner))
        return (window[0], window[1]), Sprite(*(array[*part] for array in self.sprite))


def cover(actors: Sequence[Actor], index: int, size: Size) -> Array:
    """Return the boolean mask of the pixels that ``actors`` hide in frame ``index``."""
    mask = np.zeros(size, bool)
    for window, part in filter(None, (actor.place(index, size) for actor in actors)):
        mask[window] |= part.mask
    return mask


def walkers(rng: Generator, size: Size, frames: int, share: float, crossing: float) -> list[Actor]:
    """Cast people who hide about ``share`` of a frame and cross it in about ``crossing`` frames."""
    rows, columns = size
    people = []
    for height in rows * rng.uniform(0.22, 0.42, _LOOKS):
        people.append(sprite(rng, "person", (int(height), int(height * 0.42)), rng.random() < 0.7))
    area = np.mean([person.mask.sum() for person in people])
    at_once = -np.log1p(-share) * 1.32 * rows * (columns + 0.13 * rows) / area
    actors = []
    for _ in range(round(at_once * (frames / crossing + 2))):
        person = people[rng.integers(_LOOKS)]
        height, width = person.mask.shape
        start = rng.uniform(-2 * crossing, frames)
        end = start + crossing * rng.uniform(0.6, 1.4)
        lane = rng.uniform(-height, rows) + rng.normal(0, 0.08 * rows, 2)
        sides = rng.permutation([-width, columns])
        actors.append(Actor(person, (start, end), tuple(lane), tuple(sides)))
    return actors


def parked(
    rng: Generator,
    size: Size,
    stays: Sequence[tuple[int, int]],
    area: float,
    textured: bool,
    lane: tuple[float, float] = (0, 1),
) -> list[Actor]:
    """Cast an object that takes ``area`` of the picture during each (first, last) of ``stays``.

    It stands between the shares ``lane`` of the width. Half of all such objects drive in and out,
    within their stays; the others just appear. A stay may reach beyond the scene's ends.
    """
    rows, columns = size
    shape = str(rng.choice(["box", "oval", "car", "van"]))
    aspect = rng.uniform(1.3, 2) if shape in ("car", "van") else rng.uniform(0.6, 1.6)
    box = area * rows * columns / (1 if shape == "box" else 0.77)
    width = int(min((box * aspect) ** 0.5, 0.9 * columns * (lane[1] - lane[0])))
    height = int(min(box / max(width, 1), 0.9 * rows))
    thing = sprite(rng, shape, (height, width), textured)
    row = rng.uniform(0.2, 1) * (rows - height)
    column = rng.uniform(lane[0] * columns, lane[1] * columns - width)
    drives = rng.random() < 0.5
    entry, leave = rng.permutation([-width, columns])
    actors = []
    for first, last in stays:
        if drives and last - first > 4 * _DRIVE:
            keys = (first, first + _DRIVE, last - _DRIVE, last)
            actors.append(Actor(thing, keys, (row,) * 4, (entry, column, column, leave)))
        else:
            actors.append(Actor(thing, (first, last), (row,) * 2, (column,) * 2))
    return actors


def thinned(
    people: list[Actor], fixed: list[Actor], indices: Sequence[int], size: Size
) -> list[Actor]:
    """Leave out the few ``people`` needed to show every pixel in one of the frames ``indices``."""
    while True:
        hidden = np.ones(size, bool)
        for index in indices:
            hidden &= cover(fixed + people, index, size)
            if not hidden.any():
                return people
        pixel = np.unravel_index(hidden.argmax(), size)
        free = [index for index in indices if not any(_hides(a, index, pixel, size) for a in fixed)]
        blockers = ({id(a) for a in people if _hides(a, index, pixel, size)} for index in free)
        fewest = min(blockers, key=len)
        people = [person for person in people if id(person) not in fewest]


def _hides(actor: Actor, index: int, pixel: tuple[np.intp, ...], size: Size) -> bool:
    if not (placed := actor.place(index, size)):
        return False
    (rows, columns), part = placed
    row, column = pixel
    inside = rows.start <= row < rows.stop and columns.start <= column < columns.stop
    return bool(inside and part.mask[row - rows.start, column - columns.start])
