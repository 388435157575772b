"""Things that arrive on some day and stay, to paste into a camera's stills."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.cases.pasting import PAINTS
from daskbgi.core.frames import Array

SMALLEST, LARGEST = 0.005, 0.05  # shares of the picture that a thing covers
FOUND = 0.5  # intersection over union from which a box is in the right place


@dataclass(frozen=True)
class Arrival:
    """A thing's box, its colours and outline in that box, and the first day that shows it."""

    box: tuple[slice, slice]
    paint: Array
    outline: Array
    day: str

    def pasted(self, still: Array, usual: Array) -> Array:
        """Return a still with the thing, lit as its ground is beside that of a ``usual`` one."""
        ground, usual_ground = (one[self.box].mean(axis=(0, 1)) + 4 for one in (still, usual))
        lit = (self.paint * ground / usual_ground).clip(0, 255)
        still = still.copy()
        still[self.box] = still[self.box] + self.outline[..., None] * (lit - still[self.box])
        return still

    def overlap(self, box: list[int]) -> float:
        """Return the intersection over union with a box [top, left, bottom, right]."""
        (down, across), theirs = self.box, np.reshape(box, (2, 2))
        ours = np.array([[down.start, across.start], [down.stop, across.stop]])
        shared = (np.minimum(ours[1], theirs[1]) - np.maximum(ours[0], theirs[0])).clip(0).prod()
        return float(
            shared / (np.ptp(ours, axis=0).prod() + np.ptp(theirs, axis=0).prod() - shared)
        )


def arrivals(
    size: tuple[int, int], days: list[str], pattern: Array, count: int, seed: int
) -> list[Arrival]:
    """Return things side by side. Half are painted, and half tinted cuttings of ``pattern``."""
    random, (rows, columns), found = np.random.default_rng(seed), size, []
    for number in range(count):
        rounded = random.random() < 0.5
        area = rows * columns * SMALLEST * (LARGEST / SMALLEST) ** random.random()
        area /= np.pi / 4 if rounded else 1
        lane = columns // count
        width = min(int(np.sqrt(area * random.uniform(0.6, 2.2))), int(0.85 * lane))
        height = int(area / width)
        top = random.integers(rows // 3, rows - height)
        left = number * lane + random.integers(int(0.9 * lane) - width)
        paint = np.tile(np.float32(PAINTS[random.integers(len(PAINTS))]), (height, width, 1))
        if random.random() < 0.5:
            paint[height // 6 : height // 2, width // 6 : -width // 6] *= 0.45  # a window
        else:
            corner = random.integers(np.array(pattern.shape[:2]) // 2)
            cutting = Image.fromarray(pattern[corner[0] :, corner[1] :][: 2 * height, : 2 * width])
            paint = (paint + np.asarray(cutting.resize((width, height)))) / 2
        outline = Image.new("L", (4 * width, 4 * height), 0 if rounded else 255)
        ImageDraw.Draw(outline).ellipse((0, 0, *outline.size), 255)
        box, shape = np.s_[top : top + height, left : left + width], outline.reduce(4)
        found.append(Arrival(box, paint, np.asarray(shape) / 255, str(random.choice(days))))
    return found
