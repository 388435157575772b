"""Measure how a picture has moved against a template, to a few hundredths of a pixel.

Cross-correlation finds the whole pixels. Then each cell that matches measures the rest, as in
Lucas and Kanade (1981) with a gain of its own, and a robust fit joins the cells in one map.
"""

from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.scene.cells import CELL, FAINT, MATCH, OVERLAY, cut, grid, strength
from daskbgi.scene.registration.warping import IDENTITY, distance, warp_each

STILL = 0.06  # pixels: half a pixel at 1080p, which resampling would not improve
FEWEST = 6  # matching cells: fewer can be chance
CORNER = 0.3  # weakest slope over strongest, in a cell that fixes both directions
TURN = 0.12  # pixels at the corners: less rotation or shear is not worth the slower warp
SURE = 4.0  # standard errors that a movement has to exceed
VETO = 0.15  # cells that stayed, for each that moved, at which it was not the camera that moved
STEPS = 8  # refinements at most; a plain shift needs two or three


class Reading(NamedTuple):
    """What each cell of some samples says, as (samples, cells, ...)."""

    likeness: Array  # correlation with the template
    offsets: Array  # the displacement, in the two directions and units of Template.design
    weights: Array  # inverse variance of the offsets, up to a factor; 0 without a match


class Alignment(NamedTuple):
    """The map from a template to a sample, and the cells that match under it."""

    matrix: Array
    matched: Array


