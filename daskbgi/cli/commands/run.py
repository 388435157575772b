"""``daskbgi run``."""

import gc
import logging
import sys
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from daskbgi.cli import options
from daskbgi.cli.tables import plain, table

if TYPE_CHECKING:
    from daskbgi.fleet import Outcome, Summary

# New objects between two collections of garbage. Dask's client leaves about 40 for each task.
RUN_GARBAGE = 20_000


@click.command(
    epilog=options.examples(
        "daskbgi run nightly.toml",
        "daskbgi run nightly.toml --dry-run",
        "daskbgi run nightly.toml --from 2026-01-01 --to 2026-03-31",
        "daskbgi run nightly.toml --date yesterday --camera door --force",
    )
)
@click.argument("pipeline", metavar="PIPELINE.toml", type=click.Path())
@click.option("--date", metavar="DAY", help="Only this day: YYYY-MM-DD, today or yesterday.")
@click.option("--from", "start", metavar="DAY", help="The first day of a backfill.")
@click.option("--to", "end", metavar="DAY", help="Its last day.  [default: yesterday]")
@click.option(
    "--camera", "cameras", metavar="NAME", multiple=True, help="Only this camera. May be repeated."
)
@click.option("--dry-run", is_flag=True, help="Show what would be done, and write nothing.")
@click.option("--force", is_flag=True, help="Redo stored results, even from less footage.")
@options.as_json
def command(
    pipeline: str,
    date: str | None,
    start: str | None,
    end: str | None,
    cameras: tuple[str, ...],
    dry_run: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Make each camera's background for each day.

    By default that is yesterday, and any day of the last week that is missing or has new
    recordings.
    """
    from daskbgi.fleet import run

    gc.set_threshold(RUN_GARBAGE)
    # It warns of each worker that dies, which the run deals with and reports in its own words.
    logging.getLogger("distributed.client").setLevel(logging.ERROR)
    summary = run(
        pipeline,
        date=date,
        start=start,
        end=end,
        cameras=cameras,
        dry_run=dry_run,
        force=force,
        progress=options.on_terminal(),
        on_outcome=_tell,
    )
    if as_json:
        options.print_json({"ok": summary.ok, **asdict(summary)})
    else:
        click.echo(_plan(summary) if dry_run else _counts(summary))
    for line in (*summary.warnings, *summary.errors):
        click.echo(f"daskbgi: {plain(line)}", err=True)
    if failed := list(dict.fromkeys(day.camera for day in summary.failed)):
        click.echo(f"daskbgi: failed: {plain(', '.join(failed))}", err=True)
    if not summary.ok:
        raise click.exceptions.Exit(1)


def _tell(day: "Outcome") -> None:
    from tqdm import tqdm

    if day.state in ("done", "kept", "failed"):
        line = ": ".join(filter(None, (f"{day.camera} {day.date}", day.state, day.reason)))
        tqdm.write(f"daskbgi: {plain(line)}", file=sys.stderr)


def _counts(summary: "Summary") -> str:
    counts = Counter(day.state for day in summary.days)
    parts = ", ".join(f"{count:,} {state}" for state, count in sorted(counts.items()))
    return f"cameras: {len({day.camera for day in summary.days}):,}; camera-days: {parts}"


def _plan(summary: "Summary") -> str:
    from tqdm import tqdm

    def size(count: int) -> str:
        return tqdm.format_sizeof(count, "B") if count else "0B"

    rows = [
        (d.camera, d.start, d.end, f"{d.files:,}", size(d.bytes), d.state, d.reason)
        for d in summary.days
    ]
    need = summary.projection or {}
    return (
        f"{table(('camera', 'from', 'to', 'files', 'size', 'state', 'why'), rows)}\n\n"
        f"{_counts(summary)}\n"
        f"projected for {need['workers']} workers and {need['in_flight']} camera-days at once: "
        f"memory up to {size(need['memory_bytes'])}, scratch up to {size(need['scratch_bytes'])}"
    )
