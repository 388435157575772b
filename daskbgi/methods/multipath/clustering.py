"""Complete linkage and the choice of its cut, for many locations at once (section 3.2.3).

Locations differ in their number of points: ``valid`` marks the real ones, and the rest get -1.
"""

import numpy as np

from daskbgi.core.frames import Array


def distances(one: Array, other: Array) -> Array:
    """Return the Euclidean distances (locations, n, m) between two sets of points."""
    one, other = one.astype(np.float64), other.astype(np.float64)
    squares = one @ (-2 * other).transpose(0, 2, 1)
    squares += np.vecdot(one, one)[:, :, None]
    squares += np.vecdot(other, other)[:, None]
    return np.sqrt(np.maximum(squares, 0, out=squares), dtype=np.float32)


def complete_linkage(apart: Array, valid: Array, most: int) -> Array:
    """Return the labels (most, locations, points) of the cuts into 1 to ``most`` clusters."""
    locations, points = valid.shape
    every = np.arange(locations)
    links = np.where(
        valid[:, :, None] & valid[:, None] & ~np.eye(points, dtype=bool), apart, np.inf
    )
    roots = np.where(valid, np.arange(points), -1)
    sizes = valid.sum(axis=1)
    cuts = np.empty((most, locations, points), np.intp)
    for clusters in range(max(points, most), 0, -1):
        at = every[sizes > clusters]
        kept, gone = np.divmod(links.reshape(locations, -1).argmin(axis=1)[at], points)
        links[at, kept] = links[at, :, kept] = np.maximum(links[at, kept], links[at, gone])
        links[at, gone] = links[at, :, gone] = np.inf
        roots[at] = np.where(roots[at] == gone[:, None], kept[:, None], roots[at])
        if clusters <= most:
            numbers = (roots == np.arange(points)).cumsum(axis=1) - 1
            cuts[clusters - 1] = np.where(valid, np.take_along_axis(numbers, roots, axis=1), -1)
    return cuts


def membership(labels: Array, clusters: int) -> Array:
    """Return float32 (locations, clusters, points): 1 where the point is in the cluster."""
    return (labels[:, None] == np.arange(clusters)[:, None]).astype(np.float32)


def silhouette(apart: Array, members: Array) -> Array:
    """Return each location's mean Silhouette. A point alone in its cluster scores 0."""
    sizes = members.sum(axis=2, keepdims=True)
    sums = members @ apart
    company = (members * (sizes - 1)).sum(axis=1)
    own = (members * sums).sum(axis=1) / np.maximum(company, 1)
    nearest = np.where(members > 0, np.inf, sums / sizes).min(axis=1)
    scores = (nearest - own) / np.maximum(np.maximum(own, nearest), 1e-12)
    return (scores * (company > 0)).sum(axis=1) / sizes.sum(axis=(1, 2))


def davies_bouldin(points: Array, members: Array) -> Array:
    """Return each location's Davies-Bouldin index."""
    shares = members / members.sum(axis=2, keepdims=True)
    centres = shares @ points
    offsets = points - members.transpose(0, 2, 1) @ centres
    scatter = shares @ np.sqrt(np.vecdot(offsets, offsets))[..., None]
    between = distances(centres, centres)
    between[(between == 0) | np.eye(between.shape[1], dtype=bool)] = np.inf
    return ((scatter + scatter.transpose(0, 2, 1)) / between).max(axis=2).mean(axis=1)


def best_cut(silhouettes: Array, bouldins: Array, w: float) -> Array:
    """Return each location's best cut, by equations 3.3 to 3.5.

    Both indices are (cuts, locations), with NaN where a location has no such cut.
    """

    def scaled(index: Array) -> Array:
        index = index - np.fmin.reduce(index)
        return index / np.fmax(np.fmax.reduce(index), 1e-12)

    return np.nan_to_num(w * scaled(silhouettes) + (1 - w) * scaled(-bouldins), nan=-1).argmax(0)


def cluster(points: Array, valid: Array, most: Array, w: float) -> Array:
    """Label ``points`` (locations, points, features) with 1 to ``most`` clusters at each one."""
    apart = distances(points, points)
    apart = np.maximum(apart, apart.transpose(0, 2, 1))
    most = np.minimum(most, valid.sum(axis=1))
    cuts = complete_linkage(apart, valid, most.max())
    silhouettes, bouldins = np.full((2, *cuts.shape[:2]), np.nan)
    for clusters in range(2, most.max() + 1):
        at = most >= clusters
        members = membership(cuts[clusters - 1, at], clusters)
        silhouettes[clusters - 1, at] = silhouette(apart[at], members)
        bouldins[clusters - 1, at] = davies_bouldin(points[at], members)
    return cuts[best_cut(silhouettes, bouldins, w), np.arange(len(points))]
