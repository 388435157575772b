"""``daskbgi.changes``: what appeared, vanished or changed, read from the output."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from typing import Any

from daskbgi.core.errors import InputError, SetupError, UsageError
from daskbgi.fleet.health import status
from daskbgi.fleet.plan import settings
from daskbgi.fleet.plan.names import named_by, suggestion
from daskbgi.fleet.publish import events
from daskbgi.fleet.publish.documents import Document
from daskbgi.fleet.publish.records import folder_name
from daskbgi.io.locations import Location
from daskbgi.io.places import Place
from daskbgi.sources.recorders.days import parse_day


def changes(
    pipeline: Location, *, cameras: Iterable[str] | str = (), start: date | str | None = None
) -> dict[str, Any]:
    """Return one event for each thing that appeared, vanished or changed, oldest first.

    The events are found by :func:`daskbgi.run`. This reads only the output.

    Parameters
    ----------
    pipeline
        The path of the pipeline's TOML file.
    cameras
        Names or wildcard patterns. If there are any, only those cameras are listed.
    start
        A date, ``"today"`` or ``"yesterday"``. What was first seen before it is left out.

    Returns
    -------
    dict
        ``output`` and ``changes``. Each change has its ``camera``, ``kind``, ``first_seen``,
        ``accepted`` and ``box``, and the paths of its ``mask`` and of its crops ``before`` and
        ``after``. docs/changes.md lists all keys.

    Raises
    ------
    UsageError
        For a mistake in the file, or a camera that has no results.
    InputError
        If a camera's list of changes is damaged.
    SetupError
        If the output cannot be read.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "p.toml")
    ...     _ = file.write_text(
    ...         'output = "out"\\ntimezone = "UTC"\\nsource = {root = "in", layout = "frigate"}'
    ...     )
    ...     [one["box"] for one in changes(file, start="yesterday")["changes"]]
    []
    """
    config = settings.load(pipeline)
    output, today = Place.at(config.output), datetime.now(config.timezone).date()
    first = str(parse_day(start, today)) if start else ""
    only = [cameras] if isinstance(cameras, str) else list(cameras)
    with ThreadPoolExecutor(status.READERS) as pool:
        names = [one["camera"] for one in status.read_all(output, pool)]
        names = list(filter(config.wants, names))
        for pattern in only:
            if not any(named_by(name, [pattern]) for name in names):
                raise UsageError(f"no camera is called {pattern}{suggestion(pattern, names)}")
        chosen = [name for name in names if named_by(name, only or ["*"])]
        lists = pool.map(lambda name: _events(output, name), chosen)
        found = [event for some in lists for event in some if event["first_seen"] >= first]
    found.sort(key=lambda event: (event["first_seen"], event["camera"], event["box"]))
    return {"output": str(output), "changes": found}


def _events(output: Place, camera: str) -> list[Document]:
    folder = output / folder_name(camera)
    try:
        stored = events.read(folder)
        if stored is None and (folder / events.NAME).exists():
            raise InputError(f"{folder / events.NAME} is damaged: the next run makes it again")
    except OSError as error:
        raise SetupError(f"cannot read {folder}: {error.strerror or error}") from error
    return [
        {"camera": camera, **event}
        | {name: str(folder / events.path_of(event, name)) for name in events.PICTURES}
        for event in stored or []
    ]
