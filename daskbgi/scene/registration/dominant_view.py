"""Decide which samples show the dominant view, and where the camera rests."""

from typing import NamedTuple

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.scene.cells import detail, grid, spread
from daskbgi.scene.registration.alignment import STILL, TURN
from daskbgi.scene.registration.plain_ground import is_shake, lacks_scenery
from daskbgi.scene.registration.travel import TRAVEL, refuse_travel
from daskbgi.scene.registration.view_search import PROBES, WIDE, View, find_view
from daskbgi.scene.registration.views import REAIMED, edges_line_up, has_features
from daskbgi.scene.registration.warping import IDENTITY, chain, distance, invert

SHAKE = 0.6  # pixels at full size: a camera that moves less is steady
FINEST = 0.09  # preview pixels: a smaller movement cannot be told from compression and shadows
POSES = 128  # samples at most from which the resting position is found
VIEWS = 6  # searched for at most
FLAT = 1.0  # levels by which a cell of a blank picture may differ from the mean of its neighbours
BUMPED = 0.03  # share of the width: a camera that stays this far away lacks too much of the view
RESTING = 0.3  # share of the samples in one position, if the camera has a resting place
SMEARED = 0.6  # correlation of coarse brightness that a jolt leaves between frames of one view
BOUNDED = 3.6  # standard deviations that a sway spans at most, and a random shake exceeds
BRIEF = 0.1  # share of the time for which a slow crowd can pass for a view of its own
MOST = 0.7  # share of the samples that one view holds if the camera never left it
NIGHT = 2.5  # ratio of brightness beyond which two pictures of one view may share no detail
EXPOSED = 1.3  # ratio by which automatic exposure may answer the things on a plain ground
ALIKE = 10  # levels within which two pictures of a place agree
DIM = 50  # level under which a picture is dark


class DominantView(NamedTuple):
    """What became of each sample, in arrays whose first axis is the samples."""

    kept: Array  # whether it is not known to show something else
    bumped: Array  # whether the camera rested in a slightly different position
    warps: Array  # as in a Scene
    templates: Array  # its map from the template that it was matched with
    matched: Array  # the cells of that template which it shows
    lost: bool  # whether little fixed scenery was found at all


def dominant_view(previews: Array, levels: Array, shares: Array, factor: int) -> DominantView:
    """Keep the dominant view, and every sample that is not known to show something else.

    ``shares`` is the part of the recording that each sample stands for.
    """
    count, shape = len(previews), previews.shape[2:]
    seen = np.arange(count)
    if lacks_scenery(previews):
        return _on_plain_ground(previews, factor)
    views = _views(previews, seen, max(FINEST, SHAKE / factor))
    first = views[0]
    landmarks = first.template.grid.cover(first.template.corners) >= WIDE
    settled = (first.solid or landmarks) and len(first.members) > MOST * count
    strays = (distance(first.warps, IDENTITY, shape) > BUMPED * shape[1]).any()
    if len(seen) > 1 and (not settled or (strays and not is_shake(first.warps, shape))):
        refuse_travel(previews, seen)
    kept, others = _dominant(views, levels, shares)

    warps = np.tile(IDENTITY, (count, 1, 1))
    placed, elsewhere = np.zeros((2, count), bool)
    for view in others:
        placed[view.members] = elsewhere[view.members] = True
    bumped = np.zeros(count, bool)
    for view in kept:
        placed[view.members] = True
        warps[view.members] = maps = _whole_pixels(_from_rest(view.warps, shape), factor)
        away = distance(maps, IDENTITY, shape) / shape[1]
        held = _held(maps, shape)
        elsewhere[view.members] = away > np.where(held, BUMPED, 1.5 * TRAVEL)
        bumped[view.members] = held & (away > REAIMED)
    if placed.any():
        # A sample that fits nowhere is dropped only if those before and after it are.
        elsewhere = np.interp(seen, np.flatnonzero(placed), elsewhere[placed]) == 1
    warps[elsewhere] = IDENTITY
    matched = np.zeros((count, first.matched.shape[1]), bool)
    templates = np.tile(IDENTITY, (count, 1, 1))
    for view in kept:
        matched[view.members], templates[view.members] = view.matched, view.warps
    found = landmarks or others or any(view.solid for view in kept)
    lost = not found and _detailed(previews, seen)
    return DominantView(~elsewhere, bumped, warps, templates, matched, lost)


def _on_plain_ground(previews: Array, factor: int) -> DominantView:
    """Keep every sample, and align them only if the camera shakes."""
    count, shape = len(previews), previews.shape[2:]
    view = find_view(previews, np.arange(count), max(FINEST, SHAKE / factor))
    warps, templates = np.tile(IDENTITY, (2, count, 1, 1))
    matched = np.zeros((count, view.matched.shape[1]), bool)
    steady = (view.warps == IDENTITY).all(axis=(1, 2))
    matched[view.members[steady]] = view.matched[steady]
    if len(view.members) > max(2, MOST * count) and is_shake(view.warps, shape):
        warps[view.members] = _whole_pixels(_from_rest(view.warps, shape), factor)
        matched[view.members], templates[view.members] = view.matched, view.warps
    every = np.ones(count, bool)
    return DominantView(every, ~every, warps, templates, matched, lost=False)


def _detailed(previews: Array, seen: Array) -> bool:
    """Tell whether there are several samples with features that could have matched."""
    return len(seen) > 2 and all(map(has_features, detail(previews[seen[spread(len(seen), 3)]])))


