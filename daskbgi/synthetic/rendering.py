"""A scene, and the camera that turns it into frames one at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from statistics import NormalDist

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.sampling import ASSUMED_RATE
from daskbgi.synthetic.actors import Actor, cover
from daskbgi.synthetic.lighting import Lighting

# Looking random bytes up in this table is several times as fast as drawing normal numbers.
_NORMAL = np.array([NormalDist().inv_cdf((byte + 0.5) / 256) for byte in range(256)], np.float32)


@dataclass(frozen=True, eq=False, repr=False)
class GeneratedScene:
    """Frames that are rendered on demand, the same on every call. Iterating yields them all.

    Attributes
    ----------
    background
        The empty scene before any light is applied, as uint8 RGB (rows, columns, 3).
    frames, rate
        The number of frames, and how many there are in a second.
    actors, lighting, seed
        The things that move, the light on them, and the seed of the noise and the shake.
    noise
        The standard deviation of the sensor noise, in levels.
    shake
        The standard deviation of the camera's offset, as a share of the picture's height.
    clock
        Whether the time is burnt into the top left corner. Masks leave it out.
    """

    background: Array
    frames: int
    actors: list[Actor]
    lighting: Lighting
    seed: int
    noise: float
    shake: float
    clock: bool
    rate: float = ASSUMED_RATE

    def __len__(self) -> int:
        return self.frames

    def __iter__(self) -> Iterator[Array]:
        return map(self.frame, range(self.frames))

    @cached_property
    def truths(self) -> list[Array]:
        """Every right answer as uint8 RGB: one for each lighting, position or clock reading."""
        truths = [to_bytes(look(self.background.astype("f4"))) for look in self.lighting.right]
        if self.shake:  # no position is the one true one, so all near the middle are right
            steps = np.linspace(-0.75, 0.75, 7)
            truths += [_shifted(truths[0], step) for step in product(steps, steps) if any(step)]
        if self.clock:
            truths += [self._stamped(truths[0], index) for index in (0, self.frames // 2)]
        return truths

    @property
    def truth(self) -> Array:
        """The empty scene under plain light, as uint8 RGB (rows, columns, 3)."""
        return self.truths[0]

    def frame(self, index: int) -> Array:
        """Render one frame as uint8 RGB (rows, columns, 3)."""
        index = range(self.frames)[index]
        picture = self.background.copy()
        size = picture.shape[:2]
        for window, part in filter(None, (actor.place(index, size) for actor in self.actors)):
            np.copyto(picture[window], part.pixels, where=part.mask[..., None])
        levels = self.lighting.at(index)(picture.astype(np.float32))
        if self.shake:
            levels = self._shaken(to_bytes(levels), index).astype(np.float32)
        if self.noise:
            random = np.random.default_rng([self.seed, 1, index]).bytes(levels.size)
            noise = (_NORMAL * self.noise).take(np.frombuffer(random, np.uint8))
            levels += noise.reshape(levels.shape)
        picture = to_bytes(levels)
        return self._stamped(picture, index) if self.clock else picture

    def mask(self, index: int) -> Array:
        """Return which pixels of one frame show an object, as booleans (rows, columns)."""
        index = range(self.frames)[index]
        mask = cover(self.actors, index, self.background.shape[:2])
        return self._shaken(mask * np.uint8(255), index) > 127 if self.shake else mask

    def array(self) -> Array:
        """Render all frames as uint8 (frames, rows, columns, 3)."""
        return np.stack(list(self))

    def _shaken(self, picture: Array, index: int) -> Array:
        steps = np.random.default_rng([self.seed, 2, index]).normal(0, 1, 2).clip(-3, 3)
        return _shifted(picture, tuple(self.shake * len(picture) * steps))

    def _stamped(self, picture: Array, index: int) -> Array:
        minutes, seconds = divmod(int(index / self.rate), 60)
        image, height = Image.fromarray(picture), max(6, len(picture) // 22)
        text, font = f"2024-05-17 14:{minutes % 60:02}:{seconds:02}", ImageFont.load_default(height)
        ImageDraw.Draw(image).text((height / 2, height / 3), text, "white", font)
        return np.array(image)


def _shifted(picture: Array, offset: tuple[float, float]) -> Array:
    rows, columns = picture.shape[:2]
    margin = int(np.abs(offset).max()) + 4
    top, left = np.add(offset, margin)
    padding = [(margin, margin), (margin, margin), (0, 0)][: picture.ndim]
    wide = Image.fromarray(np.pad(picture, padding, "reflect"))
    window = (left, top, left + columns, top + rows)
    return np.array(wide.resize((columns, rows), Image.Resampling.LANCZOS, window))
