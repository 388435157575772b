"""Whole days of an outdoor camera, from midnight to midnight."""

import zlib
from dataclasses import dataclass

import numpy as np

from daskbgi.core.errors import UsageError
from daskbgi.synthetic.actors import Actor, parked, walkers
from daskbgi.synthetic.lighting import Lighting
from daskbgi.synthetic.outdoors import SUNRISE, SUNSET, Outdoors, Weather
from daskbgi.synthetic.painting import SKY, Size, street
from daskbgi.synthetic.rendering import GeneratedScene

_WEATHER = {
    "floodlit": Weather("night", exposure=1.0, cloud=0.15),
    "lamplit": Weather("night", exposure=0.4, cloud=0.3),
    "infrared": Weather("infrared", exposure=1.0, cloud=0.15),
    "cloudy": Weather("infrared", exposure=0.6, cloud=0.5),
    "foggy": Weather("night", exposure=0.8, cloud=0.2, fog_until=12.0),
}
DAYS = tuple(_WEATHER)
# The share of the daylight for which each of two objects stands, one from dawn and one until dusk.
_STAY = 0.7


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class GeneratedDay(GeneratedScene):
    """A scene whose light never repeats. Its ``truths`` are its clear daylight frames, emptied.

    It also has everything that a :class:`GeneratedScene` has.

    Attributes
    ----------
    conditions
        For each frame: ``day``, ``fog``, ``twilight``, ``night`` or ``infrared``.
    standing
        The actors that stand for most of the daylight.
    """

    conditions: tuple[str, ...]
    standing: list[Actor]


def day(name: str, seed: int = 0, size: Size = (240, 320), *, frames: int = 96) -> GeneratedDay:
    """Generate a day with twilight, moving clouds and shadows, passers-by and standing objects.

    Parameters
    ----------
    name
        The kind of day, which is one of ``synthetic.DAYS``. docs/metrics.md describes them.
    seed
        Chooses the street, the lamps, the clouds and the objects.
    size
        The (rows, columns) of its frames.
    frames
        How many frames the 24 hours have.

    Returns
    -------
    GeneratedDay
        The frames, what each of them shows, and the true backgrounds.

    Raises
    ------
    UsageError
        If there is no day of that name.

    Examples
    --------
    >>> day("foggy", frames=6).conditions
    ('night', 'twilight', 'fog', 'day', 'day', 'night')
    """
    if name not in _WEATHER:
        raise UsageError(f"there is no day {name!r}: choose from {', '.join(DAYS)}")
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    rows, columns = size
    picture = np.full((*size, 3), SKY, np.uint8)
    picture[rows // 5 :] = street(rng, (rows - rows // 5, columns))
    sky = np.logical_and.accumulate(np.abs(picture - np.array(SKY)).max(axis=2) < 12)
    outdoors = Outdoors(rng, picture, sky, _WEATHER[name])
    hours = ((np.arange(frames) + 0.5) * 24 / frames).tolist()
    conditions = tuple(map(outdoors.condition, hours))
    clear = [hour for hour, seen in zip(hours, conditions, strict=True) if seen == "day"]
    light = Lighting(lambda index: outdoors.look(hours[index]), list(map(outdoors.look, clear)))

    stay = _STAY * (SUNSET - SUNRISE)
    leaves, arrives = (round(hour * frames / 24) for hour in (SUNRISE + stay, SUNSET - stay))
    standing = []
    for stays, lane in (((-frames, leaves - 1), (0, 0.5)), ((arrives, 2 * frames), (0.5, 1))):
        (actor,) = parked(rng, size, [(0, 1)], 0.03, rng.random() < 0.5, lane)
        row = rng.uniform(0.62, 0.95) * rows - len(actor.sprite.mask) / 2
        row = min(row, 0.95 * rows - len(actor.sprite.mask))
        standing.append(Actor(actor.sprite, stays, (row, row), actor.columns))
    actors = standing + walkers(rng, size, frames, share=0.03, crossing=1.5)
    return GeneratedDay(
        picture,
        frames,
        actors,
        light,
        seed,
        2.0,
        0.0,
        False,
        conditions=conditions,
        standing=standing,
    )
