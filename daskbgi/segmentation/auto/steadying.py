"""Bringing the frames of a shaking camera into line with the background, and their masks back."""

from collections.abc import Iterator

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.preview import preview_factor
from daskbgi.scene.cells import CELL, MATCH, cut, detail
from daskbgi.scene.registration.alignment import SURE, Template
from daskbgi.scene.registration.warping import IDENTITY, distance, invert, warp
from daskbgi.segmentation.auto.sizes import shrink

# Share of the picture by which a frame may have moved.
REACH = 0.15
# Preview pixels of movement from which a frame is resampled. The model learns less as noise.
MOVED = 0.25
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
    template = Template(detail(shrink(background, factor)[None])[0])

    maps: dict[int, Array] = {}
    seen: set[int] = set()
    indices = sorted({*range(0, len(frames), STRIDE), len(frames) - 1})
    while indices:
        batch, indices = indices[:BATCH], indices[BATCH:]
        details = detail(np.stack([shrink(frames[index], factor) for index in batch]))
        shaking = bool(maps)
        for number, matrix in _movements(template, details, shaking):
            maps[batch[number]] = matrix * [1, 1, factor]
        # A frame that was passed over before the shake was known deserves a second look.
        seen.update(batch if shaking or not maps else maps)
        near = {other for index in maps for other in range(index - STRIDE + 1, index + STRIDE)}
        indices = sorted({*indices, *near.intersection(range(len(frames)))} - seen)
    for index, matrix in maps.items():
        frames[index] = np.stack([warp(plane, matrix, plane.shape) for plane in frames[index]])
    return maps


def _movements(template: Template, details: Array, shaking: bool) -> Iterator[tuple[int, Array]]:
    """Yield the number and the map of each frame that has moved.

    A first look at all of them spares most the full search, which takes ten times as long.
    """
    reading = template.read(cut(details))
    maps, errors = template.fit(reading)
    moves = distance(maps, IDENTITY, template.shape)
    moved = moves > np.maximum(MOVED, SURE * errors)
    matched = (reading.likeness > MATCH).sum(axis=1)
    lost = matched < template.textured.sum() / 3
    if not shaking:
        # Water or a crowd matches poorly all the time, so only the worst frames are tried.
        lost &= (matched < matched.max() / 3) | (np.arange(len(matched)) == matched.argmin())
    slight = (moves < SLIGHT) & (matched > template.textured.sum() / 2)
    for number in np.flatnonzero(moved | lost).tolist():
        if slight[number]:
            yield number, maps[number]
        elif (found := template.align(details[number], REACH)) and (
            distance(found.matrix, IDENTITY, template.shape) > MOVED
        ):
            yield number, found.matrix


def put_back(mask: Array, matrix: Array) -> Array:
    """Return the mask of an aligned frame to where the frame really was."""
    return warp(mask * np.uint8(255), invert(matrix), mask.shape) > 127 if mask.any() else mask
