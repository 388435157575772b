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
    footage
        The :class:`Footage` that they were taken from.
    rows, columns
        The size of each sample, in pixels.
    times
        (samples,): the seconds from the start of the recording.
    places
        (samples,): the position in the footage, from 0 (the first frame) to 1 (the last).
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
    """A full-width band of all samples.

    Its height is a multiple of the method's block, except in the last tile.

    Attributes
    ----------
    clip
        The :class:`Clip` that describes the samples.
    top
        The row of the picture at which the tile begins.
    chunks
        ``chunks()`` yields uint8 RGB (some samples, 3, rows, columns) in time order. It reads the
        store at each call.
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
    choices
        Which candidates each location had and which won, if the report is to show them.
    """

    image: Array
    variance: Array
    confidence: Array
    choices: Choices | None = None


def stack(bands: list[Picture], choices: Choices | None = None) -> Picture:
    """Join the bands of a picture.

    Parameters
    ----------
    bands
        One :class:`Picture` for each tile, from the top.
    choices
        The ``choices`` of the whole picture.

    Returns
    -------
    Picture
        The whole picture.

    Examples
    --------
    >>> import numpy as np
    >>> band = Picture(np.zeros((2, 4, 3), "u1"), np.zeros((2, 4, 3), "f4"), np.ones((2, 4), "f4"))
    >>> stack([band, band]).image.shape
    (4, 4, 3)
    """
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

    docs/methods.md has an example.

    Attributes
    ----------
    params
        A frozen dataclass whose fields are int, float, bool, str or one of these or None. Its
        ``__post_init__`` raises UsageError for a bad value. A field ``block`` gives the side of a
        location, which no tile then cuts.
    want
        ``want(footage, samples, params)`` returns a :class:`Request` for the frames to read.
        ``samples`` is the user's budget, or None for the method's own.
    analyse
        ``analyse(tile, params)`` returns the candidates of one :class:`Tile`, in any form.
    reconstruct
        ``reconstruct(candidates, clip, params)`` gets what ``analyse`` returned for each tile,
        from the top, and returns the :class:`Picture`.
    measure, calibrate
        For thresholds that depend on the whole frame. ``measure(tile, params)`` runs on every
        tile first, and ``calibrate(all measures, clip, params)`` returns what the later stages
        get as their ``params``.
    previews
        Whether the method analyses a ``PreviewTile`` and returns a ``Blend``, from which daskbgi
        composes the picture, as for ``auto``. Its ``block`` then counts preview pixels.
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
