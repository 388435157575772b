"""From the samples of a tile to its candidates (section 3.2)."""

import numpy as np

from daskbgi.core.frames import Array, to_bytes
from daskbgi.methods import pca
from daskbgi.methods.blocks import split
from daskbgi.methods.candidates import Candidates, heaviest_first
from daskbgi.methods.contract import Tile
from daskbgi.methods.multipath import motion
from daskbgi.methods.multipath.clustering import cluster, distances, membership
from daskbgi.methods.multipath.params import Calibrated, MultipathParams

# This many values are converted to float at a time. That is enough for long matrix products, and
# few enough for the cache.
BATCH = 2_000_000
# If all still blocks of a location lie within this many levels (root mean square), they are one
# cluster.
ALIKE = 2.0
# Multiples of the golden ratio spread evenly over any run of samples.
_GOLDEN = (5**0.5 - 1) / 2


def analyse(tile: Tile, params: Calibrated) -> tuple[Candidates, Array]:
    """Return the candidates of ``tile``, and the activity of each location."""
    frames, side = tile.frames(), params.block
    samples, follows = len(frames), motion.consecutive(tile.clip.follows)
    moved, forward, backward = motion.differences(motion.grey(frames), follows, params.k)
    limits = params.thresholds[..., None, None]
    activity = motion.activity(np.add(forward > limits[1], backward > limits[2], dtype="u1"), side)
    still = motion.still_blocks(moved, params.thresholds[0], side)
    begins = stable_intervals(still, follows)

    grid, columns = split(frames, side), activity.shape[1]
    batches = len(still) * samples * max(3 * side**2, params.members, params.clusters) // BATCH + 1
    parts = []
    for at in np.array_split(np.arange(len(still)), min(batches, len(still))):
        blocks = grid[np.divmod(at, columns)].reshape(len(at), samples, -1).astype(np.float32)
        parts.append(
            summarise(blocks, group(blocks, still[at], begins[at], params), params.clusters)
        )
    weights, means, variances, labels = map(np.concatenate, zip(*parts, strict=True))
    candidates = Candidates(
        weights.reshape(-1, columns, params.clusters),
        means.reshape(-1, 3, side, side),
        variances.reshape(-1, 3, side, side),
        labels.T.reshape(samples, -1, columns),
    )
    return candidates, activity


def stable_intervals(still: Array, follows: Array) -> Array:
    """Mark the samples (locations, samples) that begin a run of still, consecutive blocks."""
    begins = still.copy()
    begins[:, 1:] &= ~(still[:, :-1] & follows[1:])
    return begins


def thin(still: Array, begins: Array, most: int) -> tuple[Array, Array]:
    """Pick ``most`` samples at each location, and tell which of them are still.

    Each stable interval gets a share by the square root of its length, so that a brief one is
    not lost.
    """
    locations, samples = still.shape
    interval = begins.cumsum(axis=1) + np.arange(locations)[:, None] * (samples + 1)
    lengths = np.bincount(interval.ravel(), still.ravel())[interval]
    rank = np.arange(samples) * _GOLDEN % 1 * np.sqrt(lengths)
    picked = np.argsort(np.where(still, rank, np.inf), axis=1, kind="stable")[:, :most]
    return picked, np.take_along_axis(still, picked, axis=1)


def group(blocks: Array, still: Array, begins: Array, params: MultipathParams) -> Array:
    """Return the cluster of each block (locations, samples, values), or -1 if it is not still."""
    labels = np.zeros(still.shape, np.intp)
    most = np.minimum(begins.sum(axis=1), params.clusters)
    if (several := most > 1).any():
        scores = pca.project(blocks[several], params.components)[0]
        picked, valid = thin(still[several], begins[several], params.members)
        points = np.take_along_axis(scores, picked[..., None], axis=1)
        apart = distances(scores, points)
        width = apart.max(axis=(1, 2), where=still[several, :, None] & valid[:, None], initial=0)
        most = np.where(width > ALIKE * np.sqrt(blocks.shape[2]), most[several], 1)
        nearest = np.where(valid[:, None], apart, np.inf).argmin(axis=2)
        labels[several] = np.take_along_axis(cluster(points, valid, most, params.w), nearest, 1)
    return np.where(still, labels, -1)


def summarise(blocks: Array, labels: Array, slots: int) -> tuple[Array, Array, Array, Array]:
    """Return the weights, means, variances and labels of the clusters, heaviest first."""
    weights, labels, _ = heaviest_first(membership(labels, slots).sum(axis=2, dtype="i4"), labels.T)
    members = membership(labels.T, labels.max() + 1)
    used = weights[:, : members.shape[1]] > 0
    sizes = weights[weights > 0][:, None].astype(np.float32)
    means = (members @ blocks)[used] / sizes
    variances = np.maximum((members @ np.square(blocks))[used] / sizes - means**2, 0)
    return weights, to_bytes(means), variances.astype(np.float16), labels.T
