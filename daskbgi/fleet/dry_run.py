"""A dry run's projection of memory and scratch space."""

import json
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from dask.system import CPU_COUNT

from daskbgi import methods
from daskbgi.core.sampling import ASSUMED_RATE, Footage
from daskbgi.fleet import camera_days
from daskbgi.fleet.camera_days import CameraDay, Outcome
from daskbgi.fleet.dispatch import most_spread
from daskbgi.fleet.plan.settings import Pipeline
from daskbgi.runtime.executors import INLINE_BYTES
from daskbgi.sources import locate
from daskbgi.sources.files import is_still

# Bytes that a worker or the run's own process takes before any samples.
PROCESS_BYTES = 200_000_000
# Bytes a pixel of one lighting state's picture, variance and confidence.
STATE_BYTES = 19
# Copies of one state at the peak: its bands, those sent between workers, the whole, and its files.
COPIES = 4
# Lighting states to allow for, and the fewest samples that are taken to give one.
STATES, STATE_SAMPLES = 4, 4
# Cameras whose frame size is probed, where no stored result gives it, and the seconds for each.
MOST_PROBES, PROBE_SECONDS = 5, 30
# The default method reads more samples while regions are undecided: up to this many times more.
GROWTH = 4
_ASSUMED = Footage(1080, 1920, int(60 * ASSUMED_RATE), 60.0, ASSUMED_RATE)


def project(planned: Iterable[CameraDay], config: Pipeline) -> tuple[list[Outcome], dict[str, Any]]:
    """Return what would be done, and what it would need if all cameras were the largest."""
    outcomes, result, samples, probes = [], 0, 0, 0
    known: dict[str, Footage | None] = {}
    for job in planned:
        outcomes.append(job.outcome)
        if job.stored:
            known.setdefault(job.camera.name, _one_file(job.stored))
        if job.outcome.state != "todo":
            continue
        if job.camera.name not in known and probes < MOST_PROBES:
            known[job.camera.name], probes = _probe(job), probes + 1
        one = known.get(job.camera.name) or next(filter(None, known.values()), _ASSUMED)
        pixels, count = one.rows * one.columns, _sample_count(job, one)
        states = min(STATES, 1 + (count - 1) // STATE_SAMPLES)
        result = max(result, pixels * STATE_BYTES * (COPIES + states - 1))
        # Stills are kept as RGB, and video with its colour at half the size.
        samples = max(samples, count * pixels * (6 if is_still(job.files[0].name) else 3) // 2)
    workers = config.cluster.workers or CPU_COUNT
    flying = min(config.in_flight or workers, workers, sum(o.state == "todo" for o in outcomes))
    # A spread day's samples all stay in memory. A whole day's go to disk beyond a certain size.
    spare = samples if flying <= most_spread(workers) else INLINE_BYTES
    held = 0 if config.scratch else min(samples, spare)
    return outcomes, {
        "workers": workers,
        "in_flight": flying,
        "memory_bytes": flying and (workers + 1) * PROCESS_BYTES + flying * (result + held),
        "scratch_bytes": flying * samples if samples > held else 0,
    }


def _sample_count(job: CameraDay, one: Footage) -> int:
    recipe, files = job.camera.recipe, len(job.files)
    whole = Footage(one.rows, one.columns, one.frames * files, one.seconds * files, one.rate)
    if recipe.samples == "all":
        return whole.frames
    method = methods.load(recipe.method)
    first = method.want(whole, recipe.samples, recipe.checked_params()).size(whole)
    return min(
        whole.frames, first * (GROWTH if recipe.method == "auto" and not recipe.samples else 1)
    )


def _one_file(record: dict[str, Any]) -> Footage:
    footage, files = record["footage"], record["inputs"]["files"]
    frames, seconds = max(1, footage["frames"] // files), footage["seconds"] / files
    return Footage(footage["rows"], footage["columns"], frames, seconds, frames / (seconds or 1))


def _probe(job: CameraDay) -> Footage | None:
    """Open one recording in a process of its own, since a decoder may crash or hang."""
    middle = camera_days.segments(job, [job.files[len(job.files) // 2]])[0]
    command = [sys.executable, "-P", "-m", __name__, middle.url]
    with suppress(subprocess.SubprocessError):
        done = subprocess.run(command, capture_output=True, check=True, timeout=PROBE_SECONDS)
        return Footage(**json.loads(done.stdout))
    return None


if __name__ == "__main__":
    print(json.dumps(asdict(locate(sys.argv[1]).open().footage)))
