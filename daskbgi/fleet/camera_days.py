"""One camera-day: whether it needs doing, and doing it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, tzinfo
from typing import Any

from daskbgi.core.errors import DaskbgiError, InputError
from daskbgi.core.result import Result
from daskbgi.engine.estimate import estimate_then
from daskbgi.engine.session import session, task
from daskbgi.fleet.plan.cameras import Camera
from daskbgi.fleet.plan.settings import Recipe
from daskbgi.fleet.publish import records, reruns
from daskbgi.fleet.publish.documents import short_digest
from daskbgi.fleet.publish.install import publish
from daskbgi.fleet.publish.leases import Lease
from daskbgi.fleet.publish.records import Record
from daskbgi.fleet.publish.reruns import State
from daskbgi.io.places import Place
from daskbgi.runtime.executors import Executor
from daskbgi.sources import Segment, locate
from daskbgi.sources.recorders.days import Hours, Window, window
from daskbgi.sources.recorders.search import File


@dataclass(frozen=True)
class Outcome:
    """What became of a camera-day.

    ``state`` is ``done``, ``current`` (nothing new), ``kept`` (the stored result is from more
    footage), ``empty`` (no recordings), ``failed`` or, in a dry run, ``todo``.
    """

    camera: str
    date: str
    state: State
    reason: str = ""
    start: str = ""
    end: str = ""
    files: int = 0
    bytes: int = 0


@dataclass(frozen=True)
class CameraDay:
    """A camera-day as it was found. The first of ``files`` may have begun before the window."""

    camera: Camera
    window: Window
    zone: tzinfo
    files: list[File]
    stored: Record | None
    force: bool
    outcome: Outcome

    def ended(self, state: State, reason: str = "") -> Outcome:
        return replace(self.outcome, state=state, reason=reason)

    def failed(self, error: Exception) -> Outcome:
        told = isinstance(error, OSError | DaskbgiError)
        return self.ended("failed", str(error) if told else repr(error))


def unlisted(camera: Camera, day: date, zone: tzinfo, force: bool = False) -> CameraDay:
    """Return a camera-day of which nothing is known yet."""
    span = window(day, zone, camera.recipe.hours)
    start, end = (moment.astimezone(zone).isoformat() for moment in span)
    blank = Outcome(camera.name, str(day), "empty", start=start, end=end)
    return CameraDay(camera, span, zone, [], None, force, blank)


def plan(camera: Camera, day: date, zone: tzinfo, output: Place, force: bool) -> CameraDay:
    """List a camera-day's recordings, and compare them with its stored result."""
    job = unlisted(camera, day, zone, force)
    span, blank = job.window, job.outcome
    place = output / records.folder_name(camera.name) / str(day)
    try:
        files, stored = _recordings(camera, day, zone), records.read(place)
        own = [file for file in files if file.begins >= span.start] or files
        counted = replace(blank, files=len(own), bytes=sum(file.size for file in own))
        job = replace(job, files=files, stored=stored, outcome=counted)
        return replace(job, outcome=job.ended(*reruns.decide(_request(job, place), stored)))
    except Exception as error:  # whatever it is, it concerns one camera-day
        return replace(job, outcome=job.failed(error))


def _recordings(camera: Camera, day: date, zone: tzinfo) -> list[File]:
    """Return what began in the window, after the day's last recording that began before it."""
    if camera.key == "":
        return []
    span, whole = window(day, zone, camera.recipe.hours), window(day, zone, Hours())
    if span == whole:
        return camera.recorder.files(camera.key, whole)
    files = camera.recorder.files(camera.key, Window(whole.start, max(span.end, whole.end)))
    if not all(file.timed for file in files):
        files = [file._replace(begins=datetime.fromtimestamp(file.modified, UTC)) for file in files]
        if files and not any(whole.start <= file.begins < whole.end for file in files):
            raise InputError("hours needs a time of day, in the paths or in the files' own times")
        return [file for file in files if span.start <= file.begins < span.end]
    inside = [file for file in files if span.start <= file.begins < span.end]
    if inside and inside[0].begins == span.start:
        return inside
    return [file for file in files if file.begins < span.start][-1:] + inside


