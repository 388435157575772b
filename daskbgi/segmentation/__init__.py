"""Foreground masks, by single-Gaussian subtraction from an estimated background."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, overload

import daskbgi
from daskbgi.core.errors import UsageError
from daskbgi.core.frames import Array
from daskbgi.core.progress import bar
from daskbgi.core.result import Result
from daskbgi.core.sampling import ASSUMED_RATE, EVERY_FRAME, spread
from daskbgi.io.locations import Location
from daskbgi.segmentation.gaussian import Gaussian, agreeing_variance
from daskbgi.segmentation.reading import ahead, frames_of, mean_of, variance_of
from daskbgi.segmentation.writers import check_output, write_masks
from daskbgi.sources import Problem, Recording, locate

__all__ = ["Masks", "foreground"]

# Frames from which a missing variance is estimated: a standard deviation good to about a tenth.
VARIANCE_SAMPLES = 48


class Masks(Iterator[Array]):
    """The mask of each frame in turn: booleans (rows, columns), true on the foreground.

    Attributes
    ----------
    time
        The seconds from the start of the recording to the latest mask.
    skipped
        The damaged or unreadable parts met so far. They get no mask.
    """

    def __init__(self, recording: Recording, name: str, model: Gaussian) -> None:
        self.time = recording.window[0]
        self.skipped: list[Problem] = list(recording.problems)
        self._frames = ahead(frames_of(recording, EVERY_FRAME, model.size, name, self.skipped))
        self._model = model

    def __next__(self) -> Array:
        self.time, frame = next(self._frames)
        return self._model.apply(frame)


@overload
def foreground(inputs: Any, output: None = None, **options: Any) -> Masks: ...
@overload
def foreground(inputs: Any, output: Location, **options: Any) -> dict[str, Any]: ...
def foreground(
    inputs: Any,
    output: Location | None = None,
    *,
    background: Any = None,
    variance: Any = None,
    threshold: float = 3.0,
    learning_rate: float = 0.01,
    start: Any = None,
    end: Any = None,
    progress: bool = False,
    **settings: Any,
) -> Masks | dict[str, Any]:
    """Mark what is not background in every frame, holding one frame at a time.

    Parameters
    ----------
    inputs, start, end, progress
        As for :func:`daskbgi.estimate`.
    output
        A folder for one PNG a frame, or a lossless video (.mkv, .avi or .mp4).
    background
        A Result, an array or an image file. By default it is estimated from ``inputs``.
    variance
        An array or a float TIFF, in squared levels. By default: the Result's, or else that of the
        samples that agree with ``background``.
    threshold
        Standard deviations from the background beyond which a pixel is foreground.
    learning_rate
        The share by which background pixels update the model at each frame. 0 keeps it fixed.
    **settings
        Passed to :func:`daskbgi.estimate` if there is no ``background``: ``method``, ``params``,
        ``samples``, ``scheduler`` and ``scratch``.

    Returns
    -------
    Without ``output``, an iterator of masks. With it, ``output``, ``frames``, ``skipped`` and
    ``warnings`` in a dictionary.

    Examples
    --------
    >>> import numpy as np
    >>> frames = np.zeros((3, 24, 32, 3), np.uint8)
    >>> frames[1, :4, :5] = 200
    >>> [int(mask.sum()) for mask in foreground(frames, background=frames[0])]
    [0, 20, 0]
    """
    if not 0 < threshold <= 255:
        raise UsageError(f"threshold must be above 0 and at most 255, not {threshold}")
    if not 0 <= learning_rate <= 1:
        raise UsageError(f"the learning rate must be from 0 to 1, not {learning_rate}")
    if background is None and variance is not None:
        raise UsageError("a variance needs the background that it belongs to")
    if background is not None and settings:
        raise UsageError(f"{next(iter(settings))} has no use when a background is given")
    inputs = list(inputs) if isinstance(inputs, Iterator) else inputs  # it is located twice
    source = locate(inputs)
    if output is not None:
        files = [
            os.fspath(one) for one in (background, variance) if isinstance(one, str | os.PathLike)
        ]
        check_output(output, source.locations + files)
    recording = source.open(start, end)
    if not recording.complete:
        raise UsageError(f"{source.name} does not hold every frame: ingest it with --all")

    warnings = []
    if background is None:
        background = daskbgi.estimate(
            inputs, start=start, end=end, states=False, progress=progress, **settings
        )
        warnings = background.info["warnings"]
    moments = _moments(recording, source.name, background, variance)
    masks = Masks(recording, source.name, Gaussian(*moments, threshold, learning_rate))
    if output is None:
        return masks
    footage = recording.footage
    count = write_masks(
        output, _timed(masks, footage.frames, progress), footage.rate or ASSUMED_RATE
    )
    skipped = [asdict(problem) for problem in dict.fromkeys(masks.skipped)]
    return {"output": os.fspath(output), "frames": count, "skipped": skipped, "warnings": warnings}


def _moments(
    recording: Recording, name: str, background: Any, variance: Any
) -> tuple[Array, Array]:
    """Return the mean and the variance (3, rows, columns) that the model starts from."""
    mean = mean_of(background, recording)
    size = mean.shape[1:]
    if variance is None and isinstance(background, Result):
        variance = background.variance
    if variance is not None:
        return mean, variance_of(variance, size)
    request = spread(recording.footage, VARIANCE_SAMPLES)
    return mean, agreeing_variance(
        mean, lambda: (frame for _, frame in frames_of(recording, request, size, name, []))
    )


def _timed(masks: Masks, total: int, progress: bool) -> Iterator[tuple[float, Array]]:
    with bar("masks", total, show=progress) as step:
        for mask in masks:
            yield masks.time, mask
            step()
