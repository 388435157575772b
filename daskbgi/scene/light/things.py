"""Find the things in a picture by what becomes of their outlines over time.

A thing's whole outline is there for a while, and then gone at once and without a trace. Light only
makes an outline fainter, or takes a part of it, and does so gradually.
"""

from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.regions import regions, rims
from daskbgi.scene.light.plateaus import colour, layers, plateaus, size

PEDESTAL = 12  # levels added before a logarithm, so that noise in the dark makes no edges
LOGS = np.log(np.arange(256, dtype=np.float32) + PEDESTAL)
FAINT = 0.04  # logarithm of an edge that counts half
STEEP = 0.6  # share of a plateau's height at which an edge of it counts half
CLOSED = 0.25  # share of its outline that a region has to lose to be judged at all
CHANCE = 6.0  # pixels of outline that it has to lose beyond that
TRACE = 0.3  # correlation with a thing's outline that the ground under it may have
LONE = 0.7  # share of a loss that is believed if only the first or the last sample has it
FAR = 0.6  # logarithm of a change of light around a region at which its loss counts half
STOOD = 0.45  # share of the samples in which a thing of the median has its outline in full
STEADY = 0.2  # share in which that outline also runs exactly as the median's does
BLANK = 0.05  # logarithm of a step under which a sample shows no detail
LONG = 90  # pixels of outline beyond which a region is no more likely to be a thing

# The log odds that a region is a thing are these weights times its clues, added to the prior. They
# come from a logistic regression on real days with pasted and real things, and on generated days.
PRIOR = 9.7
WEIGHTS = {
    "gone": 13.4,  # share of the outline that two samples in a row have lost, and not to twilight
    "sudden": 3.4,  # share of it that goes or comes from one sample to the next
    "wavering": -21.5,  # by how much it varies in the half of the samples that keep it best
    "trace": -4.5,  # logarithm of how exactly it is left where it is lost, as in haze or at dusk
    "unlike": 13.8,  # how little all samples correlate with it
    "weaker": -9.0,  # by how much it is weaker even in the samples that should have it
    "turned": -15.7,  # by how much it differs there
    "small": -73.5,  # one over the root of its length, as chance closes short outlines
    "ragged": -3.9,  # logarithm by which it is longer than a square's
    "cut off": -12.3,  # the picture's own edge, which shows nothing, against that length
    "veiled": -20.2,  # share of the detail around it that is blank, as behind a cloud or a van
    "covered": -23.4,  # logarithm by which the colour around it has changed too
    "tinted": -4.7,  # share of the plateau that is only colour, as sky and water change theirs
}


class Outlines(NamedTuple):
    """The regions that one sample lacks, and their outlines one after another."""

    areas: Array  # bool (regions, rows, columns)
    starts: Array  # (regions,): where each one's outline starts
    inside: Array  # flat indices of the pixels on either side
    outside: Array
    scale: Array  # the square of an edge that would be whole there


def absences(picture: Array, samples: Array) -> Array:
    """Return how surely each sample lacks a thing that the picture has at each pixel.

    ``picture`` (3, rows, columns) and ``samples`` (samples, 3, rows, columns) are uint8, and
    the samples are in time order. The result is (samples, rows, columns), and 0 away from things.
    """
    picture, samples = LOGS.take(picture), LOGS.take(samples)
    found = np.zeros((len(samples), *picture.shape[1:]), np.float32)
    # An absence has to last for two samples or to the end, so every other one finds it.
    some = sorted({*range(0, len(samples), 2), len(samples) - 1})
    for number, layer in zip(some, layers(picture, (samples[n] for n in some)), strict=True):
        if outlines := _lacked(picture, samples[number], layer):
            odds, losses = _judged(outlines, picture, samples, number, layer)
            for one in np.flatnonzero(odds > 0):
                found[:, outlines.areas[one]] += odds[one] * losses[:, one, None]
    return found


def _at(pictures: Array, places: Array) -> Array:
    return pictures.reshape(*pictures.shape[:-2], -1).take(places, -1, mode="clip")


def _steps(picture: Array, places: Array) -> Array:
    """Return the size of the steps across some pixels."""
    ahead, behind = (_at(picture, places + way * np.c_[[1, picture.shape[2]]]) for way in (1, -1))
    return size((ahead - behind).reshape(-1, len(places)))


