"""Telling the things that came or went from what the light and the weather did.

A thing differs clearly from what was there, and has a sharp outline of its own. Clouds and wet
ground have none, the ground's texture shows through a shadow, and water, leaves and a clock's
digits keep their colour while their pattern changes.
"""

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
# Share of a change that is complete within two pixels of a sharp outline, and of one in the sky.
SHARP, SHARP_IN_SKY = 0.6, 0.9
# The sky ends above this share of the height, and has at least this level of blue, and this excess.
HORIZON, SKY_LEVEL, SKY_BLUE = 2 / 3, 90, 8
# Least share of a region that may be the thing alone, if this much more of its outline is its own.
CORE, NEATER = 0.3, 0.05
# A region with less outline of its own than this gives way to any part that has this much more.
NEAT, MUCH_NEATER = 0.7, 0.15
# Levels by which a cloud stands out at most, once a day's pictures have been put together.
CLOUD_LEVELS = 70
# An edge is one picture's own if it is this many times the other's, and this many levels more.
OWN_TIMES, OWN_LEVELS = 2.0, 4.0
# Correlation of fine texture above which both pictures show one surface.
SAME_TEXTURE = 0.4
# Log ratios that no change of light gives: between two channels, and in all of them.
MOST_TINT, MOST_SHADE = 0.35, 1.0
# Share of the picture's height that a line of burnt-in text stays under.
TEXT_HEIGHT = 0.06


class Thing(NamedTuple):
    """A region that changed.

    ``outline`` is the share of its outline that only one picture has. ``lead`` runs from 1, if
    only the later picture has that outline and a colour that stands out, to -1 for the earlier.
    """

    mask: Array
    lead: float
    outline: float


def distance(before: Array, after: Array) -> Array:
    """Return by how many levels two float (3, rows, columns) differ around each pixel."""
    return np.abs(ndimage.uniform_filter(after - before, (0, 3, 3))).max(axis=0)


def _differing(apart: Array, level: float) -> Array:
    """Return the solid regions in which a ``distance`` exceeds a level."""
    mask = grown(shrunk(apart > level, 2), 2)
    return ndimage.binary_fill_holes(mask) if mask.any() else mask


def things(before: Array, after: Array) -> list[Thing]:
    """Return what came, went or changed between two float (3, rows, columns) in the same light."""
    apart, size = distance(before, after), np.abs(after - before).max(axis=0)
    found: list[Thing] = []
    for level in reversed(LEVELS):
        for mask in parts(_differing(apart, level), LEAST_PIXELS):
            mask &= shrunk(mask, 1) | (size > level)
            thing = _examined(before, after, mask) if mask.sum() >= LEAST_PIXELS else None
            cores = [one for one in found if (one.mask & mask).any()]
            if thing and not _has_neater_core(thing, cores):
                found = [one for one in found if not (one.mask & mask).any()] + [thing]
    return [thing for thing in found if not _is_text(thing.mask)]


def blemishes(before: Array, after: Array) -> list[Array]:
    """Return the regions, sharp or soft, that have come to stand out amid unchanged ground."""
    apart, pictures, found = distance(before, after), np.stack([before, after]), []
    for mask in parts(_differing(apart, LEVELS[0]), LEAST_PIXELS):
        around = grown(mask, 4) & ~grown(mask, 1)
        alone = around.any() and np.quantile(apart[around], 0.75) < LEVELS[0]
        if alone and _stands_out(pictures, mask, around) > 0:
            found.append(mask)
    return found


def _has_neater_core(whole: Thing, cores: list[Thing]) -> bool:
    """Tell whether what a higher level found is the thing, and the rest only touches it."""
    if whole.outline < NEAT and any(core.outline > whole.outline + MUCH_NEATER for core in cores):
        return True
    if len(cores) != 1 or cores[0].mask.sum() < CORE * whole.mask.sum():
        return False
    return cores[0].outline > whole.outline + NEATER


