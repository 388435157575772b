"""Refine the maps of a hand-held camera with perspective.

Turning a camera moves the corners of a picture further than its middle. Small patches of each
registered sample are located in a reference sample by phase correlation (Kuglin and Hines, 1975),
and a robust fit joins what they say in a homography.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from daskbgi.core.frames import Array
from daskbgi.scene.cells import spread
from daskbgi.scene.registration.warping import (
    IDENTITY,
    distance,
    farthest,
    project,
    square,
    warp,
)
from daskbgi.scene.scene import Scene

PATCH = 16  # preview pixels: it finds what lies up to a quarter of this away
ACROSS = 24  # patches in a row at most, and rows of them: plenty for eight unknowns
COHERENT = 0.35  # height of the correlation peak, which unrelated patches rarely reach
FEWEST = 16  # patches that agree on a map, twice its unknowns
AGREED = 0.4  # share of the located patches that agree, if they show one rigid scene
CLOSE = 0.4  # pixels within which a patch agrees with a map
SURE = 3.0  # standard errors by which a map has to move some corner
HANDFUL = 20  # photos: the middle of more is known better than any one of them shows it
STEPS = 4  # refinements at most; a map that starts near needs one
SLIGHT = 0.1  # pixels by which it has to, to be worth resampling


class Offsets(NamedTuple):
    """Where patches of the reference lie in each registered sample."""

    centres: Array  # (patches, 2), as row and column
    shifts: Array  # (samples, patches, 2), NaN where a patch was not found


def references_of(scene: Scene, shape: tuple[int, ...]) -> Array:
    """Return for each sample the one that it is aligned to: the most central of its state."""
    assert scene.warps is not None and scene.matched is not None
    away = distance(scene.warps[:, :2], IDENTITY, shape)
    shown, references = scene.matched.sum(axis=1), np.arange(len(away))
    for state in range(scene.states.max() + 1):
        own = np.flatnonzero(scene.states == state)
        clear = own[shown[own] >= 0.8 * np.median(shown[own])]
        references[own] = clear[np.lexsort((-shown[clear], away[clear]))[0]]
    return references


def from_photo(warps: Array, reference: int, shape: tuple[int, ...]) -> Array:
    """Restate the maps of a few photos as seen from one, if it is as central as they can tell.

    The middle of several affine maps is a view that is slightly stretched. A photo's own is not.
    """
    away = distance(warps[:, :2], IDENTITY, shape)
    central = away[reference] < np.linalg.norm(away) / len(away)
    if len(warps) > HANDFUL or not central or not away[reference]:
        return warps
    return seen_from(warps, reference)


def seen_from(warps: Array, number: int) -> Array:
    """Restate maps so that the common view is that of one sample: (samples, 3, 3)."""
    warps = square(warps) @ np.linalg.inv(square(warps[number]))
    warps[number] = np.eye(3)
    return warps / warps[:, 2:, 2:]


def refine_on_previews(previews: Array, warps: Array, references: Array) -> Array:
    """Return maps (samples, 3, 3) refined on uint8 previews (samples, 3, rows, columns)."""
    warps = square(warps).copy()
    for number in np.unique(references):
        reference = Reference(previews[number, 1], warps[number])
        for other in np.flatnonzero(references == number).tolist():
            if other != number:
                warps[other] = reference.refined(previews[other, 1], warps[other])
    return warps


class Reference:
    """One plane of a preview, registered and prepared for locating others in it."""

    def __init__(self, plane: Array, matrix: Array) -> None:
        self.shape, self.tops = plane.shape, starts(len(plane), PATCH)
        self.picture = warp(plane, matrix, self.shape)
        self.centres = centres_of(self.tops, self.shape[1], PATCH)
        self.patches = patches_of(self.picture, self.tops, PATCH)

    def shifts(self, plane: Array, matrix: Array) -> Array:
        """Return how far off each patch of a sample lies under a map."""
        return locate(patches_of(warp(plane, matrix, self.shape), self.tops, PATCH), self.patches)

    def refined(self, plane: Array, matrix: Array) -> Array:
        """Return a better map. What lies far off is found once the rest has brought it near."""
        for _ in range(STEPS):
            step = correction(self.centres, self.shifts(plane, matrix), self.shape)
            matrix = matrix @ step
            if farthest(step[None], self.shape).max() < 1:
                break
        return matrix


def starts(length: int, patch: int) -> Array:
    """Return where patches start along a side, overlapping by half at most."""
    count = min(ACROSS, 2 * length // patch - 1)
    return spread(length - patch + 1, count)


def centres_of(tops: Array, columns: int, patch: int) -> Array:
    """Return the centres (patches, 2) of what :func:`patches_of` cuts."""
    return np.array([(top, left) for top in tops for left in starts(columns, patch)]) + patch / 2


def patches_of(plane: Array, tops: Array, patch: int) -> Array:
    """Cut rows of patches from (rows, columns), and return their spectra."""
    windows = sliding_window_view(plane, (patch, patch))
    cut = windows[np.ix_(tops, starts(plane.shape[1], patch))].reshape(-1, patch, patch)
    taper = np.hanning(patch + 2)[1:-1].astype(np.float32)
    cut = cut - cut.mean(axis=(1, 2), keepdims=True, dtype=np.float32)
    return np.fft.rfft2(cut * np.outer(taper, taper), norm="ortho")


def locate(patches: Array, wanted: Array) -> Array:
    """Return how far each of ``wanted`` has moved in ``patches``, or NaN: (patches, 2)."""
    cross, side = patches * wanted.conj(), patches.shape[1]
    power = np.abs(cross)
    # Flattening the spectrum halfway sharpens the peak, and still lets noise count for little.
    cross /= np.sqrt(power) + 1e-3 / side
    scores = np.fft.irfft2(cross, (side, side))
    energies = (np.fft.irfft(np.abs(one).mean(axis=1), side)[:, 0] for one in (patches, wanted))
    most = np.sqrt(np.prod(list(energies), axis=0))
    every = np.arange(len(scores))
    peak = np.array(np.divmod(scores.reshape(len(scores), -1).argmax(axis=1), side))
    top, shifts = scores[every, *peak], ((peak + side // 2) % side - side // 2).astype(float)
    for axis, unit in enumerate(np.eye(2, dtype=int)[..., None]):
        before, after = (scores[every, *((peak + way * unit) % side)] for way in (-1, 1))
        # The peak is near a bell, so its logarithm is near a parabola.
        before, after = (np.log(np.maximum(one / (top + 1e-9), 0.02)) for one in (before, after))
        shifts[axis] += (before - after) / (2 * (before + after) - 1e-9)
    found = (top > COHERENT * most + 1e-3) & (np.abs(shifts).max(axis=0) < side / 3)
    return np.where(found, shifts, np.nan).T


def correction(centres: Array, shifts: Array, shape: tuple[int, ...]) -> Array:
    """Return the map (3, 3) that moves ``centres`` by ``shifts``, or if unclear the identity."""
    found = np.isfinite(shifts[:, 0])
    if found.sum() < FEWEST:
        return np.eye(3)
    half = max(shape) / 2
    frame = np.array([[1, 0, -shape[0] / 2], [0, 1, -shape[1] / 2], [0, 0, half]]) / half
    places = project(frame, np.c_[centres[found], np.ones(found.sum())].T)
    design, targets = _design(places, places + shifts[found].T / half), shifts[found].T
    missed = np.hypot(*(targets - np.median(targets, axis=1, keepdims=True)))
    # The tolerance narrows step by step, so that passers-by and parallax lose their say.
    for tolerance in np.geomspace(max(2 * np.median(missed), CLOSE), CLOSE, 8):
        weighted = design * (1 / (1 + np.square(missed / tolerance)) ** 2)[:, None]
        inverse = np.linalg.inv(np.einsum("dpu,dpv->uv", weighted, design) + 1e-9 * np.eye(8))
        terms = inverse @ np.einsum("dpu,dp->u", weighted, targets)
        missed = np.hypot(*(targets - design @ terms))
    agree = missed < 2 * CLOSE
    if agree.sum() < max(FEWEST, AGREED * len(agree)):
        return np.eye(3)
    corners = np.array([[-1, -1, 1, 1], [-1, 1, -1, 1]]) * np.c_[shape[:2]].T / 2 / half
    at_corners = _design(corners, corners)
    variances = np.einsum("dpu,uv,dpv->p", at_corners, inverse, at_corners)
    error = np.sqrt(variances.max() * np.square(missed[agree]).mean() / 2)
    if np.hypot(*(at_corners @ terms)).max() < max(SURE * error, SLIGHT):
        return np.eye(3)
    return np.linalg.inv(frame) @ (np.eye(3) + np.r_[terms / half, 0].reshape(3, 3)) @ frame


def _design(places: Array, moved: Array) -> Array:
    """Return how the eight entries of a map less the identity move each place: (2, places, 8)."""
    design = np.zeros((2, places.shape[1], 8))
    design[0, :, :3] = design[1, :, 3:6] = np.c_[places.T, np.ones(places.shape[1])]
    design[..., 6:] = -moved[..., None] * places.T
    return design
