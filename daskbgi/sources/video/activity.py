"""Telling from the sizes of a video's packets when something happened, without reading them.

A frame in which nothing moves takes few bytes. In a quiet scene, whatever comes or goes does so in
a burst of larger ones, and between two bursts the scene stays as it is.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from daskbgi.core.frames import Array

# Frames of a recording whose sizes are looked up one by one, at about a microsecond each. In a
# longer one, each keyframe and the frames up to the next count as one beat.
LISTED_FRAMES = 30_000
# Frames in a beat: enough to even out the pattern of B-frames.
BEAT = 8
# Beats over which the quiet level is measured, at least. It differs between day and night.
FEWEST_BEATS = 24
PARTS = 8
# By how much a burst exceeds the quiet level: in median deviations, and as a share of that level.
DEVIATIONS, RISE = 6.0, 0.2
# Bytes by which even frames that repeat the one before them differ.
SLIGHT = 8
# The share of the beats in bursts beyond which a scene is not quiet.
BUSY_SHARE = 0.2
# Only this many bursts count, the strongest.
BURSTS = 24
# Keyframes that it takes to learn how an encoder's effort rises and falls between them.
REPEATS = 5


def activity_of(
    entries: Any, count: int, keys: list[int], time_of: Callable[[int], float], listed: int
) -> Array:
    """Return the start, the end and the bytes a frame of each beat of a file: (beats, 3).

    ``entries`` is its index, with ``count`` frames and keyframes at ``keys``. Only up to ``listed``
    frames are looked up singly. Keyframes are left out, as they are large whatever happens.
    """
    if count > listed:
        borders = np.array(keys)
        places, sizes = np.array([(entries[key].pos, entries[key].size) for key in keys]).T
        totals, frames = np.diff(places) - sizes[:-1], np.diff(borders) - 1
    else:
        borders = np.arange(0, count, BEAT)
        counted = np.ones(count, int)
        counted[keys] = 0
        sizes = np.array([entries[index].size for index in range(count)])
        sizes = counted * _without_rhythm(sizes, keys)
        totals, frames = (np.add.reduceat(each, borders)[:-1] for each in (sizes, counted))
    times = np.array([time_of(index) for index in borders.tolist()])
    return np.c_[times[:-1], times[1:], totals / np.maximum(frames, 1)][frames > 0]


def _without_rhythm(sizes: Array, keys: list[int]) -> Array:
    """Take out of frame sizes what depends only on the distance from the last keyframe."""
    frames = np.arange(len(sizes))
    phases = frames - np.r_[0, keys][np.searchsorted(keys, frames, "right")]
    counts = np.bincount(phases)
    usual = sizes[np.lexsort((sizes, phases))][np.cumsum(counts) - counts + counts // 2]
    if not (known := (counts >= REPEATS)[phases] & (phases > 0)).any():
        return sizes
    return sizes - known * (usual[phases] - usual[phases[known]].mean())


def lulls_in(beats: Array) -> Array:
    """Return the start and end of each stretch before, between and after bursts: (lulls, 2).

    ``beats`` is as :func:`activity_of` gives it. The lulls between the strongest bursts come first.
    A busy scene has none, and nor has a still one.
    """
    if len(beats) < FEWEST_BEATS:
        return np.empty((0, 2))
    parts = np.array_split(beats[:, 2], min(PARTS, len(beats) // FEWEST_BEATS))
    excess = np.concatenate([_excess(sizes) for sizes in parts])
    if not 0 < np.mean(excess > 0) <= BUSY_SHARE:
        return np.empty((0, 2))
    starts, stops = (
        np.flatnonzero(np.diff(excess > 0, prepend=False, append=False)).reshape(-1, 2).T
    )
    strengths = np.add.reduceat(excess, starts)
    kept = np.sort(np.argsort(-strengths, kind="stable")[:BURSTS])
    firsts, ends = np.r_[0, stops[kept]], np.r_[starts[kept], len(beats)]
    merits = np.minimum(np.r_[np.inf, strengths[kept]], np.r_[strengths[kept], np.inf])
    order = np.argsort(-merits, kind="stable")
    order = order[ends[order] > firsts[order]]
    return np.c_[beats[firsts[order], 0], beats[ends[order] - 1, 1]]


def _excess(sizes: Array) -> Array:
    """Return the bytes by which each beat exceeds the quiet level, or 0 if it does not clearly."""
    above = sizes - (quiet := np.median(sizes))
    return above * (above > max(DEVIATIONS * np.median(np.abs(above)), RISE * quiet + SLIGHT))
