"""The page that shows one result and how it came about, and its short form for notebooks."""

import base64
import zlib
from typing import Any

import numpy as np

from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.result import Evidence, Result
from daskbgi.report.rendering import embedded, render
from daskbgi.report.timeline import TimeBar

# Red, green and blue of the tint over uncertain pixels: a colour that scenes seldom have.
_DOUBT = (255, 0, 140)


def result_page(result: Result) -> str:
    """Return one HTML page that needs no other file.

    The comparisons and the candidates need ``result.evidence``, which ``estimate`` gathers when it
    is given ``report=``.
    """
    timeline, evidence = TimeBar(result.info), result.evidence
    comparisons = []
    if evidence:
        comparisons = [(f"frame at {timeline.clock(at)}", frame) for at, frame in evidence.frames]
        comparisons.insert(0, ("plain median", evidence.median))
    return render(
        "result.html",
        result=result,
        info=result.info,
        timeline=timeline,
        comparisons=comparisons,
        doubt=_doubt(result.confidence),
        places=evidence and _places(evidence, result.confidence, timeline),
    )


def notebook_html(result: Result) -> str:
    """Return an HTML fragment, with no script, of the background and where it is uncertain."""
    return render("notebook.html", result=result, doubt=_doubt(result.confidence))


def _doubt(confidence: Array) -> Array:
    """Return an RGBA tint that is clear where the result is certain."""
    tint = np.empty((*confidence.shape, 4), np.uint8)
    tint[..., :3], tint[..., 3] = _DOUBT, to_bytes(np.square(1 - confidence) * 220)
    return tint


def _places(evidence: Evidence, confidence: Array, timeline: TimeBar) -> dict[str, Any] | None:
    """Return what the page's script needs to show the candidates of any location."""
    choices = evidence.choices
    if choices is None:
        return None
    means = confidence
    for axis, side in enumerate(confidence.shape):
        starts = np.arange(0, side, choices.block)
        sizes = np.expand_dims(np.diff(starts, append=side), 1 - axis)
        means = np.add.reduceat(means, starts, axis) / sizes
    rows, columns = choices.chosen.shape
    percent = np.rint(100 * means[:rows, :columns])
    layers = np.concatenate([percent[None], choices.chosen[None], choices.labels]).astype("<i2")
    return {
        "size": confidence.shape,
        "grid": (rows, columns),
        "block": int(choices.block),
        "factor": int(evidence.factor),
        "layers": base64.b64encode(zlib.compress(layers.tobytes())).decode(),
        "previews": [embedded(preview) for preview in evidence.previews],
        "clocks": [timeline.clock(time) for time in evidence.times.tolist()],
        "positions": [timeline.position(time) for time in evidence.times.tolist()],
    }
