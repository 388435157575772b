"""The time and memory of every command other than the default ``estimate``."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.contenders import Row
from benchmarks.timing import DASKBGI, Failed, timed

# Words in capitals stand for paths. A command may use what an earlier one wrote.
_ALONE = ("--help", "estimate --help", "demo -o DEMO")
_ON_INPUT = (
    "estimate INPUT -o OUT.png --method median",
    "estimate INPUT -o OUT.png --method multipath",
    "estimate INPUT -o OUT.png --method mrf",
    "estimate INPUT -o OUT.png --report PAGE.html",
    "ingest INPUT -o STORE.zarr",
    "estimate STORE.zarr -o OTHER.png",
    "evaluate OUT.png OTHER.png",
    "foreground INPUT -o MASKS",
)


def measure(inputs: Sequence[Path]) -> Iterator[Row]:
    """Run each command once on each input."""
    for source, lines in [(None, _ALONE), *((source, _ON_INPUT) for source in inputs)]:
        with tempfile.TemporaryDirectory() as scratch:
            for line in lines:
                words = [Path(scratch, w) if w[0].isupper() else w for w in line.split()]
                words = [source if w == Path(scratch, "INPUT") else w for w in words]
                row: Row = {"command": line, "input": "/".join(source.parts[-2:]) if source else ""}
                try:
                    yield row | timed([*DASKBGI, *words])
                except Failed as error:
                    yield row | {"error": str(error)}
