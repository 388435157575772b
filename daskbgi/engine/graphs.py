"""The graphs that take stored samples through a method: tiles, reconstruction, composition."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from dask.delayed import Delayed

from daskbgi.core.frames import Array
from daskbgi.engine.bands import Band, previews_of, registered_bands
from daskbgi.engine.samples import Samples
from daskbgi.engine.session import task
from daskbgi.methods.contract import Blend, Clip, Method, Picture, PreviewTile
from daskbgi.methods.mixing import lighting_gain, mix
from daskbgi.methods.seams import seam_gain
from daskbgi.scene import Relit, Scene, register, relight, survey

# Preview pixels, over all samples, in one tile. Larger tiles only cost memory.
PREVIEW_TILE = 1 << 21


@dataclass(frozen=True)
class Surveyed:
    """Samples, the scene that they show, and their delayed previews, registered."""

    samples: Samples
    scene: Scene
    previews: Delayed

    def bands(self, keep: Array) -> list[Delayed]:
        """Return the delayed bands of the samples where ``keep`` is set."""
        return registered_bands(self.samples, self.scene, keep)


def survey_graph(samples: Samples) -> tuple[Delayed, Delayed]:
    """Return the delayed scene, and the delayed previews registered to it."""
    previews = previews_of(samples)
    scene = task(survey, previews, times=samples.clip.times, factor=samples.layout.factor)
    return scene, task(register, previews, scene)


def picture_graph(view: Surveyed, keep: Array, method: Method, params: Any) -> Delayed:
    """Return the delayed Picture that a full-size method makes of the samples ``keep``."""
    clip = view.samples.only(keep).clip
    bands = view.bands(keep)
    if method.measure and method.calibrate:
        measures = [task(_measure, band, params, method=method) for band in bands]
        params = task(method.calibrate, measures, clip, params)
    candidates = [task(_analyse, band, params, method=method) for band in bands]
    return task(method.reconstruct, candidates, clip, params)


def _measure(band: Band, params: Any, method: Any) -> Any:
    return method.measure(band.tile(), params)


def _analyse(band: Band, params: Any, method: Method) -> Any:
    return method.analyse(band.tile(), params)


def blend_graph(
    view: Surveyed, state: int, method: Method, params: Any, last: bool
) -> list[Delayed]:
    """Return a preview method's delayed Blend of a lighting state, its gain and the Relit."""
    clip, layout = view.samples.clip, view.samples.layout
    relit = task(relight, view.previews, scene=view.scene, state=state)
    rows, columns = layout.preview_shape
    count = 2 * math.ceil(rows * columns * len(clip.times) / PREVIEW_TILE / 2)
    height = params.block * math.ceil(rows / count / params.block)
    candidates = []
    for top in range(0, rows, height):
        own = range(top, min(top + height, rows))
        tile = task(
            _cut, relit, clip=clip, own=own, margin=params.block, factor=layout.factor, last=last
        )
        candidates.append(task(method.analyse, tile, params))
    blend = task(method.reconstruct, candidates, clip, params)
    return [blend, task(_gain, blend, view.previews, relit), relit]


def _cut(relit: Relit, clip: Clip, own: range, margin: int, factor: int, last: bool) -> Any:
    images, trust, usual = relit
    top = max(own.start - margin, 0)
    rows = slice(own.start - top, own.stop - top)
    return PreviewTile(
        clip, images[:, :, top : own.stop + margin], rows, trust, factor, usual, last
    )


def _gain(blend: Blend, previews: Array, relit: Relit) -> Array:
    # Under a changing light, the samples that agree best are no emptier than the others.
    steady = relit.trust * (relit.usual is None)
    light = lighting_gain(blend.weights, previews, relit.images, steady)
    return light * seam_gain(blend.weights, relit.images)


def compose_graph(view: Surveyed, used: Array, blend: Delayed, gain: Delayed) -> list[Delayed]:
    """Return the delayed bands of the picture that a Blend makes of the samples ``used``."""
    layout = view.samples.layout
    height = layout.band_rows // layout.factor
    return [
        task(_compose, band, task(_share, blend, gain, used=used, top=n * height, height=height))
        for n, band in enumerate(view.bands(used))
    ]


def _share(blend: Blend, gain: Array, used: Array, top: int, height: int) -> Any:
    """Cut one band's rows out of a Blend, repeating the last row over the band's padding."""
    rows = np.minimum(np.arange(top, top + height), len(blend.confidence) - 1)
    return blend.weights[:, rows][used], gain[:, rows], blend.confidence[rows]


def _compose(band: Band, share: tuple[Array, Array, Array]) -> Picture:
    layout = band.layout
    rows = layout.rows_of(band.number)
    shape = rows.stop - rows.start, layout.columns
    return mix(band.planes(), *share, colour=band.colour, factor=layout.factor, shape=shape)
