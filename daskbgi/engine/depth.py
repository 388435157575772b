"""Giving a finished 8-bit picture the levels of deep footage, from the samples that agree with it.

Every method decides on 8-bit copies. This last step only adds the finer levels, so the picture
stays within one 8-bit level of what the method made, except where the copies were clipped.
"""

from dataclasses import replace

import numpy as np
from dask.delayed import Delayed

from daskbgi.core.frames import Array
from daskbgi.core.levels import LevelScale, three
from daskbgi.engine.bands import Band
from daskbgi.engine.graphs import Surveyed
from daskbgi.engine.session import Session, task
from daskbgi.engine.write_up import checked
from daskbgi.methods.contract import Picture, stack

# A sample agrees within this many standard deviations, and this many 8-bit levels for rounding.
DEVIATIONS = 3.0
ROUNDING = 1.5
# 8-bit levels by which the originals may move the method's picture.
LEEWAY = 1.0
# Values of all samples that are worked on at a time.
WORK_SIZE = 1 << 20


def deepened(
    session: Session, view: Surveyed, pictures: list[Delayed], scale: LevelScale
) -> list[Delayed]:
    """Return the held picture of each lighting state in the footage's own type and levels."""
    layout, deep = view.samples.layout, []
    for state, picture in enumerate(pictures):
        picture = task(checked, picture, size=(layout.rows, layout.columns))
        bands = [
            task(_deepen, band, task(_rows, picture, rows=layout.rows_of(number)), scale=scale)
            for number, band in enumerate(view.bands(view.scene.states == state))
        ]
        deep += session.hold("compose", [task(stack, bands, task(getattr, picture, "choices"))])
    return deep


def _rows(picture: Picture, rows: slice) -> Picture:
    return Picture(picture.image[rows], picture.variance[rows], picture.confidence[rows])


def _deepen(band: Band, picture: Picture, scale: LevelScale) -> Picture:
    parts = list(band.originals())
    rows, columns, _ = picture.image.shape
    channels = max(part.shape[1] for part in parts)
    image = np.empty((rows, columns, channels), scale.dtype)
    variance = np.empty(image.shape, np.float32)
    step = max(1, WORK_SIZE // (len(band.clip.times) * columns * channels))
    for top in range(0, rows, step):
        own = slice(top, min(top + step, rows))
        shape = channels, own.stop - top, columns
        pieces = [np.broadcast_to(part[:, :, own, :columns], (len(part), *shape)) for part in parts]
        samples = np.concatenate(pieces).transpose(2, 3, 1, 0)
        copy, spread = (array[own, :, :channels] for array in (picture.image, picture.variance))
        image[own], variance[own] = refine(samples, copy, spread, scale)
    return replace(picture, image=three(image), variance=three(variance))


def refine(samples: Array, copy: Array, variance: Array, scale: LevelScale) -> tuple[Array, Array]:
    """Return the deep levels and the variance of the samples that agree with an 8-bit picture.

    Parameters
    ----------
    samples
        The originals (rows, columns, channels, samples), NaN where a sample shows nothing.
    copy, variance
        The 8-bit picture and its variance (rows, columns, channels).
    """
    rough = scale.to_levels(copy)
    samples = np.ascontiguousarray(samples, rough.dtype)
    reach = (ROUNDING + DEVIATIONS * np.sqrt(variance, dtype=rough.dtype)) * scale.step
    low, high = _around(rough, copy, reach)
    agree = ((samples > low[..., None]) & (samples < high[..., None])).all(axis=2, keepdims=True)
    # Something too faint for 8 bits, or clipped in them, still stands out among the originals.
    agreeing = np.where(agree, samples, np.nan)
    middle = _median(agreeing)
    away = agreeing - middle
    grain = float(np.dtype(scale.dtype).kind != "f")
    kept = np.abs(away) <= DEVIATIONS * 1.5 * _median(np.abs(away)) + grain
    away[~kept] = 0
    count = kept.sum(axis=-1, dtype=rough.dtype)
    shift = away.sum(axis=-1) / np.maximum(count, 1)
    levels = np.clip(middle[..., 0] + shift, *_around(rough, copy, LEEWAY * scale.step))
    away = (away - shift[..., None]) * kept
    spread = np.einsum("...s,...s", away, away) / np.maximum(count, 1)
    unknown = (count == 0) & ~((copy == 0) & np.isnan(samples).all(axis=-1) & (not grain))
    return (
        scale.cast(np.where(unknown, rough, levels)),
        np.where(count > 1, spread, variance * scale.step**2),
    )


def _around(rough: Array, copy: Array, reach: Array | float) -> tuple[Array, Array]:
    """Return the bounds within ``reach`` of a picture, which are open where it is clipped."""
    return np.where(copy == 0, -np.inf, rough - reach), np.where(copy == 255, np.inf, rough + reach)


def _median(values: Array) -> Array:
    """Return the upper median along the last axis, which it keeps, leaving out NaN."""
    count = np.isfinite(values).sum(axis=-1, keepdims=True)
    return np.take_along_axis(np.sort(values), count // 2, axis=-1)
