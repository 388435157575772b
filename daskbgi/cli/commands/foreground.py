from typing import Any

import click
from click.core import ParameterSource

from daskbgi.cli import options

EXAMPLES = options.examples(
    "daskbgi foreground lobby.mp4 -o masks",
    "daskbgi foreground lobby.mp4 -o masks.mkv --objects objects.csv --ignore clock.png",
    "daskbgi foreground today.mp4 -o masks --background empty.png --variance variance.tif",
)


@click.command("foreground", epilog=EXAMPLES)
@options.inputs
@click.option(
    "-o",
    "--output",
    metavar="MASKS",
    required=True,
    type=click.Path(),
    help="A folder for one PNG a frame, a lossless .mkv, .avi or .mp4, or a .zarr; or such a URL.",
)
@click.option(
    "--model",
    metavar="auto|gaussian",
    help="auto allows for light, shadows and shake; gaussian is the paper's [default: auto].",
)
@click.option(
    "--objects",
    metavar="OUT.csv",
    type=click.Path(),
    help="Also write the time, box, centroid and area of every object in every frame.",
)
@click.option(
    "--ignore",
    metavar="MASK.png",
    type=click.Path(),
    help="A picture that is white where nothing is ever foreground, such as over a clock.",
)
@click.option(
    "--background",
    metavar="IMAGE",
    type=click.Path(),
    help="The empty scene. By default it is estimated from INPUT.",
)
@click.option(
    "--variance",
    metavar="IMAGE",
    type=click.Path(),
    help="Its variance, from `estimate --variance`. By default it is measured in INPUT.",
)
@click.option(
    "--threshold", type=float, help="Standard deviations that make a pixel foreground [default: 3]."
)
@click.option(
    "--learning-rate",
    type=float,
    help="How fast the model follows the background; 0 keeps it fixed [default: 0.01].",
)
@options.estimating
@options.as_json
@click.pass_context
def command(
    context: click.Context, inputs: tuple[str, ...], output: str, as_json: bool, **settings: Any
) -> None:
    """Write a mask of the foreground for every frame.

    INPUT is a video, a folder or glob of stills or of segments, a URL or a store.
    A run that was killed goes on where it stopped when you give the same command again.
    """
    from daskbgi.segmentation import foreground

    given = {
        name: value
        for name, value in settings.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    summary = foreground(list(inputs), output, progress=options.on_terminal(), **given)
    options.warn(summary["skipped"], summary["warnings"])
    if as_json:
        options.print_json(summary)
    else:
        click.echo(f"{output}: {summary['frames']} masks")
