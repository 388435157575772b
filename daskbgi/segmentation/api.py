"""``daskbgi.foreground``: checks its arguments, builds the model, and hands out or saves masks."""

import os
import secrets
from collections.abc import Container, Iterator
from dataclasses import asdict
from typing import Any, overload

import numpy as np

from daskbgi.core.errors import UsageError
from daskbgi.core.frames import Array
from daskbgi.core.result import Result
from daskbgi.core.sampling import spread
from daskbgi.engine.estimate import estimate
from daskbgi.engine.session import session
from daskbgi.io.files import check_writable
from daskbgi.io.locations import Location
from daskbgi.segmentation import reading, saving, stretches
from daskbgi.segmentation.auto import Auto
from daskbgi.segmentation.gaussian import Gaussian, agreeing_variance
from daskbgi.segmentation.output.destination import check_output, format_of, holds
from daskbgi.segmentation.output.formats import Bits
from daskbgi.segmentation.parts import MaskPart, Packer
from daskbgi.sources import Problem, Recording, locate
from daskbgi.sources.stills.images import read_mask

MODELS = ("auto", "gaussian")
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

    def __init__(
        self, parts: Iterator[MaskPart | None], bits: Bits, recording: Recording, name: str
    ) -> None:
        self.time = recording.window[0]
        self.skipped: list[Problem] = list(recording.problems)
        self._masks = _unpacked(filter(None, parts), bits, name, self.skipped)

    def __next__(self) -> Array:
        self.time, mask = next(self._masks)
        return mask


def _unpacked(
    parts: Iterator[MaskPart], bits: Bits, name: str, skipped: list[Problem]
) -> Iterator[tuple[float, Array]]:
    count = 0
    for part in parts:
        skipped += [problem for problem in part.skipped if problem not in skipped]
        count += len(part.times)
        yield from zip(part.times.tolist(), map(bits.decode, part.pieces), strict=True)
    if not count:
        raise reading.no_frames(name, skipped)


