"""The driver: it computes one static graph after another until a method has seen enough."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from dask.delayed import Delayed

from daskbgi.core.errors import InputError
from daskbgi.core.frames import Array
from daskbgi.core.result import Choices
from daskbgi.core.sampling import Request
from daskbgi.engine import graphs
from daskbgi.engine.graphs import Surveyed
from daskbgi.engine.hand_held import aligned
from daskbgi.engine.samples import Sampler, Samples
from daskbgi.engine.session import Session, task
from daskbgi.engine.windows import window_graph
from daskbgi.methods.auto.rounds import in_lulls
from daskbgi.methods.closer import CloserLook, Inset, plan, set_in
from daskbgi.methods.contract import Blend, Method, Picture, stack
from daskbgi.scene import Relit

# Rounds of sampling at most.
MOST_ROUNDS = 3


@dataclass(frozen=True)
class Decision:
    """A preview method's verdict on one state. What is delayed stays with the workers."""

    blend: Delayed
    gain: Delayed
    relit: Delayed
    used: Array
    choices: Choices
    more: Request | None
    closer: CloserLook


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
        samples = self.sampler.take(request)
        if adaptive and self.method.previews and request.places is not None:
            missed = in_lulls(self.sampler.recording.lulls(), samples.clip.places)
            samples = self.sampler.take(missed) if missed else samples
        view = self._look(samples)
        if self.method.previews:
            decision = self._decide(view, 0, last=not adaptive)
            while decision.more:
                view = self._look(self.sampler.take(decision.more))
                decision = self._decide(view, 0, last=self.sampler.rounds >= MOST_ROUNDS)
            pictures = [self._compose(view, decision)]
        else:
            pictures = [self._picture(view, 0)]
        if states:
            pictures += [self._picture(view, n) for n in range(1, view.scene.states.max() + 1)]
        return view, pictures

    def _look(self, samples: Samples) -> Surveyed:
        try:
            scene, previews = self.session.hold("survey", list(graphs.survey_graph(samples)))
        except InputError as error:
            raise type(error)(f"{self.sampler.name}: {error}") from None
        view = Surveyed(samples, self.session.fetch("survey", [scene])[0], previews)
        return aligned(self.session, view)

    def _decide(self, view: Surveyed, state: int, last: bool = True) -> Decision:
        delayed = graphs.blend_graph(view, state, self.method, self.params, last)
        blend, gain, relit = self.session.hold("analyse", delayed)
        verdict = task(
            _verdict, blend, relit, factor=view.samples.layout.factor, last=last, main=state == 0
        )
        return Decision(blend, gain, relit, *self.session.fetch("analyse", [verdict])[0])

    def _compose(self, view: Surveyed, decision: Decision) -> Delayed:
        bands = graphs.compose_graph(view, decision.used, decision.blend, decision.gain)
        look = decision.closer
        windows = window_graph(view, look, decision.blend, decision.relit, self.method, self.params)
        parts = self.session.hold("compose", [*bands, *windows])
        whole = task(_whole, parts[: len(bands)], parts[len(bands) :], choices=decision.choices)
        return self.session.hold("compose", [whole])[0]

    def _picture(self, view: Surveyed, state: int) -> Delayed:
        if self.method.previews:
            return self._compose(view, self._decide(view, state))
        keep = view.scene.states == state
        delayed = graphs.picture_graph(view, keep, self.method, self.params)
        return self.session.hold("analyse", [task(_label_all, delayed, keep=keep)])[0]


def _verdict(blend: Blend, relit: Relit, factor: int, last: bool, main: bool) -> tuple[Any, ...]:
    used = blend.weights.max(axis=(1, 2)) > 0
    closer = plan(blend if main else replace(blend, doubt=None), relit.trust, factor)
    return used, blend.choices, None if last else blend.more, closer


def _whole(bands: list[Picture], insets: list[Inset], choices: Choices) -> Picture:
    picture = stack(bands, choices)
    for inset in insets:
        set_in(picture, inset)
    return picture


def _label_all(picture: Picture, keep: Array) -> Picture:
    """Number the labels of a picture of the samples ``keep`` as those of all samples."""
    if picture.choices is None:
        return picture
    labels = np.full((len(keep), *picture.choices.chosen.shape), -1, np.int16)
    labels[keep] = picture.choices.labels
    return replace(picture, choices=replace(picture.choices, labels=labels))
