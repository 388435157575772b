"""Measure quality and speed on the cases in each FOLDER, against the peers.

A case is a folder with input.* (or input/) and truth*.png. Every method runs as a whole process,
except `api` (the default method in a running process) and `floor` (decoding as many frames, and
nothing else). `median`, `median25` and `mog2` are OpenCV recipes. Methods that read every frame
skip cases beyond a minute of 1080p.

The tables are printed as they finish, and kept in the output folder as results.md and
results.json, with error-time.png and every picture.
"""

import json
import os
import platform
from fnmatch import fnmatch
from itertools import groupby
from pathlib import Path

import click

from benchmarks import cases, commands, tables
from benchmarks.contenders import CONTENDERS, LARGE, Contender, Row, measure, peer, pixels
from daskbgi import __version__
from daskbgi.cli.options import examples

_TABLES = {
    "quality": ("pEPs", "peps"),
    "remnants": ("remnant area", "remnants"),
    "speed": ("seconds", "seconds"),
    "memory": ("peak MB", "megabytes"),
}


def _chosen(text: str, known: list[str]) -> list[str]:
    names = [name.strip() for name in text.split(",") if name.strip()]
    if unknown := set(names) - set(known):
        raise click.UsageError(f"unknown: {', '.join(unknown)}; choose from {', '.join(known)}")
    return names


def _peers(pairs: tuple[str, ...]) -> dict[str, Contender]:
    if not all("=" in pair and "{input}" in pair and "{output}" in pair for pair in pairs):
        raise click.UsageError("a peer is given as NAME='COMMAND {input} {output}'")
    return {name: peer(template) for name, template in (pair.split("=", 1) for pair in pairs)}


def _run(
    case: cases.Case, contenders: dict[str, Contender], output: Path, repeats: int
) -> list[Row]:
    size, rows = pixels(case), []
    for name, contender in contenders.items():
        if size <= contender.limit:
            click.echo(f"{case.group}/{case.name}: {name}", err=True)
            picture = output / case.group / f"{case.name}.{name}.png"
            figures = measure(contender, case, picture, repeats if size > LARGE else 1)
            rows.append({"group": case.group, "case": case.name, "method": name} | figures)
    return rows


@click.command(
    help=__doc__,
    epilog=examples(
        "python -m benchmarks data/sbi --methods auto,median25",
        "python -m benchmarks cases/large --peer labgen-p='./labgen-p.sh {input} {output}'",
        "python -m benchmarks --commands small.mp4 --commands large.mp4",
    ),
)
@click.argument(
    "folders",
    metavar="[FOLDER]...",
    nargs=-1,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), default="build/benchmarks", show_default=True
)
@click.option(
    "--methods",
    default="auto,api,floor,median,median25,mog2",
    show_default=True,
    help="Also: multipath, mrf.",
)
@click.option("--peer", "peers", metavar="NAME=COMMAND", multiple=True, help="Another method.")
@click.option("--match", default="*", metavar="GLOB", help="Only the cases with such a name.")
@click.option(
    "--tables", "shown", default=",".join(_TABLES), show_default=True, help="Tables by case."
)
@click.option(
    "--repeats",
    type=click.IntRange(1),
    default=3,
    show_default=True,
    help="The best of so many runs counts, on large cases.",
)
@click.option(
    "--commands",
    "inputs",
    metavar="INPUT",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="Time every other command on this footage.",
)
def main(
    folders: tuple[Path, ...],
    output: Path,
    methods: str,
    peers: tuple[str, ...],
    match: str,
    shown: str,
    repeats: int,
    inputs: tuple[Path, ...],
) -> None:
    contenders = {name: CONTENDERS[name] for name in _chosen(methods, list(CONTENDERS))}
    contenders |= _peers(peers)
    views = [_TABLES[name] for name in _chosen(shown, list(_TABLES))]
    found = [case for folder in folders for case in cases.find(folder) if fnmatch(case.name, match)]
    if not found and (folders or not inputs):
        raise click.UsageError("found no case: a folder with input.* or input/, and truth*.png")
    output.mkdir(parents=True, exist_ok=True)
    machine = f"daskbgi {__version__}, Python {platform.python_version()}, {os.cpu_count()} cores"
    rows: list[Row] = []
    others: list[Row] = []
    texts: list[str] = []

    def publish(*new: str) -> None:
        texts.extend(new)
        click.echo("\n".join(new))
        (output / "results.md").write_text("\n".join(texts), "utf-8")
        everything = {"machine": machine, "cases": rows, "commands": others}
        (output / "results.json").write_text(json.dumps(everything, indent=1))

    publish(f"{machine}\n")
    for group, members in groupby(found, lambda case: case.group):
        new = [row for case in members for row in _run(case, contenders, output, repeats)]
        rows += new
        details = (tables.by_case(f"{group}: {title}", new, key) for title, key in views)
        publish(tables.summary(group, new), *details)
        tables.plot(output / "error-time.png", rows)
    if inputs:
        for row in commands.measure(inputs):
            click.echo(" ".join(map(str, row.values())), err=True)
            others.append(row)
        publish(tables.commands(others))


if __name__ == "__main__":
    main()
