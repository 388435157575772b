"""The ways to get a background from a case. Each returns its measurements as a dict."""

import math
import os
import shlex
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import daskbgi
from benchmarks.cases import Case
from benchmarks.timing import DASKBGI, Failed, timed
from daskbgi import metrics, synthetic
from daskbgi.core.frames import Array
from daskbgi.core.sampling import spread
from daskbgi.io.pictures import write_image
from daskbgi.sources import locate

Row = dict[str, Any]

# Pixels in all frames. Methods that read every frame skip more than a minute of 1080p, and the
# median, which also holds them all twice, skips what is LARGE.
LARGE, _LONGEST = 1e9, 3.2e9
# Seconds: a run is repeated only until it has used this much, since long runs vary little.
_REPEAT_WITHIN = 8
# The share of the picture that counts as least confident.
_DOUBTED = 0.05


@dataclass(frozen=True)
class Contender:
    """``run(case, output)`` writes a picture, on cases of at most ``limit`` pixels."""

    run: Callable[[Case, Path], Row]
    limit: float = math.inf


def _process(words: list[str], case: Case, output: Path) -> Row:
    filled = (word.replace("{input}", str(case.input)) for word in words)
    return timed([word.replace("{output}", str(output)) for word in filled])


def peer(template: str) -> Contender:
    """Run a command, with no shell, in which ``{input}`` and ``{output}`` stand for the paths."""
    return Contender(partial(_process, shlex.split(template)), _LONGEST)


def _ours(method: str) -> Contender:
    words = [*DASKBGI, "estimate", "{input}", "-o", "{output}", "--method", method]
    return Contender(partial(_process, words))


def _recipe(name: str, limit: float) -> Contender:
    words = [sys.executable, str(Path(__file__).with_name("recipes.py")), name]
    return Contender(partial(_process, [*words, "{input}", "{output}"]), limit)


@cache
def _warm_up() -> None:
    daskbgi.estimate(synthetic.scene("light-switch", size=(48, 64), frames=20).array())


_samples: dict[Case, int] = {}


def _api(case: Case, output: Path) -> Row:
    _warm_up()
    start, cpu = time.perf_counter(), time.process_time()
    result = daskbgi.estimate(case.input, states=False)
    row: Row = {"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu}
    write_image(output, result.image)
    wrong = metrics.grey_error(*metrics.nearest_pair(result, *case.truths)) > metrics.THRESHOLD
    _samples[case] = result.info["read"]["samples"]
    return row | {"samples": _samples[case], "doubted": doubted(wrong, result.confidence)}


def _floor(case: Case, output: Path) -> Row:
    """Decode as many evenly spread frames as the default method did, on every core."""
    count = _samples.get(case) or daskbgi.estimate(case.input).info["read"]["samples"]
    start = time.perf_counter()
    recording = locate(case.input).open()
    jobs = recording.plan(spread(recording.footage, count))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        read = sum(pool.map(lambda job: sum(1 for _ in job.read(*job.args)), jobs))
    return {"seconds": time.perf_counter() - start, "samples": read}


def doubted(wrong: Array, confidence: Array) -> float:
    """Count the wrong pixels among the least confident. Ties at the edge count in proportion."""
    edge = np.quantile(confidence, _DOUBTED, method="lower")
    below, tied = confidence < edge, confidence == edge
    return float(wrong[below].sum() + wrong[tied].mean() * (_DOUBTED * wrong.size - below.sum()))


CONTENDERS = {
    "auto": _ours("auto"),
    "api": Contender(_api),
    "floor": Contender(_floor),
    "median": _recipe("median", LARGE),
    "median25": _recipe("median25", math.inf),
    "mog2": _recipe("mog2", _LONGEST),
    "multipath": _ours("multipath"),
    "mrf": _ours("mrf"),
}


def pixels(case: Case) -> int:
    """Return the number of pixels in all frames of a case."""
    footage = locate(case.input).open().footage
    return footage.frames * footage.rows * footage.columns


def measure(contender: Contender, case: Case, output: Path, repeats: int) -> Row:
    """Return the figures of the quickest run and its picture's scores, or the ``error``."""
    output.parent.mkdir(parents=True, exist_ok=True)
    output.unlink(missing_ok=True)
    runs: list[Row] = []
    try:
        while len(runs) < repeats and sum(run["seconds"] for run in runs) < _REPEAT_WITHIN:
            runs.append(contender.run(case, output))
        best = min(runs, key=lambda run: run["seconds"])
        return best if contender.run is _floor else best | _scores(output, case)
    except (Failed, daskbgi.DaskbgiError) as error:
        return {"error": str(error)}


def _scores(picture: Path, case: Case) -> Row:
    # All of evaluate() would take longer on a 4K picture than the run that made it.
    pair = metrics.nearest_pair(picture, *case.truths)
    error = metrics.grey_error(*pair)
    wrong = error > metrics.THRESHOLD
    return {
        "age": float(error.mean()),
        "eps": int(wrong.sum()),
        "peps": float(wrong.mean()),
        "remnants": metrics.remnants(*pair),
    }
