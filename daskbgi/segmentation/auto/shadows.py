"""Telling a change of light on a surface from a thing in front of it, by the surface's texture.

Under a shadow the texture stays. One pixel has too little of it to tell, so all pixels that have
darkened or brightened by the same amount vote together. That finds how deep this scene's shadows
are, and leaves dark things alone in a scene that has none.
"""

from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.segmentation.auto.filters import mean

# Changes of log brightness that vote apart: their number and their step.
DEPTHS, STEP = 32, 0.1
# How far light may change a colour: in standard deviations of its noise, and further in tones for
# each unit of log brightness.
NOISY, TINT = 1.3, 0.035
# Correlation with the background's texture at which a change is as likely light as not. It is
# low, since noise and compression leave little texture in a shadow.
KEPT = 0.32
# Correlation over which that likelihood rises from 0 to 1.
DOUBT = 0.25
# How much a pixel's own surroundings count beside the vote, where they have texture.
OWN = 0.5
# Pixels a frame that a depth needs for its vote to count half.
QUORUM = 5.0
# Correlation that is taken off where a pixel's own surroundings speak against the vote.
ALONE = 0.2
# Steps of darkening that count as shade on a plain surface, if they bring no detail of their own.
SOFT = 3
# What such shade counts for. Noise alone makes a pixel only half plain.
PLAIN = 1.5
# Times the background's detail, in energy, beyond which a frame's detail is something new.
NEW = 4.0
# Times the detail of a frame, in energy, beyond which the background has an edge that is gone.
FADED = 6.0
# Correlation at which a frame shows the same edge as the background.
SAME_EDGE = 0.6
# Energy of an edge, as a share of a change's square, from which the edge could account for it.
EDGE = 0.02


class Texture(NamedTuple):
    """A background's detail, its local energy, that of its noise, and the noise of its colour."""

    detail: Array
    energy: Array
    noise: Array
    tint: Array


class Likeness(NamedTuple):
    """How some pixels of a frame compare with the background, one value each."""

    correlation: Array  # of the detail around it
    textured: Array  # 0 to 1: how far the background's detail stands out from its noise
    plain: Array  # 0 to 1: low where the frame has detail that the background lacks
    old_edge: Array  # whether the change ends at an edge of the background's, and not the frame's
    untinted: Array  # 0 to 1: whether light could have changed the colour so
    depth: Array  # the number of its change in brightness


def detail_of(brightness: Array) -> Array:
    """Return what is left of a plane without its surroundings."""
    return brightness - mean(brightness, 1)


def energy_of(values: Array) -> Array:
    """Return the mean over the few pixels on which texture is compared."""
    return mean(values, 1)


def compare(rest: Array, contrast: Array, texture: Texture, pixels: Array) -> Likeness:
    """Measure frames that differ from the background by ``rest``, at some flat indices."""
    seen = detail_of(rest[0]) + contrast * texture.detail
    own, shared = (energy_of(seen * other).take(pixels) for other in (seen, texture.detail))
    places = pixels - pixels // texture.detail.size * texture.detail.size
    known, noise, tinting = (plane.take(places) for plane in texture[1:])
    brightness, blue, red = (plane.take(pixels) for plane in rest)
    allowed = NOISY * tinting + TINT * np.abs(brightness)
    colour = blue * blue + red * red
    tint = np.sqrt(colour) / allowed
    # Light changes the strength of a texture only so much. A faint trace of it counts for little.
    norm = np.sqrt(np.maximum(own, known / FADED) * np.maximum(known, own / NEW) + 1e-12)
    correlation = shared / norm
    return Likeness(
        correlation,
        known / (known + noise),
        (known + noise) / (own + known + noise),
        (known > EDGE * (brightness**2 + 4 * colour))
        & ((known > FADED * (own + noise)) | (correlation > SAME_EDGE)),
        np.clip(2 - tint, 0, 1),
        np.clip(brightness / STEP + DEPTHS / 2, 0, DEPTHS - 1).astype(np.intp),
    )


def votes(likeness: Likeness, voting: Array) -> Array:
    """Return for each depth the weighted sum of the correlations, and that of the weights."""
    say = voting * likeness.plain * likeness.textured * likeness.untinted
    sums = say * likeness.correlation, say
    return np.array([np.bincount(likeness.depth, one, DEPTHS) for one in sums])


def tally(mean_votes: Array) -> Array:
    """Turn a frame's usual votes into the share of the texture that stays at each depth."""
    found, possible = (np.convolve(row, [0.5, 1, 0.5], "same") for row in mean_votes)
    return (found / (possible + QUORUM)).astype(np.float32)


def only_light(likeness: Likeness, kept_by_depth: Array) -> Array:
    """Return how likely each pixel's change is one of light, from 0 to 1."""
    kept = kept_by_depth.take(likeness.depth)
    kept += (likeness.correlation - kept) * likeness.textured * OWN
    kept = np.maximum(kept, likeness.correlation * likeness.textured - ALONE)
    soft = (likeness.depth < DEPTHS // 2) & (likeness.depth >= DEPTHS // 2 - SOFT)
    kept = np.maximum(kept, soft * likeness.plain * (1 - likeness.textured) * PLAIN)
    return np.clip((kept - KEPT) / DOUBT + 0.5, 0, 1) * likeness.untinted
