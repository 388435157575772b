"""Per location: motion, PCA and clustering turn the samples into a few candidates."""

from dataclasses import dataclass

import numpy as np

from daskbgi.frames import Array
from daskbgi.methods.auto.mosaic import absence, mosaic
from daskbgi.methods.auto.outline import outline_evidence
from daskbgi.methods.auto.params import Params
from daskbgi.methods.blocks import split
from daskbgi.methods.contract import PreviewTile
from daskbgi.methods.pca import project

HALO = 2
COMPONENTS = 10
FLOOR = 3.0
NOISE_Q = 0.1
NOISE_K = 2.0
CEIL = 6.0
DC = 0.4
RUN = 24.0
JOIN = 1.3
FLAT = 0.2
TEXTURE = 6.0
ENOUGH = 0.5
SINGLE = 2.0
SHARE = 0.15
CONTEXT = 0.4
REACH = 2
DIVERSE = 1.5
DIVERSE_LEVEL = 20.0
MOSAIC = 0.6
SHADOW = 0.3


@dataclass(frozen=True)
class Candidates:
    previews: Array
    trust: Array
    factor: int
    patches: Array
    support: Array
    cost: Array
    outline: Array
    tolerance: Array
    labels: Array


def analyse(tile: PreviewTile, params: Params) -> Candidates:
    block = params.block
    own = slice(tile.rows.start // block, -(-tile.rows.stop // block))
    blocks = split(tile.images, block, HALO)[own]
    grid = blocks.shape[:2]
    samples = blocks.shape[2]
    pooled = split(_pool(tile.images), block // 2, HALO // 2)[own]
    features = pooled.astype(np.float32, order="C").reshape(grid[0] * grid[1], samples, -1)
    features *= 0.25 / np.sqrt(features.shape[2])
    each = features.reshape(*features.shape[:2], 3, -1)
    means = each @ np.ones(each.shape[3], np.float32)
    texture = np.einsum("lsf,lsf->ls", features, features) - (means**2).sum(axis=2) / each.shape[3]
    features -= DC * means.sum(axis=2, keepdims=True) / features.shape[2]
    scores, _, _ = project(features, COMPONENTS)
    members, support, cost, tolerance, labels = cluster(
        scores, np.maximum(texture, 0), tile.trust, params.candidates, grid
    )
    flat = np.ascontiguousarray(blocks).reshape(len(scores), samples, -1)
    patches = (members @ flat.astype(np.float32)).reshape(len(scores), -1, *blocks.shape[3:])
    run = min(0.7, RUN / samples)
    busy = np.flatnonzero((labels[:, tile.trust > 0] < 0).any(axis=1))
    extra = np.zeros((len(scores), 2, *patches.shape[2:]), np.float32)
    more = np.zeros((len(scores), 2), np.float32)
    if len(busy):
        some = flat[busy].reshape(len(busy), samples, *blocks.shape[3:])
        for slot, allowed in enumerate(
            (np.ones((len(busy), samples), bool), absence(labels[busy] == 0))
        ):
            extra[busy, slot], more[busy, slot] = mosaic(some, allowed & (tile.trust > 0), run)
    patches = np.concatenate([patches, extra], axis=1)
    support = np.concatenate([support, more], axis=1)
    cost = np.concatenate(
        [cost, price(np.maximum(more - 1, 0), samples) + MOSAIC + CONTEXT], axis=1
    )
    cost -= SHADOW * np.log(patches.mean(axis=(2, 3, 4)) + 20)
    outline = outline_evidence(patches, support, tolerance)
    return Candidates(
        tile.images[:, :, tile.rows],
        tile.trust,
        tile.factor,
        *(
            a.reshape(*grid, *a.shape[1:])
            for a in (patches, support, cost, outline, tolerance, labels)
        ),
    )


def _pool(images: Array) -> Array:
    rows, columns = images.shape[2:]
    if rows % 2 or columns % 2:
        images = np.pad(images, [(0, 0), (0, 0), (0, rows % 2), (0, columns % 2)], mode="edge")
    tall = np.add(images[:, :, ::2], images[:, :, 1::2], dtype=np.uint16)
    return tall[..., ::2] + tall[..., 1::2]


def smooth(grid, passes):
    for _ in range(2 * passes):
        padded = np.concatenate([grid[:1], grid, grid[-1:]])
        grid = ((padded[:-2] + padded[1:-1] + padded[2:]) / 3).swapaxes(0, 1)
    return grid


def cluster(scores, texture, trust, most, grid):
    locations, samples, _ = scores.shape
    norms = np.einsum("lsc,lsc->ls", scores, scores)
    squares = scores @ (-2 * scores.transpose(0, 2, 1))
    squares += norms[:, :, None]
    squares += norms[:, None, :]
    np.maximum(squares, 0, out=squares)
    apart = squares + np.diag(np.full(samples, 1e6, np.float32))
    nearest = np.sqrt(np.sort(apart.min(axis=2), axis=1)[:, int(NOISE_Q * samples)])
    tolerance = np.minimum(np.hypot(FLOOR, NOISE_K * nearest), CEIL)
    near = apart / np.square(tolerance)[:, None, None]
    close = squares < np.square(JOIN * tolerance)[:, None, None]
    near *= near
    near = 1 / (1 + near)
    run = min(0.7, RUN / samples)
    trust = trust.astype(np.float32)
    full = near + np.eye(samples, dtype=np.float32)
    distinct = FLAT + (1 - FLAT) * texture / (texture + TEXTURE**2)
    wide = smooth(near.reshape(*grid, samples, samples), 1).reshape(near.shape)
    sure = near * np.maximum(distinct[:, :, None], wide**4)
    repeats = sure @ trust - (1 - run) * ((sure[:, :, 1:] * full[:, :, :-1]) @ trust[1:])
    repeats = np.maximum(repeats, 0)
    own = price(repeats, samples) + (1 - trust) * 0.1
    novelty = 1 - sure.max(axis=2)
    context = smooth(novelty.reshape(*grid, samples), REACH).reshape(own.shape)
    costs = own + CONTEXT * context
    strength = repeats + 1
    ranks = costs.copy()
    free = np.broadcast_to(trust > 0, costs.shape).copy()
    each = np.arange(locations)
    members = np.zeros((locations, most, samples), np.float32)
    support = np.zeros((locations, most), np.float32)
    cost = np.zeros((locations, most), np.float32)
    labels = np.full((locations, samples), -1, np.int8)
    for number in range(most):
        centre = np.where(free, ranks, np.inf).argmin(axis=1)
        joined = close[each, centre] & free
        share = full[each, centre] * joined * trust
        members[:, number] = share / np.maximum(share.sum(axis=1, keepdims=True), 1e-9)
        support[:, number] = strength[each, centre] * joined.any(axis=1)
        cost[:, number] = costs[each, centre]
        labels[joined] = number
        free &= ~joined
        ranks = np.maximum(
            ranks,
            costs + DIVERSE * np.minimum(own, 1) / (1 + squares[each, centre] / DIVERSE_LEVEL**2),
        )
    return members, support, cost, tolerance, labels


def price(repeats, samples):
    return SINGLE * min(1, np.log(samples + 1) / np.log(48)) * ENOUGH / (
        ENOUGH + repeats
    ) - SHARE * np.log1p(repeats)
