"""``daskbgi.status``: how each camera is doing, read from what the runs left in the output."""

import re
from concurrent.futures import Executor, ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any, Literal
from urllib.parse import unquote

from pydantic import Field

from daskbgi.core.errors import SetupError
from daskbgi.fleet.plan import settings
from daskbgi.fleet.plan.names import composed
from daskbgi.fleet.publish import documents
from daskbgi.fleet.publish.documents import DateText, Document, Event, Shape, TimeText, Token
from daskbgi.fleet.publish.leases import PRIVATE
from daskbgi.fleet.publish.records import FORMAT, folder_name
from daskbgi.io.locations import Location, without_folders
from daskbgi.io.places import Place

STATUS, LAST_RUN = "status.json", f"{PRIVATE}/last-run.json"
# Every status of a camera's day, worst first, and how bad it is.
LEVELS = {
    "failed": "error",
    "silent": "error",
    "dark": "warning",
    "covered": "warning",
    "moved": "warning",
    "poor": "warning",
    "ok": "ok",
}
# Threads that read the cameras' files, which in a bucket take a request each.
READERS = 16
# Time after a run's end by which the next night's is overdue: a day, and some hours to spare.
OVERDUE = timedelta(hours=30)


class _Day(Shape):
    date: DateText
    status: Literal["failed", "silent", "dark", "covered", "moved", "poor", "ok"]
    since: DateText | None = None
    notes: list[str]
    result: Token | None
    confidence: float | None
    coverage: float | None
    change: float | None
    view: DateText | None = None


class _Camera(Shape):
    format: int
    camera: str
    root: str
    latest: DateText | None
    latest_night: DateText | None = None
    days: Annotated[list[_Day], Field(min_length=1)]
    changes: list[Event] = Field(default_factory=list)
    changes_pending: int = 0
    changes_accepted: int = 0
    filled_from: list[DateText] = Field(default_factory=list)
    page: Token | None = None


class _Run(Shape):
    finished: TimeText
    seconds: float
    ok: bool
    camera_days: dict[str, int]
    errors: list[str]


def read(folder: Place) -> Document:
    """Return what the last run knew of one camera, or nothing: also for a copy of its folder."""
    found = documents.load(folder / STATUS, _Camera)
    names = folder.name, folder_name(str(found.get("camera")))
    own = len({composed(name).casefold() for name in names}) == 1
    return found if own and found.get("format") == FORMAT else {}


def read_all(output: Place, pool: Executor) -> list[Document]:
    """Return that for every camera. One whose file is damaged is given as failed."""
    try:
        names = [entry.name for entry in output.entries() if entry.is_folder]
    except OSError as error:
        raise SetupError(f"cannot read {output}: {error.strerror or error}") from error
    return [found for found in pool.map(_if_readable, (output / name for name in names)) if found]


def _if_readable(folder: Place) -> Document:
    try:
        if (found := read(folder)) or not (folder / STATUS).exists():
            return found
        return {} if documents.load(folder / STATUS, _Camera) else _damaged(folder)
    except PermissionError:  # such as lost+found, when the output is a disk of its own
        return {}
    except OSError as error:
        raise SetupError(f"cannot read {folder}: {error.strerror or error}") from error


def _damaged(folder: Place) -> Document:
    day = dict.fromkeys(("result", "confidence", "coverage", "change"))
    note = f"its {STATUS} is damaged: the next run that finds the camera makes it again"
    days = [day | {"date": str(datetime.now(UTC).date()), "status": "failed", "notes": [note]}]
    camera = {"format": FORMAT, "camera": unquote(folder.name), "root": "", "latest": None}
    return documents.checked(camera | {"days": days}, _Camera)


def reasons(day: Document) -> list[str]:
    """Return a day's notes, with the day on which a lasting fault began."""
    notes = list(day["notes"])
    if notes and day["status"] != "ok" and day["since"] not in (None, day["date"]):
        notes[0] += f" (since {day['since']})"
    return notes


def without_paths(text: str, *folders: Place) -> str:
    """Name files from these folders on, since a page may be shown to anyone."""
    for folder in folders:
        text = text.replace(f"{folder}/", "").replace(str(folder), folder.name)
    return without_folders(text)


def cause_first(reason: str) -> str:
    """Move the file with which an error begins to its end, since a card is read at a glance."""
    match = re.fullmatch(r"(?:cannot read )?([^:]*\.\w{2,5})( and [\d,]+ more)?: (.+)", reason)
    if not match:
        return reason
    file, more, cause = match.groups("")
    return cause if file in cause else f"{cause}, in {file}{more}"


def status(pipeline: Location) -> dict[str, Any]:
    """Return the last run and the state of each camera, problems first.

    This reads only the output: no recordings, and no cluster.

    Parameters
    ----------
    pipeline
        The path of the pipeline's TOML file.

    Returns
    -------
    dict
        ``output``, ``last_run`` (None before the first) and ``cameras``. docs/health.md lists the
        keys of each.

    Raises
    ------
    UsageError
        If the pipeline file is wrong.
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
    ...     [row["camera"] for row in status(file)["cameras"] if row["status"] != "ok"]
    []
    """
    config = settings.load(pipeline)
    output, now = Place.at(config.output), datetime.now(config.timezone)
    with ThreadPoolExecutor(READERS) as pool:
        stored = read_all(output, pool)
    last_run = documents.load(output / LAST_RUN, _Run) or None
    on_time = bool(last_run and now - datetime.fromisoformat(last_run["finished"]) < OVERDUE)
    cameras = [_row(one, now.date(), on_time) for one in stored if config.wants(one["camera"])]
    cameras.sort(key=lambda row: (list(LEVELS).index(row["status"]), row["camera"]))
    return {"output": str(output), "last_run": last_run, "cameras": cameras}


def _row(found: Document, today: date, on_time: bool) -> Document:
    last, latest = found["days"][-1], found["latest"]
    # Between midnight and the end of the night's run, yesterday is not yet due.
    waiting = on_time and (today - date.fromisoformat(last["date"])).days == 2
    return {
        "camera": found["camera"],
        **{key: value for key, value in last.items() if key != "result"},
        "latest": latest,
        "latest_night": found["latest_night"],
        "age_days": latest and (today - date.fromisoformat(latest)).days - waiting,
        "history": {day["date"]: day["status"] for day in found["days"]},
        **{key: found[key] for key in ("changes", "changes_pending", "changes_accepted")},
    }
