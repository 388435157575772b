"""Reading stored samples back by band, registered to the common view."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from dask.delayed import Delayed

from daskbgi.core.frames import RGB, Array, Colour, to_rgb
from daskbgi.engine.samples import Batch, Pick, Samples
from daskbgi.engine.session import task
from daskbgi.methods.contract import Clip, Tile
from daskbgi.scene import Scene
from daskbgi.scene.registration.borders import Loans, lend, loans_of, rim
from daskbgi.scene.registration.warping import (
    Box,
    covered,
    enlarged,
    farthest,
    shifted,
    warp,
    warp_each,
)
from daskbgi.store.layout import Layout
from daskbgi.store.parts import Chunk

# Rows that resampling reads beyond the one that it lands on, in a halved chroma plane.
KERNEL_ROWS = 6


class _Rim(NamedTuple):
    """A box at the edge of one plane: the lenders' levels there, and which of them they cover."""

    plane: int
    box: Box
    levels: Array
    shown: Array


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
    lenders, loans
        The same band of the samples that fill the borders which these lack, and who fills whose.
    """

    clip: Clip
    picks: list[Pick]
    number: int
    stored: range
    chunks: dict[int, list[list[Chunk]]]
    warps: Array | None
    lenders: "Band | None" = None
    loans: Loans | None = None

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
        whole = Box(0, 0, *self.layout.band_shapes[0])
        return ((numbers, planes) for numbers, (planes,) in self.boxes([whole]))

    def boxes(self, boxes: list[Box]) -> Iterator[tuple[Array, list[list[Array]]]]:
        """Do as :meth:`planes` for each of some boxes of whole preview pixels, and for no more."""
        uniform, rims = self._uniform, self._rims()
        for pick in self.picks:
            stored = self._stored(pick)
            found = [self._read(pick, stored, box, rims) for box in boxes]
            if not uniform:
                found = [list(_rgb(planes, pick.layout.colour).swapaxes(0, 1)) for planes in found]
            yield pick.numbers, found

    def tile(self) -> Tile:
        """Return the band as a method sees it: RGB, without padding."""
        rows, colour = self.layout.rows_of(self.number), self.colour

        def chunks() -> Iterator[Array]:
            for _, planes in self.planes():
                yield _rgb(planes, colour)[..., : rows.stop - rows.start, : self.layout.columns]

        return Tile(self.clip, rows.start, chunks)

    def originals(self) -> Iterator[Array]:
        """Yield deep footage's own levels (samples, channels, rows, columns), with padding.

        Registered samples are floats, and NaN where they do not cover the common view.
        """
        shape = self.layout.band_shapes[0]
        for pick in self.picks:
            levels = np.concatenate(list(map(pick.layout.originals, self._packed(pick))), axis=2)
            if self.warps is not None:
                pairs = zip(levels, self._from_stored(1) @ self._maps(pick, 1, (0, 0)), strict=True)
                levels = np.array([[_warp_deep(one, m, shape) for one in own] for own, m in pairs])
                levels = np.where(
                    self._covered(pick, 1, Box(0, 0, *shape))[:, None], levels, np.nan
                )
            yield levels

    def strips(self, tops: list[int], rows: int) -> Array:
        """Return the brightness of each sample in some strips of this band, one below the other."""
        columns = self.layout.columns
        strips = np.empty((len(self.clip.times), len(tops) * rows, columns), np.uint8)
        for pick in self.picks:
            stored = self._stored(pick)[1 if pick.layout.colour == RGB else 0]
            boxes = (Box(top, 0, rows, columns) for top in tops)
            strips[pick.numbers] = np.hstack([self._cut(pick, stored, 1, box) for box in boxes])
        return strips

    def _rims(self) -> list[_Rim]:
        """Read what the lenders show of the borders in this band."""
        lenders, layout = self.lenders, self.layout
        if lenders is None or self.warps is None:
            return []
        if (
            len({(pick.layout.colour, pick.layout.halved) for pick in self.picks + lenders.picks})
            > 1
        ):
            return []
        reach, rims = farthest(self.warps, layout.preview_shape) * layout.factor, []
        for plane, (step, (rows, _)) in enumerate(
            zip(layout.steps, layout.band_shapes, strict=True)
        ):
            own = range(self.number * rows, (self.number + 1) * rows)
            for box in rim(reach / step, self._size(step), own):
                shape = len(lenders.clip.times), *box[2:]
                rims.append(_Rim(plane, box, np.empty(shape, np.uint8), np.empty(shape, bool)))
        for pick in lenders.picks if rims else []:
            stored = lenders._stored(pick)
            for plane, box, levels, shown in rims:
                levels[pick.numbers] = lenders._cut(pick, stored[plane], layout.steps[plane], box)
                shown[pick.numbers] = lenders._covered(pick, layout.steps[plane], box)
        return rims

    def _fill(self, pick: Pick, planes: Array, box: Box, lent: _Rim) -> None:
        """Fill what ``planes``, which show ``box``, have of a rim."""
        if not (common := box.overlap(lent.box)):
            return
        assert self.loans is not None
        loans, colour = self.loans.of(pick.numbers), pick.layout.colour
        gains = loans.gains[..., lent.plane] if colour == RGB else loans.gains.mean(axis=-1)
        shown = self._covered(pick, self.layout.steps[lent.plane], common)
        zero = colour.transform()[1][lent.plane]
        planes, part = planes[:, *common.within(box)], np.s_[:, *common.within(lent.box)]
        lend(planes, shown, lent.levels[part], lent.shown[part], loans._replace(gains=gains), zero)

    def _covered(self, pick: Pick, step: int, box: Box) -> Array:
        return covered(self._maps(pick, step, box[:2]), box[2:], self._size(step))

    def _size(self, step: int) -> tuple[int, int]:
        return math.ceil(self.layout.rows / step), math.ceil(self.layout.columns / step)

    def _packed(self, pick: Pick) -> list[Array]:
        return [_rows(chunk.read(), pick.slots) for chunk in self.chunks[pick.batch][pick.part]]

    def _read(self, pick: Pick, stored: list[Array], box: Box, rims: list[_Rim]) -> list[Array]:
        steps = pick.layout.steps
        boxes = [Box(*(length // step for length in box)) for step in steps]
        planes = [self._cut(pick, *each) for each in zip(stored, steps, boxes, strict=True)]
        for one in rims:
            self._fill(pick, planes[one.plane], boxes[one.plane], one)
        return planes

    def _stored(self, pick: Pick) -> list[Array]:
        """Return the three planes (samples, rows, columns) of all the ``stored`` bands."""
        bands = list(map(pick.layout.unpack, self._packed(pick)))
        if len(bands) == 1:
            return bands[0]
        return [np.concatenate(pieces, axis=1) for pieces in zip(*bands, strict=True)]

    def _cut(self, pick: Pick, stored: Array, step: int, box: Box) -> Array:
        """Register a box of this band in one of the planes that :meth:`_stored` gives."""
        if self.warps is None:
            return stored[:, *box.slices]
        return warp_each(stored, self._from_stored(step) @ self._maps(pick, step, box[:2]), box[2:])

    def _maps(self, pick: Pick, step: int, corner: tuple[int, int]) -> Array:
        """Return the maps from a box at ``corner`` of this band to a whole plane of each sample."""
        assert self.warps is not None
        top = self.number * self.layout.band_rows // step + corner[0]
        maps = enlarged(self.warps[pick.numbers], self.layout.factor / step)
        return maps @ shifted((top, corner[1]))

    def _from_stored(self, step: int) -> Array:
        return shifted((-self.stored.start * self.layout.band_rows // step, 0))


def _warp_deep(plane: Array, matrix: Array, shape: tuple[int, int]) -> Array:
    """Resample levels of any type. Pillow has only float32, so an offset is set aside."""
    plane = plane.astype(np.result_type(plane, np.float32))
    offset = np.nan_to_num(plane[len(plane) // 2, 0], posinf=0, neginf=0) * (plane.itemsize > 4)
    moved = warp((plane - offset).astype(np.float32), matrix, shape, sharp=True)
    return moved.astype(plane.dtype) + offset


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


def registered_bands(samples: Samples, scene: Scene, keep: Array) -> list[Delayed]:
    """Return the delayed bands of the samples ``keep``, registered and with whole borders."""
    if scene.warps is None:
        return bands_of(samples.only(keep), None)
    loans = loans_of(scene).of(keep)
    lending = np.isin(np.arange(len(keep)), loans.lenders)
    own, lent = (bands_of(samples.only(some), scene.warps[some]) for some in (keep, lending))
    return [task(_with_lenders, *pair, loans=loans) for pair in zip(own, lent, strict=True)]


def _with_lenders(band: Band, lenders: Band, loans: Loans) -> Band:
    return replace(band, lenders=lenders, loans=loans)


def _reach(layout: Layout, warps: Array) -> int:
    """Return how many bands up or down the warps take a pixel at most."""
    shift = farthest(warps, layout.preview_shape)[0] * layout.factor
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
