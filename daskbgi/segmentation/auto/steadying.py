"""Bringing the frames of a shaking camera into line with the background, and their masks back."""

from collections.abc import Iterator

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.preview import preview_factor
from daskbgi.scene.cells import CELL, MATCH, cut, detail
from daskbgi.scene.registration.alignment import SURE, Template
from daskbgi.scene.registration.warping import IDENTITY, chain, distance, invert, warp_each
from daskbgi.segmentation.auto.sizes import batches, shrink

# Share of the picture by which a frame may have moved.
REACH = 0.15
# Working pixels of movement from which a frame is resampled. The model learns less as noise.
MOVED = 0.4
# Preview pixels up to which the first look measures a movement well, if half the cells match.
SLIGHT = 0.7
# Frames from one that is measured to the next, for as long as the camera is still.
STRIDE = 4
# Frames that are measured at once, which keeps their memory small.
BATCH = 16


def steady(frames: list[Array], background: Array) -> dict[int, Array]:
    """Align uint8 frames (3, rows, columns) to a background, in place.

    Returns the map from the background to each frame that had moved, by its index.
    """
    factor = preview_factor(*background.shape[1:])
    if min(background.shape[1:]) < 4 * CELL * factor:
        return {}
    fine, coarse = _Scale(background, factor), _Scale(background, 2 * factor)
    maps: dict[int, Array] = {}
    seen: set[int] = set()
    indices = sorted({*range(0, len(frames), STRIDE), len(frames) - 1})
    while indices:
        batch, indices, shaking = indices[:BATCH], indices[BATCH:], bool(maps)
        found = {batch[n]: matrix for n, matrix in fine.glance([frames[n] for n in batch], shaking)}
        far = [index for index, matrix in found.items() if matrix is None]
        if shaking and far:  # a jolt blurs the fine detail away, but not the coarse
            found.update(zip(far, coarse.follow([frames[index] for index in far]), strict=True))
        for index, matrix in found.items():
            if matrix is None:
                matrix = (coarse if shaking else fine).search(frames[index])
            if matrix is not None and distance(matrix, IDENTITY, background.shape) > MOVED:
                maps[index] = matrix
                if not shaking:
                    break  # the others are quicker to measure now
        # A frame that was passed over before the shake was known deserves a second look.
        seen.update(batch if shaking or not maps else maps)
        near = {other for index in maps for other in range(index - STRIDE + 1, index + STRIDE)}
        indices = sorted({*batch, *indices, *near.intersection(range(len(frames)))} - seen)
    for part in batches(len(maps), background.shape[1:]):
        some = list(maps)[part]
        pictures, own = (np.array([each[index] for index in some]) for each in (frames, maps))
        for index, frame in zip(some, warp_each(pictures, own, background.shape[1:]), strict=True):
            frames[index] = frame
    return maps


class _Scale:
    """Measures frames ``factor`` times smaller, and gives maps for their own size."""

    def __init__(self, background: Array, factor: int) -> None:
        self._factor = factor
        self._template = Template(self._details([background])[0])

    def glance(self, frames: list[Array], shaking: bool) -> Iterator[tuple[int, Array | None]]:
        """Yield the number of each frame that may have moved, with its map if that is plain.

        This spares most frames the search, which takes ten times as long.
        """
        template = self._template
        reading = template.read(cut(self._details(frames)))
        maps, errors = template.fit(reading)
        moves = distance(maps, IDENTITY, template.shape)
        moved = moves > np.maximum(MOVED / self._factor, SURE * errors)
        matched = (reading.likeness > MATCH).sum(axis=1)
        lost = matched < template.textured.sum() / 3
        if not shaking:
            # Water or a crowd matches poorly all the time, so only the worst frames are tried.
            lost &= (matched < matched.max() / 3) | (np.arange(len(matched)) == matched.argmin())
        slight = (moves < SLIGHT) & (matched > template.textured.sum() / 2)
        for number in np.flatnonzero(moved | lost).tolist():
            yield number, maps[number] * [1, 1, self._factor] if slight[number] else None

    def follow(self, frames: list[Array]) -> list[Array | None]:
        """Return the maps of frames from a camera that is known to shake, or None where in doubt.

        One look from the best whole-pixel shift is good to a tenth of a pixel.
        """
        template, details = self._template, self._details(frames)
        shifts = template.peaks(details, REACH)[0]
        reading = template.read(cut(warp_each(details, shifts, template.shape)))
        rests, _ = template.fit(reading)
        plain = (reading.likeness > MATCH).sum(axis=1) > template.textured.sum() / 3
        plain &= distance(rests, IDENTITY, template.shape) < 1
        maps = chain(shifts, rests) * [1, 1, self._factor]
        return [matrix if sure else None for matrix, sure in zip(maps, plain, strict=True)]

    def search(self, frame: Array) -> Array | None:
        """Return a frame's map, or None if the background is nowhere to be found in it."""
        found = self._template.align(self._details([frame])[0], REACH)
        return None if found is None else found.matrix * [1, 1, self._factor]

    def _details(self, frames: list[Array]) -> Array:
        return detail(shrink(np.stack(frames), self._factor))


def put_back(masks: Array, maps: Array) -> Array:
    """Return the masks of aligned frames to where the frames really were, to the nearest pixel."""
    inverses = invert(maps)
    inverses[:, :, 2] = inverses[:, :, 2].round()
    return warp_each(masks * np.uint8(255), inverses, masks.shape[1:]) > 127
