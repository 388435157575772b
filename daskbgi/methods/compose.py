"""Mixing full-size samples into a band of the background, by weights made on previews."""

from collections.abc import Iterable, Sequence

import numpy as np

from daskbgi.frames import Array, Colour, full_size, to_bytes, to_float_rgb
from daskbgi.methods.blocks import enlarge
from daskbgi.methods.contract import Picture

# Levels added before a brightness ratio is taken, so that rounding in dark pixels cannot blow up.
PEDESTAL = 8.0
# Values converted to float at a time: few enough to stay in the processor's cache.
WORK_SIZE = 1 << 17


def lighting_gain(weights: Array, raw: Array, relit: Array) -> Array | None:
    """Return the factor (3, rows, columns) that takes a mix of raw samples to the relit mix."""
    if np.array_equal(raw, relit):
        return None
    mixes = np.zeros((2, *raw.shape[1:]), np.float32)
    for weight, before, after in zip(weights, raw, relit, strict=True):
        share = weight.astype(np.float32)
        mixes[0] += before * share
        mixes[1] += after * share
    mixes += PEDESTAL * weights.sum(axis=0, dtype=np.float32)
    return mixes[1] / mixes[0]


def compose(
    chunks: Iterable[tuple[Array, Sequence[Array]]],
    weights: Array,
    gain: Array | None,
    confidence: Array,
    *,
    colour: Colour,
    factor: int,
    shape: tuple[int, int],
) -> Picture:
    """Return the weighted mean and variance of the samples of one band.

    The mean is linear, so it is taken on the decoder's own planes and converted to RGB once.

    Parameters
    ----------
    chunks
        Pairs of sample numbers and their three planes (samples, rows, columns), padded to whole
        preview pixels.
    weights, gain, confidence
        The band's rows of a :class:`Blend` and of :func:`lighting_gain`.
    shape
        The rows and columns of the band without padding.
    """
    scale = 1 / weights.sum(axis=0, dtype=np.float32)
    moments: list[Array] = []
    for numbers, planes in chunks:
        moments = moments or [np.zeros((2, *plane.shape[1:]), np.float32) for plane in planes]
        shares = weights[numbers] * scale
        for plane, sums in zip(planes, moments, strict=True):
            _accumulate(sums, plane, shares)
    image = to_float_rgb([mean for mean, _ in moments], colour)
    spread = full_size([np.maximum(square - mean * mean, 0) for mean, square in moments])
    # Noise in luma and in chroma is close to independent.
    variance = spread.reshape(3, -1).T @ np.square(colour.transform()[0]).T
    if gain is not None:
        image += PEDESTAL
        image *= enlarge(gain, factor, *image.shape[1:])
        image -= PEDESTAL
    rows, columns = shape
    return Picture(
        np.stack(list(to_bytes(image)[:, :rows, :columns]), axis=-1),
        variance.reshape(*image.shape[1:], 3)[:rows, :columns],
        enlarge(confidence, factor, rows, columns),
    )


def _accumulate(sums: Array, plane: Array, shares: Array) -> None:
    """Add the weighted levels and squared levels of one plane of some samples to ``sums``."""
    samples, rows, columns = shares.shape
    span = plane.shape[2] // columns
    plane = plane.reshape(samples, rows, span, -1)
    sums = sums.reshape(2, rows, span, -1)
    step = max(1, WORK_SIZE // plane[:, 0].size)
    for top in range(0, rows, step):
        part = slice(top, top + step)
        levels = plane[:, part].astype(np.float32)
        share = shares[:, part].repeat(span, axis=2)
        sums[0, part] += np.einsum("srkc,src->rkc", levels, share)
        levels *= levels
        sums[1, part] += np.einsum("srkc,src->rkc", levels, share)
