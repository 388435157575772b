import os
from typing import Any

import click

from daskbgi.cli import options
from daskbgi.core.errors import UsageError

EXAMPLES = options.examples(
    "daskbgi estimate lobby.mp4 -o background.png",
    "daskbgi estimate photos/ -o empty.png --report report.html",
    "daskbgi estimate 'door/*.mp4' -o empty.png --start 90 --end 1:30:00",
    "daskbgi estimate rtsp://camera.local/stream --watch 2m -o empty.png",
    "daskbgi estimate lobby.mp4 -o mrf.png --method mrf --param block=8",
)


def _output(*names: str, metavar: str, help: str, required: bool = False) -> Any:
    return click.option(*names, metavar=metavar, help=help, required=required, type=click.Path())


@click.command("estimate", epilog=EXAMPLES)
@options.inputs
@_output("-o", "--output", metavar="OUT.png", help="The background.", required=True)
@options.estimating
@click.option("--watch", metavar="DURATION", help="Watch a live camera for so long, such as 2m.")
@_output("--confidence", metavar="OUT.png", help="Also write how sure each pixel is.")
@_output("--variance", metavar="OUT.tif", help="Also write each pixel's variance.")
@_output("--states", metavar="FOLDER", help="Also write a background for each lighting state.")
@_output("--report", metavar="OUT.html", help="Also write a page that explains the result.")
@options.as_json
def command(
    inputs: tuple[str, ...],
    output: str,
    confidence: str | None,
    variance: str | None,
    states: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Estimate the empty scene.

    INPUT is a video, a folder or glob of stills or of segments, a URL, a store or a live camera.
    """
    from daskbgi.engine import outputs
    from daskbgi.engine.estimate import estimate
    from daskbgi.io import files, pictures
    from daskbgi.io.locations import suffix_of

    recorded = () if settings["watch"] else inputs
    _check_distinct(recorded, [output, confidence, variance, settings["report"]])
    files.check_writable(output, pictures.PICTURE_SUFFIXES)
    if confidence:
        files.check_writable(confidence, pictures.PICTURE_SUFFIXES)
    if variance:
        files.check_writable(variance, pictures.FLOAT_SUFFIXES)
    if states:
        files.check_writable(states, folder=True)
        _check_states(recorded, states)

    every_state = bool(states or settings["report"])
    result = estimate(list(inputs), states=every_state, progress=options.on_terminal(), **settings)

    suffix = suffix_of(output)
    files.write_bytes(output, outputs.encode_picture(result, suffix))
    if not pictures.holds(suffix, result.image):
        result.info["warnings"].append(
            f"{suffix} cannot hold these {result.image.dtype} levels, so the picture has 8 bits; "
            "a .tif keeps them"
        )
    if confidence:
        pictures.write_image(confidence, outputs.confidence_image(result))
    if variance:
        pictures.write_image(variance, result.variance)
    if states:
        outputs.write_states(states, result)
    read = result.info["read"]
    options.warn(read["skipped"], result.info["warnings"])
    if as_json:
        options.print_json({"output": output, **result.info})
    else:
        short = f" of {read['expected']} expected" if read["expected"] > read["samples"] else ""
        click.echo(f"{output}: from {read['samples']} samples{short}")


def _check_distinct(inputs: tuple[str, ...], outputs: list[str | None]) -> None:
    """Refuse to write over an input, or to write two outputs to one file."""
    from daskbgi.sources import locate
    from daskbgi.sources.own import is_own

    taken = {os.path.realpath(name) for name in inputs}
    if inputs and any(os.path.isfile(one) and not is_own(one) for one in filter(None, outputs)):
        taken |= set(map(os.path.realpath, locate(list(inputs)).locations))
    for name in filter(None, outputs):
        if os.path.realpath(name) in taken:
            raise UsageError(f"cannot write {name}: it is also an input or another output")
        taken.add(os.path.realpath(name))


def _check_states(inputs: tuple[str, ...], folder: str) -> None:
    """Refuse a folder where the states would replace an input, or a file that is not ours."""
    from daskbgi.engine.outputs import earlier_states
    from daskbgi.sources import locate

    if (earlier := earlier_states(folder)) and inputs:
        taken = set(map(os.path.realpath, locate(list(inputs)).locations))
        if clash := next((one for one in earlier if os.path.realpath(one) in taken), None):
            raise UsageError(f"cannot write the states to {folder}: {clash} is also an input")
