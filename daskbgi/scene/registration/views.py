"""Tell whether two pictures show the same view, in any light."""

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.preview import preview_factor, shrink
from daskbgi.scene.cells import CELL, FAINT, cut, detail, grid, strength, textured
from daskbgi.scene.registration.alignment import FEWEST, Template
from daskbgi.scene.registration.view_search import REACH, WIDE
from daskbgi.scene.registration.warping import IDENTITY, distance

REAIMED = 0.008  # share of the width by which a view has visibly moved
SLACK = 2.3  # pixels at full size that never count as a move
KINDRED = 3.0  # standard errors by which the edges of one view line up in any light


def same_view(image_a: Array, image_b: Array) -> bool | None:
    """Tell whether two backgrounds show the same view.

    Light, infrared, a parked van and a shift of two pixels make no difference. A move of about
    1% of the width does, and so does another size.

    Parameters
    ----------
    image_a, image_b
        uint8 RGB (rows, columns, 3).

    Returns
    -------
    bool or None
        None if one of them has too few features to tell.
    """
    if image_a.shape != image_b.shape:
        return False
    rows, columns, _ = image_a.shape
    factor = preview_factor(rows, columns)
    if min(rows, columns) < 3 * CELL * factor:
        return None
    small = np.array([shrink(image, factor) for image in (image_a, image_b)])
    first, second = fine = detail(np.ascontiguousarray(small.transpose(0, 3, 1, 2)))
    cells = grid(*first.shape)
    features = textured(cut(fine)).T & cells.inner
    if features.sum(axis=1).min() < FEWEST:
        return None
    template = Template(first)
    # Infrared can turn light into dark, so the negative is tried as well.
    fits = [fit for sign in (1, -1) if (fit := template.align(sign * second, REACH))]
    if fits:
        found = max(fits, key=lambda fit: np.sum(fit.matched & cells.inner))
        moved = distance(found.matrix, IDENTITY, first.shape) * factor
        if moved <= max(SLACK, REAIMED * columns):
            return True
        if cells.cover(found.matched) >= WIDE * cells.cover(features.all(axis=0)):
            return False
    if edges_line_up(first, second):
        return True
    # Noise and smudges have detail too, but nothing that stands out from it.
    return False if min(has_features(first), has_features(second)) else None


def edges_line_up(first: Array, second: Array) -> bool:
    """Tell whether two pictures' detail has its edges in the same places, light or dark.

    This is weaker evidence than matching cells, but it survives a change to infrared or lamps.
    """
    inner = grid(*first.shape).inner

    def agreement(shift: tuple[int, int]) -> Array:
        a, b = np.tanh(cut(np.stack([first, np.roll(second, shift, (0, 1))]))[inner]).swapaxes(0, 1)
        return np.square((a * b).sum(axis=1) / (CELL**2 * (strength(a) * strength(b) + FAINT**2)))

    # A straight edge that slid along itself lines up under some other shift as well.
    here = agreement((0, 0))
    gains = [
        here - agreement(shift) for shift in ((3, 0), (-3, 0), (0, 3), (0, -3), (2, 2), (2, -2))
    ]
    return all(gain.sum() > KINDRED * np.linalg.norm(gain) for gain in gains)


def has_features(fine: Array) -> bool:
    sizes = strength(cut(fine[None]))[grid(*fine.shape).inner]
    weak, strong = np.quantile(sizes, [0.1, 0.9])
    return bool(strong > min(2.5 * weak, 5 * FAINT))
