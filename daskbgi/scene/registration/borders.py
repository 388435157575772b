"""Filling the border that a moved sample lacks, from the samples that cover it.

Each sample borrows from the one nearest in time. So a border shows passers-by about as often as
the rest does, and a method need know nothing of it.
"""

from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array, to_bytes
from daskbgi.scene.cells import spread
from daskbgi.scene.registration.warping import Box, covered, farthest, shifted, square, warp_all
from daskbgi.scene.scene import Scene

LENDERS = 12  # samples of a state that lend: each is read a second time


class Loans(NamedTuple):
    """Who fills the borders of some samples."""

    lenders: Array  # their sample numbers, ascending
    order: Array  # (samples, turns): positions in ``lenders``, the first choice first, or -1
    gains: Array  # (samples, lenders, 3): what brings a lender's colours to a sample's exposure

    def of(self, keep: Array) -> "Loans":
        """Return the loans to some of the samples."""
        return Loans(self.lenders, self.order[keep], self.gains[keep])


def loans_of(scene: Scene) -> Loans:
    """Choose the lenders of a scene that has warps, among samples in the same light."""
    assert scene.warps is not None
    away = np.abs(square(scene.warps) - np.eye(3)).sum(axis=(1, 2))
    members = [np.flatnonzero(scene.states == state) for state in range(scene.states.max() + 1)]
    chosen = [np.r_[own[spread(len(own), LENDERS)], own[away[own].argmin()]] for own in members]
    lenders = np.unique(np.concatenate(chosen))
    apart = np.abs(np.arange(len(away))[:, None] - lenders).astype(float)
    apart[(scene.states[:, None] != scene.states[lenders]) | (apart == 0)] = np.inf
    order = np.argsort(apart, axis=1, kind="stable")[:, : LENDERS + 1]
    order[np.take_along_axis(apart, order, axis=1) == np.inf] = -1
    gains = np.ones((len(away), 3), np.float32) if scene.gains is None else scene.gains
    return Loans(lenders, order, gains[lenders] / gains[:, None])


def rim(reach: Array, size: tuple[int, ...], rows: range) -> list[Box]:
    """Return the boxes of some ``rows`` of a picture that lie within ``reach`` of its edges."""
    down, across = np.minimum(np.ceil(reach), np.floor_divide(size, 2)).astype(int).tolist()
    height, width = size
    boxes = []
    for top, bottom, left, columns in (
        (0, down, 0, width),
        (height - down, height, 0, width),
        (down, height - down, 0, across),
        (down, height - down, width - across, across),
    ):
        top, bottom = max(top, rows.start), min(bottom, rows.stop)
        if top < bottom and columns:
            boxes.append(Box(top - rows.start, left, bottom - top, columns))
    return boxes


def lend(
    planes: Array, shown: Array, lent: Array, lent_shown: Array, loans: Loans, zero: float = 0
) -> None:
    """Fill uint8 (samples, rows, columns) in place where ``shown`` is not set.

    ``lent`` and ``lent_shown`` are the same of the lenders. ``loans.gains`` is (samples, lenders),
    and scales the levels about ``zero``.
    """
    missing = ~shown
    for choices in loans.order.T:
        (needy,) = np.nonzero(missing.any(axis=(1, 2)) & (choices >= 0))
        if not len(needy):
            break
        lenders = choices[needy]
        levels, gains = lent[lenders], loans.gains[needy, lenders, None, None]
        if (gains != 1).any():
            levels = to_bytes((levels - np.float32(zero)) * gains + zero)
        taken = missing[needy] & lent_shown[lenders]
        planes[needy] = np.where(taken, levels, planes[needy])
        missing[needy] ^= taken


def register(previews: Array, scene: Scene) -> Array:
    """Align uint8 previews (samples, 3, rows, columns) to the common view, with whole borders."""
    if scene.warps is None:
        return previews
    aligned, size = warp_all(previews, scene.warps), previews.shape[2:]
    loans = loans_of(scene)
    for box in rim(farthest(scene.warps, size), size, range(size[0])):
        shown = covered(square(scene.warps) @ shifted(box[:2]), box[2:], size)
        for channel, planes in enumerate(aligned[..., *box.slices].swapaxes(0, 1)):
            own = loans._replace(gains=loans.gains[..., channel])
            lend(planes, shown, planes[loans.lenders], shown[loans.lenders], own)
    return aligned
