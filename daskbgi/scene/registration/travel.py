"""Recognise a camera that pans, zooms or travels, on positive evidence only."""

from itertools import pairwise

import numpy as np

from daskbgi.core.errors import InputError
from daskbgi.core.frames import Array
from daskbgi.scene.cells import cut, detail, spread, textured
from daskbgi.scene.registration.alignment import Template
from daskbgi.scene.registration.view_search import PROBES, WIDE
from daskbgi.scene.registration.warping import IDENTITY, chain, distance

STRIDE = 0.7  # share of the picture's size by which it may move from one probe to the next
RIGID = 0.25  # share of the textured cells in the overlap that have to move as one
TRAVEL = 0.1  # share of the width: a shorter journey is registered like shake
FAR = 0.35  # share of the width that no shake spans
MOSTLY = 0.6  # share of the measured steps in which the camera moves, and the most left unmeasured


def refuse_travel(previews: Array, candidates: Array) -> None:
    """Raise InputError if the scenery moves as one from probe to probe, and does not come back."""
    probes = detail(previews[candidates[spread(len(candidates), PROBES)]])
    shape = probes.shape[1:]
    path, steps, unknown = [IDENTITY], [], 0
    for before, after in pairwise(probes):
        if (matrix := _step(Template(before), after)) is None:
            unknown += 1
        else:
            steps.append(float(distance(matrix, IDENTITY, shape)))
            path.append(chain(matrix, path[-1]))
        reached = distance(np.array(path), IDENTITY, shape).max()
        shaking = len(steps) == PROBES // 3 and reached < min(sum(steps) / 3, TRAVEL * shape[1])
        if shaking or unknown > MOSTLY * (len(probes) - 1):
            return
    if np.count_nonzero(steps) < MOSTLY * len(steps):
        return
    places = np.array(path)
    apart = distance(places[:, None], places, shape)
    # The span that holds all but a few of the places, so that one jolt or false match adds nothing.
    journey = np.quantile(apart, 0.9, method="higher") / shape[1]
    # A swaying camera turns back within a few steps, so steady progress counts sooner.
    straight = len(steps) > 6 and apart[0, -1] > 0.9 * sum(steps)
    wandering = np.clip(2.5 * np.median(steps) / shape[1], 2 * TRAVEL, FAR)
    if journey > (TRAVEL if straight else wandering):
        raise InputError(
            f"the camera moves throughout (the view travels {apart.max() / shape[1]:.0%} of its "
            "width), and a background needs a fixed camera: choose a part in which it rests"
        )


def _step(template: Template, picture: Array) -> Array | None:
    """Return the map from one probe to the next; None unless all of the picture follows it."""
    found = template.align(picture, STRIDE)
    if found is None:
        return None
    grid = template.grid
    reached = grid.centres @ found.matrix[:, :2].T + found.matrix[:, 2]
    overlap = ((reached > 0) & (reached < template.shape)).all(axis=1)
    features = overlap & textured(cut(template.picture[None]))[:, 0]
    rigid = found.matched.sum() > RIGID * features.sum()
    return (
        found.matrix if rigid and grid.cover(found.matched) >= WIDE * grid.cover(overlap) else None
    )
