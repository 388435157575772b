"""What the result page's script needs to show the candidates of any location."""

import base64
import zlib
from typing import Any

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.core.result import Choices, Evidence
from daskbgi.report.rendering import embedded
from daskbgi.report.timeline import TimeBar


def places(evidence: Evidence, confidence: Array, timeline: TimeBar) -> dict[str, Any] | None:
    """Return it as plain data, or None if the method has no candidates."""
    choices, clock, stride = evidence.choices, evidence.clock, evidence.stride
    if choices is None:
        return None
    means = confidence
    for axis, side in enumerate(confidence.shape):
        starts = np.arange(0, side, choices.block)
        sizes = np.expand_dims(np.diff(starts, append=side), 1 - axis)
        means = np.add.reduceat(means, starts, axis) / sizes
    rows, columns = choices.chosen.shape
    percent = np.rint(100 * means[::stride, ::stride][:rows, :columns])
    layers = np.concatenate(
        [percent[None], choices.chosen[None], choices.labels], dtype="<i2", casting="unsafe"
    )
    reasons = _reasons(evidence, choices, timeline.lights)
    return {
        "size": confidence.shape,
        "grid": (rows, columns),
        "block": int(choices.block),
        "pitch": int(choices.block * stride),
        "layers": base64.b64encode(zlib.compress(layers.tobytes(), 3)).decode(),
        "copies": {number: embedded(copy, quality=75) for number, copy in evidence.copies.items()},
        "samples": [
            {
                "time": clock.time(time),
                "bounds": clock.bounds(time),
                "position": timeline.position(time),
                "main": state == 0,
                "reason": reason,
            }
            for time, state, reason in zip(
                evidence.times.tolist(), evidence.states.tolist(), reasons, strict=True
            )
        ],
    }


def _reasons(evidence: Evidence, choices: Choices, lights: list[str]) -> list[str]:
    """Say of each sample why it belongs to no candidate, wherever it does not."""
    reasons = np.full(len(evidence.times), "Unlike any of these", object)
    unused = (choices.labels < 0).all(axis=(1, 2))
    reasons[unused & ~evidence.typical] = "In unusual light, such as twilight or fog"
    for number, light in enumerate(lights[1:], 1):
        reasons[evidence.states == number] = f"In another light ({light})"
    reasons[evidence.states < 0] = "Left out"
    for reason, which in evidence.notes.items():
        reasons[which & (evidence.states < 0)] = f"Left out as {reason}"
    return reasons.tolist()
