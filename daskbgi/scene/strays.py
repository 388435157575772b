"""Finding the photos that were turned too far for a survey, which searches only for shifts."""

from dataclasses import replace

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.scene.registration.borders import register
from daskbgi.scene.registration.perspective import CLOSE, FEWEST, HANDFUL, Reference, seen_from
from daskbgi.scene.registration.warping import distance, shifted, square, warp
from daskbgi.scene.scene import Scene
from daskbgi.scene.survey import survey

ROLLS = range(-12, 13, 2)  # degrees between two photos that are tried; one off still correlates
TRIED = 3  # best correlations that are refined
POOR = 0.25  # share of the cells or patches that match, below which a photo may be misplaced
BETTER = 2.0  # times as many patches that a new map must match
ZONES = 4  # a side: scenery matches in over half of them, and a passing thing does not


def has_strays(scene: Scene) -> bool:
    """Tell whether these are a few samples, of which some match the rest poorly."""
    few = 1 < len(scene.states) <= HANDFUL
    return few and scene.matched is not None and bool((scene.matched.mean(axis=1) < POOR).any())


def gather(previews: Array, scene: Scene, times: Array, factor: int) -> Scene:
    """Return a new scene if some of its samples can be placed far better, and else the same."""
    assert scene.matched is not None
    count, shape = len(previews), previews.shape[2:]
    warps = np.tile(np.eye(3), (count, 1, 1)) if scene.warps is None else square(scene.warps).copy()
    kept = np.flatnonzero(scene.states >= 0)
    first = kept[scene.matched[kept].sum(axis=1).argmax()]
    waiting, anchors, moved = set(kept) - {first}, [first], False
    # A photo that has too little in common with the first may be reached through another.
    while waiting and anchors:
        anchor = anchors.pop(0)
        reference = Reference(previews[anchor, 1], warps[anchor])
        for number in sorted(waiting):
            matrix = _placed(reference, previews[number, 1], warps[number])
            if matrix is not None:
                moved |= not np.array_equal(matrix, warps[number])
                warps[number] = matrix
                waiting.remove(number)
                anchors += [number] * bool(anchor == first and len(anchors) < TRIED)
    if not moved:
        return scene
    placed = np.setdiff1d(kept, list(waiting))
    apart = distance(warps[placed, None, :2], warps[placed, :2], shape)
    warps = seen_from(warps, placed[apart.sum(axis=1).argmin()])
    # The light and what each photo shows were judged on pictures that did not line up.
    rough = replace(scene, warps=warps, gains=None, states=np.minimum(scene.states, 0))
    again = survey(register(previews, rough), times, factor)
    return replace(again, warps=warps)


def _placed(reference: Reference, plane: Array, matrix: Array) -> Array | None:
    """Return ``matrix`` if it holds, or a far better one, or None if the photo is found nowhere."""
    had = _matching(reference, plane, matrix)
    if had < POOR * len(reference.centres):
        found = [reference.refined(plane, start) for start in _starts(reference.picture, plane)]
        counts = [_matching(reference, plane, one) for one in found]
        if max(counts) > BETTER * had:
            return found[int(np.argmax(counts))]
    return matrix if had else None


def _matching(reference: Reference, plane: Array, matrix: Array) -> int:
    """Count the patches that lie in place, or return 0 if they are few or all in one part."""
    centres = reference.centres[np.hypot(*reference.shifts(plane, matrix).T) < 2 * CLOSE]
    zones = np.unique(centres * ZONES // reference.shape, axis=0)
    return len(centres) if len(centres) >= FEWEST and 2 * len(zones) > ZONES**2 else 0


def _starts(picture: Array, plane: Array) -> list[Array]:
    """Return the rolls and shifts under which a plane correlates best with a picture."""
    size = np.array(picture.shape)
    taper = np.sqrt(np.outer(*map(np.hanning, size)))
    wanted, trials = np.fft.rfft2((picture - picture.mean()) * taper).conj(), []
    for angle in np.radians(ROLLS):
        cos, sin = np.cos(angle), np.sin(angle)
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        roll = shifted(size / 2) @ turn @ shifted(-size / 2)
        cross = np.fft.rfft2((warp(plane, roll, picture.shape) - plane.mean()) * taper) * wanted
        # Flattening only the strong, coarse part leaves a peak that perspective does not split.
        power = np.abs(cross)
        scores = np.fft.irfft2(cross / (power + power.mean() + 1e-9), picture.shape)
        peak = np.array(np.unravel_index(scores.argmax(), scores.shape))
        trials.append((scores.max(), roll @ shifted((peak + size // 2) % size - size // 2)))
    return [start for _, start in sorted(trials, key=lambda trial: -trial[0])[:TRIED]]
