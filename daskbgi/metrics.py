"""How far a background is from the truth, by what is left in it and by SBMnet's measures."""

import os

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from daskbgi.core.errors import InputError, UsageError
from daskbgi.core.frames import Array
from daskbgi.core.levels import OVERSHOOT, LevelScale, as_rgb
from daskbgi.core.result import Result
from daskbgi.io.locations import Location

# Grey levels: a pixel that is further than this from the truth is an error.
THRESHOLD = 20
# Grey levels: the thresholds over which AUC averages the share of errors.
AUC_THRESHOLDS = range(15, 31)
# Decibels: the PSNR of identical pictures, which keeps every score a finite number.
MAX_PSNR = 100.0
# A remnant is a blob of at least this many pixels, in which some colour is more than this many
# levels off after a Gaussian blur of this many pixels. The blur forgives noise and soft edges.
REMNANT_PIXELS, REMNANT_LEVELS, REMNANT_BLUR = 30, 25, 2.0
# The share of a picture that remnants stay under if it is clean.
CLEAN = 0.0005

# The constants of Wang, Simoncelli and Bovik's MS-SSIM (2003).
_SCALE_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
_WINDOW, _SIGMA = 11, 1.5
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2

Image = Result | Array | Location


def evaluate(result: Image, *truths: Image) -> dict[str, float]:
    """Score a background against a true picture of the empty scene.

    Pictures of more than 8 bits are scored with the truth's range of levels as 0 to 255.

    Parameters
    ----------
    result
        A Result, an array (rows, columns[, 3]), or the path or URL of a picture.
    *truths
        One or more right answers, in the same forms. The one with the lowest mean error gives
        every score.

    Returns
    -------
    dict
        ``age`` in grey levels; ``eps`` and ``ceps`` in pixels; ``peps``, ``pceps``, ``auc`` and
        ``remnants`` as shares from 0 to 1; ``psnr`` and ``cqm`` in decibels; and ``ms_ssim``, 1 at
        best. docs/metrics.md defines each.

    Raises
    ------
    InputError
        If a picture cannot be read, or the sizes differ.
    UsageError
        If there is no truth.

    Examples
    --------
    >>> import numpy as np
    >>> truth = np.zeros((10, 10), np.uint8)
    >>> evaluate(truth + 30 * np.eye(10, dtype=np.uint8), truth)["peps"]
    0.1
    """
    image, truth = nearest_pair(result, *truths)
    ours, theirs = grey(image), grey(truth)
    difference = grey_error(image, truth)
    wrong = difference > THRESHOLD
    clustered = wrong[1:-1, 1:-1] & wrong[:-2, 1:-1] & wrong[2:, 1:-1]
    clustered &= wrong[1:-1, :-2] & wrong[1:-1, 2:]
    return {
        "age": float(difference.mean()),
        "eps": int(wrong.sum()),
        "peps": float(wrong.mean()),
        "ceps": int(clustered.sum()),
        "pceps": float(clustered.sum() / wrong.size),
        "auc": float(np.mean([(difference > level).mean() for level in AUC_THRESHOLDS])),
        "psnr": _psnr(difference),
        "ms_ssim": _ms_ssim(ours, theirs),
        "cqm": _cqm(image, truth),
        "remnants": remnants(image, truth),
    }


def remnants(image: Array, truth: Array) -> float:
    """Return the share of a picture that visible leftovers cover. Both are uint8 RGB."""
    from scipy import ndimage

    difference = image.astype(np.float32) - truth
    blurred = ndimage.gaussian_filter(difference, REMNANT_BLUR, mode="mirror", axes=(0, 1))
    blobs, _ = ndimage.label((np.abs(blurred) > REMNANT_LEVELS).any(axis=2), np.ones((3, 3)))
    areas = np.bincount(blobs.ravel())[1:]
    return float(areas[areas >= REMNANT_PIXELS].sum() / blobs.size)


