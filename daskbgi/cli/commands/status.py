"""``daskbgi status``."""

from collections import Counter
from typing import Any

import click

from daskbgi.cli import options
from daskbgi.cli.tables import plain, table


@click.command(
    epilog=options.examples(
        "daskbgi status nightly.toml",
        "daskbgi status nightly.toml --json",
        "daskbgi status nightly.toml --prometheus /var/lib/node_exporter/daskbgi.prom",
    )
)
@click.argument("pipeline", metavar="PIPELINE.toml", type=click.Path())
@options.as_json
@click.option(
    "--prometheus",
    metavar="[FILE]",
    is_flag=False,
    flag_value="-",
    type=click.Path(allow_dash=True),
    help="Write metrics for node_exporter's textfile collector, or print them.",
)
def command(pipeline: str, as_json: bool, prometheus: str | None) -> None:
    """Show how each camera of a pipeline is doing, problems first."""
    from daskbgi.fleet.health import metrics, status
    from daskbgi.io.files import write_bytes

    if as_json and prometheus == "-":
        raise click.UsageError("with --json, --prometheus needs a file")
    report = status.status(pipeline)
    if prometheus == "-":
        click.echo(metrics.prometheus(report), nl=False)
    elif prometheus:
        write_bytes(prometheus, metrics.prometheus(report).encode(errors="replace"))
    if as_json:
        options.print_json(report)
    elif not prometheus:
        click.echo(_text(report))


def _changes(row: dict[str, Any]) -> str:
    """Name the changes that the last day showed."""
    shown = [event for event in row["changes"] if event["last_seen"] == row["date"]]
    said = Counter(f"{event['kind']} on {event['first_seen']}" for event in shown)
    return ", ".join(f"{n} thing{'s' * (n > 1)} {what}" for what, n in said.items())


def _text(report: dict[str, Any]) -> str:
    from daskbgi.fleet.health.status import reasons

    def share(value: float | None) -> str:
        return "-" if value is None else f"{value:.0%}"

    rows = [
        (
            *(row["camera"], row["status"], row["date"]),
            f"{row['latest']} ({row['age_days']} d)" if row["latest"] else "-",
            *(share(row[key]) for key in ("confidence", "coverage", "change")),
            "; ".join(filter(None, (*reasons(row), _changes(row)))),
        )
        for row in report["cameras"]
    ]
    heads = ("camera", "status", "day", "latest", "confidence", "coverage", "change", "notes")
    lines = [table(heads, rows) if rows else f"no results in {plain(report['output'])} yet"]
    if run := report["last_run"]:
        counts = ", ".join(f"{n:,} {state}" for state, n in run["camera_days"].items() if n)
        lines += [
            "",
            f"last run: {run['finished'][:16].replace('T', ' ')} UTC, {counts or 'failed'}",
        ]
        lines += map(plain, run["errors"])
    return "\n".join(lines)
