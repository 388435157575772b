"""Find a view that several samples share, and place each of them in it."""

from dataclasses import dataclass

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.scene.cells import (
    MATCH,
    consensus,
    cut,
    detail,
    grid,
    pair_matches,
    paste,
    spread,
    textured,
)
from daskbgi.scene.registration.alignment import STILL, SURE, Template
from daskbgi.scene.registration.warping import IDENTITY, distance, warp_each

PROBES = 24  # samples that make a template: five of them see a place that is hidden 80% of the time
TRIALS = 6  # probes that are searched for shake before all of them are
BATCH = 64  # samples measured at once, which bounds the memory
REACH = 0.15  # share of the picture's size over which shake is searched for
LINK = 0.05  # share of the textured cells in which two samples of one view match at least
WIDE = 0.5  # share of the zones that scenery covers, and that a passing object does not
SOLID = 0.3  # share of its textured cells in which a sample of a plainly seen view matches


@dataclass(frozen=True)
class View:
    """Samples that show the same scenery in the same way.

    ``members`` are their numbers, ``warps`` their maps from the template, and ``matched`` the
    template's cells that each shows. ``solid`` says that the typical member matches all over the
    picture, which crowds and leaves do not.
    """

    template: Template
    members: Array
    warps: Array
    matched: Array
    solid: bool


def find_view(previews: Array, candidates: Array, least: float) -> View:
    """Return the view that most of the candidates share. It has no members if none is shared.

    A camera whose movements stay under ``least`` pixels counts as steady.
    """
    template, restless = _template(
        detail(previews[candidates[spread(len(candidates), PROBES)]]), least
    )
    batches = np.split(candidates, range(BATCH, len(candidates), BATCH))
    parts = [_place(template, detail(previews[batch]), least, restless) for batch in batches]
    warps, matched, sizes = map(np.concatenate, zip(*parts, strict=True))
    shown = template.shows(matched)
    plain = _plainly_seen(template, matched, sizes)
    away = distance(warps, IDENTITY, template.shape)
    # Among steady samples, one that is mostly hidden has more likely matched what hides it.
    repeated = distance(warps, np.roll(warps, 1, axis=0), template.shape) < 2 * STILL
    held = (away > 1) & (repeated | np.roll(repeated, -1))
    believed = shown & (
        (plain & (away > 2 * least)) | held | (np.sum(away > 0) > 0.5 * shown.sum())
    )
    believed &= _scenery_moved(template, warps[believed], matched[believed], least)
    shown &= believed | (away < 1)
    warps[~believed] = IDENTITY
    solid = bool(2 * np.sum(plain & shown) > shown.sum())
    return View(template, candidates[shown], warps[shown], matched[shown], solid)


def _template(probes: Array, least: float) -> tuple[Template, bool]:
    """Make the template of the view that most probes share, and tell whether the camera shakes."""
    shape = probes.shape[1:]
    cells = cut(probes)
    matches = pair_matches(cells)
    seed, linked = _largest_group(cells, matches, grid(*shape).inner)
    template = Template(paste(consensus(cells, matches & linked & linked[:, None]), shape))
    reading = template.read(cells)
    moved = _moved(template, *template.fit(reading), least)
    plain = _plainly_seen(template, reading.likeness > MATCH, textured(cells).sum(axis=0))
    if np.mean(plain & ~moved) > 0.85:
        return template, False

    # Cells agreed on one by one may come from different positions, so start from one sample.
    anchor = Template(probes[seed])
    doubtful = np.flatnonzero(moved | ~plain)
    for numbers in (doubtful[spread(len(doubtful), TRIALS)], np.arange(len(probes))):
        fits = anchor.align_all(probes[numbers], REACH)
        found = {n: fit for n, fit in zip(numbers, fits, strict=True) if fit}
        if not found:
            return template, False
        warps, matched = map(np.array, zip(*found.values(), strict=True))
        if not _scenery_moved(anchor, warps, matched, least):
            return template, False
    cells = cut(warp_each(probes[list(found)], warps, shape))
    return Template(paste(consensus(cells, pair_matches(cells)), shape)), True


def _largest_group(cells: Array, matches: Array, inner: Array) -> tuple[int, Array]:
    """Return the best connected sample, and which samples are linked to it, directly or not."""
    sizes = textured(cells[inner]).sum(axis=0)
    shared = matches[inner].sum(axis=0, dtype=np.uint16)
    links = shared > np.maximum(2, LINK * np.maximum(sizes, sizes[:, None]))
    seed = np.lexsort((sizes, (shared * links).sum(axis=1), links.sum(axis=1)))[-1]
    linked = np.arange(len(links)) == seed
    for _ in range(2):
        linked = linked | links[linked].any(axis=0)
    return int(seed), linked


def _place(template: Template, fine: Array, least: float, restless: bool) -> tuple[Array, ...]:
    """Return each sample's map, its matching cells and its number of textured cells."""
    cells = cut(fine)
    reading = template.read(cells)
    matched = reading.likeness > MATCH
    moved = _moved(template, *template.fit(reading), STILL if restless else least)
    # Far from its place a sample still matches here and there, along straight edges.
    weak = matched.sum(axis=1) < (0.5 if restless else 0.1) * template.textured.sum()
    warps = np.tile(IDENTITY, (len(fine), 1, 1))
    doubtful = np.flatnonzero(moved | weak | ~template.shows(matched))
    for index, found in zip(doubtful, template.align_all(fine[doubtful], REACH), strict=True):
        if found:
            warps[index], matched[index] = found
    return warps, matched, textured(cells).sum(axis=0)


def _plainly_seen(template: Template, matched: Array, sizes: Array) -> Array:
    """Tell which samples match in much of their detail, all over the picture."""
    wide = template.grid.cover(matched) >= WIDE
    fixed = (matched & template.corners).sum(axis=1) > SOLID * template.corners.sum()
    return template.shows(matched) & wide & fixed & (matched.sum(axis=1) > SOLID * sizes)


def _moved(template: Template, warps: Array, errors: Array, least: float) -> Array:
    return distance(warps, IDENTITY, template.shape) > np.maximum(least, SURE * errors)


def _scenery_moved(template: Template, warps: Array, matched: Array, least: float) -> bool:
    """Tell whether some sample moved, with cells all over the picture and not just an object."""
    moved = distance(warps, IDENTITY, template.shape) > least
    return bool(template.grid.cover(matched[moved].any(axis=0)) >= WIDE)
