"""Turning the driver's pictures into a Result, with an account of what was read."""

import re
from dataclasses import asdict, replace
from typing import Any

from daskbgi.core.clock_face import ClockFace
from daskbgi.core.errors import UsageError
from daskbgi.core.result import LOW_CONFIDENCE, Evidence, Result
from daskbgi.core.version import __version__
from daskbgi.engine.graphs import Surveyed
from daskbgi.engine.samples import Sampler
from daskbgi.methods.contract import Picture
from daskbgi.scene import spans
from daskbgi.sources import Recording
from daskbgi.sources.clock import parse

# The uncertain share of a picture from which a result warns.
MUCH_UNCERTAIN = 0.1


def result_of(
    pictures: list[Picture], info: dict[str, Any], evidence: Evidence | None, **footage: Any
) -> Result:
    """Return the result whose lighting states are ``pictures``. Each also gets ``footage``."""
    if not footage.get("scale"):  # a deep picture was checked while it had 8 bits
        for picture in pictures:
            checked(picture, (info["input"]["rows"], info["input"]["columns"]))
    confidence = pictures[0].confidence
    sureness = {
        "mean": round(float(confidence.mean()), 4),
        "low_share": round(float((confidence < LOW_CONFIDENCE).mean()), 4),
    }
    warnings = list(info["warnings"])
    if sureness["low_share"] > MUCH_UNCERTAIN:
        warnings.append(
            f"{sureness['low_share']:.0%} of the picture is uncertain, and things may be left "
            "there: it was rarely seen empty. Footage from a longer or quieter time would help."
        )
    each = [
        Result(
            picture.image,
            picture.confidence,
            picture.variance,
            state["spans"],
            label=state["label"],
            as_html=_notebook_html,
            **footage,
        )
        for picture, state in zip(pictures, info["states"], strict=False)
    ]
    return replace(
        each[0],
        states=each,
        info=info | {"confidence": sureness, "warnings": warnings},
        evidence=evidence,
    )


def checked(picture: Picture, size: tuple[int, int]) -> Picture:
    """Tell the author of a method at once that its picture breaks the contract."""
    wanted = {
        "image": ("uint8", (*size, 3)),
        "variance": ("float32", (*size, 3)),
        "confidence": ("float32", size),
    }
    for name, (kind, shape) in wanted.items():
        array = getattr(picture, name)
        if array.dtype != kind or array.shape != shape:
            raise UsageError(
                f"the method's {name} must be {kind} {shape}, not {array.dtype} {array.shape}"
            )
    return picture


def _notebook_html(result: Result) -> str:
    from daskbgi.report import notebook_html

    return notebook_html(result)


def describe_input(name: str, recording: Recording) -> dict[str, Any]:
    """Return the ``input`` entry of a result's info."""
    begins = recording.begins and recording.begins.isoformat()
    facts: dict[str, Any] = {"begins": begins, "window": list(recording.window)}
    facts["levels"] = recording.scale and asdict(recording.scale)
    return {"name": name, "files": recording.files, **asdict(recording.footage), **facts}


def clock_of(sampler: Sampler, view: Surveyed) -> ClockFace:
    """Return the clock on which the samples, and what was skipped, are told to people."""
    recording = sampler.recording
    times = [*recording.window, *view.samples.clip.times.tolist()]
    times += [problem.time for problem in sampler.problems if problem.time is not None]
    names = {time: name for time in times if (name := recording.name_at(time))}
    return ClockFace(recording.begins, recording.window, recording.footage.rate, names)


def timecode_warnings(clock: ClockFace, **asked: object) -> list[str]:
    """Say what became of a start or an end that looks like a time of day, in dated footage."""
    warnings = []
    for option, text in asked.items():
        if (
            clock.begins
            and isinstance(text, str)
            and re.fullmatch(r"(?!00)\d\d:\d\d(:\d\d)?", text)
        ):
            seconds = parse(text, option)
            assert isinstance(seconds, float)
            if not (moment := clock.bounds(seconds)[0])[11:].startswith(text):
                warnings.append(
                    f"the {option} {text} counts from the start of the recording, so it is "
                    f"{moment}: to give a time of day, write it with its date like that"
                )
    return warnings


def describe(sampler: Sampler, view: Surveyed, clock: ClockFace) -> dict[str, Any]:
    """Return what a result's info says of the input, the samples and the lighting states."""
    clip, states = view.samples.clip, view.scene.states
    recording = sampler.recording
    coverage = recording.coverage(sampler.requests, sampler.problems, sampler.read)
    seconds = round(recording.footage.seconds + recording.lost, 6)
    size = {"rows": clip.rows, "columns": clip.columns, "seconds": seconds}
    return {
        "version": __version__,
        "input": describe_input(sampler.name, sampler.recording) | size,
        "read": {
            "expected": round(sampler.read / coverage),
            "samples": sampler.read,
            "used": int((states >= 0).sum()),
            "coverage": round(coverage, 4) or coverage,
            "rounds": sampler.rounds,
            "times": clip.times.round(3).tolist(),
            "skipped": [asdict(problem) for problem in sampler.problems],
        },
        "states": [
            {
                "label": label,
                "samples": int((states == state).sum()),
                "spans": spans(states, clip.times, state),
            }
            for state, label in enumerate(view.scene.labels)
        ],
        "warnings": [*sampler.warnings, *_notes(view, clock), *view.scene.warnings],
    }


def _notes(view: Surveyed, clock: ClockFace) -> list[str]:
    """Word what the survey noted about some of the samples."""
    times = view.samples.clip.times
    return [
        f"{which.sum()} of {len(which)} samples, "
        f"{clock.phrase(*times[which][[0, -1]].tolist())}, {text}"
        for which, text in view.scene.notes.values()
    ]