def _request(job: CameraDay, place: Place) -> reruns.Request:
    root, digest = job.camera.recorder.root, _settings(job)["digest"]
    return reruns.Request(place, root, job.files, job.window.start, digest, job.force)


def _settings(job: CameraDay) -> dict[str, Any]:
    """Return what was asked for. A parameter left at its default is not part of the digest."""
    recipe = job.camera.recipe
    defaults = vars(Recipe(method=recipe.method).checked_params())
    chosen = {
        k: value for k, value in vars(recipe.checked_params()).items() if value != defaults[k]
    }
    plain = {"method": recipe.method, "samples": recipe.samples}
    asked = [plain, chosen, [moment.isoformat() for moment in job.window]]
    return plain | {"digest": short_digest(asked)}


def segments(job: CameraDay, files: list[File]) -> list[Segment]:
    """Return recordings as ``estimate`` takes them, with their start times if each has its own."""
    timed = all(file.timed for file in files) and len({file.begins for file in files}) == len(files)
    root = job.camera.recorder.root
    return [
        Segment(
            str(root / file.name), file.begins.astimezone(job.zone) if timed else None, file.size
        )
        for file in files
    ]


def compute(
    job: CameraDay,
    executor: Executor,
    scratch: str | None,
    finish: Callable[[Result], Any] | None = None,
) -> Any:
    """Do :func:`estimate_then` for a camera-day, or return None if no recording reaches into it."""
    files, recipe = job.files, job.camera.recipe
    if files[0].begins < job.window.start and not _reaches_window(job, executor):
        files = files[1:]
    if not files:
        return None
    # In seconds, which also serve where the files turn out to be longer than their names allow.
    start, end = ((moment - files[0].begins).total_seconds() for moment in job.window)
    return estimate_then(
        finish,
        segments(job, files),
        method=recipe.method,
        samples=recipe.samples,
        params=recipe.params,
        start=start if start > 0 else None,
        end=end if files[0].timed else None,
        scheduler=executor,
        scratch=scratch,
    )


def _reaches_window(job: CameraDay, executor: Executor) -> bool:
    first = job.files[0]
    recording = segments(job, [first])
    executor.check_visible([recording[0].url], "the input")
    with session(executor, progress=False) as run:
        seconds = run.fetch("open", [task(_seconds, recording=recording)])[0]
    return seconds > (job.window.start - first.begins).total_seconds()


def _seconds(recording: list[Segment]) -> float:
    """Run on a worker, so that a damaged file is told from a worker that died for any reason."""
    try:
        return locate(recording).open().window[1]
    except InputError:
        return 0.0


def store(job: CameraDay, result: Result, lease: Lease) -> Outcome:
    """Publish a result, unless the stored one turns out to be from more readable footage."""
    outcome, stored, folder = job.outcome, job.stored, records.folder_name(job.camera.name)
    head = {
        "camera": outcome.camera,
        "date": outcome.date,
        "timezone": str(job.zone),
        "window": [outcome.start, outcome.end],
        "run": lease.name,
        "generation": stored["generation"] + job.force if stored else 0,
        "settings": _settings(job),
    }
    if stored and not job.force:
        readable = result.info["input"]["seconds"] * result.info["read"]["coverage"]
        asked = _request(job, lease.output / folder / outcome.date)
        if reruns.is_less(asked, stored, [outcome.start, outcome.end], readable):
            return job.ended("kept", reruns.kept_since(outcome.reason))
    files = records.pack(result, head, job.files, job.camera.recorder.root)
    publish(lease, folder, outcome.date, files)
    return done(job, records.record_of(files))


def done(job: CameraDay, record: Record) -> Outcome:
    """Return the outcome of a camera-day for which this run has published ``record``."""
    notes = [f"skipped {one['source']}: {one['reason']}" for one in record["skipped"][:1]]
    notes += [f"{record['skipped_count'] - 1} more in result.json"] * (record["skipped_count"] > 1)
    return job.ended("done", "; ".join(notes + record["warnings"]))
