"""A series as a folder of dated pictures, with a table of their facts."""

import csv
import io
from dataclasses import dataclass

import numpy as np

from daskbgi.core.errors import SetupError
from daskbgi.core.frames import Array
from daskbgi.core.levels import LevelScale, as_rgb
from daskbgi.core.tags import Tags
from daskbgi.io.pictures import encode_image
from daskbgi.io.places import Place
from daskbgi.sources.own import is_own
from daskbgi.timeseries.ledger import Ledger
from daskbgi.timeseries.periods import Periods
from daskbgi.timeseries.variables import columns

TABLE = "series.csv"
# Characters before the "s" in the name of an undated picture, so that names sort in time.
DIGITS = 8


@dataclass(frozen=True)
class Pictures:
    """The folder at ``place``. Its methods are those of a ZarrStore.

    Every picture gets the ``tags``. With a ``scale``, deep ones are written in 8 bits.
    """

    place: Place
    periods: Periods
    tags: Tags
    scale: LevelScale | None

    def _stem(self, number: int) -> str:
        label = self.periods.label(number)
        whole = label.partition(".")[0].removesuffix("s")
        return "0" * (DIGITS - len(whole)) + label.replace(":", "")

    def write(self, number: int, image: Array, confidence: Array) -> None:
        image = as_rgb(image, self.scale) if self.scale else image
        suffix = ".png" if image.dtype == np.uint8 else ".tif"
        file = self.place / f"{self._stem(number)}{suffix}"
        if file.exists() and not is_own(str(file)):
            raise SetupError(f"cannot write {file}: it exists, and daskbgi did not write it")
        file.write(encode_image(image, suffix, self.tags))

    def files(self, numbers: range) -> dict[int, str]:
        """Return the name of each picture that is there."""
        entries = self.place.entries()
        names = [one.name for one in entries if one.size and one.name.endswith((".png", ".tif"))]
        stems = {name[:-4]: name for name in names}
        return {number: name for number in numbers if (name := stems.get(self._stem(number)))}

    def present(self, numbers: range) -> set[int]:
        return set(self.files(numbers))

    def publish(self, ledger: Ledger) -> None:
        numbers, text = ledger.numbers, io.StringIO()
        files, facts = self.files(numbers), columns(ledger.entries, numbers)
        table = {
            "time": [self.periods.label(number).removesuffix("s") for number in numbers],
            "file": [files.get(number, "") for number in numbers],
        } | {name: values.tolist() for name, values in facts.items()}
        rows = [list(table), *zip(*table.values(), strict=True)]
        csv.writer(text, lineterminator="\n").writerows(rows)
        (self.place / TABLE).write(text.getvalue().encode())

    def begin_at(self, first: int, ledger: Ledger) -> "Pictures":
        ledger.first = min(first, ledger.first)
        return self
