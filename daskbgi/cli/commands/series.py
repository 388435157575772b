from typing import Any

import click

from daskbgi.cli import options

EXAMPLES = options.examples(
    "daskbgi series stills --every 6h -o series.zarr",
    "daskbgi series recordings --every month --timezone Europe/Madrid -o months",
    "daskbgi series stills --every 1d -o year.mp4",
)


@click.command("series", epilog=EXAMPLES)
@options.inputs
@click.option(
    "--every",
    metavar="PERIOD",
    required=True,
    help="The length of a period, such as 30min, 6h, 1d or 7d; or month.",
)
@click.option(
    "-o",
    "--output",
    metavar="SERIES",
    required=True,
    type=click.Path(),
    help="A .zarr for xarray, a folder for dated pictures, or an .mp4 time-lapse; or such a URL.",
)
@click.option(
    "--timezone",
    metavar="ZONE",
    help="Follow this zone's clock. By default, times count as the files' names give them.",
)
@click.option("--force", is_flag=True, help="Make stored periods again, even from less footage.")
@click.option(
    "--time-limit",
    metavar="TIME",
    default="10m",
    show_default=True,
    help="Give a period up if one of its steps takes longer.",
)
@options.estimating
@options.as_json
def command(inputs: tuple[str, ...], output: str, as_json: bool, **settings: Any) -> None:
    """Write one background for each period of an archive.

    INPUT is a video, a folder or glob of stills or of segments, a URL or a store.
    The same command again adds new periods, and finishes a run that was killed.
    """
    from daskbgi.timeseries.api import series

    summary = series(list(inputs), output, progress=options.on_terminal(), **settings)
    notes = [f"no picture for {one['time']}: {one['reason']}" for one in summary["failed"]]
    if summary["kept"]:
        notes.append(
            f"kept {summary['kept']} stored periods that were made from more or other footage; "
            "--force replaces them"
        )
    notes += summary["warnings"]
    if (more := len(notes) - options.MOST_NAMED) > 0:
        notes[options.MOST_NAMED :] = [f"{more} more messages, which --json lists"]
    options.warn(summary["skipped"], notes)
    if as_json:
        options.print_json(summary)
    else:
        click.echo(
            "{output}: every {every} from {first} to {last}; periods {periods}, made {made}, "
            "missing {missing}, views {views}".format(**summary)
        )
