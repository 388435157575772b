"""The light of a whole day out of doors, as a camera with automatic exposure records it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from daskbgi.core.frames import Array
from daskbgi.synthetic.lighting import Look
from daskbgi.synthetic.painting import Size, clouds

SUNRISE, SUNSET = 6.5, 18.0  # hours
TWILIGHT = 0.8  # hours before sunrise and after sunset in which day and night mix
LAMPS = 9
# The colours of sodium, halogen and LED lamps, and of a low sun's light.
_LAMP_COLOURS = np.array([[1.25, 0.9, 0.5], [1.1, 1.0, 0.8], [0.9, 1.0, 1.1]], np.float32)
_LOW_SUN = np.array([1.05, 0.85, 0.7], np.float32)
# What red, green and blue surfaces give back of an infrared lamp: leaves are bright.
_INFRARED = np.array([[0.45], [0.75], [-0.35]], np.float32)


@dataclass(frozen=True)
class Weather:
    """What a day is like."""

    night: Literal["night", "infrared"]
    exposure: float  # the night's mean level, as a share of the day's
    cloud: float  # the share of the sky and of the ground that clouds and their shadows cover
    fog_until: float = 0.0  # the hour by which a fog that came at dawn has lifted


class Outdoors:
    """Lights a ``background``, in which ``sky`` (rows, columns) is set where the sky shows."""

    def __init__(self, rng: Generator, background: Array, sky: Array, weather: Weather) -> None:
        rows, columns = size = sky.shape
        self.background, self.sky = background.astype(np.float32), sky[..., None]
        self.weather = weather
        self.down = np.linspace(0, 1, rows, dtype=np.float32)[:, None, None]
        # Clouds and shadows are wide strips that slide past, the sun's shadows slowly.
        wide = (rows, 12 * columns)
        self.clouds = _covering(clouds(rng, wide, 7) + clouds(rng, wide, 20) / 3, weather.cloud, 2)
        self.cloud_shadows = _covering(clouds(rng, wide, 2), weather.cloud, 2)
        self.shadows = _covering(clouds(rng, (rows, 2 * columns), 6), 0.15, 8)
        self.pools, self.glare = _lamps(rng, size, int(sky.any(axis=1).sum()))
        across = np.linspace(-1, 1, columns, dtype=np.float32)[:, None]
        self.beam = 0.3 + np.exp(-(across**2) - 5 * (self.down - 0.9) ** 2)

    def condition(self, hour: float) -> str:
        """Return ``day``, ``fog``, ``twilight``, ``night`` or ``infrared``."""
        if (daylight := _daylight(hour)) == 1:
            return "fog" if hour < self.weather.fog_until else "day"
        return "twilight" if daylight else self.weather.night

    def look(self, hour: float) -> Look:
        """Return the look of the frame at an hour. The exposure follows the empty scene."""
        daylight = _daylight(hour)
        share = daylight + (1 - daylight) * self.weather.exposure
        wanted = share * 0.9 * self.background.mean()
        gain = wanted / self._lit(self.background, hour).mean()
        return lambda levels: self._lit(levels, hour) * gain

    def _lit(self, levels: Array, hour: float) -> Array:
        daylight = _daylight(hour)
        if self.weather.night == "infrared":
            if daylight > 0.3:
                return self._by_day(levels, hour)
            grey = np.where(self.sky, 45, (levels @ _INFRARED + 20) * self.beam)
            return (grey + self.glare.mean(axis=2, keepdims=True) / 2).repeat(3, axis=2)
        by_night = np.where(self.sky, 18 + 30 * self.down, levels * self.pools) + self.glare
        return daylight**2 * self._by_day(levels, hour) + (1 - daylight**2) * by_night

    def _by_day(self, levels: Array, hour: float) -> Array:
        progress = float(np.clip((hour - SUNRISE) / (SUNSET - SUNRISE), 0, 1))
        low = (2 * progress - 1) ** 6

        def passing(strip: Array) -> Array:
            left = int(progress * (strip.shape[1] - levels.shape[1]))
            return strip[:, left : left + levels.shape[1]]

        fog = float(np.clip(2 * (self.weather.fog_until - hour), 0, 1))
        sun = (
            (1 - passing(self.cloud_shadows)) * (1 - passing(self.shadows)) * (1 - low) * (1 - fog)
        )
        ground = levels * (0.68 + 0.4 * sun) * (1 + low * (_LOW_SUN - 1))
        sky = levels * (0.9 + 0.6 * self.down)
        sky += passing(self.clouds) * (235 * (1 + low * (_LOW_SUN - 1)) - sky)
        lit = np.where(self.sky, sky, ground)
        return lit + fog * (0.95 - 0.4 * self.down) * (np.array([182, 186, 192], np.float32) - lit)


def _daylight(hour: float) -> float:
    """Return 1 by day, 0 by night, and what lies between in twilight."""
    return float(np.clip(1 + min(hour - SUNRISE, SUNSET - hour) / TWILIGHT, 0, 1))


def _covering(field: Array, share: float, sharpness: float) -> Array:
    """Turn smooth noise into patches from 0 to 1 that cover a share of it: (rows, columns, 1)."""
    edge = np.float32(np.quantile(field, 1 - share))
    return np.clip(0.5 + sharpness * (field - edge), 0, 1)[..., None]


def _lamps(rng: Generator, size: Size, horizon: int) -> tuple[Array, Array]:
    """Return the light that lamps throw on the scenery, and their own glare in levels."""
    rows, columns = size
    down, across = np.indices(size, np.float32)[..., None] / np.float32(rows)
    pools, glare = np.full((*size, 3), 0.16, np.float32), np.zeros((*size, 3), np.float32)
    for place in np.linspace(0.05, 0.95, LAMPS):
        row, column = rng.uniform(horizon / rows, 0.8), float(place) * columns / rows
        colour = _LAMP_COLOURS[rng.integers(len(_LAMP_COLOURS))]
        pools += colour * 0.8 * np.exp(-40 * (down - row - 0.1) ** 2 - 25 * (across - column) ** 2)
        glare += colour * 500 / (1 + 9000 * ((down - row) ** 2 + (across - column) ** 2))
    # Light from a few points picks out other surfaces and edges than the sky does.
    return pools * np.exp(0.3 * clouds(rng, size, 40))[..., None], glare