def _examined(before: Array, after: Array, region: Array) -> Thing | None:
    """Return a region as a thing, or None if it is none."""
    box = box_of(region, 6)
    pictures, mask = np.stack([before[:, *box], after[:, *box]]), region[box]
    size, core = np.abs(pictures[1] - pictures[0]).max(axis=0), shrunk(mask, 1)
    around = grown(mask, 3) & ~grown(mask, 1)
    if not (around.any() and core.any()) or np.median(size[around]) > SPILL * np.median(size[core]):
        return None
    logs = np.log(pictures + PEDESTAL)
    ratio = np.median((logs[1] - logs[0])[:, core], axis=1)
    may_be_light = np.ptp(ratio) < MOST_TINT and abs(ratio.mean()) < MOST_SHADE
    inner = next(inner for depth in (3, 2, 1) if (inner := shrunk(mask, depth)).any())
    # Light leaves a surface its texture, and a wall or the sky its outline.
    if may_be_light and likeness(pictures[0], pictures[1], inner) > SAME_TEXTURE:
        return None
    if likeness(pictures[0], pictures[1], mask & ~shrunk(mask, 2)) > SAME_TEXTURE:
        return None
    across = _across(pictures, mask)
    old, new = np.abs(across[4] + across[5] - across[0] - across[1]).max(axis=1) / 2
    change = across[:, 1] - across[:, 0]
    rise = np.abs(change[2:] - change[:-2]).max(axis=(0, 1))
    in_sky = box[0].stop < HORIZON * len(region) and np.median(size[core]) < CLOUD_LEVELS
    in_sky = in_sky and _are_clouds(pictures, core, around)
    sharp = (rise > (SHARP_IN_SKY if in_sky else SHARP) * np.ptp(change, axis=0).max(axis=0)) & (
        rise > LEVELS[0]
    )
    came, went = (
        np.mean(sharp & (a > OWN_TIMES * b + OWN_LEVELS)) for a, b in ((new, old), (old, new))
    )
    if came + went < OWN_OUTLINE and (may_be_light or sharp.mean() < OWN_OUTLINE):
        return None
    stands_out = _stands_out(pictures, core, around)
    return Thing(region, float(came - went + stands_out) / 2, float(came + went))


def _stands_out(pictures: Array, core: Array, around: Array) -> float:
    """Return from -1 to 1 how much more a region differs from its surroundings than it did."""
    apart = pictures[..., core].mean(axis=2) - pictures[..., around].mean(axis=2)
    was, now = np.abs(apart).max(axis=1)
    return float((now - was) / (now + was + LEVELS[0]))


def _are_clouds(pictures: Array, core: Array, around: Array) -> bool:
    """Tell whether a region has the colours of sky or cloud in both pictures, and sky around it."""
    inside, outside = (np.median(pictures[..., mask], axis=2).T for mask in (core, around))
    return all(
        (blue > np.maximum(SKY_LEVEL, red + excess)).all()
        for (red, _, blue), excess in ((inside, -SKY_BLUE), (outside, SKY_BLUE))
    )


def likeness(first: Array, second: Array, mask: Array) -> float:
    """Return how well two pictures' fine detail agrees in a mask, -1 to 1, at any contrast."""
    planes = np.log(np.stack([first, second]) + PEDESTAL).mean(axis=1)
    fine = ndimage.uniform_filter(planes, (0, 2, 2)) - ndimage.uniform_filter(planes, (0, 4, 4))
    return float(np.sign(fine[:, mask]).prod(axis=0).mean())


def _across(pictures: Array, mask: Array) -> Array:
    """Sample some pictures along lines into a mask: (steps, pictures, 3, pixels of its outline)."""
    rim = mask & ~shrunk(mask, 1)
    inwards = np.array(np.gradient(ndimage.gaussian_filter(mask.astype(np.float32), 1.5)))[:, rim]
    inwards /= np.hypot(*inwards) + 1e-6
    places, last = np.array(np.nonzero(rim)), np.array(mask.shape)[:, None] - 1
    lines = (np.rint(places + depth * inwards).astype(int).clip(0, last) for depth in range(-2, 6))
    return np.stack([pictures[..., *line] for line in lines])


def _is_text(mask: Array) -> bool:
    rows, height = box_of(mask)[0], len(mask)
    in_band = rows.stop <= OVERLAY * height or rows.start >= (1 - OVERLAY) * height
    return in_band and rows.stop - rows.start <= TEXT_HEIGHT * height
