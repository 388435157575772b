"""Tell daylight from a lit night and from infrared, by the look of whole pictures.

Brightness alone cannot do it, since a camera's automatic exposure evens it out. But by day the
extremes of a picture are its shadows, and by night they are its lamps.
"""

import numpy as np

from daskbgi.core.filters import median
from daskbgi.core.frames import Array
from daskbgi.scene.cells import (
    CELL,
    MATCH,
    cut,
    detail,
    grid,
    otsu,
    same_light,
    spread,
    textured,
    unit,
)
from daskbgi.scene.cells import levels as cell_levels
from daskbgi.scene.registration.alignment import Template
from daskbgi.scene.registration.view_search import REACH
from daskbgi.scene.registration.views import edges_line_up
from daskbgi.scene.registration.warping import IDENTITY, warp_all

DAY, NIGHT, INFRARED = "day", "night", "infrared"

GREY = 2.0  # levels of colour that a grey picture stays under, outside overlays and small things
PEDESTAL = 15.0  # levels added before a logarithm, so that noise in the dark stays small
USUAL_LEVEL = 110.0  # the median level of a picture that is neither bright nor dark
USUAL_PEAK = 0.55  # logarithm by which such a picture's highlights exceed its median
SKY = 3.0  # a bright sky raises the score in up to three of its terms, so it counts as often
NIGHTLY = 0.05  # score above which a light is a night, if there is no other to compare it with
SLACK = 0.7  # by how much a comparison with another light can shift that limit
GAP = 0.4  # least difference in score between a day and its night
EVEN = 0.1  # logarithm within which ground follows the exposure, if the light is the same
REPEATS = 0.2  # logarithm, root mean square, within which a night's picture has others like it
SOME = 32  # samples of a group that are compared pair by pair
SAME_DETAIL = 0.5  # share of the detail that survives a dimmer or a cloud, but not nightfall
DARK = 48.0  # median level that no exposure by day stays under
CRISP = 0.4  # share of the contrast of the coloured samples that a fog does not keep
GLANCE = 7  # samples whose median stands for a light
GAPS = 0.1  # share of the pixels that the gaps in a dense crowd leave exactly as they were
NOISE = 4  # levels within which such a pixel repeats


def kinds_of(previews: Array, levels: Array) -> Array:
    """Return ``DAY``, ``NIGHT`` or ``INFRARED`` for each sample.

    Parameters
    ----------
    previews
        uint8 (samples, 3, rows, columns).
    levels
        The mean of each of their cells, (samples, 3, cells).
    """
    levels = levels[..., grid(*previews.shape[2:]).inner]
    scores = np.array([nightness(preview) for preview in previews])
    grey = _grey(levels, scores, 0.85)
    if grey.any() and not grey.all():
        # Colourful things before grey scenery are no daylight.
        scenery = np.median(levels[~grey], axis=0, keepdims=True)
        grey |= _grey(scenery, np.median(scores[~grey]), 0.6)
        grey |= not grey.all() and _shows_through(previews, grey, ~grey)
    kinds = np.full(len(previews), INFRARED)
    # A camera that has no colour at all still has its days.
    among = grey if grey.all() else ~grey
    kinds[among] = INFRARED if grey.all() else NIGHT
    kinds[_daylight(previews, levels, scores, among)] = DAY
    return kinds


def nightness(preview: Array) -> float:
    """Score how much a picture (3, rows, columns) looks like a night. Days are mostly under 0."""
    margin = preview.shape[1] // 10
    pixels = preview[:, margin : preview.shape[1] - margin : 2, ::2].mean(axis=0, dtype=np.float32)
    ordered = np.sort(pixels, axis=None)
    at = (np.array([0.01, 0.5, 0.99, 0.995]) * len(ordered)).astype(int)
    low, middle, high, peak = np.log(ordered[at] + PEDESTAL)
    usual = np.log(USUAL_LEVEL + PEDESTAL)
    lamps = (high - middle) - (middle - low) + (peak - middle - USUAL_PEAK)
    # A bright sky over dark land has the levels of lamps, but it is wide and at the top.
    top = np.log(_sky(preview) + PEDESTAL)
    return float(lamps + usual - middle - SKY * max(0, top - max(middle, usual)))


