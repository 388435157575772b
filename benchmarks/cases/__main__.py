"""Make benchmark cases."""

from pathlib import Path

import click

from benchmarks.cases import find

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("output", type=_FOLDER)
@click.option("--seed", "seeds", type=int, multiple=True, help="Write these seeds into OUTPUT.")
def generated(output: Path, seeds: tuple[int, ...]) -> None:
    """Write the generated scenes into OUTPUT/tuning and OUTPUT/reporting."""
    from benchmarks.cases.generated import SEEDS, make

    for name, chosen in ({".": seeds} if seeds else SEEDS).items():
        make(output / name, chosen)


@main.command()
@click.argument("output", type=_FOLDER)
@click.argument("real", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", type=int, help="Draw one cut of each at random, such as to hold it out.")
def windows(output: Path, real: Path, seed: int | None) -> None:
    """Cut short and lopsided clips from the cases in REAL."""
    from benchmarks.cases.windows import make

    for case in find(real):
        make(output, case, seed)


@main.command()
@click.argument("output", type=_FOLDER)
@click.argument("real", type=click.Path(exists=True, file_okay=False, path_type=Path))
def insets(output: Path, real: Path) -> None:
    """Set twelve of the cases in REAL, shrunk, inside one 1080p view."""
    from benchmarks.cases.insets import make

    make(output, find(real))


@main.command()
@click.argument("output", type=_FOLDER)
def large(output: Path) -> None:
    """Write the speed inputs: about 2 GB, on a file system with hard links."""
    from benchmarks.cases.large import make

    make(output)


if __name__ == "__main__":
    main()
