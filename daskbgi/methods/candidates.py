"""What the two published methods share: candidate blocks, and the picture made of one each."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.result import Choices
from daskbgi.methods.blocks import join
from daskbgi.methods.contract import Clip, Picture

# Levels within which a rival shows the same thing as the winner: the threshold of an error pixel.
_SAME = 20
# Samples behind a block at which it counts as half seen.
_HALF_SEEN = 1.0


@dataclass(frozen=True)
class Candidates:
    """The blocks that may be background, location by location and heaviest first.

    Attributes
    ----------
    weights
        (location rows, location columns, slots): the samples in each candidate, 0 in unused slots.
    means, variances
        uint8 and float16 (candidates, 3, side, side), for the used slots in order.
    labels
        (samples, location rows, location columns): the slot of each sample, or -1.
    """

    weights: Array
    means: Array
    variances: Array
    labels: Array

    @classmethod
    def stack(cls, tiles: list[Self]) -> Self:
        """Join the candidates of bands, from the top. All have the same number of slots."""
        parts = {f.name: [getattr(tile, f.name) for tile in tiles] for f in fields(cls)}
        labels = np.concatenate(parts.pop("labels"), axis=1)
        return cls(labels=labels, **{name: np.concatenate(part) for name, part in parts.items()})

    @cached_property
    def counts(self) -> Array:
        """(location rows, location columns): how many candidates each location has."""
        return np.count_nonzero(self.weights, axis=-1)

    @cached_property
    def first(self) -> Array:
        """(location rows, location columns): where in ``means`` each location's blocks begin."""
        return self.counts.cumsum().reshape(self.counts.shape) - self.counts

    def by_slot(self) -> Iterator[tuple[int, Array, Array]]:
        """Yield each slot in use, a mask of the locations that use it, and their blocks."""
        for slot in range(self.counts.max()):
            has = self.counts > slot
            yield slot, has, self.means[self.first[has] + slot]


def heaviest_first(weights: Array, labels: Array) -> tuple[Array, Array, Array]:
    """Sort the slots of each location by weight.

    Takes ``weights`` (locations, slots) and ``labels`` (samples, locations), and returns both
    renumbered, and the old slot in each new place. Samples of a weightless slot get the label -1.
    """
    order = np.argsort(-weights, axis=1, kind="stable")
    rank = np.where(weights > 0, order.argsort(axis=1), -1).astype(np.int16)
    labels = np.where(labels < 0, -1, rank[np.arange(len(rank)), labels])
    return np.take_along_axis(weights, order, axis=1), labels, order


def assemble(candidates: Candidates, chosen: Array, merits: Array, clip: Clip) -> Picture:
    """Make the picture of each location's ``chosen`` slot.

    ``merits`` (location rows, location columns, slots) are log odds, and -inf in unused slots.
    A pixel's confidence is the probability of the candidates that agree with the winner there,
    less if few samples show it.
    """
    winners = candidates.first + chosen
    image = candidates.means[winners]
    odds = np.exp(merits - merits.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    backing, seen = np.zeros((2, *image[:, :, :1].shape), np.float32)
    for slot, has, rivals in candidates.by_slot():
        agrees = agreement(rivals, image[has])
        backing[has] += agrees * odds[has, slot].astype(np.float32)[:, None, None, None]
        seen[has] += agrees * candidates.weights[has, slot].astype(np.float32)[:, None, None, None]
    confidence = np.minimum(backing, 1) * seen / (seen + _HALF_SEEN)

    def whole(blocks: Array) -> Array:
        return np.ascontiguousarray(np.moveaxis(join(blocks, clip.rows, clip.columns), 0, -1))

    return Picture(
        whole(image),
        whole(candidates.variances[winners]).astype(np.float32),
        whole(confidence)[..., 0],
        Choices(image.shape[-1], candidates.labels, chosen),
    )


def agreement(one: Array, other: Array) -> Array:
    """Mark the pixels (blocks, 1, side, side) in which two sets of blocks show the same thing."""
    return difference(one, other).max(axis=1, keepdims=True) <= _SAME


def difference(one: Array, other: Array) -> Array:
    """Return the absolute difference of two uint8 arrays, without widening them."""
    larger = np.maximum(one, other)
    larger -= np.minimum(one, other)
    return larger
