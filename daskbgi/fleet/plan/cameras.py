"""The cameras of a pipeline: those in the recorders' paths, and those that have gone silent."""

import os
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from datetime import date, tzinfo

from daskbgi.core.errors import InputError, UsageError
from daskbgi.fleet.health import roster, status
from daskbgi.fleet.plan.ignoring import ignored
from daskbgi.fleet.plan.names import composed, named_by, suggestion
from daskbgi.fleet.plan.settings import Pipeline, Recipe, SourceTable
from daskbgi.history.masks import Region
from daskbgi.io.locations import shown
from daskbgi.io.places import Place
from daskbgi.sources.recorders import layouts
from daskbgi.sources.recorders.days import DAY, Hours, Window, window
from daskbgi.sources.recorders.search import Recorder
from daskbgi.sources.recorders.shelves import Shelf

EPOCH = date(1970, 1, 2)


@dataclass(frozen=True)
class Camera:
    """A camera, whose recordings ``recorder`` finds under the name ``key``.

    That is None where the paths name no camera, and empty for one that only the output knows.
    ``outage`` says why its source cannot be listed, and ``ignore`` is the recipe's mask.
    """

    name: str
    key: str | None
    recorder: Recorder | Shelf
    recipe: Recipe
    outage: str = ""
    ignore: Region | None = None

    def on(self, day: date | None, zone: tzinfo) -> "Camera":
        """Return a small copy for a worker, which finds the recordings of that day, or of none."""
        span = window(day or EPOCH, zone, self.recipe.hours)
        return replace(self, recorder=self.recorder.only(self.key if day else "", span))


@dataclass(frozen=True)
class Fleet:
    """The cameras to work on, the sources that could not be read, and what else to point out."""

    cameras: list[Camera]
    errors: list[str]
    warnings: list[str]
    recorders: list[Recorder] = field(default_factory=list)

    def unmatched(self, more: Iterable[str]) -> list[str]:
        """Warn of recordings that fit no layout: those in shared folders, and ``more``."""
        return _unmatched(self.recorders, more)


def gather(pipeline: Pipeline, days: list[date], only: list[str], pool: Executor) -> Fleet:
    """Find the chosen cameras, in order of name. Two with one name are a UsageError."""
    output = Place.at(pipeline.output)
    recipes = [pipeline, *pipeline.source, *pipeline.camera.values()]
    hours = Hours(end=max(DAY, *(recipe.hours.end for recipe in recipes)))
    first, last = (window(day, pipeline.timezone, hours) for day in (days[0], days[-1]))
    span = Window(first.start, last.end)
    found: dict[str, Camera] = {}
    sources: dict[str, tuple[SourceTable, Recorder]] = {}
    names, errors, recorders = set(), [], []
    roots: dict[str, str] = {}
    outages: dict[str, str] = {}
    for number, source in enumerate(pipeline.source, 1):
        root = Place.at(source.root)
        if root == output:
            raise UsageError(f"source[{number}].root is the output too: give each its own folder")
        recorder = Recorder(root, source.layout, source.clock(pipeline.timezone), span, output)
        sources[str(root)] = source, recorder
        recorders.append(recorder)
        try:
            keys = recorder.cameras(pool.map)
            if not (keys - {None} or root.entries()):
                raise FileNotFoundError(0, "it is missing or empty")
        except (OSError, InputError) as error:
            why = getattr(error, "strerror", None) or error
            errors.append(f"cannot list source[{number}].root {root}: {why}")
            cause = status.without_paths(str(why), root)
            outages[str(root)] = f"the recordings' folder cannot be listed: {cause}"
            continue
        if source.camera and len(keys) > 1:
            errors.append(
                f"source[{number}] is the one camera {source.camera}, but its paths name "
                f"{len(keys)}: remove its camera key"
            )
            continue
        for key in sorted(keys, key=str):
            names.add(name := _name(source, key))
            roots[name] = str(root)
            if pipeline.wants(name) and named_by(name, only or ["*"]):
                _add(found, Camera(name, key, recorder, pipeline.recipe(source, name)), span)

    stored = status.read_all(output, pool)
    names |= {one["camera"] for one in stored}
    for name, where in roster.missing(stored, roots, list(sources)).items():
        if pipeline.wants(name) and named_by(name, only or ["*"]):
            source, recorder = sources[where]
            gone = Camera(name, "", recorder, pipeline.recipe(source, name), outages.get(where, ""))
            found.setdefault(name.casefold(), gone)
    masks = ignored(camera.recipe.ignore for camera in found.values())
    found = {key: replace(one, ignore=masks[one.recipe.ignore]) for key, one in found.items()}

    warnings = [
        f"no camera is called {pattern}{suggestion(pattern, names)}"
        for pattern in dict.fromkeys([*only, *pipeline.cameras, *pipeline.camera])
        if names and not any(named_by(name, [pattern]) for name in names)
    ]
    if not (found or warnings) and any(not pipeline.wants(name) for name in names):
        warnings.append("the file's cameras and exclude keys leave no camera to run")
    if not found:
        causes = errors or warnings or [nothing_found(pipeline, days)]
        raise InputError("; ".join([*causes, *_unmatched(recorders)]))
    return Fleet(
        sorted(found.values(), key=lambda camera: camera.name), errors, warnings, recorders
    )


def nothing_found(pipeline: Pipeline, days: list[date]) -> str:
    """Say what was looked for in vain."""
    source = pipeline.source[0]
    template = layouts.PRESETS.get(source.layout.lower(), [source.layout])[0]
    when = f"from {days[0]} to {days[-1]}" if len(days) > 1 else f"on {days[0]}"
    return f"no recordings {when}: looked for {source.root}/{template}"


def _name(source: SourceTable, key: str | None) -> str:
    name = "-".join(filter(None, (source.name, source.camera or key)))
    name = name or os.path.basename(source.root) or "camera"
    return composed(name.encode(errors="surrogateescape").decode(errors="backslashreplace"))


def _unmatched(recorders: list[Recorder], more: Iterable[str] = ()) -> list[str]:
    strays = {str(one.root / name) for one in recorders for name in one.strays} | set(more) - {""}
    # Several sources may share a root, and what one leaves another may take.
    strays = {stray for stray in strays if not any(one.takes(stray) for one in recorders)}
    folders = {stray.rpartition("/")[0] for stray in strays}
    where = f"{len(folders):,} folders" if len(folders) > 1 else "one folder"
    return [
        f"recordings in {where} fit no layout and were left out, such as {shown(stray)}"
        for stray in sorted(strays)[:1]
    ]


def _has_recordings(camera: Camera, span: Window) -> bool:
    return bool(camera.recorder.only(camera.key, span).serving(span))


def _add(found: dict[str, Camera], camera: Camera, span: Window) -> None:
    # Names that differ only in case would share a folder on macOS, Windows and SMB shares.
    other = found.setdefault(camera.name.casefold(), camera)
    if other is camera or not _has_recordings(camera, span):
        return
    if _has_recordings(other, span):
        raise UsageError(
            f"two cameras are called {camera.name}, in {other.recorder.root} and in "
            f"{camera.recorder.root}: give each source its own name"
        )
    found[camera.name.casefold()] = camera
