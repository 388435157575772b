"""Small random scenes, each with what every sample would show if nothing were in it."""

import io
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates

from benchmarks.fitting.things import Thing, between, ground, things
from daskbgi.core.frames import Array, to_bytes
from daskbgi.scene.cells import blur
from daskbgi.synthetic.painting import clouds

SIZE = 64, 88


class Light(NamedTuple):
    """What things do to the light of one scene.

    A shadow takes ``darkness`` of the light, except in the ``shade`` that is there anyway. It falls
    ``towards`` a direction, in spans. The ground within ``reach`` pixels of things is multiplied by
    up to ``1 + glow``, which is less than 1 unless they carry lamps.
    """

    darkness: float
    shade: Array
    towards: Array
    reach: float
    glow: Array


def scene(seed: int) -> tuple[Array, Array]:
    """Return the samples, and the same without things: each uint8 (samples, 3, rows, columns)."""
    rng = np.random.default_rng(seed)
    count = int(rng.choice((between(rng, 5, 30), rng.uniform(20, 48))))
    scenery = ground(rng, SIZE)
    fixtures, movers = things(rng, count, scenery)
    light = _light(rng, movers[0].picture.width)
    scenery *= 1 - light.darkness * light.shade[..., None]
    _draw(scenery, fixtures, 0, light._replace(glow=np.minimum(light.glow, 0)))
    empty = _sunlit(rng, _stirred(rng, scenery, count))
    full = empty.copy()
    for index, sample in enumerate(full):
        _draw(sample, movers, index, light)
    return _filmed(rng, full, empty)


def _light(rng: Generator, span: float) -> Light:
    patches = clouds(rng, SIZE, int(between(rng, 2, 14))) + rng.normal(0.2, 0.5)
    shade = np.clip(between(rng, 2, 12) * patches, 0, 1) * (rng.random() < 0.3)
    lamps = between(rng, 0.5, 5) * (1 + rng.uniform(0, 0.8) * np.array([1, 0.1, -1]))
    glow = (0.0, -rng.uniform(0.3, 1), lamps)[rng.choice(3, p=(0.35, 0.55, 0.1))]
    return Light(
        rng.uniform(0.15, 0.65) * (rng.random() < 0.6),
        np.float32(shade),
        rng.normal(0, between(rng, 0.15, 0.7), 2),
        between(rng, 0.1, 0.5) * span,
        np.float32(glow) * np.ones(3, np.float32),
    )


def _draw(sample: Array, some: list[Thing], index: int, light: Light) -> None:
    present = [thing for thing in some if not np.isnan(thing.poses[index, 0])]
    if not present:
        return
    layer, shadow = np.zeros((*SIZE, 4), np.float32), np.zeros(SIZE, np.float32)
    for picture, poses in present:
        row, column, turn, scale = poses[index]
        if placed := _placed(picture, row, column, turn, scale):
            box, levels = placed
            layer[box] = layer[box] * (1 - levels[..., 3:] / 255) + levels
        down, across = light.towards * (picture.width - 10)
        if light.darkness and (
            placed := _placed(picture, row + down, column + across, turn, scale)
        ):
            box, levels = placed
            shadow[box] = np.maximum(shadow[box], levels[..., 3] / 255)
    cover = layer[..., 3] / 255
    shadow = np.maximum(blur(shadow, 0.6 + light.reach / 10), light.shade)
    sample *= ((1 - light.darkness * shadow) / (1 - light.darkness * light.shade))[..., None]
    sample *= 1 + light.glow * blur(cover, light.reach)[..., None]
    sample[...] = sample * (1 - cover[..., None]) + layer[..., :3]


def _placed(
    picture: Image.Image, row: float, column: float, turn: float, scale: float
) -> tuple[tuple[slice, slice], Array] | None:
    """Return the box that a posed picture reaches, and its premultiplied levels there."""
    reach = scale * np.hypot(*picture.size) / 2
    top, left = np.maximum(np.subtract((row, column), reach), 0).astype(int)
    bottom, right = np.minimum(np.add((row, column), reach), SIZE).astype(int)
    if bottom <= top or right <= left:
        return None
    turned = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]) / scale
    shift = np.divide(picture.size, 2) + turned @ (left - column, top - row)
    terms, size = np.c_[turned, shift].ravel().tolist(), (int(right - left), int(bottom - top))
    posed = picture.transform(size, Image.Transform.AFFINE, terms, Image.Resampling.BILINEAR)
    return np.s_[top:bottom, left:right], np.asarray(posed, np.float32)


