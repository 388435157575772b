"""Footage of more than 8 bits, and the scale on which its 8-bit copy is made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from daskbgi.core.frames import Array, to_bytes

# The share of pixels at either end that may be dead, hot or wild without widening the scale.
STRAY = 0.001
# The share of a frame at either end that may be something passing, far brighter than the scene.
PASSING = 0.1
# The share of the scale left free at each end, so that a thing can differ from any scenery.
HEADROOM = 0.08
# 8-bit levels of noise (a standard deviation) beyond which stretching shows only more noise.
NOISE = 3.0
# The share of its type's usual range that footage must fill to be shown on that range.
FILLED = 0.5
# Float levels may overshoot their range by this factor, as resampling and noise make them do.
OVERSHOOT = 1.5
# Pixels of a picture that are enough to measure its levels.
MEASURED = 100_000


def is_deep(dtype: Any) -> bool:
    """Tell whether levels of this type need a scale to become 8-bit ones."""
    return np.dtype(dtype).name not in ("uint8", "bool")


def channels_of(image: Array) -> Array:
    """View (rows, columns[, 1 to 4]) as (rows, columns, 1 or 3), without alpha."""
    image = np.atleast_3d(image)
    return image[..., :3] if image.shape[2] >= 3 else image[..., :1]


def three(image: Array) -> Array:
    """View (rows, columns, 1 or 3) as (rows, columns, 3)."""
    return image if image.shape[2] == 3 else np.broadcast_to(image, (*image.shape[:2], 3))


def thinned(image: Array) -> Array:
    """Return enough of (rows, columns, channels) to measure, as floats with NaN for infinity."""
    step = int(np.ceil(np.sqrt(image.shape[0] * image.shape[1] / MEASURED)))
    some = image[::step, ::step].astype(float)
    return np.where(np.isfinite(some), some, np.nan)


@dataclass(frozen=True)
class LevelScale:
    """The type of deep footage, and the levels that are 0 and 255 in its 8-bit copy."""

    dtype: str
    black: float
    white: float

    @property
    def step(self) -> float:
        """How many of the footage's levels one 8-bit level spans."""
        return (self.white - self.black) / 255

    def to_uint8(self, image: Array) -> Array:
        """Return the 8-bit copy of deep levels. What is not a number becomes black."""
        with np.errstate(over="ignore"):
            work = np.subtract(image, self.black, dtype=np.result_type(image, np.float32))
            work /= self.step
        return to_bytes(np.fmax(work, 0, out=work))

    def to_levels(self, copy: Array) -> Array:
        """Return 8-bit levels as floats in the footage's own."""
        return copy.astype(np.result_type(self.dtype, np.float32)) * self.step + self.black

    def cast(self, levels: Array) -> Array:
        """Round floats to the footage's type."""
        if np.dtype(self.dtype).kind != "f":
            limits = np.iinfo(self.dtype)
            # The largest 64-bit whole number is no float, and would round up and overflow.
            levels = np.rint(levels).clip(limits.min, limits.max - (limits.max >> 53))
        return levels.astype(self.dtype)

    @classmethod
    def of_type(cls, dtype: Any) -> "LevelScale | None":
        """Return a scale that has yet to be fitted, or None for a type that needs none."""
        return cls.usual(np.zeros(1, dtype)) if is_deep(dtype) else None

    @classmethod
    def usual(cls, image: Array) -> "LevelScale":
        """Return the scale that a viewer assumes: the type's, or for floats 0 to 1 or to 255."""
        if image.dtype.kind == "f":
            high = _ends(thinned(np.atleast_3d(image)), STRAY)[1]
            return cls(image.dtype.name, 0.0, 1.0 if high <= OVERSHOOT else 255.0)
        white = 1 if image.dtype == bool else np.iinfo(image.dtype).max
        return cls(image.dtype.name, 0.0, float(white))

    def fitted(self, frames: Sequence[Array]) -> "LevelScale":
        """Return the scale that shows the scene in some :func:`thinned` frames of one shape."""
        stack = np.stack(frames)
        each = np.array([[*_ends(frame, STRAY), *_ends(frame, PASSING)] for frame in stack])
        # The scenery is what stays, and the bulk of each frame. Things that pass may be clipped.
        low = min(each[:, 2].min(), _ends(np.fmax.reduce(stack), STRAY)[0])
        high = max(each[:, 3].max(), _ends(np.fmin.reduce(stack), STRAY)[1])
        reach = (high - low) or np.inf
        low, high = max(each[:, 0].min(), low - reach), min(each[:, 1].max(), high + reach)
        if usual := self._filled(low, high):
            return usual
        whole = np.dtype(self.dtype).kind != "f"
        span = max((high - low) / (1 - 2 * HEADROOM), 255 * _noise(stack) / NOISE, 255 * whole)
        span = span or abs(high) or 1.0
        black = (low + high - span) / 2
        # Changes of exposure are factors only if black is no light at all.
        if low >= 0 and black < span / 4:
            black, span = 0.0, max(black + span, span)
        return replace(self, black=float(black), white=float(black + span))

    def spanning(self, image: Array) -> "LevelScale":
        """Return the scale on which one picture runs from black to white."""
        low, high = _ends(thinned(image), STRAY)
        own = replace(self, black=low, white=high) if high > low else None
        return self._filled(low, high) or own or LevelScale.usual(image)

    def linking(self, image: Array, copy: Array) -> "LevelScale":
        """Return the scale on which a deep picture looks like an 8-bit one of the same scene."""
        deep, shallow = (thinned(one).mean(axis=2).ravel() for one in (image, copy))
        deep, shallow = deep[np.isfinite(deep)], shallow[np.isfinite(deep)]
        usual = LevelScale.usual(image)
        if not len(deep) or not np.ptp(shallow):
            return usual
        # Theil and Sen's line through pairs of a dark and a bright pixel, which objects spare.
        order = np.argsort(shallow, kind="stable")
        rise, run = (one[order[::-1]] - one[order] for one in (deep, shallow))
        step = float(np.median(rise[run > 0] / run[run > 0]))
        black = float(np.median(deep - step * shallow))
        alike = FILLED < step / usual.step < 1 / FILLED and abs(black) < FILLED * usual.white
        if step <= 0 or alike:
            return usual
        return replace(self, black=black, white=black + 255 * step)

    def _filled(self, low: float, high: float) -> "LevelScale | None":
        for white in (1.0, 255.0, 65535.0):
            slack = HEADROOM * white
            coarse = white == 1 and np.dtype(self.dtype).kind != "f"
            if low >= -slack and high <= white + slack and high - low >= FILLED * white:
                return None if coarse else replace(self, black=0.0, white=white)
        return None


