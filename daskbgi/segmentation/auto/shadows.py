"""Telling a change of light on a surface from a thing in front of it, by the surface's texture.

Under a shadow the texture stays. One pixel has too little of it to tell, so all pixels that have
darkened or brightened by the same amount vote together. That finds how deep this scene's shadows
are, and leaves dark things alone in a scene that has none.
"""

from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.segmentation.auto.filters import mean
from daskbgi.segmentation.auto.light import PEDESTAL
PALE=1

# Changes of log brightness that vote apart: their number and their step.
DEPTHS, STEP = 32, 0.1
# Tones by which light may change a colour, and how much more for each unit of log brightness.
TINT, TINT_BY_DEPTH = 0.015, 0.035
# Correlation with the background's texture at which a change is as likely light as not. It is
# low, since noise and compression leave little texture in a shadow.
KEPT = 0.26
# Correlation over which that likelihood rises from 0 to 1.
DOUBT = 0.25
# How much a pixel's own surroundings count beside the vote, where they have texture.
OWN = 0.3
# Pixels a frame that a depth needs for its vote to count half.
QUORUM = 3.0
# Times the background's detail, in energy, beyond which a frame's detail is something new.
NEW = 4.0
# Times the detail of a frame, in energy, beyond which the background has an edge that is gone.
FADED = 6.0


class Texture(NamedTuple):
    """A background's tones, their detail, its local energy, and that of its noise."""

    tones: Array
    detail: Array
    energy: Array
    noise: Array


class Likeness(NamedTuple):
    """How some pixels of a frame compare with the background, one value each."""

    correlation: Array  # of the detail around it
    textured: Array  # 0 to 1: how far the background's detail stands out from its noise
    plain: Array  # 0 to 1: low where the frame has detail that the background lacks
    faded: Array  # whether the background has detail that the frame lacks
    untinted: Array  # 0 to 1: whether light could have changed the colour so
    depth: Array  # the number of its change in brightness


def detail_of(brightness: Array) -> Array:
    """Return what is left of a plane without its surroundings."""
    return brightness - mean(brightness, 2)


def energy_of(values: Array) -> Array:
    """Return the mean over the few pixels on which texture is compared."""
    return mean(values, 1, 1)


def compare(rest: Array, contrast: float, texture: Texture, pixels: Array) -> Likeness:
    """Measure a frame that differs from the background by ``rest``, at some flat indices."""
    seen = detail_of(rest[0]) + contrast * texture.detail
    own, shared = (energy_of(seen * other).take(pixels) for other in (seen, texture.detail))
    known, noise = texture.energy.take(pixels), texture.noise.take(pixels)
    brightness, blue, red = (plane.take(pixels) for plane in rest)
    # The pedestal does not dim with the rest, so shade alone makes a strong colour's tones paler.
    level, *colour = (plane.take(pixels) for plane in texture.tones)
    paling = PEDESTAL * (1 - np.exp(-brightness)) / np.maximum(np.exp(level) - PEDESTAL, 8)
    blue, red = blue - PALE * paling * colour[0], red - PALE * paling * colour[1]
    tint = np.sqrt(blue * blue + red * red) / (TINT + TINT_BY_DEPTH * np.abs(brightness))
    # Light changes the strength of a texture only so much. A faint trace of it counts for little.
    norm = np.sqrt(np.maximum(own, known / FADED) * np.maximum(known, own / NEW) + 1e-12)
    return Likeness(
        shared / norm,
        known / (known + noise),
        (known + noise) / (own + known + noise),
        known > FADED * (own + noise),
        np.clip(2 - tint, 0, 1),
        np.clip(brightness / STEP + DEPTHS / 2, 0, DEPTHS - 1).astype(np.intp),
    )


def votes(likeness: Likeness, voting: Array) -> Array:
    """Return for each depth the correlation that was found and that light would give, summed."""
    say = voting * likeness.plain * likeness.textured * likeness.untinted
    sums = say * likeness.correlation, say * np.sqrt(likeness.textured)
    return np.array([np.bincount(likeness.depth, one, DEPTHS) for one in sums])


def tally(mean_votes: Array) -> Array:
    """Turn a frame's usual votes into the share of the texture that stays at each depth."""
    found, possible = (np.convolve(row, [0.5, 1, 0.5], "same") for row in mean_votes)
    return (found / (possible + QUORUM)).astype(np.float32)


def only_light(likeness: Likeness, kept_by_depth: Array) -> Array:
    """Return how likely each pixel's change is one of light, from 0 to 1."""
    kept = kept_by_depth.take(likeness.depth)
    kept += (likeness.correlation - kept) * likeness.textured * OWN
    kept = np.maximum(kept, likeness.correlation * likeness.textured - KEPT)
    return np.clip((kept - KEPT) / DOUBT + 0.5, 0, 1) * likeness.untinted
