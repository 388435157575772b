"""``daskbgi changes``."""

from typing import Any

import click

from daskbgi.cli import options
from daskbgi.cli.tables import plain, table


@click.command(
    epilog=options.examples(
        "daskbgi changes nightly.toml",
        "daskbgi changes nightly.toml --from yesterday",
        "daskbgi changes nightly.toml --camera door --json",
    )
)
@click.argument("pipeline", metavar="PIPELINE.toml", type=click.Path())
@click.option(
    "--camera", "cameras", metavar="NAME", multiple=True, help="Only this camera. May be repeated."
)
@click.option("--from", "start", metavar="DAY", help="Only what was first seen from this day on.")
@options.as_json
def command(pipeline: str, cameras: tuple[str, ...], start: str | None, as_json: bool) -> None:
    """List what appeared, vanished or changed before a pipeline's cameras."""
    from daskbgi.fleet.health.changes import changes

    report = changes(pipeline, cameras=cameras, start=start)
    if as_json:
        options.print_json(report)
    elif report["changes"]:
        heads = ("first seen", "camera", "kind", "state", "size", "top,left,bottom,right", "crop")
        click.echo(table(heads, [_row(event, report["output"]) for event in report["changes"]]))
    else:
        click.echo(f"no changes in {plain(report['output'])}")


def _row(event: dict[str, Any], output: str) -> tuple[str, ...]:
    days = f"{event['days']} day{'s' * (event['days'] > 1)}"
    state = f"pending, {days}" if event["pending"] else f"lasted {days}"
    return (
        *(event["first_seen"], event["camera"], event["kind"]),
        "accepted" if event["accepted"] else state,
        f"{event['share']:.1%}",
        ",".join(map(str, event["box"])),
        event["before" if event["kind"] == "vanished" else "after"].removeprefix(f"{output}/"),
    )
