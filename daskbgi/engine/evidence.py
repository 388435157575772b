"""Gathering what a report shows of the samples behind a result."""

from dataclasses import replace

import numpy as np
from dask.delayed import Delayed

from daskbgi.core.frames import Array
from daskbgi.core.result import Evidence
from daskbgi.engine import graphs
from daskbgi.engine.bands import Band
from daskbgi.engine.graphs import Surveyed
from daskbgi.engine.session import Session, task
from daskbgi.methods import median

# Full-size samples, and previews, that a report shows.
REPORT_FRAMES = 5
REPORT_PREVIEWS = 128


def gather(session: Session, view: Surveyed, picture: Delayed) -> Evidence:
    """Gather what a report shows of the samples."""
    states, times = view.scene.states, view.samples.clip.times
    few, some = _thin(states == 0, REPORT_FRAMES), _thin(states >= 0, REPORT_PREVIEWS)
    plain = graphs.picture_graph(view, _thin(states >= 0, median.SAMPLES), median.METHOD, None)
    previews = task(_select, view.previews, keep=some)
    bands = [task(_frames, band) for band in view.bands(few)]
    wanted = [task(getattr, picture, "choices"), plain, previews, *bands]
    choices, plain, previews, *bands = session.fetch("report", wanted)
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
