"""A day's background at preview size, and what can be measured on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from daskbgi.core.frames import Array
from daskbgi.history.masks import stretch
from daskbgi.scene import same_view
from daskbgi.scene.cells import CELL, FAINT, cut, detail, grid, levels, strength
from daskbgi.scene.light.transfer import PEDESTAL
from daskbgi.scene.registration.alignment import Template
from daskbgi.scene.registration.warping import IDENTITY

# Spreads of the channels, as shares of the brightness: the most under infrared, and the least seen.
GREY, FAINT_COLOUR = 0.06, 0.015
# Share of a picture's spread that a blur over 9 pixels leaves of mere noise, such as a lost signal.
NOISE_SHARE = 0.35
# Share of the picture's size within which two days of one view lie: twice same_view's slack.
DRIFT = 0.03
# Correlation of two days' detail that needs no search for a move, if a shift by a pixel in any
# direction lowers it by this much. Most days of most cameras are such.
IN_PLACE, PEAK = 0.7, 0.04
# Pixels a side under which a picture has too few cells to be compared with another.
SMALLEST = 3 * CELL


@dataclass(frozen=True, eq=False)
class DayPreview:
    """One day of one camera, in one light.

    Attributes
    ----------
    image, confidence
        uint8 (3, rows, columns), and float32 (rows, columns) from 0 to 1.
    label
        Its light, such as "day" or "infrared". None marks a picture that may mix day and night.
    coverage
        The share of the day's footage that could be read.
    setup
        Any text. Where it changes from one day to the next, the camera is meant to look different.
    glimpsed
        Whether too few of the day's samples had this light for what passed by to be removed.
    """

    date: str
    image: Array
    confidence: Array
    label: str | None = "day"
    coverage: float = 1.0
    setup: str = ""
    glimpsed: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[2]

    @property
    def rgb(self) -> Array:
        return np.stack(list(self.image), axis=-1)

    @property
    def is_tiny(self) -> bool:
        return min(self.shape) < SMALLEST

    def at(self, shape: tuple[int, int]) -> "DayPreview":
        """Return this day as it would be at another resolution."""
        if shape == self.shape:
            return self
        image = np.stack([stretch(plane, shape) for plane in self.image])
        return replace(self, image=image, confidence=stretch(self.confidence, shape))

    @cached_property
    def brightness(self) -> float:
        return float(self.image.mean())

    @cached_property
    def colour(self) -> Array:
        """The spread of the channels, beyond an even tint, that 30% and 2% of the pixels exceed."""
        planes = self.image[:, ::2, ::2].reshape(3, -1) + np.float32(1)
        planes /= np.median(planes / planes[1], axis=1, keepdims=True)
        return np.quantile(np.ptp(planes, axis=0), [0.7, 0.98]) / planes.mean()

    def is_greyer(self, other: "DayPreview") -> bool:
        """Tell whether this has no colour, and ``other`` more of it than a van would add."""
        return bool(self.colour[1] < GREY and other.colour[0] > self.colour[1] + FAINT_COLOUR)

    @cached_property
    def detail(self) -> Array:
        return detail(self.image[None])[0]

    @cached_property
    def levels(self) -> Array:
        """The mean of each cell outside the rows that a clock is burnt into: (3, cells)."""
        return levels(self.image[None])[0][:, grid(*self.shape).inner]

    @cached_property
    def busy(self) -> Array:
        """The fine detail of those cells, in per cent of the picture's brightness."""
        sizes = strength(cut(self.detail[None]))[grid(*self.shape).inner, 0]
        return 100 * sizes / (self.brightness + PEDESTAL)

    @cached_property
    def clarity(self) -> float:
        """The detail of the tenth of the cells that have the most."""
        return float(np.sort(self.busy)[-(len(self.busy) // 10 + 1) :].mean())

    def clarity_beside(self, other: "DayPreview") -> float:
        """Return this day's detail as a share of a clearer day's, whatever stood in either.

        Haze lowers both the strongest detail and that of most cells. A thing changes only one.
        """
        ratios = self.busy / (other.busy + 1e-6)
        weights = np.minimum(other.busy, np.quantile(other.busy, 0.8)) + 1e-6
        most = np.quantile(ratios, 0.5, weights=weights, method="inverted_cdf")
        return float(max(self.clarity / (other.clarity + 1e-6), most))

    @cached_property
    def sharpness(self) -> Array:
        """Each such cell's fine detail over its coarser detail, which haze does not change."""
        blurred = ndimage.uniform_filter(self.image[1].astype(np.float32), 3)
        coarse = blurred - ndimage.uniform_filter(blurred, 9)
        fine, coarse = strength(cut(np.stack([self.detail, coarse])))[grid(*self.shape).inner].T
        return fine / (coarse + FAINT)

    @cached_property
    def is_noise(self) -> bool:
        rows = self.shape[0]
        middle = self.image[1, rows // 4 : rows - rows // 4].astype(np.float32)
        return bool(ndimage.uniform_filter(middle, 9).std() < NOISE_SHARE * middle.std())

    def shows(self, other: "DayPreview") -> bool | None:
        """Tell whether this is the view of ``other``, of the same size, as ``same_view`` does."""
        return self.lies_on(other) or same_view(self.rgb, other.rgb)

    def lies_on(self, other: "DayPreview") -> bool:
        """Tell whether this has plainly the detail of ``other``, in the very same place."""
        # tanh keeps a burnt-in clock, which never moves, from outweighing the scene.
        ours, theirs = (np.tanh(day.detail).ravel() for day in (self, other))
        scale, row = np.sqrt((ours @ ours) * (theirs @ theirs)), self.shape[1]
        here, *near = (ours @ np.roll(theirs, shift) for shift in (0, 1, -1, row, -row))
        return bool(here > max(IN_PLACE * scale, max(near) + PEAK * scale))

    @cached_property
    def _template(self) -> Template:
        return Template(self.detail)

    def drift_of(self, other: "DayPreview") -> Array:
        """Return the map that takes out the pixel or two by which a mount drifts between days."""
        found = self._template.align(other.detail, DRIFT)
        return IDENTITY if found is None else found.matrix
