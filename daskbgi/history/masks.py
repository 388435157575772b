"""Regions of a preview."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from daskbgi.core.filters import dilate
from daskbgi.core.frames import Array


@dataclass(frozen=True)
class Region:
    """A mask in a form that is small to store: the flat indices at which it turns on and off."""

    shape: tuple[int, int]
    turns: tuple[int, ...]

    @classmethod
    def of(cls, mask: Array) -> "Region":
        """Return the region of a boolean (rows, columns)."""
        turns = np.flatnonzero(np.diff(mask.ravel(), prepend=False))
        return cls((mask.shape[0], mask.shape[1]), tuple(turns.tolist()))

    def mask(self, shape: tuple[int, ...] | None = None) -> Array:
        """Return the boolean mask, stretched to ``shape`` if one is given."""
        turns = np.zeros(self.shape[0] * self.shape[1], bool)
        turns[list(self.turns)] = True
        mask = np.logical_xor.accumulate(turns).reshape(self.shape)
        return stretch(mask * np.float32(1), shape or self.shape) >= 0.5

    @property
    def share(self) -> float:
        """The share of the picture that it covers."""
        size = self.shape[0] * self.shape[1]
        turns = (*self.turns, size) if len(self.turns) % 2 else self.turns
        return (sum(turns[1::2]) - sum(turns[::2])) / size


def stretch(plane: Array, shape: tuple[int, ...]) -> Array:
    """Resample a uint8 or float32 plane to other rows and columns."""
    if plane.shape == shape:
        return plane
    return np.asarray(
        Image.fromarray(plane).resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    )


def grown(mask: Array, pixels: int) -> Array:
    """Add the pixels within this distance of a mask."""
    for _ in range(pixels):
        mask = dilate(mask)
    return mask


def shrunk(mask: Array, pixels: int) -> Array:
    """Take away the pixels within this distance of a mask's outline."""
    return ~grown(~mask, pixels)


def filled(mask: Array) -> Array:
    """Add the holes that a mask encloses."""
    labels, _ = ndimage.label(np.pad(~mask, 1, constant_values=True))
    return labels[1:-1, 1:-1] != labels[0, 0]


def box_of(mask: Array, margin: int = 0) -> tuple[slice, slice]:
    """Return the rows and columns that a mask, which is not empty, spans."""
    down, across = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    return (
        slice(max(int(down[0]) - margin, 0), min(int(down[-1]) + 1 + margin, mask.shape[0])),
        slice(max(int(across[0]) - margin, 0), min(int(across[-1]) + 1 + margin, mask.shape[1])),
    )


def parts(mask: Array, least: int) -> list[Array]:
    """Return each connected part of a mask that has at least this many pixels."""
    labels, _ = ndimage.label(mask)
    return [labels == n for n in np.flatnonzero(np.bincount(labels.ravel()) >= least) if n]
