"""The default model: each frame against the empty scene of its own light and time.

A stretch of frames is held at a small working size. Each frame is matched to a lighting state,
aligned and relit. Samples of the stretch then teach how the scenery varies and what its shadows
look like, after which each frame is segmented on its own, a few at a time.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from daskbgi.core.frames import Array, Frame
from daskbgi.scene.cells import spread
from daskbgi.segmentation.auto import light, sizes, steadying
from daskbgi.segmentation.auto.learning import learn
from daskbgi.segmentation.auto.scenery import DENSE, Settings

# Frames that share what is learned: enough for leaves to sway, and few enough to hold in memory.
STRETCH = 200
# Frames of a stretch that are learned from.
SAMPLES = 16
# Pixels of the footage that the smallest object covers. Less is noise, dust or snow.
SPECK = 16
# Share of the picture that an object needs if its contrast is not stark. Less is a leaf or ripple.
SMALL = 2e-4


class Auto:
    """Segments frames, given the empty scene in each light. It keeps nothing between calls.

    Parameters
    ----------
    states
        For each light: uint8 RGB (3, rows, columns), and its variance of the same shape or None.
    threshold, learning_rate
        As for :func:`daskbgi.foreground`.
    ignored
        Booleans (rows, columns) that are true where nothing is an object, or None.
    """

    def __init__(
        self,
        states: Sequence[tuple[Array, Array | None]],
        threshold: float,
        learning_rate: float,
        ignored: Array | None,
    ) -> None:
        self.size = states[0][0].shape[1:]
        self._factor = factor = sizes.work_factor(self.size)
        self._backgrounds = [sizes.shrink(image, factor).copy() for image, _ in states]
        self._variances = [
            None if variance is None else sizes.shrink(variance.mean(0, np.float32), factor)
            for _, variance in states
        ]
        watched = None if ignored is None else sizes.shrink(ignored * np.uint8(255), factor) == 0
        speck = math.ceil(SPECK / factor**2)
        least = min(max(SMALL * self._backgrounds[0][0].size, speck), SPECK)
        self._settings = Settings(threshold, learning_rate, watched, min(speck, DENSE), least)

    def masks(self, frames: Iterable[Frame]) -> Iterator[tuple[float, Array]]:
        """Yield the time and the boolean mask of each frame, holding a stretch at a time."""
        held: list[tuple[float, Array]] = []
        for frame in frames:
            held.append((frame.time, sizes.working_copy(frame, self._factor)))
            # Waiting for half a stretch more makes sure that the last is not too short to learn.
            if len(held) == STRETCH + STRETCH // 2:
                yield from self._stretch(held[:STRETCH])
                del held[:STRETCH]
        if held:
            yield from self._stretch(held)

    def _stretch(self, held: list[tuple[float, Array]]) -> Iterator[tuple[float, Array]]:
        pictures = [picture for _, picture in held]
        states = light.nearest(pictures, self._backgrounds)
        masks = {}
        for state in np.unique(states).tolist():
            own = np.flatnonzero(states == state).tolist()
            masks[state] = self._in_one_light([pictures[n] for n in own], state)
        for (time, _), state in zip(held, states.tolist(), strict=True):
            yield time, next(masks[state])

    def _in_one_light(self, pictures: list[Array], state: int) -> Iterator[Array]:
        picture = self._backgrounds[state]
        maps = steadying.steady(pictures, picture)
        lit = light.fit(pictures, picture)
        samples, variance = lit.only(spread(len(pictures), SAMPLES)), self._variances[state]
        scenery = learn(light.tones(picture), variance, samples, len(pictures), self._settings)
        for batch in sizes.batches(len(pictures), picture.shape[1:]):
            masks = scenery.find(lit.only(batch)).masks
            if moved := [n for n in range(len(masks)) if batch.start + n in maps]:
                own = np.array([maps[batch.start + n] for n in moved])
                masks[moved] = steadying.put_back(masks[moved], own)
            yield from sizes.enlarge(masks, self._factor, self.size)
