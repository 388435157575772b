"""The closer look: windows of the full-size samples, wherever the previews left a doubt."""

from typing import Any, NamedTuple

import numpy as np

from daskbgi.core.filters import dilate, gap, pool
from daskbgi.core.frames import RGB, Array, to_bytes
from daskbgi.core.preview import PREVIEW_PIXELS
from daskbgi.core.regions import Box, boxes, widened
from daskbgi.methods.blocks import enlarge
from daskbgi.methods.contract import Blend, Clip, Method, Picture, PreviewTile
from daskbgi.methods.edges import smoother
from daskbgi.methods.mixing import PEDESTAL, mix, taking_part

# Pixels that windows analyse at most, in a frame of 1080p or more. Smaller frames lose less in
# their previews and have to be done sooner, so theirs fall with the square of their size, down
# to those of one more preview.
MOST_PIXELS = 420_000
FULL_HD = 1080 * 1920
MOST_WINDOWS = 64  # as each has a fixed cost
SIDE = 240  # analysed pixels along a window at most, margins aside
MARGIN = 14  # analysed pixels of surroundings
SAMPLES = 40  # that a window holds at most
LEAST_FACTOR = 4  # previews that are shrunk less miss nothing that a person would see
RELUCTANCE = 0.2  # outlines that a window must take away, as it sees less around a thing
SAME = 12  # levels within which the two looks show the same thing


class CloserLook(NamedTuple):
    """Which samples to look at, in which windows, and how many times shrunk.

    Each window is a box of preview pixels, with the box inside it that it decides.
    """

    samples: Array
    windows: list[tuple[Box, Box]]
    scale: int


class Inset(NamedTuple):
    """What a window found: a picture for a ``box`` of full-size pixels, and where it was asked."""

    box: Box
    picture: Picture
    asked: Array


def plan(blend: Blend, trust: Array, factor: int) -> CloserLook:
    """Lay windows over a Blend's doubt. If there is much, they are halved, worst first.

    Halved windows that would be little finer than the previews mend nothing, and are left out.
    """
    if blend.doubt is None:
        return CloserLook(trust > 0, [], 1)
    doubt, chosen = blend.doubt, []
    budget = max(MOST_PIXELS * min(1, doubt.size * factor**2 / FULL_HD) ** 2, PREVIEW_PIXELS)
    for scale in (1, 2):
        step = factor // scale
        if step < LEAST_FACTOR:
            return CloserLook(trust > 0, [], 1)
        margin = -(-MARGIN // step)
        cores = list(boxes(dilate(doubt > 0), margin, SIDE // step))
        cores.sort(key=lambda core: -doubt[core].sum() / doubt[core].size ** 0.75)
        chosen = [widened(core, margin, doubt.shape) for core in cores[:MOST_WINDOWS]]
        spent = np.cumsum([doubt[box].size * step**2 for box, _ in chosen])
        if (spent <= budget).all():
            break
        chosen = chosen[: np.searchsorted(spent, budget)]
    samples = np.isin(np.arange(len(trust)), taking_part(trust, blend.weights, SAMPLES))
    return CloserLook(samples, chosen, scale)


def relit(frames: Array, raw: Array, lit: Array, factor: int) -> Array:
    """Give full-size frames (samples, 3, rows, columns) the change of light of their previews."""
    for frame, had, wanted in zip(frames, raw, lit, strict=True):
        if not np.array_equal(had, wanted):
            gain = (wanted + np.float32(PEDESTAL)) / (had + np.float32(PEDESTAL))
            gain = enlarge(gain, factor, *frame.shape[1:])
            frame[...] = to_bytes((frame + np.float32(PEDESTAL)) * gain - PEDESTAL)
    return frames


def look(
    frames: Array, trust: Array, clip: Clip, scale: int, method: Method, params: Any
) -> Picture:
    """Run a preview method on the frames of one window, shrunk by a ``scale`` of 1 or 2."""
    images = frames if scale == 1 else ((pool(frames, np.uint16) + 2) // 4).astype(np.uint8)
    tile = PreviewTile(clip, images, slice(0, images.shape[2]), trust, 1)
    blend = method.reconstruct([method.analyse(tile, params)], clip, params)
    chunks = [(np.arange(len(frames)), list(frames.swapaxes(0, 1)))]
    # Seams are not levelled here: a faint thing that partly agrees would bend the ground around it.
    shape, gain = frames.shape[2:], np.ones(images.shape[1:], np.float32)
    return mix(chunks, blend.weights, gain, blend.confidence, colour=RGB, factor=scale, shape=shape)


def set_in(picture: Picture, inset: Inset) -> None:
    """Take over what a window found, except regions that it leaves with more of an outline.

    A window may be too small to hold the whole of a large object, which the previews saw well.
    """
    old = picture.image[inset.box]
    rows, columns, _ = old.shape
    found, asked = inset.picture, inset.asked[:rows, :columns]
    new = found.image[:rows, :columns] + np.float32(PEDESTAL)
    new *= np.median(((old[::4, ::4] + PEDESTAL) / new[::4, ::4]).reshape(-1, 3), axis=0)
    before, after = (np.moveaxis(each, 2, 0).copy() for each in (old, to_bytes(new - PEDESTAL)))
    differs = (gap(before, after, axis=0) > SAME) & asked
    refused = dilate(
        dilate(differs & ~smoother(np.where(differs, after, before), before, -RELUCTANCE))
    )
    taken = asked & ~refused
    np.copyto(old, np.moveaxis(after, 0, 2), where=taken[..., None])
    np.copyto(picture.variance[inset.box], found.variance[:rows, :columns], where=taken[..., None])
    sureness, closely = picture.confidence[inset.box], found.confidence[:rows, :columns]
    np.copyto(sureness, np.where(differs, closely, (sureness + closely) / 2), where=taken)
