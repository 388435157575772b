"""What :func:`daskbgi.estimate` returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from daskbgi.core.frames import Array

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
    previews
        uint8 RGB (samples, rows, columns, 3): the registered samples, ``factor`` times smaller
        than the picture (rounded up), in time order. They match ``choices.labels``.
    times, states
        (samples,): seconds from the start of the recording, and the lighting state of each.
    frames
        A few samples at full size, as (seconds, uint8 RGB (rows, columns, 3)).
    median
        uint8 RGB (rows, columns, 3): the plain median of the samples, for comparison.
    """

    previews: Array
    factor: int
    times: Array
    states: Array
    frames: list[tuple[float, Array]]
    median: Array
    choices: Choices | None


@dataclass(frozen=True, eq=False)
class Result:
    """An estimated background.

    Attributes
    ----------
    image
        uint8 RGB (rows, columns, 3).
    confidence
        float32 (rows, columns), 0 to 1: how well each pixel was seen, and how clearly it beat
        its rivals.
    variance
        float32 (rows, columns, 3): the variance of the samples behind each pixel.
    spans
        When this lighting state was seen, as (first, last) seconds from the recording's start.
    states
        One result for each lighting state. The first shows the same picture as this one.
    info
        What was read, the settings, warnings and timings, as ``--json`` prints them.
    label
        The light in which it was seen: ``"day"``, ``"night"`` or ``"infrared"``, or else
        ``"brighter"`` or ``"darker"`` where there are several lights and no night.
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

    def _repr_html_(self) -> str | None:
        return self.as_html(self) if self.as_html else None
