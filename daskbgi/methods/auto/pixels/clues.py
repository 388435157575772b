"""What speaks for a sample, and what for the picture, at each pixel where the two differ.

The clues are measured here and weighed in ``verdicts``. None depends on what the scene shows, which
is why a network that has seen only generated scenes can weigh them. It has to be fitted again
whenever a clue changes.
"""

from collections.abc import Iterator

import numpy as np

from daskbgi.core.filters import dilate, pool, smooth
from daskbgi.core.frames import Array
from daskbgi.methods.auto.pixels.contest import WITNESSES, Contest
from daskbgi.methods.edges import BLACK
from daskbgi.scene.cells import blur

REACHES = (0.8, 2.0, 6.0)  # pairs of pixels over which evidence is gathered
COMPANY = (3.0, 10.0)  # pairs of pixels within which things cast shadows and light
PLAINLY = 50  # levels by which a sample differs where it surely shows a thing
BINS = (12, 7, 7)  # of brightness and of two colour differences
CHROMA = 14  # levels in a bin of colour difference
DISTRICT = 16  # pixels along a square that has its own list of colours
RARE = 0.003  # share of a district that every colour is credited with, so rare ones are neutral


def clues(contest: Contest, chosen: Array) -> Array:
    """Return float32 (clues, len(chosen)) for some flat indices of (samples, rows, columns)."""
    _, rows, columns = contest.apart.shape
    number, pixel = np.divmod(chosen, rows * columns)
    pairs = (np.arange(rows)[:, None] // 2 * -(-columns // 2) + np.arange(columns) // 2).ravel()
    whole, halved = (chosen, pixel), (number * (pairs[-1] + 1) + pairs[pixel], pairs[pixel])
    found = [*_in_time(contest, chosen), *_in_space(contest), *_in_colour(contest, chosen)]
    found += [*_in_company(contest), *_in_shade(contest, chosen)]
    table = np.empty((len(found), len(chosen)), np.float32)
    for row, clue in zip(table, found, strict=True):
        # A clue is given for the chosen pixels, or as a map for each sample or for all of them.
        places = whole if clue.shape[-1] == columns else halved
        row[...] = clue if clue.ndim == 1 else clue.take(places[3 - clue.ndim])
    return table


def _in_time(contest: Contest, chosen: Array) -> Iterator[Array]:
    """Yield how often, how exactly and when the sample's pixel and the picture's were seen."""
    window, count = contest.window, len(contest.apart)
    number, pixel = np.divmod(chosen, contest.share.size)
    own = window.sightings.reshape(6, -1).take(chosen, axis=1).astype(np.float32)
    own[:4] -= np.isin(np.arange(count), window.witnesses)[number]
    rival = window.sightings_of(contest.picture[None])[:, 0].astype(np.float32)
    yield from blur(np.sqrt(rival[:4]), 3.0)
    rival = rival.reshape(6, -1).take(pixel, axis=1)
    yield from np.sqrt(own[:4])
    yield from np.sqrt(rival[:4])
    witnesses = len(window.witnesses)
    rank = number.astype(np.float32) * ((witnesses - 1) / (count - 1))
    first, last = np.minimum(WITNESSES - own[4], rank), np.maximum(own[5] - 1, rank)
    begins, ends = WITNESSES - rival[4], rival[5] - 1
    yield (last - first) / witnesses
    yield np.maximum(ends - begins, -1) / witnesses
    yield np.minimum(first - begins, ends - last).clip(-2, 2)  # within the picture's time
    yield np.minimum(begins - first, last - ends).clip(-2, 2)  # both before it and after it
    yield np.minimum(first, witnesses - 1 - last).clip(0, 2)
    yield np.minimum(begins, witnesses - 1 - ends).clip(0, 2)
    yield np.full(len(chosen), np.log(min(count, WITNESSES)))
    yield np.log1p(window.stillness.take(chosen), dtype=np.float32)
    yield np.log1p(window.stir)
    yield np.sqrt(contest.share)
    yield np.sqrt(blur(contest.share, 5.0))
    yield -dilate(-contest.share)


def _in_space(contest: Contest) -> Iterator[Array]:
    """Yield the size, the outline and the texture of the region in which the two differ."""
    window = contest.window
    own, rival = (np.sqrt(each.slopes.max(axis=0), dtype="f4") for each in (window, contest))
    yield own
    yield rival[0]
    inside = contest.differs / np.float32(4)
    traits = np.sqrt(window.sightings[2], dtype=np.float32), own, rival
    differs, *sums = (pool(inside * trait) for trait in (1, *traits))
    maps = np.array([differs, *contest.outlines, *sums])
    for reach in REACHES:
        area, against, outline, *sums = blur(maps, reach)
        area += 0.01
        yield area
        yield np.sqrt(against / area)
        yield np.sqrt(outline / area)
        net = (against - outline) / (area + 0.1)
        yield net.max(axis=0)
        yield (net * differs).sum(axis=0) / (differs.sum(axis=0) + 0.5)
        yield from (each / area for each in sums)
    # Two views of one surface in different lights have the same fine detail.
    logs = [
        np.log(each[:, 1] + np.float32(BLACK)) for each in (window.images, contest.picture[None])
    ]
    own, rival = (each - smooth(each, axis=1) for each in logs)
    both, *alone = (
        blur(pool(a * b * inside), 1.2) for a, b in ((own, rival), (own, own), (rival, rival))
    )
    yield both / np.sqrt(alone[0] * alone[1] + 1e-7)


def _in_company(contest: Contest) -> Iterator[Array]:
    """Yield how much passes nearby in the sample, and in the samples that back the picture.

    A shadow, a glow or the core of a slow thing is only ever seen with something beside it.
    """
    passing = pool(np.minimum(contest.apart, PLAINLY) * contest.differs * contest.share)
    backs = pool(~contest.differs, np.float32)
    for reach in COMPANY:
        nearby = np.sqrt(blur(passing, reach) / (4 * PLAINLY))
        yield nearby
        yield (nearby * backs).sum(axis=0) / (backs.sum(axis=0) + 0.1)
        yield (nearby + (backs < 2)).min(axis=0)
        yield nearby.mean(axis=0)


def _in_shade(contest: Contest, chosen: Array) -> Iterator[Array]:
    """Yield how many samples are somewhat lighter than each of the two, and somewhat darker."""
    window, pixel = contest.window, chosen % contest.share.size
    green = window.images[:, 1].reshape(len(contest.apart), -1)
    others = green[window.witnesses].take(pixel, axis=1)
    alike = window.alike.take(pixel).astype(np.int16)
    for level in (green.take(chosen), contest.picture[1].take(pixel)):
        steps = np.subtract(others, level, dtype=np.int16)
        for way in (steps, -steps):
            near = (way > alike // 2) & (way < alike + level // 2)
            yield np.sqrt(near.sum(axis=0, dtype=np.uint8) / np.float32(len(others)))


def _in_colour(contest: Contest, chosen: Array) -> Iterator[Array]:
    """Yield how the two colours compare with each other, and with what stays and passes nearby."""
    images, picture, size = contest.window.images, contest.picture, contest.share.size
    number, pixel = np.divmod(chosen, size)
    own = images.take(chosen + (2 * number + np.arange(3)[:, None]) * size).astype(np.float32)
    rival = picture.reshape(3, -1).take(pixel, axis=1).astype(np.float32)
    ratio = np.log((own + BLACK) / (rival + BLACK))
    yield np.log(contest.apart.take(chosen), dtype=np.float32)
    yield ratio.mean(axis=0)
    yield np.sqrt(np.ptp(ratio, axis=0))
    for levels in (own, rival):
        yield np.sqrt(levels.mean(axis=0))
        yield np.sqrt(np.ptp(levels, axis=0))
    certain = np.square(np.square(contest.share))
    for reach in (2.5, 8.0):
        weight = blur(certain, reach) + 1e-6
        ground = (blur(picture * certain, reach) / weight).reshape(3, -1).take(pixel, axis=1)
        yield np.sqrt(np.sqrt(weight))
        for levels in (own, rival):
            yield np.log(np.abs(levels - ground).max(axis=0) + 3)
    rows, columns = (np.arange(side) // DISTRICT for side in picture.shape[1:])
    grid = rows[-1] + 1, columns[-1] + 1
    first = (rows[:, None] * grid[1] + columns) * np.prod(BINS)
    bins = _bins(own) + first.take(pixel), _bins(picture) + first
    few = _bins(images[:, :, ::2, ::2].swapaxes(0, 1)) + first[::2, ::2]
    passing = contest.differs[:, ::2, ::2] * contest.share[::2, ::2]
    for table in (_palette(few, passing, grid), _palette(bins[1], certain, grid)):
        yield from map(table.take, bins)


def _bins(levels: Array) -> Array:
    """Number the colours of (3, ...)."""
    red, green, blue = levels.astype(np.int16)
    bins = (np.sqrt((red + green + blue) / np.float32(766)) * BINS[0]).astype(np.int16)
    for level, count in zip((red, blue), BINS[1:], strict=True):
        bins = bins * count + ((level - green + CHROMA * count // 2) // CHROMA).clip(0, count - 1)
    return bins


def _palette(bins: Array, weights: Array, grid: tuple[int, int]) -> Array:
    """Return the logarithm of each colour's share in and around each district."""
    counts = np.bincount(bins.ravel(), weights.ravel(), np.prod([*grid, *BINS]))
    counts = blur(counts.astype(np.float32).reshape(*grid, -1).transpose(2, 0, 1), 1.0)
    counts = (counts / (counts.sum(axis=0) + 10)).reshape(*BINS, -1)
    for axis in range(3):
        counts = counts + 0.25 * (np.roll(counts, 1, axis) + np.roll(counts, -1, axis))
    return np.log(counts.reshape(np.prod(BINS), -1).T.copy() + RARE)
