"""Background subtraction with one Gaussian a pixel. Pictures are planar: (3, rows, columns)."""

from collections.abc import Callable, Iterable

import numpy as np

from daskbgi.core.frames import Array

# Squared levels added to every variance. Codecs repeat a still block exactly, and then jump.
VARIANCE_FLOOR = 4.0**2
# Levels within which a sample agrees with the background, unless the pixel is noisier than that.
AGREEMENT = 20.0
# Standard deviations within which a sample of a noisy pixel agrees.
DEVIATIONS = 3.0
# Pixels worked on at a time: few enough to stay in the processor's cache.
WORK_SIZE = 1 << 15


class Gaussian:
    """A model that starts from ``mean`` and ``variance``, and learns from background pixels only.

    A pixel is foreground if it lies more than ``threshold`` standard deviations from the mean,
    as the root mean square over the channels.
    """

    def __init__(
        self, mean: Array, variance: Array, threshold: float, learning_rate: float
    ) -> None:
        self.size = mean.shape[1:]
        self.mean = mean.astype(np.float32, order="C").reshape(3, -1)
        self.variance = variance.astype(np.float32, order="C").reshape(3, -1)
        self.threshold, self.learning_rate = threshold, np.float32(learning_rate)

    def apply(self, frame: Array) -> Array:
        """Return the foreground (rows, columns) of the next frame, as booleans."""
        pixels = frame.reshape(3, -1)
        mask = np.empty(pixels.shape[1], bool)
        for start in range(0, len(mask), WORK_SIZE):
            part = slice(start, start + WORK_SIZE)
            mean, variance = self.mean[:, part], self.variance[:, part]
            offset = pixels[:, part] - mean
            square = offset * offset
            mask[part] = (square / (variance + VARIANCE_FLOOR)).sum(axis=0) > 3 * self.threshold**2
            if self.learning_rate:
                rate = ~mask[part] * self.learning_rate
                mean += offset * rate
                # The tiny term keeps a constant pixel's variance out of the slow subnormal range.
                variance += (square - variance + 1e-6) * rate
        return mask.reshape(self.size)


def agreeing_variance(mean: Array, samples: Callable[[], Iterable[Array]]) -> Array:
    """Return the variance about ``mean`` of the samples that agree with it, pixel by pixel.

    A first pass over ``samples()`` tells how noisy each pixel is, and so how close a sample must
    be in the second. A pixel that no sample agrees with gets the median of the others.
    """
    mean = mean.astype(np.float32)
    variance = np.zeros_like(mean)
    for _ in range(2):
        limit = np.maximum(DEVIATIONS**2 * variance, AGREEMENT**2)
        squares, counts = np.zeros_like(mean), np.zeros_like(mean[0])
        for sample in samples():
            square = np.square(sample - mean)
            agrees = (square <= limit).all(axis=0)
            squares += square * agrees
            counts += agrees
        variance = squares / np.maximum(counts, 1)
    if counts.any():
        variance[:, counts == 0] = np.median(variance[:, counts > 0], axis=1, keepdims=True)
    return variance
