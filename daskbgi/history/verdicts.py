"""Judging a camera's stored days: which are fit for ``latest.png``, and which call for a look."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from daskbgi.core.frames import Array
from daskbgi.core.result import LOW_CONFIDENCE
from daskbgi.history.pictures import resize
from daskbgi.scene import same_view, warp
from daskbgi.scene.cells import detail
from daskbgi.scene.registration.alignment import Template
from daskbgi.scene.registration.warping import IDENTITY

# Mean level, of 255, below which a picture is dark; and the same as a share of the usual one.
DARK_LEVEL, DARK_SHARE = 16, 0.25
# Shares of the usual brightness, and of the usual confidence, below which a day is poor.
DIM_SHARE, UNSURE_SHARE = 0.5, 0.5
# Share of the usual detail that is left when a lens is covered, but still shows a burnt-in clock.
COVERED_SHARE = 0.15
# A place is hidden if this share of its detail is left, and a view if this share of its detailed
# half is. Under a larger cover, the light of two days can no longer be compared.
HIDDEN_DETAIL, HIDDEN_SHARE = 0.25, 0.5
# Share of a picture's spread that a blur over 9 pixels leaves of mere noise, such as a lost signal.
NOISE_SHARE = 0.35
# Spreads of the channels, as shares of the brightness: the most under infrared, and the least seen.
GREY, FAINT_COLOUR = 0.06, 0.015
# Share of the expected samples that must have been readable.
LEAST_COVERAGE = 0.25
# Share of the picture's size within which two days of one view lie: twice same_view's slack.
DRIFT = 0.03
# Correlation of two days' detail that needs no search for a move, if a shift by a pixel in any
# direction lowers it by this much. Most days of most cameras are such.
IN_PLACE, PEAK = 0.7, 0.04
# Share of the picture that an older day must add, for it to be looked at.
WORTH_FILLING = 0.002
# Poor days in a row after which that is simply how this camera now is.
POOR_STREAK = 3


@dataclass(frozen=True, eq=False)
class StoredDay:
    """A stored day at preview size: uint8 RGB, and confidence from 0 to 1.

    ``size`` is that of its background, and ``warp`` the map under which the preview was aligned.
    """

    date: str
    image: Array
    confidence: Array
    size: tuple[int, int]
    coverage: float = 1.0
    warp: Array = field(default_factory=lambda: IDENTITY)

    @cached_property
    def brightness(self) -> float:
        return float(self.image.mean())

    @cached_property
    def colour(self) -> Array:
        """The spread of the channels, beyond an even tint, that 30% and 2% of the pixels exceed."""
        planes = self.image[::2, ::2].reshape(-1, 3).T + np.float32(1)
        planes /= np.median(planes / planes[1], axis=1, keepdims=True)
        return np.quantile(np.ptp(planes, axis=0), [0.7, 0.98]) / planes.mean()

    def greyer(self, other: "StoredDay") -> bool:
        """Tell whether this has no colour, and ``other`` more of it than a van would add."""
        return self.colour[1] < GREY and other.colour[0] > self.colour[1] + FAINT_COLOUR

    @cached_property
    def contrast(self) -> float:
        """The contrast between near pixels that a tenth of the picture exceeds, for its light."""
        luma = np.pad(self.image[..., 1].astype(np.float32), 1, mode="edge")
        steps = np.abs(luma[2:, 1:-1] - luma[:-2, 1:-1]) + np.abs(luma[1:-1, 2:] - luma[1:-1, :-2])
        return float(np.quantile(steps, 0.9)) / max(self.brightness, DARK_LEVEL)

    @cached_property
    def featureless(self) -> bool:
        return same_view(self.image, self.image) is None

    @cached_property
    def noise_only(self) -> bool:
        # The middle rows, since a clock is burnt in above or below them.
        rows = len(self.image)
        luma = self.image[rows // 4 : rows - rows // 4, :, 1].astype(np.float32)
        return ndimage.uniform_filter(luma, 9).std() < NOISE_SHARE * luma.std()

    def hides(self, other: "StoredDay") -> bool:
        """Tell whether much of what ``other`` saw of this view has become blank."""
        if self.size != other.size:
            return False
        now, before = self._busy, other._busy * (other.confidence >= LOW_CONFIDENCE)
        hidden = (now < HIDDEN_DETAIL * before) & (before > np.median(before[::4, ::4]))
        return 2 * hidden.mean() > HIDDEN_SHARE

    @cached_property
    def _busy(self) -> Array:
        return ndimage.uniform_filter(np.abs(self.detail), 5)

    @cached_property
    def detail(self) -> Array:
        return detail(np.ascontiguousarray(np.moveaxis(self.image, -1, 0))[None])[0]

    @cached_property
    def template(self) -> Template:
        return Template(self.detail)

    def _lies_on(self, other: "StoredDay") -> bool:
        # tanh keeps a burnt-in clock, which never moves, from outweighing the scene.
        ours, theirs = (np.tanh(night.detail).ravel() for night in (self, other))
        scale, row = np.sqrt((ours @ ours) * (theirs @ theirs)), self.image.shape[1]
        here, *near = (ours @ np.roll(theirs, shift) for shift in (0, 1, -1, row, -row))
        return here > max(IN_PLACE * scale, max(near) + PEAK * scale)

    def shows(self, other: "StoredDay") -> bool | None:
        """Tell whether this is the view of ``other``, as ``same_view`` does."""
        if self.size == other.size and self._lies_on(other):
            return True
        return same_view(self.image, resize(other.image, self.image.shape))

    def aligned_to(self, base: "StoredDay") -> "StoredDay":
        """Take out the pixel or two by which a mount drifts from day to day."""
        if base.featureless:
            return self
        found = base.template.align(self.detail, DRIFT)
        if found is None or np.array_equal(found.matrix, IDENTITY):
            return self
        moved = replace(self, warp=found.matrix)
        confidence = warp(self.confidence, found.matrix, self.confidence.shape)
        return replace(moved, image=moved.align(self.image), confidence=confidence)

    def align(self, image: Array) -> Array:
        """Move a picture of this day, of any size, as its preview was moved."""
        if np.array_equal(self.warp, IDENTITY):
            return image
        shape = image.shape[0], image.shape[1]
        matrix = np.c_[self.warp[:, :2], self.warp[:, 2] * shape / self.confidence.shape]
        return np.dstack([warp(image[..., k], matrix, shape) for k in range(3)])


@dataclass(frozen=True)
class Verdict:
    """``status`` is ok, moved, poor, dark or covered. Only the first two are fit for use."""

    status: str
    note: str = ""

    @property
    def fit(self) -> bool:
        return self.status in ("ok", "moved")


def judge(nights: list[StoredDay]) -> list[Verdict]:
    """Judge days, oldest first, each against the last fit one before it."""
    verdicts = []
    lit = [night for night in nights if night.brightness >= DARK_LEVEL and not night.noise_only]
    best = max(lit, key=lambda night: night.contrast, default=nights[0])
    usual: StoredDay | None = None
    streak = 0
    for night in nights:
        norm = usual or best
        same = night is norm or night.shows(norm)
        flaw = flaw_of(night, usual, moved=same is False) if usual else None
        if usual and same is not False and night.hides(usual):
            flaw = flaw or "much of the view shows no detail: is the lens partly covered?"
        if night.brightness < max(DARK_LEVEL, DARK_SHARE * norm.brightness):
            verdict = Verdict("dark", "the picture is dark")
        elif not same and _is_covered(night, norm):
            verdict = Verdict("covered", "the picture shows no detail: is the lens covered?")
        elif flaw and (streak := streak + 1) < POOR_STREAK:
            verdict = Verdict("poor", flaw)
        else:
            verdict = Verdict("ok")
            if usual and same is False:
                verdict = Verdict("moved", f"the view is not that of {usual.date}")
            usual, streak = night, 0
        verdicts.append(verdict)
    return verdicts


def _is_covered(night: StoredDay, usual: StoredDay) -> bool:
    faint = night.featureless or night.contrast < COVERED_SHARE * usual.contrast
    return (faint and not usual.featureless) or (night.noise_only and not usual.noise_only)


def flaw_of(night: StoredDay, usual: StoredDay, *, moved: bool = False) -> str | None:
    """Say in what way a day is clearly worse than another, if it is.

    A view that has ``moved`` has its own light and colours, unless it has no colour at all:
    infrared can make the old view look like a new one.
    """
    comparable = not moved or night.colour[1] < FAINT_COLOUR
    if night.coverage < LEAST_COVERAGE <= usual.coverage:
        return f"only {night.coverage:.0%} of the footage could be read"
    if comparable and night.greyer(usual):
        return "the scene was not seen in colour"
    if comparable and night.brightness < DIM_SHARE * usual.brightness:
        return "the scene was seen only in dim light"
    if night.confidence.mean() < UNSURE_SHARE * usual.confidence.mean():
        return "most of the scene stayed undecided"
    return None


def usable(nights: list[StoredDay], verdicts: list[Verdict], most: int) -> list[StoredDay]:
    """Return the newest fit day, after the earlier ones that can fill in for it, aligned to it.

    Past ``most`` days, only those count that saw a place which all later ones left undecided.
    If no day is fit, the newest is all there is.
    """
    fit = [night for night, verdict in zip(nights, verdicts, strict=True) if verdict.fit]
    *earlier, base = fit or nights[-1:]
    chosen, unseen = [base], base.confidence < LOW_CONFIDENCE
    for night in reversed(earlier):
        if night.size != base.size or base.greyer(night) or flaw_of(night, base):
            continue
        seen = night.confidence >= LOW_CONFIDENCE
        if len(chosen) >= most and (unseen & seen).mean() < WORTH_FILLING:
            continue
        if base.shows(night) or (base.featureless and night.featureless):
            chosen.append(night.aligned_to(base))
            unseen &= ~seen
    return chosen[::-1]
