"""Find the things in a picture by their edges, which samples of another time lack.

Light multiplies what it falls on, so the steps in a logarithm are nearly the same at any hour. The
picture's steps that a sample lacks are added up again into a layer (Poisson's equation). A thing
stands out of that layer as a plateau, and the sample's own light and passers-by are not in it.
"""

from functools import lru_cache

import numpy as np

from daskbgi.core.filters import dilate
from daskbgi.core.frames import Array
from daskbgi.core.regions import regions, rims

PEDESTAL = 12  # levels added before a logarithm, so that noise in the dark makes no edges
LOGS = np.log(np.arange(256, dtype=np.float32) + PEDESTAL)
NOISE = 0.02  # logarithm of a step from pixel to pixel that noise makes
OWN = 0.4  # share of a changed step by which the picture's has to be the larger to count in full
REACH = 100.0  # pixels over which the layer fades, so that an edge that is not closed leaves little
HEIGHTS = (0.06, 0.1, 0.16, 0.26, 0.42, 0.68, 1.1)  # logarithms at which plateaus are cut out
FAINT = 0.04  # logarithm of an edge that counts half
STEEP = 0.6  # share of a plateau's height at which an edge of it counts half
CLOSED = 0.1  # share of a thing's outline that has to be gone, after all that speaks against it
CHANCE = 10.0  # pixels of outline that light alone takes from a small region
CUT_OFF = 0.5  # what a pixel of the picture's own edge counts against a region, as it shows nothing
STOOD = 0.45  # share of the samples in which a thing of the median has all of its outline
LONE = 0.3  # share of a loss that is doubted if only the first or the last sample has it
RAGGED = 0.2  # share of the outline that is asked for each logarithm by which it exceeds a square's
UNEVEN = 0.12  # likewise for the misfit around a region, against its height: a crowd went with it
TRACE = 0.6  # correlation with a thing's outline that the ground under it may have
HIDDEN = 5.0  # times a sample's usual change from which a passer-by hides a region's surroundings
FAR = 0.3  # likewise for the change of light, as twilight flattens what the sun had outlined


def absences(picture: Array, samples: Array) -> Array:
    """Return how surely each sample lacks a thing that the picture has at each pixel.

    ``picture`` (3, rows, columns) and ``samples`` (samples, 3, rows, columns) are uint8, and
    the samples are in time order. The result is (samples, rows, columns), and 0 away from things.
    """
    picture, samples = LOGS.take(picture), LOGS.take(samples)
    steps = [np.diff(picture, axis=axis) for axis in (1, 2)]
    sizes = list(map(_size, steps))
    found = np.zeros((len(samples), *picture.shape[1:]), np.float32)
    for number, sample in enumerate(samples):
        layer = _layer(steps, sizes, sample)
        # Windows and wheels leave holes in a vehicle, and thin lines are edges that moved a little.
        layer = dilate(-dilate(dilate(-dilate(np.pad(layer, 2)))))[2:-2, 2:-2]
        for height in HEIGHTS:
            if (plateaus := layer > height).any() and not plateaus.all():
                _add_things(found, plateaus, layer, picture, samples, number)
    return found


def _size(colours: Array) -> Array:
    """Return the length of the vectors along the first axis."""
    return np.sqrt(np.einsum("c...,c...->...", colours, colours))


def _layer(steps: list[Array], sizes: list[Array], sample: Array) -> Array:
    """Return the height (rows, columns) that the steps which a sample lacks add up to."""
    sources = np.zeros_like(sample)
    for axis, own, strength in zip((1, 2), steps, sizes, strict=True):
        other = np.diff(sample, axis=axis)
        lost = own - other
        lost *= ((strength - _size(other) - NOISE) / (OWN * (_size(lost) + NOISE))).clip(0, 1)
        sources.swapaxes(1, axis)[:, 1:] += lost.swapaxes(1, axis)
        sources.swapaxes(1, axis)[:, :-1] -= lost.swapaxes(1, axis)
    (down, low), (across, wide) = map(_cosines, sample.shape[1:])
    return _size(down.T @ (down @ sources @ across.T / (low[:, None] + wide + REACH**-2)) @ across)


@lru_cache(8)
def _cosines(length: int) -> tuple[Array, Array]:
    """Return the cosine transform as a matrix, and by how much a second difference scales each."""
    angles = np.pi * np.arange(length) / length
    waves = np.cos(np.outer(angles, np.arange(length) + 0.5))
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    return waves.astype(np.float32), (2 - 2 * np.cos(angles)).astype(np.float32)


def _add_things(
    found: Array, plateaus: Array, layer: Array, picture: Array, samples: Array, number: int
) -> None:
    """Judge the plateaus of one sample's layer by their outlines, and add those that pass."""
    numbers, (last, inside, outside) = regions(plateaus), rims(plateaus)
    owners = numbers.take(last)
    lengths = np.bincount(owners)
    ours, theirs = picture.reshape(3, -1), samples.reshape(len(samples), 3, -1)
    heights, edges = layer.take(inside), ours.take(inside, 1) - ours.take(outside, 1)
    scale = np.square(_size(edges)) + np.square(STEEP * heights) + FAINT**2

    def gone(some: Array, rim: Array | slice) -> Array:
        """Return the share of the edge that is gone at some places of the rims."""
        kept = some.take(inside[rim], -1) - some.take(outside[rim], -1)
        return (((edges[:, rim] - kept) * edges[:, rim]).sum(axis=-2) / scale[rim]).clip(-1, 1)

    lost = np.bincount(owners, gone(theirs[number], slice(None)))
    # Nearly all regions fail on their own sample, which spares a look at the others.
    for region in np.flatnonzero(lost > (CLOSED + RAGGED) * lengths + CHANCE / 2):
        rim, area = np.flatnonzero(owners == region), numbers == region
        losses = gone(theirs, rim).mean(axis=1)
        # A loss in one sample between others is more likely a passer-by before a fixture.
        backed = np.pad(losses, 1)[[number, number + 2]].max()
        change = ours.take(outside[rim], 1) - theirs[number].take(outside[rim], 1)
        usual = np.median(_size(picture[:, ::4, ::4] - samples[number, :, ::4, ::4]))
        if np.median(_size(change)) > HIDDEN * usual + FAINT:
            continue
        misfit = _size(change - change.mean(axis=1, keepdims=True)).mean() / heights[rim].mean()
        kept = theirs[number].take(inside[rim], 1) - theirs[number].take(outside[rim], 1)
        # Haze leaves a fixture's whole outline, only fainter. The ground's texture is unrelated.
        alike = np.vdot(kept, edges[:, rim]) / (
            np.linalg.norm(kept) * np.linalg.norm(edges[:, rim]) + FAINT
        )
        share = (
            losses[number]
            - max(alike - TRACE, 0) / (1 - TRACE)
            - max(np.sort(losses)[int(STOOD * len(losses))], 0)
            - (LONE if number in (0, len(losses) - 1) else 1) * max(losses[number] - backed, 0)
            - RAGGED * max(np.log(len(rim) ** 2 / (16 * np.count_nonzero(area))), 0)
            - UNEVEN * (np.log(misfit + 0.05) + 1)
            - FAR * _size(change).mean()
        )
        cut_off = area[[0, -1]].sum() + area[:, [0, -1]].sum()
        if (merit := (share - CLOSED) * len(rim) - CHANCE - CUT_OFF * cut_off) > 0:
            found[:, area] += merit * losses[:, None]
