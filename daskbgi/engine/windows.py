"""The closer look as a graph: each band cuts its part of the windows, and each window is a task."""

from operator import getitem
from typing import Any

import numpy as np
from dask.delayed import Delayed

from daskbgi.core.filters import dilate
from daskbgi.core.frames import Array, to_rgb
from daskbgi.core.regions import Box
from daskbgi.engine.bands import Band
from daskbgi.engine.graphs import Surveyed
from daskbgi.engine.session import task
from daskbgi.methods import closer
from daskbgi.methods.blocks import enlarge
from daskbgi.methods.closer import CloserLook, Inset
from daskbgi.methods.contract import Blend, Clip, Method
from daskbgi.scene import Relit
from daskbgi.scene.registration import warping


def window_graph(
    view: Surveyed, look: CloserLook, blend: Delayed, relit: Delayed, method: Method, params: Any
) -> list[Delayed]:
    """Return the delayed :class:`Inset` of each window."""
    if not look.windows:
        return []
    layout = view.samples.layout
    height = layout.band_rows // layout.factor
    pieces: list[list[Delayed]] = [[] for _ in look.windows]
    for number, band in enumerate(view.bands(look.samples)):
        top = number * height
        cuts = {
            index: (
                max(rows.start - top, 0),
                min(rows.stop - top, height),
                columns.start,
                columns.stop,
            )
            for index, ((rows, columns), _) in enumerate(look.windows)
            if rows.start < top + height and rows.stop > top
        }
        crops = task(_crops, band, cuts=list(cuts.values()))
        for slot, index in enumerate(cuts):
            pieces[index].append(task(getitem, crops, slot))
    facts = {
        "clip": view.samples.only(look.samples).clip,
        "factor": layout.factor,
        "method": method,
    }
    return [
        task(
            _window,
            own,
            task(_context, blend, view.previews, relit, look=look, index=index),
            params,
            **facts,
        )
        for index, own in enumerate(pieces)
    ]


def _crops(band: Band, cuts: list[tuple[int, int, int, int]]) -> list[Array]:
    """Cut boxes of preview pixels out of a band, as uint8 RGB (samples, 3, rows, columns)."""
    factor, found = band.layout.factor, [dict[int, Array]() for _ in cuts]
    boxes = [
        warping.Box(*(factor * length for length in (top, left, bottom - top, right - left)))
        for top, bottom, left, right in cuts
    ]
    for numbers, crops in band.boxes(boxes):
        for own, parts in zip(found, crops, strict=True):
            # The samples lie one under the other, so that one call converts them all.
            rgb = to_rgb([part.reshape(-1, part.shape[2]) for part in parts], band.colour)
            own.update(zip(numbers, rgb.reshape(3, *parts[0].shape).swapaxes(0, 1), strict=True))
    return [np.array([own[number] for number in sorted(own)]) for own in found]


def _context(blend: Blend, previews: Array, relit: Relit, look: CloserLook, index: int) -> Any:
    """Cut out what the previews know of one window."""
    assert blend.doubt is not None
    box, inner = look.windows[index]
    asked = np.zeros(blend.doubt[box].shape, bool)
    asked[inner] = dilate(blend.doubt > 0)[box][inner]
    raw, lit = (each[:, :, *box][look.samples] for each in (previews, relit.images))
    return box, asked, raw, lit, relit.trust[look.samples], look.scale


def _window(
    pieces: list[Array], context: Any, params: Any, clip: Clip, factor: int, method: Method
) -> Inset:
    (rows, columns), asked, raw, lit, trust, scale = context
    frames = closer.relit(np.concatenate(pieces, axis=2), raw, lit, factor)
    box: Box = (
        slice(rows.start * factor, rows.stop * factor),
        slice(columns.start * factor, columns.stop * factor),
    )
    picture = closer.look(frames, trust, clip, scale, method, params)
    return Inset(box, picture, enlarge(asked, factor, *frames.shape[2:]))
