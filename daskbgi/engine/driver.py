"""The driver: it computes one static graph after another until a method has seen enough."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from dask.delayed import Delayed

from daskbgi.core.errors import InputError
from daskbgi.core.frames import Array
from daskbgi.core.result import Choices, Evidence
from daskbgi.core.sampling import Request
from daskbgi.engine import graphs
from daskbgi.engine.bands import Band
from daskbgi.engine.graphs import Surveyed
from daskbgi.engine.samples import Sampler
from daskbgi.engine.session import Session, task
from daskbgi.methods import median
from daskbgi.methods.contract import Blend, Method, Picture, stack

# Rounds of sampling at most.
MOST_ROUNDS = 3
# Full-size samples, and previews, that a report shows.
REPORT_FRAMES = 5
REPORT_PREVIEWS = 128


@dataclass(frozen=True)
class Decision:
    """A preview method's verdict on one state. The Blend and its gain stay with the workers."""

    blend: Delayed
    gain: Delayed
    used: Array
    choices: Choices
    more: Request | None


@dataclass(frozen=True)
class Driver:
    session: Session
    sampler: Sampler
    method: Method
    params: Any

    def run(
        self, request: Request, *, adaptive: bool, states: bool
    ) -> tuple[Surveyed, list[Delayed]]:
        """Return what was seen, and the held Picture of the best lighting state or of each."""
        view = self._look(request)
        if self.method.previews:
            decision = self._decide(view, 0)
            while adaptive and decision.more and self.sampler.rounds < MOST_ROUNDS:
                view = self._look(decision.more)
                decision = self._decide(view, 0)
            pictures = [self._compose(view, decision)]
        else:
            pictures = [self._picture(view, 0)]
        if states:
            pictures += [self._picture(view, n) for n in range(1, view.scene.states.max() + 1)]
        return view, pictures

    def _look(self, request: Request) -> Surveyed:
        samples = self.sampler.take(request)
        try:
            scene, previews = self.session.hold("survey", list(graphs.survey_graph(samples)))
        except InputError as error:
            raise type(error)(f"{self.sampler.name}: {error}") from None
        return Surveyed(samples, self.session.fetch("survey", [scene])[0], previews)

    def _decide(self, view: Surveyed, state: int) -> Decision:
        delayed = graphs.blend_graph(view, state, self.method, self.params)
        blend, gain = self.session.hold("analyse", list(delayed))
        return Decision(blend, gain, *self.session.fetch("analyse", [task(_verdict, blend)])[0])

    def _compose(self, view: Surveyed, decision: Decision) -> Delayed:
        bands = graphs.compose_graph(view, decision.used, decision.blend, decision.gain)
        bands = self.session.hold("compose", bands)
        return self.session.hold("compose", [task(stack, bands, choices=decision.choices)])[0]

    def _picture(self, view: Surveyed, state: int) -> Delayed:
        if self.method.previews:
            return self._compose(view, self._decide(view, state))
        keep = view.scene.states == state
        delayed = graphs.picture_graph(view, keep, self.method, self.params)
        return self.session.hold("analyse", [task(_label_all, delayed, keep=keep)])[0]

    def evidence(self, view: Surveyed, picture: Delayed) -> Evidence:
        """Gather what a report shows of the samples."""
        states, times = view.scene.states, view.samples.clip.times
        few, some = _thin(states == 0, REPORT_FRAMES), _thin(states >= 0, REPORT_PREVIEWS)
        plain = graphs.picture_graph(view, _thin(states >= 0, median.SAMPLES), median.METHOD, None)
        previews = task(_select, view.previews, keep=some)
        bands = [task(_frames, band) for band in view.bands(few)]
        wanted = [task(getattr, picture, "choices"), plain, previews, *bands]
        choices, plain, previews, *bands = self.session.fetch("report", wanted)
        frames: Array = np.moveaxis(np.concatenate(bands, axis=2), 1, -1)
        return Evidence(
            np.moveaxis(previews, 1, -1),
            view.samples.layout.factor,
            times[some],
            states[some],
            list(zip(times[few].tolist(), frames, strict=True)),
            plain.image,
            choices and replace(choices, labels=choices.labels[some]),
        )


def _verdict(blend: Blend) -> tuple[Array, Choices, Request | None]:
    return blend.weights.max(axis=(1, 2)) > 0, blend.choices, blend.more


def _label_all(picture: Picture, keep: Array) -> Picture:
    """Number the labels of a picture of the samples ``keep`` as those of all samples."""
    if picture.choices is None:
        return picture
    labels = np.full((len(keep), *picture.choices.chosen.shape), -1, np.int16)
    labels[keep] = picture.choices.labels
    return replace(picture, choices=replace(picture.choices, labels=labels))


def _select(previews: Array, keep: Array) -> Array:
    return previews[keep]


def _frames(band: Band) -> Array:
    return band.tile().frames()


def _thin(keep: Array, count: int) -> Array:
    """Leave at most ``count`` of the set entries of ``keep``, evenly spread."""
    numbers = np.flatnonzero(keep)
    thinned = np.zeros_like(keep)
    thinned[numbers[np.linspace(0, len(numbers) - 1, count).round().astype(int)]] = True
    return thinned
