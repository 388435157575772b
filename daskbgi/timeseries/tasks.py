"""The two tasks of a period. Full-size pixels stay on the workers and in the output.

The first makes a draft. Its pose depends on the periods before it, so the run decides that from a
preview, and the second task then puts the aligned picture in its place.
"""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from daskbgi.core.errors import EmptyWindow, InputError
from daskbgi.core.frames import Array
from daskbgi.core.levels import LevelScale
from daskbgi.core.preview import preview_factor, shrink
from daskbgi.engine.estimate import estimate_then
from daskbgi.engine.outputs import confidence_image
from daskbgi.io.locations import writing
from daskbgi.io.places import Place
from daskbgi.runtime.executors import Inline
from daskbgi.runtime.watchdog import TimeLimit
from daskbgi.scene.registration.warping import IDENTITY, warp
from daskbgi.sources.pieces import Piece
from daskbgi.timeseries.variables import light_of

# Pixels within which a shift counts as whole, so that the picture is not softened by resampling.
WHOLE = 0.25


@dataclass(frozen=True)
class PeriodDraft:
    """What the run learns of a period: its ``facts`` and ``preview``, or why it has neither.

    The ``failure`` is empty if nothing was recorded.
    """

    number: int
    facts: dict[str, Any] = field(default_factory=dict)
    preview: Array | None = None
    failure: str = ""


def draft(
    number: int, piece: Piece, place: Place, options: dict[str, Any], limit: TimeLimit
) -> PeriodDraft:
    """Estimate a period into ``place``, unless a run that was killed has already done so."""
    with writing(str(place)), suppress(FileNotFoundError):
        stored = np.load(io.BytesIO(place.read()))
        return PeriodDraft(number, json.loads(str(stored["facts"])), stored["preview"])
    try:
        window: dict[str, Any] = {"start": piece.start, "end": piece.end}
        with limit.in_force():
            result = estimate_then(
                None, piece.source, scheduler=Inline(), states=False, **window, **options
            )
    except EmptyWindow:
        return PeriodDraft(number)
    except InputError as error:  # an Overrun too: if this worker ends first, another finds the same
        return PeriodDraft(number, failure=str(error))
    image, info, read = result.image, result.info, result.info["read"]
    facts = {
        "size": image.shape[:2],
        "frames": info["input"]["frames"],
        "samples": read["samples"],
        "coverage": read["coverage"],
        "dtype": image.dtype.name,
        "light": light_of(result.label),
        "seconds": info["input"]["seconds"] * read["coverage"],
        "skipped": read["skipped"],
        "warnings": info["warnings"],
    }
    small = shrink(result.as_uint8(), preview_factor(*image.shape[:2]))
    preview, file = np.ascontiguousarray(np.moveaxis(small, -1, 0)), io.BytesIO()
    sure = confidence_image(result)
    np.savez(file, facts=json.dumps(facts), preview=preview, image=image, confidence=sure)
    place.write(file.getvalue())
    return PeriodDraft(number, facts, preview)


def settle(
    number: int,
    place: Place,
    size: tuple[int, int],
    matrix: Array,
    write: Callable[[int, Array, Array], None],
) -> int:
    """Bring a draft to the series' size, align it by its map between previews, and ``write`` it."""
    with writing(str(place)):
        stored = np.load(io.BytesIO(place.read()))
    image, confidence = resized(stored["image"], size), resized(stored["confidence"], size)
    if not np.array_equal(matrix, IDENTITY):
        matrix = _at_full_size(matrix, preview_factor(*size))
        image = _by_plane(image, lambda plane: warp(plane, matrix, size))
        confidence = warp(confidence, matrix, size) * _seen(matrix, size)
    write(number, image, confidence / np.float32(255))
    return number


def resized(image: Array, size: tuple[int, int]) -> Array:
    """Resample (rows, columns[, 3]) of any type to other rows and columns."""
    if image.shape[:2] == size:
        return image
    return _by_plane(image, lambda plane: np.asarray(Image.fromarray(plane).resize(size[::-1])))


def _by_plane(image: Array, change: Callable[[Array], Array]) -> Array:
    """Apply a resampling of uint8 or float32 planes to a picture, and keep the picture's type."""
    planes = np.moveaxis(np.atleast_3d(image), -1, 0)
    planes = planes if image.dtype == np.uint8 else planes.astype(np.float32)
    changed = np.stack([change(np.ascontiguousarray(plane)) for plane in planes], axis=-1)
    changed = changed.reshape(*changed.shape[:2], *image.shape[2:])
    return changed if image.dtype == np.uint8 else LevelScale.usual(image).cast(changed)


def _at_full_size(matrix: Array, factor: int) -> Array:
    matrix = matrix * [1, 1, factor]
    if np.array_equal(matrix[:, :2], IDENTITY[:, :2]):
        shift = matrix[:, 2]
        matrix[:, 2] = np.where(np.abs(shift - shift.round()) < WHOLE, shift.round(), shift)
    return matrix


def _seen(matrix: Array, size: tuple[int, int]) -> Array:
    """Tell which pixels a map takes from inside the picture. The others repeat its edge."""
    rows, columns = (centres + 0.5 for centres in np.ogrid[: size[0], : size[1]])
    down, across = (a * rows + b * columns + c for a, b, c in matrix)
    return (down >= 0) & (down <= size[0]) & (across >= 0) & (across <= size[1])