def _stirred(rng: Generator, scenery: Array, count: int) -> Array:
    """Repeat the scenery, often with leaves in the wind, ripples or a trembling camera."""
    wind = between(rng, 0.3, 3) * np.clip(2 * clouds(rng, SIZE, 2), 0, 1) * (rng.random() < 0.3)
    tremble = between(rng, 0.05, 0.4) * (rng.random() < 0.25)
    if not (tremble or wind.any()):
        return np.repeat(scenery[None], count, axis=0)
    if wind.any() and rng.random() < 0.6:
        leaves = np.clip(3 * clouds(rng, SIZE, int(between(rng, 15, 60))), 0, 1) * (wind > 0)
        scenery = scenery + leaves[..., None] * (rng.normal(0, 70) + rng.normal(0, 12, 3))
    gust, samples = int(between(rng, 2, 25)), np.empty((count, *scenery.shape), np.float32)
    for sample in samples:
        moves = [wind * clouds(rng, SIZE, gust) + rng.normal(0, tremble) for _ in range(2)]
        places = np.indices(SIZE) + moves
        for channel in range(3):
            sample[..., channel] = map_coordinates(
                scenery[..., channel], places, order=1, mode="nearest"
            )
    return samples


def _sunlit(rng: Generator, samples: Array) -> Array:
    """Often add what relighting leaves of a moving sun: shadows that turn, come and go."""
    if rng.random() > 0.3:
        return samples
    relief = gaussian_filter(np.log(samples[0].mean(axis=2).clip(0) + 10), 0.7)
    relief += between(rng, 0.03, 0.5) * np.clip(
        3 * clouds(rng, SIZE, int(between(rng, 6, 50))) - 2, 0, 1
    )
    slopes = np.array(np.gradient(gaussian_filter(relief, between(rng, 0.5, 2))))
    slopes *= between(rng, 0.03, 0.25) / (slopes.std() + 1e-3)
    wide = (SIZE[0], 2 * SIZE[1])
    shade = np.clip(4 * clouds(rng, wide, int(between(rng, 3, 20))) - 4, 0, 1) * rng.uniform(0, 0.5)
    east, overcast, drift = rng.uniform(0, 7), rng.uniform(0, 0.7), between(rng, 5, SIZE[1])
    for hour, sample in zip(np.linspace(0, 1, len(samples)), samples, strict=True):
        sun = np.tensordot([np.sin(east + 3 * hour), np.cos(east + 3 * hour)], slopes, 1)
        light = np.tanh(sun) - shade[:, int(hour * drift) :][:, : SIZE[1]]
        light = light * (rng.random() > overcast) + 0.03 * clouds(rng, SIZE, 8)
        sample *= np.exp(light[..., None] * [1.1, 1, 0.85])
    return samples


def _filmed(rng: Generator, full: Array, empty: Array) -> tuple[Array, Array]:
    """Add what a camera does: a drifting exposure, glare, dull colours, noise and compression."""
    colour = rng.choice((0, rng.uniform(0.3, 1), 1), p=(0.2, 0.4, 0.4))
    mixing = np.float32((colour * np.eye(3) + (1 - colour) / 3) * min(between(rng, 0.35, 2.5), 1.1))
    flicker, uneven = between(rng, 0.002, 0.04), between(rng, 0.002, 0.04)
    noise, quality = between(rng, 0.3, 4), rng.choice((0, rng.integers(55, 95)))
    for one, other in zip(full, empty, strict=True):
        light = 1 + rng.normal(0, flicker) + uneven * clouds(rng, SIZE, 3)[..., None]
        one[...] = one @ mixing * light + noise * rng.standard_normal((*SIZE, 1), np.float32)
        other[...] = other @ mixing * light
    samples, empty = to_bytes(full), to_bytes(empty)
    for sample in samples if quality else ():
        Image.fromarray(sample).save(file := io.BytesIO(), "JPEG", quality=int(quality))
        sample[...] = Image.open(file)
    return tuple(np.ascontiguousarray(np.moveaxis(each, -1, 1)) for each in (samples, empty))
