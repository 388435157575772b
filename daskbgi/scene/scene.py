"""The outcome of a survey."""

from dataclasses import dataclass, field

import numpy as np

from daskbgi.core.frames import Array

DROPPED = -1


@dataclass(frozen=True)
class Scene:
    """How the samples of a recording relate to each other.

    Attributes
    ----------
    states
        Each sample's lighting state, int (samples,). 0 is the state to show, and -1 marks a
        sample that does not show the dominant view.
    labels, kinds
        For each state, its plain name, and whether it is a ``day``, a ``night`` or ``infrared``.
    typical
        bool (samples,): whether the sample has the usual light of its state, and is not from
        twilight or fog.
    warps
        None for a steady camera. Otherwise float (samples, 2, 3): the affine map from (row,
        column, 1) of the common view to (row, column) in each sample. The unit is the preview
        pixel and the origin is the top left corner, so only the last column scales with size.
    warnings
        What the user should know about the whole recording, in plain words.
    notes
        What they should know about some samples. A short reason leads to those samples, as bool
        (samples,), and to the rest of a sentence that begins by counting them.
    gains
        None if the exposure is constant. Otherwise float (samples, 3): the factors that bring
        each sample's red, green and blue to the typical exposure of its state.
    matched
        bool (samples, cells): the cells in which a sample surely shows the scenery.
    uneven
        The states whose light changes from place to place, and not just as a whole.
    """

    states: Array
    labels: list[str]
    kinds: list[str]
    typical: Array
    warps: Array | None = None
    warnings: list[str] = field(default_factory=list)
    notes: dict[str, tuple[Array, str]] = field(default_factory=dict)
    gains: Array | None = None
    matched: Array | None = None
    uneven: tuple[int, ...] = ()


def shares_of(times: Array) -> Array:
    """Return how much of the recording each sample stands for, as samples may come in bunches.

    A gap in the recording counts like one of the longer steps.
    """
    steps = np.diff(times)
    steps = np.minimum(steps, np.quantile(steps, 0.9, method="lower")) + 1e-9
    shares = np.r_[steps[0], steps] + np.r_[steps, steps[-1]]
    return shares / shares.sum()


def spans(states: Array, times: Array, state: int) -> list[tuple[float, float]]:
    """Return the first and last time of each unbroken run of samples in ``state``."""
    edges = np.flatnonzero(np.diff(np.asarray(states) == state, prepend=False, append=False))
    return [(float(times[first]), float(times[end - 1])) for first, end in edges.reshape(-1, 2)]
