"""The kinds of scene, by name."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from daskbgi.core.errors import UsageError
from daskbgi.core.frames import Array
from daskbgi.synthetic import lighting
from daskbgi.synthetic.actors import Actor, parked, thinned, walkers
from daskbgi.synthetic.painting import Size, fitted, street
from daskbgi.synthetic.rendering import GeneratedScene

When = Literal["start", "end", "middle", "around", "any"]


@dataclass(frozen=True)
class _Kind:
    """A recipe. Each pair is a range to draw from, and ``textured=None`` is a coin toss."""

    frames: tuple[int, int] = (200, 200)
    crowd: float = 0.06  # the share of a frame that people hide
    crossing: float = 70  # frames that a person takes to cross the picture
    objects: int = 0
    when: When = "any"  # the part of the scene in which an object stands; "around" a gap
    stay: tuple[float, float] = (0.7, 0.9)  # its share of the time
    area: tuple[float, float] = (0.04, 0.12)  # its share of the picture
    textured: bool | None = None
    light: Callable[[Generator, Size, int], lighting.Lighting] = lighting.steady
    noise: float = 2.0
    shake: float = 0.0
    clock: bool = False


_KINDS = {
    "walkers": _Kind(crowd=0.15),
    "walkers-parked": _Kind(crowd=0.1, objects=1, when="start", stay=(0.75, 0.75), textured=True),
    "parked-start": _Kind(objects=1, when="start"),
    "parked-end": _Kind(objects=1, when="end"),
    "parked-middle": _Kind(objects=1, when="middle"),
    "parked-flat": _Kind(objects=1, textured=False),
    "parked-textured": _Kind(objects=1, textured=True),
    "parked-95": _Kind(objects=1, stay=(0.95, 0.95)),
    "parked-large": _Kind(objects=1, area=(0.2, 0.2)),
    "parked-several": _Kind(objects=3, area=(0.03, 0.07)),
    "parked-in-crowd": _Kind(crowd=0.45, crossing=45, objects=1, stay=(0.7, 0.8)),
    "crowd-fast": _Kind(crowd=0.65, crossing=25),
    "crowd-slow": _Kind(frames=(300, 300), crowd=0.62, crossing=200),
    "light-switch": _Kind(crowd=0.15, light=lighting.switch),
    "light-switch-parked": _Kind(objects=1, stay=(0.7, 0.8), light=lighting.switch),
    "shake": _Kind(crowd=0.15, shake=0.008),
    "shake-parked": _Kind(objects=1, shake=0.008),
    "few-frames": _Kind(frames=(5, 10), crowd=0.3, crossing=4),
    "few-frames-parked": _Kind(frames=(5, 10), crowd=0.1, crossing=4, objects=1, stay=(0.7, 0.7)),
    "long-reveal": _Kind(frames=(3000, 3000), objects=1, when="around", stay=(0.95, 0.96)),
    "whole-day": _Kind(frames=(480, 480), crowd=0.1, crossing=2, light=lighting.day, noise=3),
    "noise": _Kind(crowd=0.25, noise=12),
    "exposure-drift": _Kind(crowd=0.25, light=lighting.drift),
    "clock": _Kind(crowd=0.15, clock=True),
}
NAMES = tuple(_KINDS)


def scene(
    name: str,
    seed: int = 0,
    size: Size = (240, 320),
    background: Array | None = None,
    *,
    frames: int | None = None,
    noise: float | None = None,
) -> GeneratedScene:
    """Generate a scene in which every pixel of the background shows at some time.

    Parameters
    ----------
    name
        The kind of scene, which is one of ``synthetic.NAMES``. docs/metrics.md describes them.
    seed
        Picks one scene of that kind. The same seed always gives the same scene.
    size
        The (rows, columns) of its frames.
    background
        A uint8 photograph, scaled and cropped to ``size``. The default is a painted street.
    frames, noise
        The length, and the sensor noise in levels, in place of the kind's own.

    Returns
    -------
    GeneratedScene
        The frames, their masks and the true background.

    Raises
    ------
    UsageError
        If there is no scene of that name.

    Examples
    --------
    >>> scene("walkers", seed=1, size=(60, 80), frames=10).array().shape
    (10, 60, 80, 3)
    """
    if name not in _KINDS:
        raise UsageError(f"there is no scene {name!r}: choose from {', '.join(NAMES)}")
    kind = _KINDS[name]
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    frames = frames or int(rng.integers(*kind.frames, endpoint=True))
    objects: list[Actor] = []
    for place in range(kind.objects):
        stays = _stays(rng, kind, frames)
        textured = rng.random() < 0.5 if kind.textured is None else kind.textured
        lane = (place / kind.objects, (place + 1) / kind.objects)
        objects += parked(rng, size, stays, rng.uniform(*kind.area), textured, lane)
    people = walkers(rng, size, frames, kind.crowd, kind.crossing)
    # Where the length allows, each pixel shows in three frames, since one could be a passer-by.
    groups = 3 if frames >= 200 else 1
    for group in range(groups):
        people = thinned(
            people, objects, rng.permutation(range(group, frames, groups)).tolist(), size
        )
    light = kind.light(rng, size, frames)
    picture = street(rng, size) if background is None else fitted(background, size)
    noise = kind.noise if noise is None else noise
    return GeneratedScene(
        picture, frames, objects + people, light, seed, noise, kind.shake, kind.clock
    )


def _stays(rng: Generator, kind: _Kind, frames: int) -> list[tuple[int, int]]:
    """Return the first and last frame of each stay. One that is under way began long before."""
    free = max(1, round(frames * (1 - rng.uniform(*kind.stay))))
    when = rng.choice(["start", "end", "middle"]) if kind.when == "any" else kind.when
    if when == "middle":
        before = round(free * rng.uniform(0.3, 0.7))
        return [(before, frames - 1 - free + before)]
    if when == "around":
        gap = round((frames - free) * rng.uniform(0.2, 0.8))
        return [(-frames, gap - 1), (gap + free, 2 * frames)]
    return [(-frames, frames - 1 - free)] if when == "start" else [(free, 2 * frames)]
