"""The page that shows one result and how it came about, and its short form for notebooks."""

import re
from typing import Any

import numpy as np

from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.result import Result
from daskbgi.io.locations import without_folders
from daskbgi.report.places import places
from daskbgi.report.rendering import render
from daskbgi.report.timeline import TimeBar

# Red, green and blue of the tint over uncertain pixels: a colour that scenes seldom have.
_DOUBT = (255, 0, 140)


def result_page(result: Result) -> str:
    """Return one HTML page that needs no other file, and names no folder.

    It needs ``result.evidence``, which ``estimate`` gathers when it is given ``report=``.
    """
    info, evidence = result.info, result.evidence
    assert evidence
    timeline, clock = TimeBar(info, evidence), evidence.clock
    comparisons = [("plain median", evidence.median)]
    for number, frame in evidence.frames.items():
        when = clock.time(float(evidence.times[number]))
        comparisons.append((when if clock.names else f"frame at {when}", frame))
    return render(
        "result.html",
        result=result,
        info=info,
        title=_title(info["input"]["name"]),
        skipped=[_skipped(problem) for problem in info["read"]["skipped"]],
        clock=clock,
        timeline=timeline,
        comparisons=comparisons,
        doubt=_doubt(result.confidence),
        places=places(evidence, result.confidence, timeline),
    )


def notebook_html(result: Result) -> str:
    """Return an HTML fragment, with no script, of the background and where it is uncertain."""
    title = result.info and _title(result.info["input"]["name"])
    return render("notebook.html", result=result, title=title, doubt=_doubt(result.confidence))


def _title(location: str) -> str:
    """Return the last name in a path or URL. A pattern keeps the folder that it searches."""
    names = re.split(r"[/\\]", location.rstrip("/\\"))
    magic = [number for number, name in enumerate(names) if name.startswith("*")]
    return "/".join(names[max(magic[0] - 1, 0) if magic else -1 :])


def _skipped(problem: dict[str, Any]) -> dict[str, Any]:
    source = problem["source"]
    reason = without_folders(problem["reason"].replace(source, _title(source)))
    return problem | {"source": _title(source), "reason": reason}


def _doubt(confidence: Array) -> Array:
    """Return an RGBA tint that is clear where the result is certain."""
    tint = np.empty((*confidence.shape, 4), np.uint8)
    tint[..., :3], tint[..., 3] = _DOUBT, to_bytes(np.square(1 - confidence) * 220)
    return tint
