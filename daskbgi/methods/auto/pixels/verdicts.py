"""Weighing the clues, with a small network that ``python -m benchmarks.fitting`` fitted."""

from functools import cache
from importlib.resources import files

import numpy as np

from daskbgi.core.frames import Array

WEIGHTS = files(__package__) / "weights.npz"
SUREST = 7.0  # log odds beyond which a verdict is not believed


@cache
def _layers() -> list[Array]:
    """Return each layer's weights (inputs + 1, outputs), of which the last row is the bias."""
    with WEIGHTS.open("rb") as file, np.load(file) as stored:
        return list(stored.values())


def verdicts(clues: Array) -> Array:
    """Return the log odds (2, pixels) that the sample is right, and that the picture is."""
    levels = clues
    for number, layer in enumerate(_layers()):
        levels = layer[:-1].T @ (np.maximum(levels, 0, out=levels) if number else levels)
        levels += layer[-1, :, None]
    return levels.clip(-SUREST, SUREST)
