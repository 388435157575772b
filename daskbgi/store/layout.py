"""How a frame is cut into bands of block locations, and how small its preview is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from daskbgi.core.frames import RGB, Array, Colour, Frame, to_rgb
from daskbgi.core.preview import preview_factor, shrink

# Bytes of RGB in one band over all samples: what a tile task may have to hold.
TILE_BYTES = 48 << 20


@dataclass(frozen=True)
class Layout:
    """The shape of stored frames. Each is padded to whole bands and whole preview pixels.

    A band of a frame is stored as one run of bytes: its rows of the first plane, then those of
    the second and the third. ``halved`` says that these two have half the rows and columns.
    For deep footage the originals follow, whose type and number of channels ``deep`` gives.
    """

    rows: int
    columns: int
    colour: Colour
    halved: bool
    factor: int
    band_rows: int
    deep: tuple[str, int] | None = None

    @classmethod
    def of(cls, frame: Frame, samples: int, block: int) -> "Layout":
        """Choose the layout for about ``samples`` frames like this one, never cutting a block."""
        rows, columns = frame.planes[0].shape
        factor = preview_factor(rows, columns)
        unit = math.lcm(factor, block)
        deep = None if frame.deep is None else (frame.deep.dtype.name, frame.deep.shape[2])
        # Bands must be alike in all of a recording, in which grey and colour may be mixed.
        size = 3 * rows * columns * (np.dtype(deep[0]).itemsize if deep else 1)
        # An even number of bands keeps two cores busy to the end.
        bands = 2 * math.ceil(size * samples / TILE_BYTES / 2)
        band_rows = unit * math.ceil(rows / bands / unit)
        if factor == 1:
            return cls(rows, columns, RGB, False, factor, band_rows, deep)
        halved = frame.planes[1].shape != frame.planes[0].shape
        return cls(rows, columns, frame.colour, halved, factor, band_rows, deep)

    @property
    def bands(self) -> int:
        return math.ceil(self.rows / self.band_rows)

    @property
    def preview_shape(self) -> tuple[int, int]:
        return math.ceil(self.rows / self.factor), math.ceil(self.columns / self.factor)

    @property
    def steps(self) -> tuple[int, int, int]:
        """How many pixels of the picture one value of each plane spans."""
        return (1, 2, 2) if self.halved else (1, 1, 1)

    @property
    def band_shapes(self) -> list[tuple[int, int]]:
        width = self.preview_shape[1] * self.factor
        return [(self.band_rows // step, width // step) for step in self.steps]

    @property
    def band_bytes(self) -> int:
        each = np.dtype(self.deep[0]).itemsize * self.deep[1] if self.deep else 0
        return self._plane_bytes + each * math.prod(self.band_shapes[0])

    @property
    def _plane_bytes(self) -> int:
        return sum(rows * columns for rows, columns in self.band_shapes)

    def rows_of(self, band: int) -> slice:
        """Return the rows of the picture that lie in ``band``."""
        return slice(band * self.band_rows, min((band + 1) * self.band_rows, self.rows))

    def unpack(self, packed: Array) -> list[Array]:
        """View (..., bytes) as three planes (..., rows, columns)."""
        planes, start = [], 0
        for rows, columns in self.band_shapes:
            stop = start + rows * columns
            planes.append(packed[..., start:stop].reshape(*packed.shape[:-1], rows, columns))
            start = stop
        return planes

    def originals(self, packed: Array) -> Array:
        """View (..., bytes) of deep footage as (..., channels, rows, columns) in its own type."""
        assert self.deep
        levels = packed[..., self._plane_bytes : self.band_bytes].view(self.deep[0])
        return levels.reshape(*packed.shape[:-1], self.deep[1], *self.band_shapes[0])

    def pack(self, frame: Frame, packed: Array) -> Array:
        """Copy a frame into ``packed`` (bands, bytes), and return its preview."""
        planes: Sequence[Array] = frame.planes
        if self.factor == 1:
            planes = list(to_rgb(planes, frame.colour))
        small = []
        for plane, bands, step in zip(planes, self.unpack(packed), self.steps, strict=True):
            if plane.strides[1] != 1:  # a channel of an RGB picture: gather it once, not twice
                plane = plane.copy()
            _fill(bands, plane)
            small.append(shrink(plane, self.factor // step))
        if frame.deep is not None:
            for channel, bands in enumerate(self.originals(packed).swapaxes(0, 1)):
                _fill(bands, frame.deep[..., channel])
        return to_rgb(small, self.colour)


def _fill(bands: Array, plane: Array) -> None:
    """Copy a plane into (bands, rows, columns), repeating its edges over the padding."""
    rows, columns = bands.shape[1:]
    for number, band in enumerate(bands):
        piece = plane[number * rows : (number + 1) * rows]
        height, width = piece.shape
        band[:height, :width] = piece
        if piece.shape != (rows, columns):
            band[:height, width:] = piece[:, -1:]
            band[height:] = band[height - 1]
