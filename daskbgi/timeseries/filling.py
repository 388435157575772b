"""One run on a series: which periods need making, and recording each when it is in place."""

import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from dask.delayed import Delayed

from daskbgi.core.preview import preview_factor
from daskbgi.engine.session import task
from daskbgi.fleet.publish.documents import short_digest
from daskbgi.io.places import Place
from daskbgi.runtime.executors import Executor
from daskbgi.runtime.watchdog import TimeLimit
from daskbgi.sources.pieces import Piece
from daskbgi.timeseries import tasks
from daskbgi.timeseries.ledger import (
    DRAFTS,
    Ledger,
    PeriodEntry,
    preview_of,
    save_views,
    stored_views,
)
from daskbgi.timeseries.periods import Schedule
from daskbgi.timeseries.pictures import Pictures
from daskbgi.timeseries.poses import Pose
from daskbgi.timeseries.zarr_store import ZarrStore

# Seconds between two updates of what readers see. A kill loses nothing, since the drafts stay.
CHECKPOINT = 15
# Share of a stored period's readable footage that a new estimate needs. Lengths are estimates.
AS_MUCH = 0.99


@dataclass
class SeriesReport:
    """What a run did. ``counts`` has the periods that were made, current and kept."""

    counts: Counter[str] = field(default_factory=Counter)
    failed: list[dict[str, str]] = field(default_factory=list)
    skipped: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Filling:
    """Adds the periods of a schedule to an output. ``options`` are those of ``estimate``."""

    def __init__(
        self,
        output: ZarrStore | Pictures,
        ledger: Ledger,
        schedule: Schedule,
        options: dict[str, Any],
        force: bool,
        limit: TimeLimit,
    ) -> None:
        self.output, self.ledger, self.schedule = output, ledger, schedule
        self.options, self.force, self.report = options, force, SeriesReport()
        self._limit = limit
        for lost in set(ledger.pictured) - output.present(ledger.numbers):
            ledger.entries[lost] = PeriodEntry()
        self.todo = [number for number, piece in schedule if self._is_due(number, piece)]
        self._views, self._stored = stored_views(output.place, ledger), ledger.pictured
        self._latest: tuple[int, Pose] | None = None
        self._pieces: dict[int, Piece] = {}
        self._settling: dict[int, PeriodEntry] = {}
        self._spent: list[Place] = []

    def _is_due(self, number: int, piece: Piece) -> bool:
        entry = self.ledger.entries.get(number)
        if self.force or not entry:
            return True
        same = entry.is_from(piece)
        current = same and piece.amount == entry.amount
        if entry.missing:
            return not current
        # A damaged file may be smaller once it is mended.
        if same and not current and (piece.amount > entry.amount or entry.coverage < 1):
            return True
        self.report.counts["current" if current else "kept"] += 1
        return False

    def run(self, executor: Executor, tick: Callable[[], object]) -> None:
        """Make every period that is due, calling ``tick`` after each."""
        saved = time.monotonic()
        drafts = executor.stream(map(self._draft, self.todo))
        try:
            for number in executor.stream(self._settlements(drafts, tick)):
                self.ledger.entries[number] = self._settling.pop(number)
                self._spent.append(self._place(number, self._pieces.pop(number)))
                self.report.counts["made"] += 1
                if time.monotonic() - saved > CHECKPOINT:
                    self._save()
                    saved = time.monotonic()
        finally:
            executor.stop()  # so that no thread is still writing when the lease is given up
            self._save()
        (self.output.place / DRAFTS).remove_tree()

    def _place(self, number: int, piece: Piece) -> Place:
        made_of = [piece.files, piece.start, piece.end, self.ledger.settings]
        return self.output.place / DRAFTS / f"{number}-{short_digest(made_of)}.npz"

    def _draft(self, number: int) -> Delayed:
        piece = self.schedule.piece(number)
        assert piece
        self._pieces[number], place = piece, self._place(number, piece)
        terms = {"options": self.options, "limit": self._limit}
        return task(tasks.draft, number=number, piece=piece, place=place, **terms)

    def _settlements(
        self, drafts: Iterator[tasks.PeriodDraft], tick: Callable[[], object]
    ) -> Iterator[Delayed]:
        for draft in drafts:
            tick()
            number, piece = draft.number, self._pieces[draft.number]
            label = self.schedule.periods.label(number)
            entry = PeriodEntry(amount=0 if draft.failure else piece.amount, file=piece.files[-1])
            stored = self.ledger.entries.get(number, entry)
            if draft.failure:
                self.report.failed.append({"time": label, "reason": draft.failure})
            if draft.facts and (self.force or draft.facts["seconds"] >= AS_MUCH * stored.seconds):
                yield self._settlement(draft, entry, label)
                continue
            del self._pieces[number]
            if stored.missing:
                self.ledger.entries[number] = entry
            else:
                self.report.counts["kept"] += 1

    def _settlement(self, draft: tasks.PeriodDraft, entry: PeriodEntry, label: str) -> Delayed:
        number, facts = draft.number, dict(draft.facts)
        rows, columns = facts.pop("size")
        if not self.ledger.size:  # from now on there are pictures, so the settings are binding
            self.ledger.size = rows, columns
            self.ledger.save(self.output.place)
        size = self.ledger.size
        notes = list(facts.pop("warnings"))
        if (rows, columns) != size:
            notes.append(f"its {columns}x{rows} pixels were resized to {size[1]}x{size[0]}")
        if (dtype := facts.pop("dtype")) != self.ledger.dtype:
            notes.append(f"its levels are {dtype}, but the series began with {self.ledger.dtype}")
        self.report.warnings += [f"{label}: {note}" for note in notes]
        self.report.skipped += facts.pop("skipped")
        factor = preview_factor(*size)
        small = -(-size[0] // factor), -(-size[1] // factor)
        preview = preview_of(draft.preview, facts["light"]).at(small)
        pose = self._views.place(preview, self._pose_before(number))
        self._latest = number, pose
        matrix = tuple(pose.matrix.ravel().tolist())
        entry = replace(entry, missing=False, view=pose.view, matrix=matrix, **facts)
        self._settling[number] = entry
        return task(
            tasks.settle,
            number=number,
            place=self._place(number, self._pieces[number]),
            size=size,
            matrix=pose.matrix,
            write=self.output.write,
        )

    def _pose_before(self, number: int) -> Pose:
        """Return the pose of the period before, or of the first one if there is none before."""
        index = bisect_left(self._stored, number)
        if self._latest and (not index or self._latest[0] >= self._stored[index - 1]):
            return self._latest[1]
        return self.ledger.entries[self._stored[max(index - 1, 0)]].pose if self._stored else Pose()

    def _save(self) -> None:
        if self._spent:
            save_views(self._views, self.output.place)
        self.ledger.save(self.output.place)
        if self.ledger.size:
            self.output.publish(self.ledger)
        while self._spent:
            self._spent.pop().remove()
