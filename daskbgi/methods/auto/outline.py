"""Which of two candidates holds an object: the one with an edge where the two begin to differ."""

import numpy as np

from daskbgi.frames import Array

SAME = 2.0
DIFFER = 14.0
SOFT = 10.0
AGAINST = 0.5
CRED = 0.7
MARGIN = 0.1


def outline_evidence(patches: Array, support: Array, tolerance: Array) -> Array:
    locations, most = support.shape
    valid = support > 0
    pairs = valid[:, :, None] & valid[:, None, :] & np.tri(most, k=-1, dtype=bool)
    where, first, second = np.nonzero(pairs)
    levels = np.moveaxis(patches.astype(np.int16), (0, 1), (3, 4))
    levels = np.ascontiguousarray(levels).reshape(*levels.shape[:3], -1)
    one, other = where * most + first, where * most + second
    gap = np.abs(levels.take(one, axis=3) - levels.take(other, axis=3)).max(axis=0)
    same = gap <= np.minimum(SAME * tolerance[where] + 2, DIFFER).astype(np.int16)
    differ = gap > DIFFER
    ahead = np.zeros((2, len(where)), np.float32)
    for _ in range(2):
        edges = np.abs(levels[:, 2:] - levels[:, :-2]).max(axis=0)[1:-1, 1:-1]
        wide = same[:, 1:-1] & same[:, :-2] & same[:, 2:]
        wide = wide[1:] & wide[:-1]
        border = (wide[:-3] & differ[3:-1, 1:-1]) | (wide[3:] & differ[1:-3, 1:-1])
        a, b = (edges.take(side, axis=2).astype(np.float32) for side in (one, other))
        votes = (a - b) / (a + b + SOFT) * border
        ahead[0] += np.maximum(votes, 0).sum(axis=(0, 1))
        ahead[1] -= np.minimum(votes, 0).sum(axis=(0, 1))
        levels, same, differ = levels.swapaxes(1, 2), same.swapaxes(0, 1), differ.swapaxes(0, 1)
    ahead = (ahead - AGAINST * ahead[::-1]) / (2 * (patches.shape[-1] - 2)) - MARGIN
    table = np.zeros((locations, most, most), np.float32)
    table[where, first, second], table[where, second, first] = ahead
    credible = support / (support + CRED)
    return (table * credible[:, None, :]).max(axis=2)
