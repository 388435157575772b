"""A case is a folder with ``input.*`` or ``input/``, and one or more ``truth*.png``.

``python -m benchmarks.cases --help`` tells how to make some.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from daskbgi.core.frames import Array
from daskbgi.io.pictures import write_image


@dataclass(frozen=True)
class Case:
    """One recording and its truths. Its ``group`` is the name of the folder that holds it."""

    name: str
    group: str
    input: Path
    truths: tuple[Path, ...]


def find(folder: Path) -> list[Case]:
    """Return the cases in ``folder`` and below, in the order of their names."""
    folder = folder.resolve()
    inputs = [*folder.glob("input"), *sorted(folder.glob("input.*"))]
    truths = tuple(sorted(folder.glob("truth*.png")))
    if inputs:
        return [Case(folder.name, folder.parent.name, inputs[0], truths)] if truths else []
    return [case for child in sorted(folder.iterdir()) if child.is_dir() for case in find(child)]


@contextmanager
def new_case(folder: Path, truths: Sequence[Array]) -> Iterator[None]:
    """Empty ``folder`` for an input. The truths come last, so half a case is never found."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    yield
    for number, truth in enumerate(truths):
        write_image(folder / f"truth{number or ''}.png", truth)
    print(folder, flush=True)