def _sky(preview: Array) -> float:
    """Return the median level of the top fifth of a picture."""
    return float(np.median(preview[:, : preview.shape[1] // 10 * 2 + 1 : 2, ::4].mean(axis=0)))


def _grey(levels: Array, scores: Array, share: float) -> Array:
    """Find the samples that are grey in a ``share`` of their cells.

    Some cameras tint their infrared, but so does a fog.
    """
    brightness = levels.mean(axis=1, keepdims=True)
    tint = np.median(levels / (brightness + 1e-3), axis=2, keepdims=True)
    plain, tinted = (
        np.quantile(np.ptp(colours, axis=1), share, axis=1) < GREY
        for colours in (levels, levels - tint * brightness)
    )
    contrasts = np.abs(np.diff(np.log(brightness + PEDESTAL))).mean(axis=(1, 2))
    crisp = 0 < tinted.sum() < len(tinted) and (
        np.median(contrasts[tinted]) > CRISP * np.median(contrasts[~tinted])
    )
    return plain | (tinted & (crisp | (scores > NIGHTLY - SLACK)))


def _daylight(previews: Array, levels: Array, scores: Array, among: Array) -> Array:
    """Take nights away from the samples ``among``, the darkest first, until a day is left."""
    day, limit = among.copy(), NIGHTLY
    while day.sum() > 1:
        night = day & (scores > otsu(scores[day]))
        rest = day & ~night
        if not night.any():
            break
        lower, upper = np.median(scores[rest]), np.median(scores[night])
        if upper < lower + GAP or not _dark_enough(previews, night, rest, upper, upper - lower):
            break
        if not _is_night(previews, levels, night, rest):
            break
        # Fog and dawn can lie halfway between the two. They go with the day that they adjoin.
        fog = night & (scores < min(NIGHTLY - SLACK, np.quantile(scores[night], 0.75) - GAP / 2))
        spells = np.cumsum(night & ~fog)
        day = rest | fog & np.isin(spells, spells[rest])
        limit = max(limit, min(NIGHTLY + SLACK, upper - SLACK))
    if not among.all():
        limit = NIGHTLY + SLACK / 2  # a camera that turns to infrared does so at night
    usual = _usual(previews, day)
    if among.all() and day.all() and _is_floodlit(usual):
        return np.zeros_like(day)
    if np.median(scores[day]) < limit or nightness(usual) < limit:
        return day
    if np.median(levels[day]) < DARK:
        return np.zeros_like(day)
    # White cars are as bright as lamps, but they come and go.
    lasting = previews[np.flatnonzero(day)[spread(day.sum(), GLANCE)]].min(axis=0)
    return day & (nightness(lasting) < NIGHTLY or not _repeats(levels[day]))


def _is_floodlit(preview: Array) -> bool:
    """Tell whether lamps light the ground under a sky that is dark and plain from side to side."""
    rows = preview.shape[1]
    sky = preview[:, rows // 20 : rows // 6 + 1, ::2].mean(axis=0)
    low, high = np.quantile(sky, [0.15, 0.85])
    lit = np.median(preview[:, rows // 2 :: 2, ::4]) > 2 * high
    return bool(lit and high < DARK and high - low < PEDESTAL and nightness(preview) > -SLACK)


def _dark_enough(previews: Array, night: Array, day: Array, score: float, lead: float) -> bool:
    """Tell whether a group may be a night, by its ``score`` and its ``lead`` over the day's."""
    if score >= NIGHTLY - np.clip(lead - SLACK, 0, SLACK):
        return True
    # Floodlights make the ground as bright as by day, but not the sky.
    return _sky(_usual(previews, night)) < DARK and _sky(_usual(previews, day)) > USUAL_LEVEL


def _is_night(previews: Array, levels: Array, night: Array, day: Array) -> bool:
    """Tell nightfall from dark things before the lens, from white cars and from a dimmer."""
    lasts = np.count_nonzero(np.diff(night[night | day])) <= 2
    if not (lasts or _repeats(levels[night])) or _one_light(levels, night, day):
        return False
    if _shows_through(previews, night, day):
        return False
    usual = _steadied(previews, night, day)
    change = np.subtract(*np.log(cell_levels(usual) + PEDESTAL))
    gain = np.median(change, axis=1, keepdims=True)
    if np.abs(gain).max() < 4 * EVEN and np.mean(np.abs(change - gain).max(axis=0) < EVEN) > 0.4:
        return False
    fine = detail(usual)
    if nightness(usual[0]) < NIGHTLY + SLACK / 2 and not edges_line_up(*fine):
        return False  # another camera, which only looks at darker things
    cells = cut(fine)
    cells = cells[textured(cells)[:, 1] & grid(*previews.shape[2:]).inner]
    matched = np.einsum("cp,cp->c", *unit(cells).swapaxes(0, 1)) > MATCH
    return matched.sum() < SAME_DETAIL * max(len(cells), CELL)


def _steadied(previews: Array, night: Array, day: Array) -> Array:
    """Return the median pictures of two groups, without the blur that shake would give them."""
    groups = [previews[np.flatnonzero(one)[spread(one.sum(), GLANCE)]] for one in (night, day)]
    template = Template(detail(groups[1][[len(groups[1]) // 2]])[0])

    def place(preview: Array) -> Array:
        found = template.align(detail(preview[None])[0], REACH)
        return found.matrix if found else IDENTITY

    if any((place(preview) != IDENTITY).any() for preview in groups[1][1::4]):
        groups = [warp_all(group, np.array(list(map(place, group)))) for group in groups]
    return np.array([median(group) for group in groups])


def _shows_through(previews: Array, one: Array, other: Array) -> bool:
    """Tell whether the smaller group's very picture shows in the gaps of the larger's crowd."""
    few, many = sorted((one, other), key=np.sum)
    margin = previews.shape[2] // 8
    inner = previews[:, :, margin:-margin:2, ::2]
    clear = _usual(inner, few).astype(np.int16)
    apart = inner[np.flatnonzero(many)[spread(many.sum(), GLANCE)]] - clear
    telling = (clear.max(axis=0) > DARK) & (clear.min(axis=0) < 255 - PEDESTAL)
    # What agrees only by chance does so just as often with a slightly brighter or darker picture.
    darker, same, brighter = (
        ((np.abs(apart - offset).max(axis=1) <= NOISE) & telling).sum(axis=(1, 2))
        for offset in (-2 * NOISE, 0, 2 * NOISE)
    )
    return bool(
        np.median(same - np.maximum(darker, brighter)) > GAPS * max(telling.sum(), telling.size / 2)
    )


def _usual(previews: Array, group: Array) -> Array:
    """Return a median picture of a group, which lacks most of what passed by."""
    some = np.flatnonzero(group)[spread(group.sum(), GLANCE)]
    return median(previews[some])


def _repeats(levels: Array) -> np.bool_:
    """Tell whether samples look alike, as those of a night do and those of a crowd do not."""
    shapes = np.log(levels[spread(len(levels), SOME), 1] + PEDESTAL)
    apart = np.array([np.std(shapes - shape, axis=1) for shape in shapes])
    nearest = np.sort(apart, axis=1)[:, min(len(shapes) - 1, 1 + len(shapes) // 8)]
    return np.median(nearest) < REPEATS


def _one_light(levels: Array, one: Array, other: Array) -> bool:
    """Tell whether most samples of either group have their very light in one of the other."""
    same = same_light(*(levels[group][spread(group.sum(), SOME)] for group in (one, other)))
    return max(same.any(axis=0).mean(), same.any(axis=1).mean()) > 0.5