def blank(previews: Array, levels: Array) -> Array:
    """Find featureless samples, unless they may be a plain background with nothing before it."""
    cells = grid(*previews.shape[2:])
    green = levels[:, 1, cells.inner].reshape(len(levels), -1, cells.shape[1])
    bends = np.abs(np.diff(green, 2, axis=2)).reshape(len(levels), -1) / 2
    flat = np.quantile(bends, 0.9, axis=1) < FLAT
    if flat.all():
        return ~flat
    pixels = previews[..., ::4, ::4]
    some = np.flatnonzero(~flat)[spread(int(np.sum(~flat)), PROBES)]
    scenes = pixels[some].astype(np.int16)
    # Once the animals have left an arena, the camera exposes its floor a little differently.
    floor = np.median(scenes) if flat.any() and lacks_scenery(previews[some]) else None
    for index in np.flatnonzero(flat):
        gain = 1.0 if floor is None else floor / (np.median(pixels[index]) + 1e-3)
        alike = (
            np.abs(scenes - np.clip(gain, 1 / EXPOSED, EXPOSED) * pixels[index]).max(axis=1) < ALIKE
        )
        # Any night resembles a black frame, so a dark one has to match nearly all over.
        glimpsed = alike.mean() > (0.15 if pixels[index].mean() > DIM else 0.8)
        flat[index] = np.mean(alike.mean(axis=0) < 0.05) > 0.5 and not glimpsed
    return flat


def _views(previews: Array, candidates: Array, least: float) -> list[View]:
    views: list[View] = []
    while not views or (len(candidates) > 1 and len(views[-1].members) and len(views) < VIEWS):
        views.append(find_view(previews, candidates, least))
        candidates = np.setdiff1d(candidates, views[-1].members)
    return views[:1] + [view for view in views[1:] if len(view.members)]


def _dominant(views: list[View], levels: Array, shares: Array) -> tuple[list[View], list[View]]:
    """Split the views into those of the dominant camera position, largest first, and the others.

    What is in neither list is a thing that stood before the camera, or a run of smeared frames.
    """
    positions: list[list[View]] = []
    for view in sorted(views, key=lambda view: -len(view.members)):
        for position in positions:
            main = position[0]
            pair = np.array([np.median(levels[each.members], axis=0) for each in (main, view)])
            pair = pair[..., main.template.grid.inner]
            dim, bright = np.sort(pair.mean(axis=(1, 2)))
            lines_up = edges_line_up(main.template.picture, view.template.picture)
            if lines_up or dim < min(DIM, bright / NIGHT):
                position.append(view)
                break
            wide = main.template.grid.cover(main.matched.any(axis=0)) >= WIDE
            shakes = (main.warps != IDENTITY).any(axis=(1, 2)).mean() > 0.5
            if not (wide and view.solid) or (shakes and np.corrcoef(*pair[:, 1])[0, 1] > SMEARED):
                break
        else:
            positions.append([view])
    positions.sort(key=lambda position: -sum(shares[view.members].sum() for view in position))
    least = 0 if positions[0][0].solid else BRIEF * shares.sum()
    others = [view for position in positions[1:] for view in position]
    return positions[0], [view for view in others if shares[view.members].sum() > least]


def _from_rest(warps: Array, shape: tuple[int, ...]) -> Array:
    """Restate maps as seen from where the camera rests, or else from the middle of its shake."""
    if (warps == IDENTITY).all():
        return warps
    some = warps[spread(len(warps), POSES)]
    apart = distance(some[:, None], some, shape)
    near = apart < 2 * STILL
    resting = near[np.lexsort((-apart.sum(axis=1), near.sum(axis=1)))[-1]]
    if resting.mean() > RESTING:
        rest = np.median(some[resting], axis=0)
    else:
        # A mean finds the middle of a shake more exactly than a median, once jolts are left out.
        away = apart[apart.sum(axis=1).argmin()]
        some = some[away <= 4.5 * np.median(away)]
        low, high = some.min(axis=0), some.max(axis=0)
        # A sway between two limits has its middle, more exactly still, halfway between them.
        bounded = (high - low < BOUNDED * some.std(axis=0)) & (len(some) > PROBES)
        rest = np.where(bounded, (low + high) / 2, some.mean(axis=0))
    maps = chain(warps, invert(rest))
    shifts = np.tile(IDENTITY, (len(maps), 1, 1))
    shifts[:, :, 2] = (maps - IDENTITY) @ [shape[0] / 2, shape[1] / 2, 1]
    maps = np.where(distance(maps, shifts, shape)[:, None, None] < TURN, shifts, maps)
    maps[distance(maps, IDENTITY, shape) < STILL] = IDENTITY
    return maps


def _whole_pixels(warps: Array, factor: int) -> Array:
    """Round shifts that all lie whole pixels apart at full size, so that none is resampled."""
    if len(np.unique(warps.round(1), axis=0)) < 4:
        return warps
    phases = np.exp(2j * np.pi * factor * warps[:, :, 2])
    common = phases.mean(axis=0)
    if np.abs(common).min() < 0.85:
        return warps
    shifts = (warps[:, :, :2] == IDENTITY[:, :2]).all(axis=(1, 2))
    warps[:, :, 2] -= np.angle(common) / (2 * np.pi * factor)
    whole = np.round(warps[:, :, 2] * factor) / factor
    near = shifts[:, None] & (np.abs(warps[:, :, 2] - whole) < 0.25 / factor)
    warps[:, :, 2][near] = whole[near]
    return warps


def _held(warps: Array, shape: tuple[int, ...]) -> Array:
    """Tell in which samples a camera that does not shake stays put for three in a row."""
    same = distance(warps[1:], warps[:-1], shape) < 2 * STILL
    if len(warps) < 3 or same.mean() < 0.7:
        return np.zeros(len(warps), bool)
    return np.convolve(same[1:] & same[:-1], np.ones(3)) > 0
