"""Bringing one day's picture into another day's pose and light, to fill a part of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from daskbgi.core.frames import Array, to_bytes
from daskbgi.history.days import DayPreview
from daskbgi.history.masks import box_of, grown, stretch
from daskbgi.scene.cells import CELL, MATCH, cut, textured, unit
from daskbgi.scene.light.transfer import BROAD, LightChange, contrast_between, fit, toned
from daskbgi.scene.registration.warping import IDENTITY, warp

# Preview pixels by which a filled region grows, to hold a thing's blurred edge and the seam.
MARGIN = 2


@dataclass(frozen=True)
class Transfer:
    """What takes a picture of one day, at any size, to another day's pose and light.

    ``light`` follows patches of sun and shade, but may take a faint thing for one. ``broad`` does
    neither.
    """

    shape: tuple[int, int]
    drift: Array
    contrast: float
    light: LightChange
    broad: LightChange

    @classmethod
    def between(cls, source: DayPreview, target: DayPreview, avoid: Array) -> "Transfer":
        """Fit it on what the two days have in common, outside the mask ``avoid``."""
        source = source.at(target.shape)
        drift = target.drift_of(source)
        moved = DayPreview(source.date, _posed(source.image, drift), source.confidence)
        cells = cut(np.stack([moved.detail, target.detail]))
        alike = np.einsum("cp,cp->c", *unit(cells).swapaxes(0, 1)) > MATCH
        known = alike & textured(cells).all(axis=1)
        free = cut(avoid[None]).mean(axis=(1, 2)) == 0
        contrast = contrast_between(moved.image, target.image, known & free)
        known = known & free if (known & free).any() else free
        pair = toned(moved.image, contrast)[None], target.image, known[None]
        return cls(target.shape, drift, contrast, fit(*pair)[0][0], fit(*pair, BROAD)[0][0])

    def apply(self, picture: Array, shape: tuple[int, ...], broadly: bool = False) -> Array:
        """Return uint8 (3, rows, columns) as float32 of another ``shape``, moved and relit."""
        planes = np.stack([stretch(plane, shape) for plane in picture])
        scale = np.divide(shape, self.shape)
        drift = np.c_[self.drift[:, :2], self.drift[:, 2] * scale]
        planes = toned(_posed(planes, drift), self.contrast)
        light = self.broad if broadly else self.light
        return light.apply(planes, CELL * float(scale[1])).clip(0, 255)


def _posed(planes: Array, drift: Array) -> Array:
    if np.array_equal(drift, IDENTITY):
        return planes
    return np.stack([warp(plane, drift, plane.shape) for plane in planes])


def fill(
    picture: Array, base: DayPreview, patches: Sequence[tuple[Array, DayPreview, Array]]
) -> Array:
    """Return a picture of the day ``base`` with some regions taken from other days.

    Each patch is a mask on ``base``, the other day, and a picture of that day. Pictures are uint8
    (3, rows, columns) of any size.
    """
    filled, shape = picture.copy(), picture.shape[1:]
    everywhere = grown(np.any([mask for mask, *_ in patches], axis=0), MARGIN)
    for mask, day, other in patches:
        weight = ndimage.uniform_filter(grown(mask, MARGIN).astype(np.float32), 3)
        weight = stretch(weight, shape)
        box = box_of(weight > 1e-3)
        relit = Transfer.between(day, base, everywhere).apply(other, shape)[:, *box]
        filled[:, *box] = to_bytes(filled[:, *box] + weight[box] * (relit - filled[:, *box]))
    return filled
