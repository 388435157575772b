"""Telling the things that came or went from what the light and the weather did.

A thing differs clearly from what was there, and has a sharp outline of its own. Clouds and wet
ground have none, the ground's texture shows through a shadow, and water, leaves and a clock's
digits keep their colour while their pattern changes.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from daskbgi.core.frames import Array
from daskbgi.history.masks import box_of, grown, parts, shrunk
from daskbgi.scene.cells import OVERLAY
from daskbgi.scene.light.transfer import PEDESTAL

# Levels by which a thing differs. One that merges with its shadow stands alone at a higher level.
LEVELS = (12.0, 24.0, 48.0)
# Preview pixels that the least thing covers.
LEAST_PIXELS = 30
# Share of a thing's difference that may be left just outside it.
SPILL = 0.45
# Share of a thing's outline that only one of the two pictures has.
OWN_OUTLINE = 0.4
# An edge is one picture's own if it is this many times the other's, and this many levels more.
OWN_TIMES, OWN_LEVELS = 2.0, 4.0
# Correlation of fine texture above which both pictures show one surface.
SAME_TEXTURE = 0.4
# Log ratios that no change of light gives: between two channels, and in all of them.
MOST_TINT, MOST_SHADE = 0.35, 1.0
# Share of the picture's height that a line of burnt-in text stays under.
TEXT_HEIGHT = 0.06


class Thing(NamedTuple):
    """A region that changed. ``lead`` is 1 if all of its outline is new, and -1 if all has gone."""

    mask: Array
    lead: float


def distance(before: Array, after: Array) -> Array:
    """Return by how many levels two float (3, rows, columns) differ around each pixel."""
    return np.abs(ndimage.uniform_filter(after - before, (0, 3, 3))).max(axis=0)


def differing(apart: Array, level: float = LEVELS[0]) -> Array:
    """Return the solid regions in which a ``distance`` exceeds a level."""
    mask = grown(shrunk(apart > level, 2), 2)
    return ndimage.binary_fill_holes(mask) if mask.any() else mask


def things(before: Array, after: Array) -> Iterator[Thing]:
    """Yield what came, went or changed between two float (3, rows, columns) in the same light."""
    apart, size = distance(before, after), np.abs(after - before).max(axis=0)
    taken = np.zeros(apart.shape, bool)
    for level in LEVELS:
        for mask in parts(differing(apart, level) & ~taken, LEAST_PIXELS):
            mask &= shrunk(mask, 1) | (size > level)
            if mask.sum() < LEAST_PIXELS:
                continue
            box = box_of(mask, 6)
            lead = _lead(before[:, *box], after[:, *box], mask[box])
            if lead is not None and not _is_text(mask):
                taken |= grown(mask, 1)
                yield Thing(mask, lead)


def _lead(before: Array, after: Array, mask: Array) -> float | None:
    """Return a region's ``Thing.lead``, or None if it is no thing."""
    size, core = np.abs(after - before).max(axis=0), shrunk(mask, 1)
    around = grown(mask, 3) & ~grown(mask, 1)
    if not (around.any() and core.any()) or np.median(size[around]) > SPILL * np.median(size[core]):
        return None
    logs = np.log(np.stack([before, after]) + PEDESTAL)
    ratio = np.median((logs[1] - logs[0])[:, core], axis=1)
    may_be_light = np.ptp(ratio) < MOST_TINT and abs(ratio.mean()) < MOST_SHADE
    if may_be_light and _shared_texture(logs.mean(axis=1), mask) > SAME_TEXTURE:
        return None
    old, new = _edges(np.stack([before, after]), mask)
    came, went = (np.mean(a > OWN_TIMES * b + OWN_LEVELS) for a, b in ((new, old), (old, new)))
    return float(came - went) if came + went >= OWN_OUTLINE or not may_be_light else None


def _shared_texture(planes: Array, mask: Array) -> float:
    """Return how well the fine texture of two planes agrees within a mask, from -1 to 1."""
    inner = next(inner for depth in (3, 2, 1) if (inner := shrunk(mask, depth)).any())
    fine = ndimage.uniform_filter(planes, (0, 2, 2)) - ndimage.uniform_filter(planes, (0, 4, 4))
    return float(np.sign(fine[:, inner]).prod(axis=0).mean())


def _edges(pictures: Array, mask: Array) -> Array:
    """Return the step of each of some pictures across each pixel of a mask's outline."""
    rim = mask & ~shrunk(mask, 1)
    inwards = np.array(np.gradient(ndimage.gaussian_filter(mask.astype(np.float32), 1.5)))[:, rim]
    inwards /= np.hypot(*inwards) + 1e-6
    places, last = np.array(np.nonzero(rim)), np.array(mask.shape)[:, None] - 1

    def at(depth: int) -> Array:
        return pictures[..., *np.rint(places + depth * inwards).astype(int).clip(0, last)]

    return np.abs(at(2) + at(3) - at(-1) - at(-2)).max(axis=1) / 2


def _is_text(mask: Array) -> bool:
    rows, height = box_of(mask)[0], len(mask)
    in_band = rows.stop <= OVERLAY * height or rows.start >= (1 - OVERLAY) * height
    return in_band and rows.stop - rows.start <= TEXT_HEIGHT * height
