from typing import Any

import click

from daskbgi.cli import options

EXAMPLES = options.examples(
    "daskbgi ingest lobby.mp4 -o lobby.zarr",
    "daskbgi estimate lobby.zarr -o background.png --method mrf",
)


@click.command("ingest", epilog=EXAMPLES)
@options.inputs
@click.option(
    "-o", "--output", metavar="STORE.zarr", required=True, type=click.Path(), help="The store."
)
@click.option("--all", "all_frames", is_flag=True, help="Keep every frame, not only bursts.")
@options.start
@options.end
@options.scheduler
@options.as_json
def command(inputs: tuple[str, ...], output: str, as_json: bool, **settings: Any) -> None:
    """Copy frames into a zarr store that every method can read."""
    from daskbgi.engine.ingest import ingest

    summary = ingest(list(inputs), output, progress=options.on_terminal(), **settings)
    options.warn(summary["skipped"], summary["warnings"])
    if as_json:
        options.print_json(summary)
    else:
        click.echo(f"{output}: kept {summary['kept']} of {summary['total']} frames")
