"""Frames as decoders deliver them, three 8-bit planes, and their exact conversion to RGB."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# The red and blue shares of luma that define each YCbCr matrix.
_LUMA = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}


@dataclass(frozen=True)
class Colour:
    """What three planes mean: R, G and B, or Y, Cb and Cr under a matrix and a range."""

    matrix: Literal["rgb", "bt601", "bt709", "bt2020"] = "rgb"
    full_range: bool = True

    def transform(self) -> tuple[Array, Array]:
        """Return ``matrix`` (3, 3) and ``zero`` (3,), where RGB = matrix @ (planes - zero)."""
        if self.matrix == "rgb":
            return np.eye(3, dtype=np.float32), np.zeros(3, np.float32)
        red, blue = _LUMA[self.matrix]
        green = 1 - red - blue
        from_cb, from_cr = 2 * (1 - blue), 2 * (1 - red)
        matrix = np.array(
            [[1, 0, from_cr], [1, -from_cb * blue / green, -from_cr * red / green], [1, from_cb, 0]]
        )
        if not self.full_range:
            matrix *= [255 / 219, 255 / 224, 255 / 224]
        black = 0 if self.full_range else 16
        return matrix.astype(np.float32), np.array([black, 128, 128], np.float32)


RGB = Colour()


@dataclass(frozen=True)
class Frame:
    """One upright picture of a recording.

    Attributes
    ----------
    planes
        Three uint8 arrays (rows, columns). The last two have either the size of the first or,
        for 4:2:0, half its rows and columns, rounded up.
    time
        Seconds from the start of the recording, gaps included. Two reads of one frame give the
        same time, and no two frames share one.
    place
        Where it lies in the footage asked for, from 0 to 1, gaps left out.
    follows
        Whether it comes directly after the frame that the same reader yielded before it.
    deep
        For footage of more than 8 bits, the levels (rows, columns, 1 or 3) in their own type, of
        which ``planes`` are a copy on the recording's scale.
    """

    planes: tuple[Array, Array, Array]
    colour: Colour
    time: float
    place: float
    follows: bool = False
    deep: Array | None = None

    def rgb(self) -> Array:
        """Return the picture as uint8 (rows, columns, 3)."""
        return np.moveaxis(to_rgb(self.planes, self.colour), 0, -1)


def full_size(planes: Sequence[Array]) -> Array:
    """Stack three planes as float32 (3, rows, columns), repeating subsampled chroma."""
    rows, columns = planes[0].shape
    stack = np.empty((3, rows, columns), np.float32)
    for out, plane in zip(stack, planes, strict=True):
        if plane.shape == out.shape:
            out[...] = plane
        else:
            wide = plane.repeat(2, axis=1)[:, :columns]
            out[::2], out[1::2] = wide, wide[: rows // 2]
    return stack


def to_float_rgb(planes: Sequence[Array], colour: Colour) -> Array:
    """Convert three planes of any type to unclipped float32 RGB (3, rows, columns)."""
    stack = full_size(planes)
    if colour == RGB:
        return stack
    matrix, zero = colour.transform()
    stack -= zero[:, None, None]
    return (matrix @ stack.reshape(3, -1)).reshape(stack.shape)


def to_bytes(levels: Array) -> Array:
    """Round float levels to uint8, using ``levels`` as work space."""
    levels += 0.5
    return np.clip(levels, 0, 255, out=levels).astype(np.uint8)


def to_rgb(planes: Sequence[Array], colour: Colour) -> Array:
    """Convert three uint8 planes to uint8 RGB (3, rows, columns)."""
    return np.stack(planes) if colour == RGB else to_bytes(to_float_rgb(planes, colour))