def _lacked(picture: Array, sample: Array, layer: Array) -> Outlines | None:
    """Return the plateaus that lose enough in one sample to be looked at in the others, if any."""
    masks = plateaus(layer)
    numbers, (last, inside, outside) = regions(masks), rims(masks)
    owners = numbers.take(last)
    edges, kept = (_at(one, inside) - _at(one, outside) for one in (picture, sample))
    scale = np.square(size(edges)) + np.square(STEEP * size(layer)).take(inside) + FAINT**2
    lost = (np.einsum("cp,cp->p", edges - kept, edges) / scale).clip(-1, 1)
    rim = np.flatnonzero((np.bincount(owners, lost - CLOSED) > CHANCE)[owners])
    if not len(rim):
        return None
    rim = rim[np.argsort(owners[rim], kind="stable")]
    names, starts = np.unique(owners[rim], return_index=True)
    homes = last[rim[starts]] // layer[0].size
    areas = np.array([numbers[home] == name for home, name in zip(homes, names, strict=True)])
    return Outlines(areas, starts, inside[rim], outside[rim], scale[rim])


def _judged(
    outlines: Outlines, picture: Array, samples: Array, number: int, layer: Array
) -> tuple[Array, Array]:
    """Return each region's log odds, and the share of its outline that each sample has lost."""
    areas, starts, inside, outside, scale = outlines
    count, lengths = len(samples), np.diff(starts, append=len(scale))

    def mean(values: Array) -> Array:
        return np.add.reduceat(values, starts, axis=-1) / lengths

    edges, kept = (_at(one, inside) - _at(one, outside) for one in (picture, samples))
    own, other = np.square(size(edges)), np.einsum("scp,scp->sp", kept, kept)
    both = np.einsum("scp,cp->sp", kept, edges)
    # A sign that is lit at dusk has its outline reversed, and has not lost it.
    losses = mean(((own - np.abs(both)) / scale).clip(-1, 1))
    alike = mean(both) / (np.sqrt(mean(own) * mean(other)) + FAINT / lengths)
    weaker = mean((own - other) / (own + other + 2 * FAINT**2))
    turned = 1 - mean(both / (np.sqrt(own * other) + 2 * FAINT**2))
    changes = (_at(picture, outside) - _at(samples, outside)).swapaxes(0, 1)
    seen = losses / (1 + np.square(mean(size(changes)) / FAR))
    cast = np.median((picture - samples[number])[:, ::4, ::4], axis=(1, 2))[:, None]
    around, left = (_steps(one, outside) for one in (picture, samples[number]))
    # A loss in one sample between others is more likely a passer-by before a fixture.
    ends = LONE * seen[[0, -1]] + (1 - LONE) * seen[[1 % count, -2 % count]]
    beyond = (alike[[0, -1]] + alike[[1 % count, -2 % count]]) / 2
    beside = np.vstack([beyond[0], alike, beyond[1]])[[number, number + 2]]
    faintest = np.maximum(alike[number], beside.min(axis=0))
    sides = areas[:, [0, -1]].sum(axis=(1, 2)) + areas[:, :, [0, -1]].sum(axis=(1, 2))
    heights, sizes = _at(layer, inside), np.array(list(map(np.count_nonzero, areas)))
    change, tint = changes[:, number], mean(colour(heights))
    clues = {
        "gone": np.vstack([np.minimum(seen[1:], seen[:-1]), ends]).max(axis=0),
        "sudden": np.abs(np.diff(losses, axis=0)).max(axis=0, initial=0),
        "wavering": np.sort(np.abs(losses), axis=0)[: max(count // 2, 1)].mean(axis=0),
        "trace": np.log((1 - TRACE) / (1.01 - faintest)).clip(0),
        "unlike": 1 - alike.mean(axis=0),
        "weaker": np.sort(weaker, axis=0)[int(STOOD * count)],
        "turned": np.sort(turned, axis=0)[int(STEADY * count)],
        "small": np.minimum(lengths, LONG) ** -0.5,
        "ragged": np.maximum(np.log(lengths**2 / (16 * sizes)), 0),
        "cut off": sides / lengths,
        "veiled": mean((around - left) / (around + left + 2 * FAINT) / (1 + (left / BLANK) ** 2)),
        "covered": mean(np.minimum(colour(change), colour(change - cast))) / (1 + tint),
        "tinted": tint / mean(size(heights)),
    }
    return PRIOR + np.sum([WEIGHTS[name] * clue for name, clue in clues.items()], axis=0), losses
