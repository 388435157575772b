"""Mixing full-size samples into a band of the background, by weights made on previews."""

from collections.abc import Iterable, Sequence

import numpy as np

from daskbgi.core.frames import Array, Colour, full_size, to_bytes, to_float_rgb
from daskbgi.methods.blocks import enlarge
from daskbgi.methods.contract import Picture
from daskbgi.scene.cells import spread

# Levels added before a brightness ratio is taken, so that rounding in dark pixels cannot blow up.
PEDESTAL = 8.0
# A sample is empty if it shows this share of the background, and this much more than usual.
EMPTY = 0.9
EMPTIER = 0.02
# The logarithm of a gain by which the empty samples' exposure counts as their own.
OWN_EXPOSURE = 0.03
# The share of samples in one light below which the light itself changes, and not the exposure.
ONE_LIGHT = 0.8
# Values converted to float at a time: few enough to stay in the processor's cache.
WORK_SIZE = 1 << 17


def taking_part(trust: Array, weights: Array, most: int) -> Array:
    """Thin the trusted samples out evenly, but keep the few that back a picture's rarest parts."""
    usable = np.flatnonzero(trust > 0)
    if len(usable) <= most:
        return usable
    backs = weights[usable, ::2, ::2] > 0
    rare = np.argsort(np.tensordot(backs, 1 / np.square(backs.sum(axis=0) + 1.0)))[-most // 6 :]
    return usable[np.union1d(spread(len(usable), most - len(rare)), rare)]


def lighting_gain(weights: Array, raw: Array, relit: Array, trust: Array) -> Array | float:
    """Return the factor (3, rows, columns) that takes a mix of raw samples to the right light.

    That is the light of the relit samples, unless the empty scene was seen in another.
    """
    if np.array_equal(raw, relit):
        return 1.0
    gain = _ratio(weights, relit, raw)
    empty = _empty_exposure(weights, raw, relit, trust)
    if len(empty):
        gain *= _ratio(np.ones_like(weights[empty]), raw[empty], relit[empty])
    return gain


def weighted_sum(weights: Array, images: Array) -> Array:
    """Add up uint8 (samples, 3, rows, columns) by uint8 (samples, rows, columns), as float32."""
    total = np.zeros(images.shape[1:], np.float32)
    for weight, image in zip(weights, images, strict=True):
        total += np.multiply(image, weight, dtype=np.uint16)
    return total


def _ratio(weights: Array, above: Array, below: Array) -> Array:
    pedestal = PEDESTAL * weights.sum(axis=0, dtype=np.float32)
    return (weighted_sum(weights, above) + pedestal) / (weighted_sum(weights, below) + pedestal)


def _empty_exposure(weights: Array, raw: Array, relit: Array, trust: Array) -> Array:
    """Return the emptiest samples, if they share an exposure of their own.

    A camera's automatic exposure follows whoever stands before it.
    """
    own = np.flatnonzero(trust == 1)
    if len(own) < ONE_LIGHT * len(trust):
        return own[:0]
    shown = (weights[own, ::2, ::2] > 0).mean(axis=(1, 2))
    usual = np.quantile(shown, 0.25)
    empty = own[shown > max(EMPTY, usual + max(EMPTIER, (shown.max() - usual) / 2.5))]
    gains = [np.log((raw[number].mean() + 1) / (relit[number].mean() + 1)) for number in empty]
    low, middle, high = np.quantile(gains, [0.25, 0.5, 0.75]) if len(empty) > 2 else (0, 0, 0)
    return empty if abs(middle) > max(OWN_EXPOSURE, high - low) else empty[:0]


def mix(
    chunks: Iterable[tuple[Array, Sequence[Array]]],
    weights: Array,
    gain: Array,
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
        The band's rows of a :class:`Blend` and of a factor on the mix, such as
        :func:`lighting_gain`.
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
    scatter = full_size([np.maximum(square - mean * mean, 0) for mean, square in moments])
    # Noise in luma and in chroma is close to independent.
    variance = scatter.reshape(3, -1).T @ np.square(colour.transform()[0]).T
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