@overload
def foreground(inputs: Any, output: None = None, **options: Any) -> Masks: ...
@overload
def foreground(inputs: Any, output: Location, **options: Any) -> dict[str, Any]: ...
def foreground(
    inputs: Any,
    output: Location | None = None,
    *,
    model: str = "auto",
    background: Any = None,
    variance: Any = None,
    threshold: float = 3.0,
    learning_rate: float = 0.01,
    objects: Location | None = None,
    ignore: Any = None,
    start: Any = None,
    end: Any = None,
    scheduler: Any = None,
    progress: bool = False,
    **settings: Any,
) -> Masks | dict[str, Any]:
    """Mark what is not background in every frame.

    Parameters
    ----------
    inputs, start, end, scheduler, progress
        As for :func:`daskbgi.estimate`.
    output
        The path or URL of a folder for one PNG a frame, a lossless video (.mkv, .avi or .mp4) or
        a zarr group (.zarr). A run that was killed goes on where it stopped.
    model
        ``"auto"`` allows for light, shadows, shake, water and leaves, and makes solid objects.
        ``"gaussian"`` models each pixel as one Gaussian, and reads the frames in order on one core.
    background
        A Result, an array or an image file. By default it is estimated from ``inputs``.
    variance
        An array or a float TIFF, in squared levels. The default is the Result's, or else that of
        the samples that agree with ``background``.
    threshold
        Standard deviations from the background beyond which a pixel differs from it.
    learning_rate
        The share by which background pixels update the model at each frame. 0 keeps it fixed.
    objects
        Where to write a CSV file of every object's time, box, centroid and area. It needs
        ``output``.
    ignore
        An image file or an array that is white, or true, where nothing is ever foreground.
    **settings
        Passed to :func:`daskbgi.estimate` if there is no ``background``: ``method``, ``params``,
        ``samples`` and ``scratch``.

    Returns
    -------
    Masks or dict
        Without ``output``, an iterator of masks. With it, ``output``, ``frames``, ``skipped`` and
        ``warnings`` in a dictionary.

    Raises
    ------
    InputError
        If the footage or one of the pictures cannot be used.
    UsageError
        If an argument is wrong.
    SetupError
        If there is no cluster, or no place to write.

    Examples
    --------
    >>> import numpy as np
    >>> frames = np.zeros((3, 24, 32, 3), np.uint8)
    >>> frames[1, :4, :5] = 200
    >>> [int(mask.sum()) for mask in foreground(frames, background=frames[0])]
    [0, 20, 0]
    """
    _check_numbers(model, threshold, learning_rate)
    if background is None and variance is not None:
        raise UsageError("a variance needs the background that it belongs to")
    if background is not None and settings:
        raise UsageError(f"{next(iter(settings))} has no use when a background is given")
    if background is not None and scheduler is not None and model == "gaussian":
        raise UsageError("scheduler has no use when the gaussian model is given a background")
    inputs = list(inputs) if isinstance(inputs, Iterator) else inputs  # it is located twice
    source = locate(inputs)
    given = (background, variance, ignore)
    files = [os.fspath(one) for one in given if isinstance(one, str | os.PathLike)]
    _check_outputs(output, objects, source.locations + files)
    ignored = None if ignore is None else read_mask(ignore)
    with session(scheduler, False) as run:
        recording = run.open(source, start, end)
    if not recording.complete:
        raise UsageError(f"{source.name} does not hold every frame: ingest it with --all")

    warnings = []
    if background is None:
        common = {"start": start, "end": end, "scheduler": scheduler, "progress": progress}
        background = estimate(inputs, states=model == "auto", **common, **settings)
        warnings = background.info["warnings"]
    states = _states(background, variance, recording)
    size = states[0][0].shape[1:]
    if ignored is not None:
        reading.check_ignored(ignore, ignored, size)
    segmenter: Auto | Gaussian
    if model == "auto":
        segmenter = Auto(states, threshold, learning_rate, ignored)
    else:
        segmenter = Gaussian(*_moments(*states[0], recording), threshold, learning_rate)
    del states, background
    form = Bits(size) if output is None else format_of(output, size, recording)
    packer = Packer(form, objects is not None, ignored)

    def parts(done: Container[int]) -> Iterator[MaskPart | None]:
        if isinstance(segmenter, Gaussian):
            return stretches.in_sequence(recording, source.name, segmenter, packer)
        jobs = stretches.stretches_of(recording)
        return stretches.in_parallel(jobs, source.name, segmenter, packer, scheduler, done)

    if isinstance(form, Bits):
        return Masks(parts(()), form, recording, source.name)
    assert output is not None
    # The Gaussian cannot start in mid-recording, so no later run may take its parts for its own.
    choices = segmenter if model == "auto" else secrets.token_hex()
    digest = saving.digest_of(source, recording, choices, packer)
    count, problems = saving.save(
        parts, digest, source.name, recording, form, output, objects, progress
    )
    skipped = [asdict(problem) for problem in problems]
    return {"output": os.fspath(output), "frames": count, "skipped": skipped, "warnings": warnings}


def _check_numbers(model: str, threshold: float, learning_rate: float) -> None:
    if model not in MODELS:
        raise UsageError(f"there is no model {model!r}: choose {' or '.join(MODELS)}")
    if not 0 < threshold <= 255:
        raise UsageError(f"threshold must be above 0 and at most 255, not {threshold}")
    if not 0 <= learning_rate <= 1:
        raise UsageError(f"the learning rate must be from 0 to 1, not {learning_rate}")


def _check_outputs(output: Location | None, objects: Location | None, inputs: list[str]) -> None:
    if output is not None:
        check_output(output, inputs)
    if objects is None:
        return
    if output is None:
        raise UsageError("objects are written together with masks: give an output too")
    if holds(output, objects):
        raise UsageError(f"cannot write {objects}: {output} holds only masks; put it beside them")
    check_writable(objects, (".csv",))


def _states(
    background: Any, variance: Any, recording: Recording
) -> list[tuple[Array, Array | None]]:
    """Return the picture and the variance (3, rows, columns) of each light, the best seen first."""
    mean, factor = reading.mean_of(background, recording)
    others = []
    if isinstance(background, Result):
        others = [_states(state, None, recording)[0] for state in background.states[1:]]
        variance = background.variance if variance is None else variance
    if variance is not None:
        variance = reading.variance_of(variance, mean.shape[1:])
        variance = variance if factor == 1 else variance * np.float32(factor)
    return [(mean, variance), *others]


def _moments(mean: Array, variance: Array | None, recording: Recording) -> tuple[Array, Array]:
    """Return the mean and the variance that the Gaussian starts from."""
    if variance is not None:
        return mean, variance
    request, size = spread(recording.footage, VARIANCE_SAMPLES), mean.shape[1:]
    return mean, agreeing_variance(
        mean, lambda: (frame for _, frame in reading.frames_of(recording, request, size, "", []))
    )
