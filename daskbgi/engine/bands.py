"""Reading stored samples back by band, registered to the common view."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from dask.delayed import Delayed

from daskbgi.core.frames import RGB, Array, Colour, to_rgb
from daskbgi.engine.samples import Batch, Pick, Samples
from daskbgi.engine.session import task
from daskbgi.methods.contract import Clip, Tile
from daskbgi.scene import warp
from daskbgi.store.layout import Layout
from daskbgi.store.parts import Chunk

# Rows that resampling reads beyond the one that it lands on, in a halved chroma plane.
KERNEL_ROWS = 6


@dataclass(frozen=True)
class Band:
    """One band of all samples, to be read part by part.

    Attributes
    ----------
    stored
        The bands that are read: this one, and those that the samples' warps reach into.
    chunks
        For each batch, for each of its parts, the chunks of the ``stored`` bands.
    warps
        As ``Scene.warps``, by sample number.
    """

    clip: Clip
    picks: list[Pick]
    number: int
    stored: range
    chunks: dict[int, list[list[Chunk]]]
    warps: Array | None

    @property
    def layout(self) -> Layout:
        return self.picks[0].layout

    @property
    def colour(self) -> Colour:
        """What the planes mean. Samples in several colour spaces meet in RGB."""
        return self.layout.colour if self._uniform else RGB

    @property
    def _uniform(self) -> bool:
        return all(pick.layout == self.layout for pick in self.picks)

    def planes(self) -> Iterator[tuple[Array, list[Array]]]:
        """Yield sample numbers and their three planes (samples, rows, columns), with padding."""
        uniform = self._uniform
        for pick in self.picks:
            planes = self._read(pick)
            if not uniform:
                planes = list(_rgb(planes, pick.layout.colour).swapaxes(0, 1))
            yield pick.numbers, planes

    def tile(self) -> Tile:
        """Return the band as a method sees it: RGB, without padding."""
        rows, colour = self.layout.rows_of(self.number), self.colour

        def chunks() -> Iterator[Array]:
            for _, planes in self.planes():
                yield _rgb(planes, colour)[..., : rows.stop - rows.start, : self.layout.columns]

        return Tile(self.clip, rows.start, chunks)

    def _read(self, pick: Pick) -> list[Array]:
        layout = pick.layout
        chunks = self.chunks[pick.batch][pick.part]
        bands = [layout.unpack(_rows(chunk.read(), pick.slots)) for chunk in chunks]
        if self.warps is None:
            return bands[0]
        planes = []
        for pieces, step in zip(zip(*bands, strict=True), layout.steps, strict=True):
            shape = pieces[0].shape[1:]
            matrices = self.warps[pick.numbers].astype(float)
            matrices[:, :, 2] *= layout.factor / step
            matrices[:, :, 2] += matrices[:, :, 0] * self.number * shape[0]
            matrices[:, 0, 2] -= self.stored.start * shape[0]
            pairs = zip(np.concatenate(pieces, axis=1), matrices, strict=True)
            planes.append(np.stack([warp(plane, matrix, shape) for plane, matrix in pairs]))
        return planes


def _rows(data: Array, slots: Array) -> Array:
    return data if np.array_equal(slots, np.arange(len(data))) else data[slots]


def _rgb(planes: list[Array], colour: Colour) -> Array:
    rgb = np.empty((len(planes[0]), 3, *planes[0].shape[1:]), np.uint8)
    for out, *frame in zip(rgb, *planes, strict=True):
        out[...] = to_rgb(frame, colour)
    return rgb


def bands_of(samples: Samples, warps: Array | None) -> list[Delayed]:
    """Return a delayed :class:`Band` for each band, which depends on its own chunks alone."""
    layout = samples.layout
    reach = 0 if warps is None else _reach(layout, warps)
    batches = sorted({pick.batch for pick in samples.picks})
    bands = []
    for number in range(layout.bands):
        stored = range(max(number - reach, 0), min(number + reach + 1, layout.bands))
        chunks = [task(_chunks, samples.batches[batch], stored=stored) for batch in batches]
        facts = {"clip": samples.clip, "picks": samples.picks, "warps": warps}
        bands.append(task(_band, *chunks, batches=batches, number=number, stored=stored, **facts))
    return bands


def _reach(layout: Layout, warps: Array) -> int:
    """Return how many bands up or down the warps take a pixel at most."""
    rows, columns = layout.preview_shape
    corners = np.array([[0, 0, rows, rows], [0, columns, 0, columns], [1, 1, 1, 1]])
    shift = np.abs(warps[:, 0] @ corners - corners[0]).max() * layout.factor
    return math.ceil((shift + KERNEL_ROWS) / layout.band_rows)


def _chunks(batch: Batch, stored: range) -> list[list[Chunk]]:
    return [part.bands[stored.start : stored.stop] for part in batch.parts]


def _band(*chunks: list[list[Chunk]], batches: list[int], **facts: object) -> Band:
    return Band(chunks=dict(zip(batches, chunks, strict=True)), **facts)  # type: ignore[arg-type]


def previews_of(samples: Samples) -> Delayed:
    """Return the delayed previews of all samples: uint8 RGB (samples, 3, rows, columns)."""
    chunks = [task(_preview_chunks, batch) for batch in samples.batches]
    return task(_read_previews, *chunks, picks=samples.picks)


def _preview_chunks(batch: Batch) -> list[Chunk]:
    return [part.previews for part in batch.parts]


def _read_previews(*chunks: list[Chunk], picks: list[Pick]) -> Array:
    shape = (3, *picks[0].layout.preview_shape)
    previews = np.empty((sum(len(pick.numbers) for pick in picks), *shape), np.uint8)
    for pick in picks:
        data = chunks[pick.batch][pick.part].read()
        previews[pick.numbers] = _rows(data, pick.slots).reshape(-1, *shape)
    return previews