def nearest_pair(result: Image, *truths: Image) -> tuple[Array, Array]:
    """Return ``result`` and the truth with the lowest mean error, both as uint8 RGB."""
    if not truths:
        raise UsageError("evaluate needs at least one truth")
    image = _levels(result)
    pictures = [_levels(truth) for truth in truths]
    for truth, picture in zip(truths, pictures, strict=True):
        if picture.shape[:2] != image.shape[:2]:
            raise InputError(
                f"{_describe(result, image, 'the result')} but"
                f" {_describe(truth, picture, 'the truth')}: the sizes must match"
            )
    pairs = (_in_8_bits(image, picture) for picture in pictures)
    return min(pairs, key=lambda pair: grey_error(*pair).mean())


def _in_8_bits(image: Array, truth: Array) -> tuple[Array, Array]:
    """Put two pictures on one scale: the truth's if both are deep, and else the 8-bit one's."""
    ours, theirs = LevelScale.of_type(image.dtype), LevelScale.of_type(truth.dtype)
    if ours and theirs:
        ours = theirs = theirs.spanning(truth)
        if (np.nanmax(image) <= OVERSHOOT) != (np.nanmax(truth) <= OVERSHOOT):
            ours = theirs = None  # only one runs from 0 to 1, so each has its usual scale
    elif ours:
        ours = ours.linking(image, as_rgb(truth))
    elif theirs:
        theirs = theirs.linking(truth, as_rgb(image))
    return as_rgb(image, ours), as_rgb(truth, theirs)


def grey(image: Array) -> Array:
    """Return the unrounded grey levels of RGB pixels."""
    # Whole-number weights are exact, so a difference of exactly THRESHOLD is never an error.
    return image @ np.array([299.0, 587.0, 114.0]) / 1000


def grey_error(image: Array, truth: Array) -> Array:
    """Return the absolute difference in grey level of two uint8 RGB pictures, pixel by pixel."""
    return np.abs(grey(image.astype(np.int16) - truth))


def _levels(image: Image) -> Array:
    if isinstance(image, Result):
        return image.image
    if isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,):
        return image
    from daskbgi.sources import read_levels

    return read_levels(image)


def _describe(image: Image, pixels: Array, otherwise: str) -> str:
    from daskbgi.io.locations import shown

    name = shown(os.fspath(image)) if isinstance(image, str | os.PathLike) else otherwise
    return f"{name} is {pixels.shape[1]}×{pixels.shape[0]}"


def _psnr(difference: Array) -> float:
    power = np.mean(np.square(difference, dtype=np.float64))
    return min(MAX_PSNR, float(10 * np.log10(255**2 / power))) if power else MAX_PSNR


def _cqm(image: Array, truth: Array) -> float:
    def reversible_yuv(picture: Array) -> Array:
        red, green, blue = np.moveaxis(picture.astype(np.int16), -1, 0)
        return np.stack([(red + 2 * green + blue) // 4, red - green, blue - green])

    y, u, v = map(_psnr, reversible_yuv(image) - reversible_yuv(truth))
    return 0.9449 * y + 0.0551 * (u + v) / 2


def _ms_ssim(a: Array, b: Array) -> float:
    score = 1.0
    for scale, weight in enumerate(_SCALE_WEIGHTS, 1):
        mean_a, mean_b = _blur(a), _blur(b)
        product, squares = mean_a * mean_b, mean_a**2 + mean_b**2
        similarity = (2 * (_blur(a * b) - product) + _C2) / (_blur(a * a + b * b) - squares + _C2)
        if scale == len(_SCALE_WEIGHTS):
            similarity *= (2 * product + _C1) / (squares + _C1)
        score *= max(0.0, float(similarity.mean())) ** weight
        a, b = _halve(a), _halve(b)
    return score


def _blur(plane: Array) -> Array:
    """Average under a Gaussian window wherever it fits. It shrinks to fit a small plane."""
    width = min(_WINDOW, *plane.shape)
    offsets = np.arange(width) - (width - 1) / 2
    window = np.exp(-0.5 * (offsets / (_SIGMA * width / _WINDOW)) ** 2)
    window /= window.sum()
    for _ in range(2):
        plane = np.ascontiguousarray((sliding_window_view(plane, width, axis=0) @ window).T)
    return plane


def _halve(plane: Array) -> Array:
    even = np.pad(plane, [(0, side % 2) for side in plane.shape], "edge")
    return (even[::2, ::2] + even[::2, 1::2] + even[1::2, ::2] + even[1::2, 1::2]) / 4
