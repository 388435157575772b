"""``daskbgi demo``"""

from pathlib import Path

import click

from daskbgi.cli import options


@click.command(epilog=options.examples("daskbgi demo", "daskbgi demo -o crowd --scene crowd-slow"))
@click.option(
    "-o",
    "--output",
    metavar="FOLDER",
    type=click.Path(path_type=Path),
    default="daskbgi-demo",
    show_default=True,
    help="Where to write the clip and the pictures.",
)
@click.option(
    "--scene", metavar="NAME", default="walkers-parked", show_default=True, help="Kind of scene."
)
@click.option("--seed", type=click.IntRange(0), default=20, help="Picks one scene of that kind.")
def command(output: Path, scene: str, seed: int) -> None:
    """Empty a generated street, and compare with a median.

    Needs no footage and no download.
    """
    from daskbgi.demo import COMPARISON, demo

    for name, scores in demo(output, scene, seed, progress=options.on_terminal()).items():
        click.echo(
            f"{name:8} {scores['peps']:6.2%} of pixels wrong, mean error {scores['age']:.2f} levels"
        )
    click.echo(f"Look at {output / COMPARISON}")
