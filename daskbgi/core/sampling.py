"""What a method may know about footage, and how it asks for frames of it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Footage:
    """What is known before sampling, from headers and names. Counts may be estimates.

    Attributes
    ----------
    rows, columns
        The size of a frame, in pixels.
    frames, seconds
        The length of the part that was asked for, without its gaps.
    rate
        Frames a second. It is None for stills and arrays, which count as 25 a second.
    """

    rows: int
    columns: int
    frames: int
    seconds: float
    rate: float | None


# Frames a second for footage that has no rate: the commonest one in surveillance video.
ASSUMED_RATE = 25.0


@dataclass(frozen=True)
class Request:
    """Which frames to read.

    Attributes
    ----------
    places
        Ascending positions in the footage, from 0 (the first frame) to 1 (the last), or None for
        every frame.
    slack
        How far, in the same unit, a frame may lie from its place if it is cheaper to decode.
    burst
        How many consecutive frames to read at each place. A burst near the end starts earlier,
        so that it ends with the last frame.
    """

    places: tuple[float, ...] | None
    slack: float = 0.0
    burst: int = 1

    def size(self, footage: Footage) -> int:
        """Return about how many frames this request reads."""
        if self.places is None:
            return footage.frames
        return min(footage.frames, len(self.places) * self.burst)


EVERY_FRAME = Request(None)


def spread(footage: Footage, count: int, burst: int = 1) -> Request:
    """Ask for frames that are spread evenly from the first to the last.

    Parameters
    ----------
    footage
        The :class:`Footage` to read from.
    count
        How many frames to read. If the footage has no more than that, all are read.
    burst
        How many consecutive frames to read at each place.

    Returns
    -------
    Request
        What a method's ``want`` returns.

    Examples
    --------
    >>> from daskbgi.core.sampling import Footage
    >>> spread(Footage(rows=480, columns=640, frames=250, seconds=10, rate=25), 3).places
    (0.0, 0.5, 1.0)
    """
    if count >= footage.frames:
        return EVERY_FRAME
    burst = min(burst, count)
    places = count // burst
    if places == 1:
        return Request((0.5,), 0.5, burst)
    return Request(tuple(np.linspace(0, 1, places).tolist()), 0.5 / (places - 1), burst)
