"""Weighing the clues, with small networks that ``python -m benchmarks.fitting`` fitted.

They differ only in their seeds. Each errs on real footage in its own way, so their mean counts.
"""

from functools import cache
from importlib.resources import files

import numpy as np

from daskbgi.core.frames import Array

WEIGHTS = files(__package__) / "weights.npz"
SUREST = 7.0  # log odds beyond which a verdict is not believed
BATCH = 2048  # pixels that are weighed at once, and stay in the processor's cache


@cache
def _layers() -> list[Array]:
    """Return each layer's weights (networks, inputs + 1, outputs). The last row is the bias."""
    with WEIGHTS.open("rb") as file, np.load(file) as stored:
        return list(stored.values())


def verdicts(clues: Array) -> Array:
    """Return the log odds (2, pixels) that the sample is right, and that the picture is."""
    odds = np.empty((2, clues.shape[1]), np.float32)
    for start in range(0, clues.shape[1], BATCH):
        levels = clues[:, start : start + BATCH]
        for number, layer in enumerate(_layers()):
            inputs = np.maximum(levels, 0, out=levels) if number else levels
            levels = layer[:, :-1].swapaxes(1, 2) @ inputs
            levels += layer[:, -1, :, None]
        odds[:, start : start + BATCH] = levels.mean(axis=0)
    return odds.clip(-SUREST, SUREST)
