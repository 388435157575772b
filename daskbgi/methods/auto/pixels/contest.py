"""The samples of a window, held against each other and against a picture of it."""

from functools import cached_property

import numpy as np

from daskbgi.core.filters import dilate, gap, slopes, smooth
from daskbgi.core.frames import Array
from daskbgi.scene.cells import spread

ALIKE = 8.0  # levels within which two views of one thing agree, if there is no noise
MOST_ALIKE = 18.0  # the same where the scene stirs most
WITNESSES = 20  # samples that each sample is compared with


class Witnesses:
    """Samples, uint8 (samples, 3, rows, columns), and what they say of each other."""

    def __init__(self, images: Array, alike: float = ALIKE) -> None:
        self.images = images
        self.slopes = slopes(images)
        self.witnesses = spread(len(images), WITNESSES)
        # How much the scene stirs by itself: the smaller changes from one sample to the next.
        some = spread(len(images) - 1, 12)
        steps = gap(images[some + 1], images[some], axis=1).astype(np.float32)
        self.stir = smooth(np.sort(smooth(steps, axis=1), axis=0)[len(some) // 4])
        self.alike = np.minimum(alike + self.stir, MOST_ALIKE).astype(np.uint8)

    @cached_property
    def sightings(self) -> Array:
        return self.sightings_of(self.images)

    def sightings_of(self, pictures: Array) -> Array:
        """Count the witnesses that show each pixel of some pictures: uint8 (6, pictures, ...).

        The counts are: alike, with its neighbours alike too, exactly so, and separate visits. Then
        come the first witness, counted down from ``WITNESSES``, and the last, counted up from 1.
        """
        counts = np.zeros((6, len(pictures), *pictures.shape[2:]), np.uint8)
        before, exact = np.zeros(counts.shape[1:], bool), self.alike // 2 + 1
        for rank, witness in enumerate(self.witnesses):
            apart = gap(pictures, self.images[witness], axis=1)
            counts[0] += (apart <= self.alike).view(np.uint8)
            apart = dilate(apart, axis=1)
            seen = apart <= self.alike + 2
            counts[1] += seen.view(np.uint8)
            counts[2] += (apart <= exact).view(np.uint8)
            counts[3] += (seen > before).view(np.uint8)
            np.maximum(counts[4], seen.view(np.uint8) * np.uint8(WITNESSES - rank), out=counts[4])
            np.maximum(counts[5], seen.view(np.uint8) * np.uint8(rank + 1), out=counts[5])
            before = seen
        return counts

    @cached_property
    def stillness(self) -> Array:
        """The gap to the nearer of the samples before and after, around each pixel."""
        steps = dilate(gap(self.images[1:], self.images[:-1], axis=1), axis=1)
        return np.minimum(np.concatenate([steps[:1], steps]), np.concatenate([steps, steps[-1:]]))


class Contest:
    """The samples of a window against a picture of it, uint8 (3, rows, columns)."""

    def __init__(self, window: Witnesses, picture: Array) -> None:
        self.window, self.picture = window, picture
        self.apart = gap(window.images, picture, axis=1)
        self.differs = self.apart > window.alike
        self.share = 1 - self.differs.sum(axis=0, dtype=np.uint8) / np.float32(len(self.apart))
        self.slopes = slopes(picture[None])

    @cached_property
    def outlines(self) -> Array:
        """Outline in the picture, and in each sample: float32 (2, samples, rows / 2, columns / 2).

        Just outside an object both show the same ground, and only one has an edge there.
        """
        count, rows, columns = self.apart.shape
        shape = count, -(-rows // 2), -(-columns // 2)
        total, alike = np.zeros(2 * np.prod(shape)), self.window.alike
        for axis in (0, 1):
            padded = np.pad(self.apart, [(0, 0), (3 - 3 * axis,) * 2, (3 * axis,) * 2], mode="edge")
            at = [padded[:, n * (1 - axis) :, n * axis :][:, :rows, :columns] for n in range(7)]
            inner = np.maximum(at[2], at[4])
            outer = np.minimum(np.maximum(at[0], at[1]), np.maximum(at[5], at[6]))
            edge = np.flatnonzero((inner > alike) & (outer < alike + inner // 6))
            number, pixel = np.divmod(edge, rows * columns)
            inside, level = inner.take(edge).astype(np.float32), alike.take(pixel).astype("f4")
            votes = self.slopes[axis].take(pixel).astype("f4") - self.window.slopes[axis].take(edge)
            votes *= inside / (inside**2 + level**2)
            votes /= 1 + np.square(np.square(outer.take(edge) / (0.1 * inside + 0.6 * level)))
            row, column = np.divmod(pixel, columns)
            places = (((votes < 0) * count + number) * shape[1] + row // 2) * shape[2] + column // 2
            total += np.bincount(places, np.abs(votes), total.size)
        return total.reshape(2, *shape).astype(np.float32) / 4
