"""Candidates for crowded locations, pieced together from each pixel's most recurrent value."""

import numpy as np

from daskbgi.frames import Array

PIVOTS = 16
MATCH = 7
PIXEL_RUN = 0.3
PIXEL_WORTH = 0.5


def absence(seen: Array) -> Array:
    """Mark each row's longest stretch without a sighting. The end joins on to the start."""
    samples = seen.shape[1]
    clock = np.arange(2 * samples)
    last = np.maximum.accumulate(np.where(np.tile(seen, 2), clock, -1), axis=1)
    waited = (clock - last)[:, samples:]
    end = waited.argmax(axis=1)[:, None]
    return (end - clock[:samples]) % samples < waited.max(axis=1)[:, None]


def mosaic(blocks: Array, allowed: Array, run: float) -> tuple[Array, Array]:
    locations, samples = allowed.shape
    levels = np.ascontiguousarray(blocks.transpose(2, 1, 3, 4, 0))
    order = np.argsort(~allowed, axis=1, kind="stable")
    each = np.arange(locations)
    mask = allowed.T[:, None, None]
    best = np.full(levels.shape[2:], -1, np.float32)
    picture = np.zeros((3, *best.shape), np.uint8)
    for step in range(PIVOTS):
        at = order[each, (allowed.sum(axis=1) * (step + 0.5) / PIVOTS).astype(int)]
        pivot = np.ascontiguousarray(blocks[each, at].transpose(1, 2, 3, 0))
        low = np.clip(pivot, MATCH, 255 - MATCH) - MATCH
        match = mask & True
        for plane, floor in zip(levels, low, strict=True):
            match = match & (plane - floor <= 2 * MATCH)
        count = match.view(np.uint8).sum(axis=0, dtype=np.uint8)
        again = (match[1:] & match[:-1]).view(np.uint8).sum(axis=0, dtype=np.uint8)
        score = np.sqrt(count - np.float32(1 - run * PIXEL_RUN) * again)
        for _ in range(2):
            padded = np.concatenate([score[:1], score, score[-1:]])
            score = ((padded[:-2] + 2 * score + padded[2:]) / 4).swapaxes(0, 1)
        np.copyto(picture, pivot, where=score > best)
        np.maximum(best, score, out=best)
    worth = 1 + PIXEL_WORTH * np.maximum(
        1 / (1 / np.maximum(best, 0.1) ** 2).mean(axis=(0, 1)) - 1, 0
    )
    return np.moveaxis(picture, 3, 0), worth * allowed.any(axis=1)
