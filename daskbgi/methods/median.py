"""The baseline: each pixel's median over time. It keeps whatever stood still for half of it."""

from dataclasses import dataclass

import numpy as np

from daskbgi.core.filters import median
from daskbgi.core.sampling import Footage, Request, spread
from daskbgi.methods.contract import Clip, Method, Picture, Tile, stack

# Frames read by default. The median of more hardly differs.
SAMPLES = 101
# Levels within which a sample counts as showing the median, as in the pEPs metric.
AGREEMENT = 20


@dataclass(frozen=True)
class MedianParams:
    """The median has no parameters."""


def want(footage: Footage, samples: int | None, params: MedianParams) -> Request:
    """Ask for frames spread evenly."""
    return spread(footage, samples or SAMPLES)


def analyse(tile: Tile, params: MedianParams) -> Picture:
    """Return the median of a tile. Its confidence is the share of samples that agree with it."""
    frames = tile.frames()
    count = len(frames)
    image = median(frames)
    squares = np.zeros(image.shape, np.uint32)
    agreeing = np.zeros(image.shape[1:], np.uint16)
    for frame in frames:
        gap = np.maximum(frame, image) - np.minimum(frame, image)
        agrees = gap.max(axis=0) <= AGREEMENT
        squares += np.square(gap * agrees, dtype=np.uint16)
        agreeing += agrees
    variance = squares.astype(np.float32) / np.maximum(agreeing, 1)
    confidence = agreeing.astype(np.float32) / count
    return Picture(np.moveaxis(image, 0, -1), np.moveaxis(variance, 0, -1), confidence)


def reconstruct(bands: list[Picture], clip: Clip, params: MedianParams) -> Picture:
    """Join the tiles."""
    return stack(bands)


METHOD = Method(MedianParams, want, analyse, reconstruct)
