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
from daskbgi.history.suspects import (
    LEAST_PIXELS,
    LEVELS,
    Suspect,
    distance,
    solid,
    suspects,
    suspects_by_colour,
)
from daskbgi.scene.cells import OVERLAY
from daskbgi.scene.light.transfer import PEDESTAL

# Share of a thing's difference that may be left just outside it.
SPILL = 0.5
# Share of a thing's outline that only one of the two pictures has. Texture that runs on across the
# outline, as it does under a shadow, counts against that with this weight.
OWN_OUTLINE, RUNS_ON = 0.4, 0.5
# Share of a change that is complete within two pixels of a sharp outline, and of one in the sky.
SHARP, SHARP_IN_SKY = 0.6, 0.9
# The sky ends above this share of the height, and has at least this level of blue, and this excess.
HORIZON, SKY_LEVEL, SKY_BLUE = 2 / 3, 90, 8
# Power of a region's area that is set against the length of its outline. At a half only its shape
# would count, and a window would beat its van; at one a van would be joined to all that it touches.
AREA_POWER = 0.8
# Intersection over union from which two regions are the same. Chance seldom draws one twice.
SAME_REGION = 0.6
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

    ``lead`` runs from 1, if only the later picture has its outline and a colour that stands out,
    to -1 for the earlier. ``merit`` tells which of two regions in one place is the better.
    """

    mask: Array
    lead: float
    merit: float


def things(close: Array, broad: Array, after: Array) -> list[Thing]:
    """Return what came, went or changed from one float (3, rows, columns) to another.

    The earlier picture is given twice, in the later's light by a ``close`` fit and a ``broad`` one.
    """
    found: list[Thing] = []
    for before, draw in ((close, suspects), (broad, suspects), (broad, suspects_by_colour)):
        pictures = np.stack([before, after])
        fine = _fine(pictures)
        alike = fine[0] * fine[1]
        found += filter(None, (_examined(pictures, alike, one) for one in draw(before, after)))
    chosen, taken = [], np.zeros(after.shape[1:], bool)
    for thing in sorted(found, key=lambda thing: -thing.merit):
        if not (taken & thing.mask).any() and sum(_is_same(thing, one) for one in found) > 1:
            chosen.append(thing)
            taken |= thing.mask
    return [thing for thing in chosen if not _is_text(thing.mask)]


def blemishes(before: Array, after: Array) -> list[Array]:
    """Return the regions, sharp or soft, that have come to stand out amid unchanged ground."""
    apart, pictures, found = distance(before, after), np.stack([before, after]), []
    for mask in parts(solid(apart > LEVELS[0]), LEAST_PIXELS):
        around = grown(mask, 4) & ~grown(mask, 1)
        alone = around.any() and np.quantile(apart[around], 0.75) < LEVELS[0]
        if alone and _stands_out(pictures, mask, around) > 0:
            found.append(mask)
    return found


def _is_same(one: Thing, other: Thing) -> bool:
    shared, either = (np.count_nonzero(m) for m in (one.mask & other.mask, one.mask | other.mask))
    return bool(shared > SAME_REGION * either)


def _examined(pictures: Array, alike: Array, suspect: Suspect) -> Thing | None:
    """Return a suspect as a thing, or None. ``alike`` is the sign of the fine detail's product."""
    (box, mask), shape = suspect, alike.shape
    pictures, alike = pictures[..., *box], alike[box]
    size, core = np.abs(pictures[1] - pictures[0]).max(axis=0), shrunk(mask, 1)
    around = grown(mask, 3) & ~grown(mask, 1)
    # Light leaves a wall or the sky its outline, and a surface its texture.
    runs_on = alike[mask & ~shrunk(mask, 2)].mean() if around.any() and core.any() else 1
    if runs_on > SAME_TEXTURE or np.median(size[around]) > SPILL * (level := np.median(size[core])):
        return None
    logs = np.log(pictures[..., core] + PEDESTAL)
    ratio = np.median(logs[1] - logs[0], axis=1)
    may_be_light = np.ptp(ratio) < MOST_TINT and abs(ratio.mean()) < MOST_SHADE
    inner = next(inner for depth in (3, 2, 1) if (inner := shrunk(mask, depth)).any())
    if may_be_light and alike[inner].mean() > SAME_TEXTURE:
        return None
    across = _across(pictures, mask)
    old, new = np.abs(across[4] + across[5] - across[0] - across[1]).max(axis=1) / 2
    change = across[:, 1] - across[:, 0]
    rise = np.abs(change[2:] - change[:-2]).max(axis=(0, 1))
    steep = (rise > LEVELS[0]) * rise / (np.ptp(change, axis=0).max(axis=0) + 1e-6)
    in_sky = box[0].stop < HORIZON * shape[0] and level < CLOUD_LEVELS
    sharp = steep > (SHARP_IN_SKY if in_sky and _are_clouds(pictures, core, around) else SHARP)
    own = np.stack([new > OWN_TIMES * old + OWN_LEVELS, old > OWN_TIMES * new + OWN_LEVELS])
    came, went = (own & sharp).mean(axis=1)
    outlined = came + went - RUNS_ON * max(runs_on, 0) >= OWN_OUTLINE
    if not outlined and (may_be_light or sharp.mean() < OWN_OUTLINE):
        return None
    length = len(sharp) + mask[[0, -1]].sum() + mask[:, [0, -1]].sum()  # with the picture's border
    neat = (steep > SHARP).mean() + (own & (steep > SHARP)).mean(axis=1).max()
    lead = (came - went + _stands_out(pictures, core, around)) / 2
    return Thing(suspect.whole(shape), float(lead), float(neat * mask.sum() ** AREA_POWER / length))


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
    return float(_fine(np.stack([first, second]))[:, mask].prod(axis=0).mean())


def _fine(pictures: Array) -> Array:
    """Return the sign of each picture's fine detail."""
    planes = np.log(pictures + PEDESTAL).mean(axis=1)
    small, large = (ndimage.uniform_filter(planes, (0, side, side)) for side in (2, 4))
    return np.sign(small - large)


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
