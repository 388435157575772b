"""Which of two candidates holds an object: the one with an edge where the two begin to differ."""

import numpy as np

from daskbgi.frames import Array

SAME = 4.0
SHADE = 0.08
SOFT = 8.0
AGAINST = 0.7
CRED = 1.0
MARGIN = 0.08
DARK = 30.0


def outline_evidence(patches: Array, support: Array, tolerance: Array) -> Array:
    locations, most = support.shape
    valid = support > 0
    pairs = valid[:, :, None] & valid[:, None, :] & np.tri(most, k=-1, dtype=bool)
    where, first, second = np.nonzero(pairs)
    levels = np.moveaxis((patches + 0.5).astype(np.int16), (0, 1), (3, 4))
    levels = np.ascontiguousarray(levels).reshape(*levels.shape[:3], -1)
    one, other = where * most + first, where * most + second
    gap = (
        np.abs(levels.take(one, axis=3) - levels.take(other, axis=3)).max(axis=0).astype(np.float32)
    )
    light = levels.max(axis=0).take(one, axis=2).astype(np.float32) ** 2
    light = light / (light + DARK**2)
    ahead = np.zeros((2, len(where)), np.float32)
    for _ in range(2):
        edges = np.abs(levels[:, 2:] - levels[:, :-2]).max(axis=0)[1:-1, 1:-1]
        a, b = (edges.take(side, axis=2).astype(np.float32) for side in (one, other))
        wide = gap[:, 1:-1] + gap[:, :-2] + gap[:, 2:]
        wide = (wide[1:] + wide[:-1]) / 6
        low = np.minimum(wide[:-3], wide[3:])
        high = np.maximum(gap[3:-1, 1:-1], gap[1:-3, 1:-1])
        border = (
            1
            / (1 + (low / (SAME + SHADE * high)) ** 4)
            * np.minimum(light[3:-1, 1:-1], light[1:-3, 1:-1]) ** LP
        )
        votes = (a - b) * high / (high**2 + SOFT**2) * border
        votes = votes * np.abs(votes) ** POW
        ahead[0] += np.maximum(votes, 0).sum(axis=(0, 1))
        ahead[1] -= np.minimum(votes, 0).sum(axis=(0, 1))
        levels, gap, light = levels.swapaxes(1, 2), gap.swapaxes(0, 1), light.swapaxes(0, 1)
    ahead = (ahead - AGAINST * ahead[::-1]) / (2 * (patches.shape[-1] - 2)) - MARGIN
    table = np.zeros((locations, most, most), np.float32)
    table[where, first, second], table[where, second, first] = ahead
    credible = support / (support + CRED)
    return (table * credible[:, None, :]).max(axis=2)


LP = 0.5
POW = 0.3
