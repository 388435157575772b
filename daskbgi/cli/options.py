"""Options and messages that several subcommands share."""

import json
import sys
from typing import Any

import click

from daskbgi.methods import NAMES, names

# Skipped inputs named on standard error. `--json` lists them all.
MOST_NAMED = 10


def examples(*lines: str) -> str:
    """Return an epilog for ``--help`` that click leaves unwrapped."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def _pairs(context: Any, option: Any, values: tuple[str, ...]) -> dict[str, str]:
    for value in values:
        if "=" not in value:
            raise click.BadParameter(f"expected NAME=VALUE, not {value!r}")
    return dict(value.split("=", 1) for value in values)


inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path())
method = click.option(
    "--method",
    metavar="NAME",
    shell_complete=lambda _, __, typed: [name for name in names() if name.startswith(typed)],
    default="auto",
    show_default=True,
    help=f"{', '.join(NAMES)}, or a method that another package installs.",
)
start = click.option(
    "--start", metavar="T", help="Seconds or a timecode into the footage, or a date and time."
)
end = click.option("--end", metavar="T", help="Where to stop, in the same forms.")
samples = click.option(
    "--samples", metavar="N|all", help="Frames to read. By default the method decides."
)
params = click.option(
    "--param",
    "params",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_pairs,
    help="Set a parameter of the method. May be repeated.",
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")
scratch = click.option(
    "--scratch", metavar="PATH", type=click.Path(), help="A folder or URL for the samples."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the details as JSON.")


def estimating(command: Any) -> Any:
    """Add the options that say how a background is estimated."""
    for option in reversed((method, start, end, samples, params, scheduler, scratch)):
        command = option(command)
    return command


def on_terminal() -> bool:
    """Tell whether to draw progress bars."""
    return sys.stderr.isatty()


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def warn(skipped: list[dict[str, Any]], warnings: list[str]) -> None:
    """Name what was skipped, and pass on warnings."""
    lines = [f"skipped {one['source']}: {one['reason']}" for one in skipped[:MOST_NAMED]]
    if len(skipped) > MOST_NAMED:
        lines.append(f"skipped {len(skipped) - MOST_NAMED} more, which --json lists")
    for line in (*lines, *warnings):
        click.echo(f"daskbgi: {line}", err=True)
