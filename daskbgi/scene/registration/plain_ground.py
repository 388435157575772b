"""Recognise an arena, a dish or a slide: small things on a plain ground, with no scenery.

There the things are all that can be matched. When they drift together or change places, that
looks just like a pan or another view, so only a shake is put down to the camera.
"""

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.regions import regions
from daskbgi.scene.cells import OVERLAY, spread
from daskbgi.scene.registration.warping import distance

LOOKS = 5  # samples that are examined, of which most have to be plain
PLAIN = 4.0  # levels from a smooth surface within which noise leaves half of a plain ground
THING = 15.0  # levels from the ground at which a pixel belongs to a thing
SMALL = 0.5  # share of the picture's height or width that a wall or a horizon spans, and no thing
TURNS = 2.5  # length of a shaking camera's path, in spans: a drift has 1, and there and back 2
CREEP = 0.4  # share of its span by which a shake's two halves lie apart at most; a drift has 0.5


def lacks_scenery(previews: Array) -> bool:
    """Tell whether most samples (samples, 3, rows, columns) are small things on a plain ground."""
    some = spread(len(previews), LOOKS)
    return 2 * sum(_is_plain(previews[index]) for index in some) > len(some)


def is_shake(warps: Array, shape: tuple[int, ...]) -> bool:
    """Tell whether maps (samples, 2, 3), in time order, keep coming back to one place."""
    some = warps[spread(len(warps), 64)]
    span = distance(some[:, None], some, shape).max()
    path = distance(warps[1:], warps[:-1], shape).sum()
    early, late = (half.mean(axis=0) for half in np.array_split(warps, 2))
    return bool(path >= TURNS * span and distance(early, late, shape) <= CREEP * span)


def _is_plain(preview: Array) -> bool:
    _, rows, columns = preview.shape
    margin = round(OVERLAY * rows)
    picture = preview[:, margin : rows - margin].astype(np.float32)
    # The ground is a quadratic surface, which allows for a lamp to one side and for vignetting.
    down, across = np.indices(picture.shape[1:], np.float32) / max(rows, columns)
    terms = np.stack([np.ones_like(down), down, across, down**2, down * across, across**2])
    design, seen = terms[:, ::4, ::4].reshape(6, -1).T, picture[:, ::4, ::4].reshape(3, -1).T
    misfit = np.abs(seen - np.median(seen, axis=0)).max(axis=1)
    for _ in range(4):
        ground = misfit <= np.quantile(misfit, 0.6)
        surface = np.linalg.lstsq(design[ground], seen[ground], rcond=None)[0]
        misfit = np.abs(seen - design @ surface).max(axis=1)
    if np.median(misfit) > PLAIN:
        return False
    numbers = regions(np.abs(picture - np.tensordot(surface.T, terms, 1)).max(axis=0) > THING)
    for lines, side in ((numbers, rows), (numbers.T, columns)):
        crossed = np.concatenate([np.unique(line) for line in lines])
        if np.bincount(crossed)[1:].max(initial=0) > SMALL * side:
            return False
    return True
