"""What the pipeline gives a method, and what it gets back. Everything here is plain arrays."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.result import Choices
from daskbgi.core.sampling import Footage, Request


@dataclass(frozen=True)
class Clip:
    """The samples that a method works on, in time order, without their pixels.

    Attributes
    ----------
    times, places
        (samples,): as in :class:`daskbgi.core.frames.Frame`.
    follows
        (samples,) bool: the sample is the frame directly after the sample before it.
    """

    footage: Footage
    rows: int
    columns: int
    times: Array
    places: Array
    follows: Array


@dataclass(frozen=True)
class Tile:
    """A full-width band of all samples, from row ``top`` down.

    Its height is a multiple of the method's block, except in the last tile. ``chunks()`` yields
    uint8 RGB (some samples, 3, rows, columns) in time order, and reads the store at each call.
    """

    clip: Clip
    top: int
    chunks: Callable[[], Iterator[Array]]

    def frames(self) -> Array:
        """Return all samples at once: uint8 RGB (samples, 3, rows, columns)."""
        return np.concatenate(list(self.chunks()))


@dataclass(frozen=True)
class PreviewTile:
    """A full-width band of small copies of all samples, registered and in one light.

    Attributes
    ----------
    images
        uint8 RGB (samples, 3, rows, columns): whole locations from ``rows.start`` to
        ``rows.stop``, and as much of one more row of locations on each side as the picture has.
    trust
        (samples,): 1 for a sample taken in this light, less for one mapped from another.
    factor
        How many full-size pixels a preview pixel spans.
    usual
        If the light keeps changing, the whole picture (3, rows, columns) whose light the samples
        were given: their median, cleared of what stood in it.
    last
        Whether no more samples will be read, whatever the Blend asks for.
    """

    clip: Clip
    images: Array
    rows: slice
    trust: Array
    factor: int
    usual: Array | None = None
    last: bool = True


@dataclass(frozen=True)
class Picture:
    """A background, or a band of one.

    Attributes
    ----------
    image
        uint8 RGB (rows, columns, 3).
    variance
        float32 (rows, columns, 3), in squared levels.
    confidence
        float32 (rows, columns), from 0 to 1.
    """

    image: Array
    variance: Array
    confidence: Array
    choices: Choices | None = None


def stack(bands: list[Picture], choices: Choices | None = None) -> Picture:
    """Join the bands of a picture, given from the top."""
    return Picture(
        np.ascontiguousarray(np.concatenate([band.image for band in bands])),
        np.concatenate([band.variance for band in bands]),
        np.concatenate([band.confidence for band in bands]),
        choices,
    )


@dataclass(frozen=True)
class Blend:
    """How to mix the full-size samples into a background, at the size of the previews.

    Attributes
    ----------
    weights
        uint8 (samples, rows, columns): each sample's share. At least one is positive everywhere.
    confidence
        float32 (rows, columns), from 0 to 1.
    more
        Further frames that would help to decide, if any.
    doubt
        (rows, columns), from 0 to 1: how much a closer look at the full-size samples would help.
    """

    weights: Array
    confidence: Array
    choices: Choices
    more: Request | None = None
    doubt: Array | None = None


@dataclass(frozen=True)
class Method:
    """A background method: three plain functions and their parameters.

    Attributes
    ----------
    params
        A frozen dataclass whose fields are int, float, bool, str or one of these or None. Its
        ``__post_init__`` raises UsageError for a bad value. A field ``block`` gives the side of a
        location, which no tile then cuts.
    want
        ``(footage, samples, params)``: the frames to read. ``samples`` is the user's budget, or
        None for the method's own.
    analyse
        ``(tile, params)``: the candidates of every location of one tile.
    reconstruct
        ``(candidates of all tiles from the top, clip, params)``: the picture.
    measure, calibrate
        For thresholds that depend on the whole frame. ``measure(tile, params)`` runs on every
        tile first, and ``calibrate(all measures, clip, params)`` returns what the later stages
        get as their ``params``.
    previews
        The method analyses a :class:`PreviewTile` and returns a :class:`Blend`, from which the
        pipeline composes the picture. Its ``block`` counts preview pixels.
    name
        What results call a method that was passed as an object.
    """

    params: type
    want: Callable[[Footage, int | None, Any], Request]
    analyse: Callable[[Any, Any], Any]
    reconstruct: Callable[[list[Any], Clip, Any], Any]
    measure: Callable[[Tile, Any], Any] | None = None
    calibrate: Callable[[list[Any], Clip, Any], Any] | None = None
    previews: bool = False
    name: str = "custom"
