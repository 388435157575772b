"""One camera-day: whether it needs doing, and doing it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, tzinfo
from typing import Any

from daskbgi.core.errors import DaskbgiError, EmptyWindow
from daskbgi.core.result import Result
from daskbgi.engine.estimate import estimate_then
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
from daskbgi.sources import Segment
from daskbgi.sources.recorders.days import Hours, Window, window
from daskbgi.sources.recorders.search import File


@dataclass(frozen=True)
class Outcome:
    """What became of a camera-day, which is one camera's footage of one day.

    Attributes
    ----------
    camera, date
        The camera's name, and the day as ``YYYY-MM-DD``.
    state
        ``done``, ``current`` (nothing is new), ``kept`` (the stored result is from more footage),
        ``empty`` (there are no recordings), ``failed`` or, in a dry run, ``todo``.
    reason
        Why it has that state, if there is more to say.
    start, end
        The day's window of time, in ISO 8601.
    files, bytes
        The number and the total size of its recordings.
    unmatched
        A recording in the day's folders that fits no layout, if there is one.
    """

    camera: str
    date: str
    state: State
    reason: str = ""
    start: str = ""
    end: str = ""
    files: int = 0
    bytes: int = 0
    unmatched: str = ""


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
        stored = records.read(place)
        files, stray = _recordings(job, day, stored)
        own = [file for file in files if file.begins >= span.start] or files
        counted = replace(
            blank, files=len(own), bytes=sum(file.size for file in own), unmatched=stray
        )
        job = replace(job, files=files, stored=stored, outcome=counted)
        return replace(job, outcome=job.ended(*reruns.decide(_request(job, place), stored)))
    except Exception as error:  # whatever it is, it concerns one camera-day
        return replace(job, outcome=job.failed(error))


def _recordings(job: CameraDay, day: date, stored: Record | None) -> tuple[list[File], str]:
    """Return the recordings that overlap the window, and one beside them that fits no layout."""
    shelf = job.camera.recorder.only(job.camera.key, job.window)
    whole_day = job.window == window(day, job.zone, Hours())
    files = shelf.serving(job.window, whole_day, stored["inputs"]["first"] if stored else "")
    return files, next((str(shelf.root / name) for name in shelf.catalogue.strays), "")


def _request(job: CameraDay, place: Place) -> reruns.DayRequest:
    root, digest = job.camera.recorder.root, _settings(job)["digest"]
    return reruns.DayRequest(place, root, job.files, job.window.start, digest, job.force)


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
    root, clock = job.camera.recorder.root, job.camera.recorder.clock
    return [
        Segment(
            str(root / file.name),
            file.begins.astimezone(job.zone) if timed else None,
            file.size,
            clock,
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
    # In seconds, which also serve where the files turn out to be longer than their names allow.
    start, end = ((moment - files[0].begins).total_seconds() for moment in job.window)
    with suppress(EmptyWindow):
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
    return None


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
    asked = _request(job, lease.output / folder / outcome.date)
    if not job.force and reruns.is_another_camera(asked, result.as_uint8()):
        return job.ended("failed", reruns.ANOTHER_CAMERA)
    if stored and not job.force:
        readable = result.info["input"]["seconds"] * result.info["read"]["coverage"]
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
