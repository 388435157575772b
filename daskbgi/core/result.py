"""What :func:`daskbgi.estimate` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from daskbgi.core.clock_face import ClockFace
from daskbgi.core.frames import Array
from daskbgi.core.levels import LevelScale
from daskbgi.core.tags import NO_TAGS, Tags

# Confidence below which a pixel counts as uncertain.
LOW_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Choices:
    """Which candidates each location had and which won, for people to inspect.

    Attributes
    ----------
    block
        The side of a location in full-size pixels.
    labels
        (samples, location rows, location columns) integers: the candidate that each sample
        belongs to, or -1.
    chosen
        (location rows, location columns): the candidate that won.
    """

    block: int
    labels: Array
    chosen: Array


@dataclass(frozen=True)
class Evidence:
    """What a report shows of the samples behind a result.

    Attributes
    ----------
    times, states, typical
        (samples,): seconds from the start of the recording; the lighting state of each sample, or
        -1 if it was left out; and whether it has the usual light of that state.
    notes
        For each short reason, such as ``"blank"``, the samples that it holds for, as bool.
    frames, copies
        Registered samples by their numbers, as uint8 RGB (rows, columns, 3): a few at full size,
        and smaller copies of enough of them to show the candidates.
    median
        uint8 RGB (rows, columns, 3): the plain median of the samples, for comparison.
    choices, stride
        The candidates of every ``stride``-th location, down and across. Here the chosen one is
        that which is closest to the result.
    clock
        How people read those times.
    """

    times: Array
    states: Array
    typical: Array
    notes: dict[str, Array]
    frames: dict[int, Array]
    copies: dict[int, Array]
    median: Array
    choices: Choices | None
    stride: int
    clock: ClockFace


@dataclass(frozen=True, eq=False)
class Result:
    """An estimated background.

    Attributes
    ----------
    image
        RGB (rows, columns, 3): uint8 or, for footage of more than 8 bits, its own type and levels.
    confidence
        float32 (rows, columns), 0 to 1: how well each pixel was seen, and how clearly it beat
        its rivals.
    variance
        float32 (rows, columns, 3): the variance of the samples behind each pixel, in squared
        levels.
    spans
        When this lighting state was seen, as (first, last) seconds from the recording's start.
    states
        One result, without ``info``, for each lighting state. The first shows the same picture as
        this one.
    info
        What was read, the settings, warnings and timings, as ``--json`` prints them.
    label
        The light in which it was seen: ``"day"``, ``"night"`` or ``"infrared"``, or else
        ``"brighter"`` or ``"darker"`` where there are several lights and no night.
    scale
        None for 8-bit footage. Otherwise ``scale.black`` and ``scale.white`` are the levels that
        :meth:`as_uint8` shows as 0 and 255.
    tags
        The footage's colour profile, pixel aspect, camera and copyright, as :class:`Tags`.
    evidence, as_html
        What the report and a notebook show. These are for daskbgi's own use.
    """

    image: Array = field(repr=False)
    confidence: Array = field(repr=False)
    variance: Array = field(repr=False)
    spans: list[tuple[float, float]] = field(default_factory=list)
    states: list["Result"] = field(default_factory=list, repr=False)
    info: dict[str, Any] = field(default_factory=dict, repr=False)
    evidence: Evidence | None = field(default=None, repr=False)
    label: str = "day"
    as_html: Callable[["Result"], str] | None = field(default=None, repr=False)
    scale: LevelScale | None = None
    tags: Tags = field(default=NO_TAGS, repr=False)

    def as_uint8(self) -> Array:
        """Return the background as uint8 RGB (rows, columns, 3), whatever the footage's depth."""
        return self.scale.to_uint8(self.image) if self.scale else self.image

    def _repr_html_(self) -> str | None:
        return self.as_html(self) if self.as_html else None