def _ends(values: Array, share: float) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    low, high = np.quantile(known, [share, 1 - share], method="nearest") if known.size else (0, 0)
    return float(low), float(high)


def _noise(stack: Array) -> float:
    """Estimate the noise as what differs both from frame to frame and from pixel to pixel."""
    changes = np.abs(np.diff(np.diff(stack, axis=0), axis=2))
    changes = changes[np.isfinite(changes)]
    # Of a normal variable a quarter lies within 0.32 deviations, and four were summed.
    return float(np.quantile(changes, 0.25)) / 0.32 / 2 if changes.size else 0.0


def as_rgb(image: Array, scale: LevelScale | None = None) -> Array:
    """Convert (rows, columns[, 1 to 4]) to uint8 RGB, by default as a viewer does."""
    image = channels_of(image)
    if image.dtype != np.uint8:
        image = (scale or LevelScale.usual(image)).to_uint8(image)
    return three(image)


def in_type(image: Array, scale: LevelScale) -> Array:
    """Return (rows, columns, 1 or 3) in the footage's type, which a stray frame may not have."""
    image = channels_of(image)
    if image.dtype.name == scale.dtype:
        return image.astype(scale.dtype, copy=False)
    if is_deep(image.dtype):
        return scale.cast(np.nan_to_num(image.astype(float)))
    usual = LevelScale.usual(scale.cast(np.array([scale.white])))
    return scale.cast(usual.to_levels(as_rgb(image)))
