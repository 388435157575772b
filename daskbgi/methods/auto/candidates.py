"""Turn the samples at each location into a few candidates, by PCA, motion and clustering."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from daskbgi.core.filters import pool
from daskbgi.core.frames import Array, to_bytes
from daskbgi.methods.auto.clustering import Clusters, cluster, plenty, rarity
from daskbgi.methods.auto.mosaic import longest_absence, mosaic
from daskbgi.methods.auto.outline import outline_evidence
from daskbgi.methods.auto.params import AutoParams
from daskbgi.methods.blocks import split
from daskbgi.methods.contract import PreviewTile
from daskbgi.methods.mixing import WORK_SIZE
from daskbgi.methods.pca import project

# A patch is a candidate's picture. It reaches this many preview pixels into the neighbouring
# locations, whose patches must agree with it there.
HALO = 2
# This many principal components are kept, since more would only add noise.
COMPONENTS = 10
# A location is crowded if some samples are left over after clustering, or if none repeats. It may
# then get two mosaics. One is made from all samples, if the best cluster has fewer than WELL_SEEN
# repeats. The other is made from the longest time without that cluster, if that lasts for at least
# LONG_ABSENCE samples.
WELL_SEEN = 4.0
LONG_ABSENCE = 5
# A mosaic pays this cost, because no single sample shows it. It pays less if there are few samples.
MOSAIC = 1.0
# A candidate pays up to this cost if it was seen only in samples that were relit from another
# state. The less they are trusted, the more it pays.
OTHER_LIGHT = 2.0
# A candidate pays this cost for being darker by a factor of e, because objects cast shadows far
# more often than they cast light.
SHADOW = 0.5
# These levels are added before brightness is compared, since ratios of dark levels are noise.
BLACK = 20.0


@dataclass(frozen=True)
class Patches:
    """The candidates of a tile. The first two axes of each array are rows and columns of locations.

    Attributes
    ----------
    patches
        uint8 (candidates, 3, side, side) at each location, halo included.
    sightings
        (candidates,): how many independent times it was seen, or 0 if there is no such candidate.
    costs, outlines
        (candidates,): how implausible it is in time, and how much of an object's outline it shows.
    labels
        (samples,): each sample's candidate, or -1.
    tolerance
        The levels by which two samples of the same thing may differ here.
    """

    patches: Array
    sightings: Array
    costs: Array
    outlines: Array
    labels: Array
    tolerance: Array


def analyse(tile: PreviewTile, params: AutoParams) -> tuple[PreviewTile, Patches]:
    """Find the candidates of every location of a tile."""
    usable = tile.trust > 0
    images = tile.images if usable.all() else tile.images[usable]
    trust = tile.trust[usable].astype(np.float32)
    own = slice(tile.rows.start // params.block, -(-tile.rows.stop // params.block))
    windows = split(images, params.block, HALO)[own]
    grid = windows.shape[:2]
    blocks = np.ascontiguousarray(windows).reshape(-1, *windows.shape[2:])

    features, texture, levels = _features(
        split(pool(images, np.uint16), params.block // 2, HALO // 2)[own]
    )
    scores, _, _ = project(features, COMPONENTS, passes=1)
    clusters = cluster(scores, texture, _darkness(levels), trust, grid[1], params.candidates)
    kinds = _means(blocks, clusters, trust), *_mosaics(blocks, clusters, trust)
    patches, sightings, costs = (np.concatenate(part, axis=1) for part in zip(*kinds, strict=True))
    costs += SHADOW * _darkness(patches.reshape(*costs.shape, -1).mean(axis=2, dtype=np.float32))
    labels = np.full((len(blocks), len(usable)), -1, np.int8)
    labels[:, usable] = clusters.labels
    outlines = outline_evidence(patches, sightings)
    found = patches, sightings, costs, outlines, labels, clusters.tolerance
    return tile, Patches(*(array.reshape(*grid, *array.shape[1:]) for array in found))


def _features(pooled: Array) -> tuple[Array, Array, Array]:
    """Return each block's features, its variance and its mean level.

    The features are (locations, samples, features), scaled so that distances are in levels.
    """
    down, across, samples, channels, side, _ = pooled.shape
    size = channels * side * side
    features = pooled.astype(np.float32, order="C").reshape(down * across, samples, size)
    features *= 1 / (4 * size**0.5)
    sums = features @ np.eye(channels, dtype=np.float32).repeat(side * side, axis=0)
    flat = np.einsum("lsc,lsc->ls", sums, sums) / side**2
    texture = np.einsum("lsf,lsf->ls", features, features) - flat
    return features, texture.clip(0), sums.sum(axis=2) / size**0.5


def _darkness(levels: Array) -> Array:
    return -np.log(levels + BLACK)


def _means(blocks: Array, clusters: Clusters, trust: Array) -> tuple[Array, Array, Array]:
    """Return the patches, sightings and costs of the clusters' means."""
    flat = blocks.reshape(*blocks.shape[:2], -1)
    patches = np.empty((*clusters.costs.shape, *blocks.shape[2:]), np.uint8)
    step = max(1, WORK_SIZE // flat[0].size)
    for start in range(0, len(flat), step):
        some = slice(start, start + step)
        means = clusters.shares[some] @ flat[some].astype(np.float32)
        patches[some] = to_bytes(means).reshape(patches[some].shape)
    lit = ((clusters.shares > 0) * trust).max(axis=2)
    return patches, (clusters.repeats + 1) * (lit > 0), clusters.costs + OTHER_LIGHT * (1 - lit)


def _mosaics(blocks: Array, clusters: Clusters, trust: Array) -> Iterator[tuple[Array, ...]]:
    """Yield the patches, sightings and costs of both kinds of mosaic, where they are needed."""
    locations, samples = clusters.labels.shape
    crowded = (clusters.labels < 0).any(axis=1) | ((clusters.repeats[:, 0] < 1) & (samples > 2))
    absent = longest_absence(clusters.labels == 0)
    surcharge = MOSAIC * min(1, plenty(samples)) + OTHER_LIGHT * (1 - trust.mean())
    for wanted, allowed in (
        (clusters.repeats[:, 0] < WELL_SEEN * max(1, plenty(samples)), np.ones_like(absent)),
        (absent.sum(axis=1) >= LONG_ABSENCE, absent),
    ):
        patches = np.zeros((locations, 1, *blocks.shape[2:]), np.uint8)
        repeats = np.zeros((locations, 1), np.float32)
        if len(where := np.flatnonzero(crowded & wanted)):
            patches[where, 0], repeats[where, 0] = mosaic(blocks, where, allowed[where])
        costs = rarity(repeats, samples) + surcharge
        yield patches, (repeats + 1) * (crowded & wanted)[:, None], costs
