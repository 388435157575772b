"""Per location: motion, PCA and clustering turn the samples into a few candidates."""

from dataclasses import dataclass

import numpy as np

from daskbgi.frames import Array
from daskbgi.methods.auto.outline import outline_evidence
from daskbgi.methods.auto.params import Params
from daskbgi.methods.blocks import split
from daskbgi.methods.contract import PreviewTile
from daskbgi.methods.pca import project

HALO = 2
COMPONENTS = 10
FLOOR = 3.0
NOISE_Q = 0.3
NOISE_K = 2.0
CEIL = 14.0
DC = 0.4
RUN = 16.0
MOVING = 0.6
JOIN = 1.3
MOST_CENTRES = 192


@dataclass(frozen=True)
class Candidates:
    previews: Array
    trust: Array
    factor: int
    patches: Array
    support: Array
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
    features -= DC * features.mean(axis=2, keepdims=True)
    scores, _, _ = project(features, COMPONENTS)
    members, support, tolerance, labels = cluster(scores, tile.trust, params.candidates)
    flat = np.ascontiguousarray(blocks).reshape(len(scores), samples, -1)
    patches = (members @ flat.astype(np.float32)).reshape(len(scores), -1, *blocks.shape[3:])
    outline = outline_evidence(patches, support, tolerance)
    return Candidates(
        tile.images[:, :, tile.rows],
        tile.trust,
        tile.factor,
        *(a.reshape(*grid, *a.shape[1:]) for a in (patches, support, outline, tolerance, labels)),
    )


def _pool(images: Array) -> Array:
    rows, columns = images.shape[2:]
    if rows % 2 or columns % 2:
        images = np.pad(images, [(0, 0), (0, 0), (0, rows % 2), (0, columns % 2)], mode="edge")
    tall = np.add(images[:, :, ::2], images[:, :, 1::2], dtype=np.uint16)
    return tall[..., ::2] + tall[..., 1::2]


def cluster(scores: Array, trust: Array, most: int) -> tuple[Array, Array, Array, Array]:
    locations, samples, _ = scores.shape
    norms = np.einsum("lsc,lsc->ls", scores, scores)
    squares = scores @ (-2 * scores.transpose(0, 2, 1))
    squares += norms[:, :, None]
    squares += norms[:, None, :]
    np.maximum(squares, 0, out=squares)
    apart = squares + np.diag(np.full(samples, 1e6, np.float32))
    nearest = np.sqrt(np.sort(apart.min(axis=2), axis=1)[:, int(NOISE_Q * samples)])
    tolerance = np.minimum(np.hypot(FLOOR, NOISE_K * nearest), CEIL)
    near = squares / np.square(tolerance)[:, None, None]
    close = near < JOIN**2
    near *= near
    near += 1
    np.reciprocal(near, out=near)
    steps = np.diagonal(near, 1, 1, 2)
    calm = np.maximum(np.pad(steps, [(0, 0), (1, 0)]), np.pad(steps, [(0, 0), (0, 1)]))
    weights = ((MOVING + (1 - MOVING) * calm) * trust).astype(np.float32)
    free = np.broadcast_to(trust > 0, weights.shape).copy()
    each = np.arange(locations)
    members = np.zeros((locations, most, samples), np.float32)
    support = np.zeros((locations, most), np.float32)
    labels = np.full((locations, samples), -1, np.int8)
    run = min(0.5, RUN / samples)
    for number in range(most):
        density = (near @ (weights * free)[:, :, None])[:, :, 0] * free
        centre = density.argmax(axis=1)
        likeness = near[each, centre] * free
        joined = close[each, centre] & free
        share = likeness * joined * weights
        members[:, number] = share / np.maximum(share.sum(axis=1, keepdims=True), 1e-9)
        fresh = likeness.copy()
        fresh[:, 1:] -= (1 - run) * np.minimum(likeness[:, 1:], likeness[:, :-1])
        support[:, number] = (fresh * weights).sum(axis=1)
        labels[joined] = number
        free &= ~joined
    return members, support, tolerance, labels
