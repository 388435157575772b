"""Gathering what a report shows of the samples behind a result."""

import math
from dataclasses import replace

import numpy as np
from dask.delayed import Delayed
from PIL import Image

from daskbgi.core.clock_face import ClockFace
from daskbgi.core.frames import Array
from daskbgi.core.preview import shrink
from daskbgi.core.result import Choices, Evidence
from daskbgi.engine import graphs
from daskbgi.engine.bands import Band
from daskbgi.engine.graphs import Surveyed
from daskbgi.engine.session import Session, task
from daskbgi.methods import median
from daskbgi.methods.contract import Method, Picture
from daskbgi.scene import relight
from daskbgi.scene.cells import spread

# Samples that a report shows at full size.
FULL_FRAMES = 5
# Samples of which it keeps a smaller copy at most, and the pixels of all those: about 3 MB of JPEG.
MOST_COPIES, COPY_PIXELS = 128, 24e6
# The most pixels along a copy's longer side. A candidate's picture shows about a sixth of that.
COPY_SIDE = 1024
# Labels, over all samples and locations, that a browser unpacks in a fraction of a second.
MOST_LABELS = 16e6


def gather(
    session: Session, view: Surveyed, picture: Delayed, method: Method, clock: ClockFace
) -> Evidence:
    """Gather what a report shows of the samples behind ``picture``, which ``method`` made."""
    scene, clip = view.scene, view.samples.clip
    offered = task(getattr, picture, "choices")
    if method.previews:
        relit = task(relight, view.previews, scene=scene, state=0)
        offered = task(_as_shown, picture, relit, factor=view.samples.layout.factor)
    choices, stride = session.fetch("report", [task(_within_limit, offered)])[0]

    few, usable = _thin(scene.states == 0, FULL_FRAMES), _thin(scene.states >= 0, median.SAMPLES)
    wanted = [task(getattr, graphs.picture_graph(view, usable, median.METHOD, None), "image")]
    wanted.append(_frames(view, few, 1))
    some = np.zeros_like(few)
    if choices:
        some = witnesses(choices)
        room = math.sqrt(COPY_PIXELS / (some.sum() * clip.rows * clip.columns))
        wanted.append(_frames(view, some, min(1, room, COPY_SIDE / max(clip.rows, clip.columns))))
    plain, frames, *copies = session.fetch("report", wanted)
    return Evidence(
        times=clip.times,
        states=scene.states,
        typical=scene.typical,
        notes={reason: which for reason, (which, _) in scene.notes.items()},
        frames=dict(zip(np.flatnonzero(few).tolist(), frames, strict=True)),
        copies=dict(zip(np.flatnonzero(some).tolist(), copies[0] if copies else [], strict=True)),
        median=plain,
        choices=choices,
        stride=stride,
        clock=clock,
    )


def _as_shown(picture: Picture, relit: tuple[Array, Array], factor: int) -> Choices | None:
    return picture.choices and closest(picture.choices, relit[0], picture.image, factor)


def closest(choices: Choices, previews: Array, image: Array, factor: int) -> Choices:
    """Let each location's winner be the candidate whose samples are nearest to the final picture.

    A method that blends samples pixel by pixel need not end with the candidate that it first chose.
    ``previews`` are uint8 (samples, 3, rows, columns), ``factor`` times smaller than ``image``.
    """
    final = np.moveaxis(shrink(image, factor), -1, 0).astype(np.int16)
    starts = [np.arange(count) * choices.block // factor for count in choices.chosen.shape]
    # The label -1 counts into the last slot, which is then left out.
    sums, counts = np.zeros((2, max(int(choices.labels.max()), 0) + 2, *choices.chosen.shape))
    every = tuple(np.indices(choices.chosen.shape))
    for preview, labels in zip(previews, choices.labels, strict=True):
        apart = np.abs(preview - final).sum(axis=0)
        sums[labels, *every] += np.add.reduceat(np.add.reduceat(apart, starts[0], 0), starts[1], 1)
        counts[labels, *every] += 1
    means = np.where(counts > 0, sums / counts.clip(1), np.inf)
    return replace(choices, chosen=means[:-1].argmin(axis=0))


def _within_limit(choices: Choices | None) -> tuple[Choices | None, int]:
    """Keep every sample, and of very many only every so many locations. Return that stride too."""
    if choices is None:
        return None, 1
    stride = math.ceil(math.sqrt(choices.labels.size / MOST_LABELS))
    labels, chosen = choices.labels[:, ::stride, ::stride], choices.chosen[::stride, ::stride]
    return Choices(choices.block, labels, chosen), stride


def witnesses(choices: Choices) -> Array:
    """Choose the samples to keep copies of, so that every winner and most rivals can be shown."""
    labels = choices.labels.reshape(len(choices.labels), -1)
    if len(labels) <= MOST_COPIES:
        return np.ones(len(labels), bool)
    kept = _thin(np.ones(len(labels), bool), MOST_COPIES // 4)
    places = np.arange(labels.shape[1])
    shown = np.zeros((max(int(labels.max()), 0) + 2, len(places)), bool)
    shown[-1] = shown[labels[kept], places] = True
    samples, at = np.nonzero(~shown[labels, places])
    while len(samples) and kept.sum() < MOST_COPIES:
        # One winner is worth more than all the rivals that a sample can show.
        worth = np.where(labels[samples, at] == choices.chosen.ravel()[at], len(places), 1)
        best = np.bincount(samples, worth).argmax()
        kept[best] = shown[labels[best], places] = True
        left = ~shown[labels[samples, at], at]
        samples, at = samples[left], at[left]
    return kept


def _frames(view: Surveyed, keep: Array, scale: float) -> Delayed:
    """Return the delayed uint8 (samples, rows, columns, 3) of some samples, scaled down."""
    return task(np.hstack, [task(_scaled, band, scale=scale) for band in view.bands(keep)])


def _scaled(band: Band, scale: float) -> Array:
    rows = band.layout.rows_of(band.number)
    top, bottom, width = (
        math.ceil(at * scale) for at in (rows.start, rows.stop, band.clip.columns)
    )
    frames = (frame for chunk in band.tile().chunks() for frame in np.moveaxis(chunk, 1, -1))
    size = width, max(bottom - top, 1)
    small = [Image.fromarray(frame).resize(size, Image.Resampling.HAMMING) for frame in frames]
    return np.stack([np.asarray(image) for image in small])[:, : bottom - top]


def _thin(keep: Array, count: int) -> Array:
    """Leave at most ``count`` of the set entries of ``keep``, evenly spread."""
    numbers = np.flatnonzero(keep)
    thinned = np.zeros_like(keep)
    thinned[numbers[spread(len(numbers), count)]] = True
    return thinned
