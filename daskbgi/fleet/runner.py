"""``daskbgi.run``: every camera-day through ``estimate``, a bounded number at a time."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import date as Date
from datetime import datetime
from pathlib import Path
from typing import Any

from daskbgi.core.progress import bar
from daskbgi.fleet import camera_days
from daskbgi.fleet.camera_days import CameraDay, Outcome
from daskbgi.fleet.dispatch import dispatch
from daskbgi.fleet.dry_run import project
from daskbgi.fleet.health import camera_status, overview
from daskbgi.fleet.plan import settings
from daskbgi.fleet.plan.cameras import gather, nothing_found
from daskbgi.fleet.plan.settings import Pipeline
from daskbgi.fleet.publish import install
from daskbgi.fleet.publish.leases import leased
from daskbgi.io.locations import Location, writing
from daskbgi.io.places import Place
from daskbgi.sources.recorders.days import choose_days

# Threads that list folders and read records. They mostly wait, on an object store or a share.
LISTERS = 8
# Threads that update latest.png. Each holds a few full-size pictures.
KEEPERS = 4


@dataclass
class Summary:
    """What :func:`run` did.

    Attributes
    ----------
    days
        One outcome for each camera-day.
    errors
        Failures of a whole source or camera.
    warnings
        Cameras that are silent, have moved, went dark or are covered, and doubtful settings.
    projection
        In a dry run: the workers, and the bytes of memory and scratch space that they will need.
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
        The TOML file.
    date, start, end
        One day, or the first and the last. By default: yesterday, and what was missed before it.
    cameras
        Only these of the file's cameras: names or wildcard patterns.
    dry_run
        Only find out what there is to do. Nothing is written, and no cluster is started.
    force
        Make results again, even from less footage than the stored ones.
    progress
        Whether to draw a progress bar on standard error.
    on_outcome
        Called as each camera-day ends.

    Raises
    ------
    UsageError, InputError, SetupError
        For a mistake in the file, for no cameras at all, and for no cluster or no place to write.
        A camera's failure raises nothing: see ``Summary.ok``.
    """
    began = time.monotonic()
    config = settings.load(pipeline)
    today = datetime.now(config.timezone).date()
    days = choose_days(date, start, end, today=today, catch_up=config.catch_up)
    only = [cameras] if isinstance(cameras, str) else list(cameras)
    output = Place.at(config.output)
    with ThreadPoolExecutor(LISTERS, "daskbgi-list") as listers:
        fleet = gather(config, days, only, listers)
        summary = Summary(errors=fleet.errors, warnings=fleet.warnings)
        work = ((one, day, config.timezone, output, force) for one in fleet.cameras for day in days)
        planned = _ahead(listers, camera_days.plan, work)
        if dry_run:
            summary.days, summary.projection = project(planned, config)
        else:
            with (
                bar("camera-days", len(fleet.cameras) * len(days), show=progress) as tick,
                closing(_work(planned, config, Path(pipeline).parent, len(days), summary)) as done,
            ):
                for outcome in done:
                    on_outcome(outcome)
                    tick()
        if not (summary.errors or summary.warnings) and {d.state for d in summary.days} == {
            "empty"
        }:
            summary.errors.append(nothing_found(config, days))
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
    planned: Iterator[CameraDay], config: Pipeline, base: Path, days: int, summary: Summary
) -> Generator[Outcome, None, None]:
    """Do the jobs, and bring each camera up to date as soon as its last day has ended."""
    output = Place.at(config.output)
    ended: dict[str, list[Outcome]] = {}
    updates = {}
    keepers = ThreadPoolExecutor(KEEPERS, "daskbgi-latest")
    with leased(output, config.scratch) as lease, ExitStack() as stack:
        stack.callback(keepers.shutdown, cancel_futures=True)
        with writing(str(output)):
            install.recover(lease)
        with closing(dispatch(planned, config, base, lease)) as results:
            for camera, outcome in results:
                summary.days.append(outcome)
                ended.setdefault(camera.name, []).append(outcome)
                if len(ended[camera.name]) == days:
                    own = ended.pop(camera.name)
                    updates[camera.name] = keepers.submit(camera_status.update, camera, own, lease)
                yield outcome
        for name, update in sorted(updates.items()):
            try:
                summary.warnings += update.result()
            except Exception as error:  # whatever it is, it concerns one camera
                summary.errors.append(f"{name}: latest.png was not updated: {error}")
        with writing(str(output)):
            install.recover(lease)  # what had to stay while an overlapping run was alive
