"""What segmentation reads: frames, a background with its variance, and what to ignore."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from daskbgi.core.errors import InputError, Unreadable
from daskbgi.core.frames import Array, Frame, to_rgb
from daskbgi.core.levels import LevelScale, as_rgb, is_deep, thinned
from daskbgi.core.result import Result
from daskbgi.core.sampling import Request, spread
from daskbgi.io.locations import shown
from daskbgi.io.reading import open_file
from daskbgi.sources import Problem, Recording, read_levels
from daskbgi.sources.listing import absolute

# Frames in which to look for the background's size, where the first frame has another.
SIZE_SAMPLES = 15

Item = TypeVar("Item")


def frames_among(
    items: Iterable[Frame | Problem], size: tuple[int, ...], name: str, problems: list[Problem]
) -> Iterator[Frame]:
    """Yield the frames of this size, and add what is skipped to ``problems``."""
    for item in items:
        if isinstance(item, Problem):
            problems.append(item)
        elif item.planes[0].shape == size:
            yield item
        elif (other := Problem(name, "some frames have another size")) not in problems:
            problems.append(other)


def frames_of(
    recording: Recording,
    request: Request,
    size: tuple[int, ...],
    name: str,
    problems: list[Problem],
) -> Iterator[tuple[float, Array]]:
    """Yield times and uint8 RGB (3, rows, columns), read in this process."""
    for frame in frames_among(recording.read(request), size, name, problems):
        yield frame.time, to_rgb(frame.planes, frame.colour)


def no_frames(name: str, problems: list[Problem]) -> InputError:
    """Return the error for footage that gave no mask."""
    reason = problems[0].reason if problems else "it holds no frame"
    return InputError(f"cannot read {name}: {reason}")


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Yield ``items``, while another thread makes the next."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def mean_of(background: Any, recording: Recording) -> tuple[Array, float]:
    """Return a Result, an array or an image file in the 8-bit levels of the recording's frames.

    The picture is RGB (3, rows, columns). With it comes the factor that does so for a variance.
    """
    image = background.image if isinstance(background, Result) else read_levels(background)
    size = recording.footage.rows, recording.footage.columns
    if image.shape[:2] != size:
        items = recording.read(spread(recording.footage, SIZE_SAMPLES))
        sizes = (item.planes[0].shape for item in items if isinstance(item, Frame))
        if image.shape[:2] not in sizes:
            _check_size(_name(background, "background"), image.shape, size)
    scale, step = recording.scale, 1.0
    if is_deep(image.dtype):
        scale = scale or LevelScale.usual(image)
        step = 1 / scale.step
    elif scale and image.shape[:2] == size and (frames := recording.glance()):
        # An 8-bit picture of deep footage does not say which levels it stands for.
        copy = as_rgb(image)
        if (some := thinned(copy)).shape[:2] == frames[0].shape[:2]:
            own = scale.linking(scale.cast(np.median(frames, axis=0)), some)
            image, step = own.to_levels(copy), own.step / scale.step
    return np.moveaxis(as_rgb(image, scale), -1, 0), step**2


def variance_of(variance: Any, size: tuple[int, ...]) -> Array:
    """Return an array or a TIFF of squared levels, grey or RGB, as (3, rows, columns)."""
    name = _name(variance, "variance")
    if isinstance(variance, str | os.PathLike):
        variance = _read_tiff(absolute(variance), name, size)
    values = np.asarray(variance)
    _check_size(name, values.shape, size)
    if values.dtype.kind not in "uif" or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError(f"{name} must hold finite numbers of 0 or more")
    return np.broadcast_to(np.moveaxis(np.atleast_3d(values), -1, 0), (3, *size))


def check_ignored(picture: Any, ignored: Array, size: tuple[int, ...]) -> None:
    """Refuse the mask read from ``picture``, if it has not the footage's size."""
    _check_size(_name(picture, "mask to ignore"), ignored.shape, size)


def _read_tiff(location: str, name: str, size: tuple[int, ...]) -> Array:
    import tifffile

    try:
        with open_file(location, whole=True) as file, tifffile.TiffFile(file) as tiff:
            _check_size(name, tiff.series[0].shape, size)
            return tiff.asarray()
    except (Unreadable, OSError) as error:
        raise InputError(f"cannot read {name}: {error}") from error
    except (ValueError, IndexError) as error:
        raise InputError(
            f"cannot read {name}: it is not a TIFF such as `estimate --variance` writes"
        ) from error


def _name(given: Any, what: str) -> str:
    named = isinstance(given, str | os.PathLike)
    return f"the {what} {shown(os.fspath(given))}" if named else f"the {what}"


def _check_size(name: str, shape: tuple[int, ...], size: tuple[int, ...]) -> None:
    if len(shape) < 2 or shape[2:] not in ((), (1,), (3,)):
        raise InputError(f"{name} has the shape {shape}, and not (rows, columns[, 3])")
    if shape[:2] != size:
        raise InputError(
            f"{name} is {shape[1]} x {shape[0]} pixels, but the footage is {size[1]} x {size[0]}"
        )
