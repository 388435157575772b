"""``daskbgi.run``: every camera-day through ``estimate``, a bounded number at a time."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, field
from datetime import date as Date
from datetime import datetime
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

from daskbgi.core.progress import bar
from daskbgi.fleet import camera_days
from daskbgi.fleet.camera_days import CameraDay, Outcome
from daskbgi.fleet.dispatch import Dispatcher
from daskbgi.fleet.dry_run import project
from daskbgi.fleet.health import overview
from daskbgi.fleet.plan import settings
from daskbgi.fleet.plan.cameras import Camera, gather, nothing_found
from daskbgi.fleet.plan.settings import Pipeline
from daskbgi.fleet.publish import install
from daskbgi.fleet.publish.leases import leased
from daskbgi.fleet.tasks import Terms
from daskbgi.io.locations import Location, writing
from daskbgi.io.places import Place
from daskbgi.runtime.watchdog import TimeLimit
from daskbgi.sources.recorders.days import choose_days

# Threads that list folders and read records. They mostly wait, on an object store or a share.
LISTERS = 8


@dataclass
class Summary:
    """What :func:`run` did.

    Attributes
    ----------
    days
        One :class:`Outcome` for each camera-day.
    errors
        Failures of a whole source or camera.
    warnings
        Cameras that are silent, have moved, went dark or are covered, and doubtful settings.
    projection
        In a dry run: the workers, and the bytes of memory and scratch space that they will need.
    seconds
        How long the run took.
    """

    days: list[Outcome] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    projection: dict[str, Any] | None = None
    seconds: float = 0.0

    @property
    def failed(self) -> list[Outcome]:
        """The camera-days that failed."""
        return [day for day in self.days if day.state == "failed"]

    @property
    def ok(self) -> bool:
        """Whether nothing failed."""
        return not (self.errors or self.failed)


def run(
    pipeline: Location,
    *,
    date: Date | str | None = None,
    start: Date | str | None = None,
    end: Date | str | None = None,
    cameras: Iterable[str] | str = (),
    dry_run: bool = False,
    force: bool = False,
    progress: bool = False,
    on_outcome: Callable[[Outcome], object] = lambda outcome: None,
) -> Summary:
    """Make the backgrounds that a pipeline file asks for, and bring ``latest.png`` up to date.

    Parameters
    ----------
    pipeline
        The path of the pipeline's TOML file.
    date, start, end
        One day, or the first and the last. Each is a date, ``"today"`` or ``"yesterday"``. The
        default is yesterday, and what was missed in the days before it.
    cameras
        Names or wildcard patterns. If there are any, only those of the file's cameras are done.
    dry_run
        Whether only to find out what there is to do, without writing or starting a cluster.
    force
        Whether to make results again, even from less footage than the stored ones.
    progress
        Whether to draw a progress bar on standard error.
    on_outcome
        A function that is called with the :class:`Outcome` of each camera-day as it ends.

    Returns
    -------
    Summary
        The outcome of each camera-day, and what failed or deserves a look.

    Raises
    ------
    InputError
        If no camera is found at all. One camera's failure raises nothing: see ``Summary.ok``.
    UsageError
        If an argument or the pipeline file is wrong.
    SetupError
        If there is no cluster, or no place to write.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from PIL import Image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     pathlib.Path(folder, "in/door").mkdir(parents=True)
    ...     Image.new("RGB", (32, 24)).save(f"{folder}/in/door/20250517-120000.jpg")
    ...     file = pathlib.Path(folder, "p.toml")
    ...     _ = file.write_text(
    ...         'output = "out"\\ntimezone = "UTC"\\n'
    ...         'source = {root = "in", layout = "{camera}/%Y%m%d-%H%M%S.jpg"}'
    ...     )
    ...     [(day.camera, day.state) for day in run(file, date="2025-05-17", dry_run=True).days]
    [('door', 'todo')]
    """
    began = time.monotonic()
    config = settings.load(pipeline)
    today = datetime.now(config.timezone).date()
    days = choose_days(date, start, end, today=today, catch_up=config.catch_up)
    only = [cameras] if isinstance(cameras, str) else list(cameras)
    output = Place.at(config.output)
    with (
        ThreadPoolExecutor(LISTERS, "daskbgi-list") as listers,
        nullcontext() if dry_run else overview.recording_failure(config, listers),
    ):
        fleet = gather(config, days, only, listers)
        summary = Summary(errors=fleet.errors, warnings=fleet.warnings)
        plan = partial(camera_days.plan, zone=config.timezone, output=output, force=force)
        planned = _ahead(listers, plan, product(fleet.cameras, days))
        if dry_run:
            summary.days, summary.projection = project(planned, config)
        else:
            base = Path(pipeline).parent
            with (
                bar("camera-days", len(fleet.cameras) * len(days), show=progress) as tick,
                closing(_work(planned, fleet.cameras, days, config, base, force, summary)) as done,
            ):
                for outcome in done:
                    summary.days.append(outcome)
                    on_outcome(outcome)
                    tick()
        if not (summary.errors or summary.warnings) and {d.state for d in summary.days} == {
            "empty"
        }:
            summary.errors.append(nothing_found(config, days))
        summary.warnings += fleet.unmatched(day.unmatched for day in summary.days)
        summary.days.sort(key=lambda day: (day.camera, day.date))
        summary.seconds = round(time.monotonic() - began, 3)
        if not dry_run:
            overview.publish(config, summary.days, summary.errors, summary.seconds, listers)
    return summary


def _ahead(
    pool: Executor, call: Callable[..., CameraDay], work: Iterable[Any]
) -> Iterator[CameraDay]:
    """Map in order and only a little ahead: a night's listings together would fill the memory."""
    waiting: deque[Future[CameraDay]] = deque()
    for arguments in work:
        waiting.append(pool.submit(call, *arguments))
        if len(waiting) > LISTERS:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _work(
    planned: Iterator[CameraDay],
    cameras: list[Camera],
    days: list[Date],
    config: Pipeline,
    base: Path,
    force: bool,
    summary: Summary,
) -> Generator[Outcome, None, None]:
    """Plan camera-days here until one needs doing, and from there on leave all to a cluster."""
    output = Place.at(config.output)
    with leased(output, config.scratch) as lease:
        with writing(str(output)):
            install.recover(lease)
        terms = Terms(config.timezone, force, lease, TimeLimit(config.time_limit, lease.name))
        with ExitStack() as stack:
            dispatcher, ended = Dispatcher(config, terms, len(days), stack), 0
            for job in planned:
                if job.outcome.state == "todo":
                    dispatcher.connect(base)
                    break
                dispatcher.record(job.camera, job.outcome)
                ended += 1
                yield job.outcome
            yield from dispatcher.finish(islice(product(cameras, days), ended, None))
        for name, update in sorted(dispatcher.updates.items()):
            if isinstance(update, Exception):
                summary.errors.append(f"{name}: latest.png was not updated: {update}")
            else:
                summary.warnings += update
        with writing(str(output)):
            install.recover(lease)  # what had to stay while an overlapping run was alive