class Template:
    """The detail of a view, float32 (rows, columns), prepared for measuring samples against."""

    def __init__(self, picture: Array) -> None:
        self.picture = picture
        self._spectra: dict[tuple[int, ...], Array] = {}
        self.shape = rows, columns = picture.shape
        self.grid = grid(rows, columns)
        terms = cut(np.stack([picture, _slope(picture), _slope(picture.T).T]))
        self.textured = strength(terms[:, 0]) > FAINT
        basis, factors = np.linalg.qr(terms.swapaxes(1, 2))
        length = np.where(self.textured, factors[:, 0, 0], np.inf)[:, None, None]
        self.basis = basis * np.sign(length) * self.textured[:, None, None]
        slopes = factors[:, 1:, 1:] / np.abs(length) * np.sign(length)
        area = np.abs(slopes[:, 0, 0] * slopes[:, 1, 1])
        self.corners = area > CORNER / (1 + CORNER**2) * np.square(slopes).sum(axis=(1, 2))
        # A burnt-in clock is sharp and never moves, so its rows decide only if nothing else does.
        self.say = np.where(self.grid.inner, 1, 0.02).astype(np.float32)
        # Unknowns are the entries of a map less the identity, about the centre, in corner pixels.
        self.frame = np.array([[2 / rows, 0, -1], [0, 2 / columns, -1], [0, 0, 1]])
        places = np.c_[self.grid.centres, np.ones(len(slopes))] @ self.frame.T
        self.design = (slopes[..., None] * places[:, None, None]).reshape(-1, 6)

    def read(self, cells: Array) -> Reading:
        """Compare samples, cut into (cells, samples, pixels), with the template where they lie."""
        size = strength(cells).T
        parts = (cells @ self.basis).swapaxes(0, 1)
        parts *= ((size > FAINT / 4) / (CELL * np.maximum(size, 1e-6)))[..., None]
        likeness = parts[..., 0]
        explained = np.einsum("scp,scp->sc", parts, parts)
        usable = (likeness > 0.5) & (explained > MATCH**2)
        offsets = parts[..., 1:] / -np.maximum(likeness, 0.5)[..., None]
        return Reading(likeness, offsets, usable * self.say * likeness**2 / (1.05 - explained))

    def fit(self, reading: Reading, start: Array = IDENTITY) -> tuple[Array, Array]:
        """Return each sample's map and its standard error in pixels, read through ``start``."""
        known = ((start - IDENTITY) @ np.linalg.inv(self.frame)).reshape(-1, 6) @ self.design.T
        offsets = reading.offsets.reshape(len(reading.offsets), -1)
        shift, shift_error, shift_misfit = _regress(
            self.design[:, 2::3], offsets, known, reading.weights
        )
        full, error, misfit = _regress(self.design, offsets, known, reading.weights)
        maps = np.tile(IDENTITY, (len(shift), 1, 1))
        maps[:, :, 2] = shift
        full = full.reshape(-1, 2, 3)
        turn = np.sqrt(np.square(full[..., :2]).sum(axis=(1, 2)))
        turned = (turn > np.maximum(TURN, SURE * error)) & (misfit < 0.75 * shift_misfit)
        turned &= self.grid.cover(reading.weights > 0) > 0.4
        maps[turned] = IDENTITY + full[turned] @ self.frame
        return maps, np.where(turned, error, shift_error)

    def align(self, picture: Array, reach: float) -> Alignment | None:
        """Find where a sample's detail lies, up to ``reach`` of its size away; None if nowhere.

        The map is the exact identity unless the scenery as a whole has clearly moved.
        """
        return self.align_all(picture[None], reach)[0]

    def align_all(self, pictures: Array, reach: float) -> list[Alignment | None]:
        """Align (samples, rows, columns). Many take little longer to measure than one."""
        if not len(pictures):
            return []
        resting = self.read(cut(pictures)).likeness
        best = [Alignment(IDENTITY, stayed) for stayed in resting > MATCH]
        left = np.arange(len(pictures))
        for starts in self.peaks(pictures, reach):
            maps, errors, likeness = self._refine(pictures[left], starts[left])
            moved = distance(maps, IDENTITY, self.shape)
            still = moved < np.maximum(STILL, SURE * errors)
            believed = ~still & self._improves(likeness, resting[left], moved)
            for number in np.flatnonzero(believed):
                best[left[number]] = Alignment(maps[number], likeness[number] > MATCH)
            if not len(left := left[~still & ~believed]):
                break
        return [one if self.shows(one.matched) else None for one in best]

    def _improves(self, likeness: Array, resting: Array, moved: Array) -> Array:
        """Tell for which samples a map fits the scenery as a whole better than none does."""
        misfit, resting_misfit = 1.002 - likeness, 1.002 - resting
        matched, stayed = likeness > MATCH, resting > MATCH
        pro = np.sum(matched & (misfit < resting_misfit), axis=1)
        contra = np.sum(stayed & self.grid.inner & (2 * resting_misfit < misfit), axis=1)
        enough = (moved < 1) | (np.sum(matched & self.corners & ~stayed, axis=1) >= FEWEST)
        # A large object that creeps improves its own zones, and spoils the others.
        votes = np.log(resting_misfit / misfit) * (matched | stayed) * self.grid.inner
        zones = votes @ self.grid.zones
        spread = 4 * np.sum(zones < -0.5, axis=1) < np.sum(zones > 0, axis=1)
        return enough & (contra < VETO * pro) & spread

    def shows(self, matched: Array) -> Array:
        """Tell whether matched cells, bool (..., cells), are more than chance and a clock give."""
        telling = self.corners & self.grid.inner
        return (matched & telling).sum(axis=-1) >= max(FEWEST / 2, 0.04 * telling.sum())

    def _refine(self, pictures: Array, starts: Array) -> tuple[Array, Array, Array]:
        """Return each sample's map, its standard error and the likeness of its cells."""
        maps, errors = starts.copy(), np.zeros(len(starts))
        likeness = np.zeros((len(starts), len(self.textured)), np.float32)
        left = np.arange(len(starts))
        for _ in range(STEPS):
            reading = self.read(cut(warp_each(pictures[left], maps[left], self.shape)))
            fitted, error = self.fit(reading, maps[left])
            enough = np.count_nonzero(reading.weights, axis=1) >= FEWEST
            step = distance(fitted, maps[left], self.shape)
            sound = enough & (step <= 2 * CELL)
            maps[left[sound]] = fitted[sound]
            errors[left], likeness[left] = np.where(enough, error, 0), reading.likeness
            if not len(left := left[sound & (step >= np.maximum(STILL / 2, error))]):
                break
        return maps, errors, likeness

    def peaks(self, pictures: Array, reach: float) -> Array:
        """Return the two whole-pixel shifts (2, samples, 2, 3) under which each correlates best."""
        limits = (np.array(self.shape) * reach).astype(int) + 1
        size = tuple(-(-(self.shape + limits) // 32) * 32)
        if size not in self._spectra:
            band = round(OVERLAY * self.shape[0])
            inner = np.tanh(self.picture)
            inner[:band] = inner[-band:] = 0
            self._spectra[size] = np.fft.rfft2(inner, size, norm="ortho").conj()
        # Without a norm, NumPy would compute in double precision, three times as slowly.
        cross = np.fft.rfft2(np.tanh(pictures), size, norm="ortho")
        cross *= self._spectra[size]
        # Flattening the spectrum keeps long straight lines, which fit anywhere, from deciding.
        power = np.abs(cross)
        cross *= 1 / (power + 0.3 * power.mean(axis=(1, 2), keepdims=True) + 1e-9)
        down, across = (np.arange(-limit, limit + 1) for limit in limits)
        scores = np.fft.irfft(np.fft.ifft(cross, axis=1)[:, down], size[1])[..., across]
        peaks = np.tile(IDENTITY, (2, len(pictures), 1, 1))
        for maps in peaks:
            row, column = np.divmod(scores.reshape(len(maps), -1).argmax(axis=1), len(across))
            maps[:, 0, 2], maps[:, 1, 2] = down[row], across[column]
            near = np.abs(down - maps[:, :1, 2]) <= 2, np.abs(across - maps[:, 1:, 2]) <= 2
            scores[near[0][:, :, None] & near[1][:, None]] = -np.inf
        return peaks


def _slope(picture: Array) -> Array:
    """Differentiate down the rows, with a five-point rule as the detail is fine."""
    slope = np.zeros_like(picture)
    slope[2:-2] = (8 * (picture[3:-1] - picture[1:-3]) - (picture[4:] - picture[:-4])) / 12
    return slope


def _regress(design: Array, offsets: Array, known: Array, weights: Array) -> tuple[Array, ...]:
    """Fit ``design @ x = offsets + known`` for each sample, with Cauchy weights against outliers.

    Returns x, the length of its standard error, and the variance of what is left.
    """
    unknowns = design.shape[1]
    design = design.astype(np.float32)
    products = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
    targets = offsets + known.astype(np.float32)
    weights = robust = weights.repeat(2, axis=1)
    for _ in range(3):
        normal = (robust @ products).reshape(-1, unknowns, unknowns) + 1e-3 * np.eye(unknowns)
        inverse = np.linalg.inv(normal)
        solution = (inverse @ ((robust * targets) @ design)[..., None])[..., 0]
        squares = np.square(targets - solution.astype(np.float32) @ design.T)
        count = np.count_nonzero(weights, axis=1)
        variance = (robust * squares).sum(axis=1) / np.maximum(count - unknowns, 1)
        robust = weights / (
            1 + weights * squares / (2 * variance[:, None] + 1e-4).astype(np.float32)
        )
    error = np.sqrt(np.abs(2 * variance * np.trace(inverse, axis1=1, axis2=2)))
    return solution, np.where(count >= 2 * FEWEST, error, np.inf), variance
