"""How the two published methods read: short clips whole, long ones as bursts of frames."""

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.sampling import Footage, Request, spread

# Frames, and pixels over all frames, that are read by default: 40 s of CIF, or 120 of 1080p.
FRAME_BUDGET = 1000
PIXEL_BUDGET = 250_000_000
# Frames that are read however large they are, since fewer rarely show all of a background.
FRAME_FLOOR = 32
# Bursts that a small budget is still split into: seeing the whole length matters most.
FEWEST_BURSTS = 8


def request(footage: Footage, samples: int | None, burst: int) -> Request:
    """Ask for ``samples`` frames, or the default budget, in bursts of up to ``burst``."""
    if samples is None:
        affordable = PIXEL_BUDGET // (footage.rows * footage.columns)
        samples = min(max(affordable, FRAME_FLOOR), FRAME_BUDGET)
    return spread(footage, samples, max(1, min(burst, samples // FEWEST_BURSTS)))


def bounds(follows: Array) -> tuple[Array, Array]:
    """Return, for each sample, the first and the last sample of its burst."""
    starts = np.union1d([0], np.flatnonzero(~follows))
    lengths = np.diff(starts, append=len(follows))
    return starts.repeat(lengths), (starts + lengths - 1).repeat(lengths)
