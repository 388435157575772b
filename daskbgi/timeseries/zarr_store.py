"""A series as a zarr group that xarray opens. docs/series.md describes the format.

Each picture is one stored object with one writer. zarr encodes in memory, and ``Place`` writes
each object in one step. The arrays' fill value is NaN, so an absent object reads as missing.
"""

import re
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import zarr
from zarr.codecs import BloscCodec

from daskbgi.core.frames import Array
from daskbgi.core.version import __version__
from daskbgi.fleet.publish.leases import PRIVATE
from daskbgi.io.places import Place, to_json
from daskbgi.timeseries.ledger import FORMAT_VERSION, Ledger
from daskbgi.timeseries.periods import Periods
from daskbgi.timeseries.variables import CHANNELS, DESCRIPTIONS, PICTURES, columns, float_type

METADATA, MOVING = "zarr.json", f"{PRIVATE}/moving.json"
# Pixels a side of the tiles in a picture, so that following one place in time reads little else.
TILE = 256
# Periods in a chunk of the small variables. With a fixed number, a series can grow while in use.
TIME_CHUNK = 8192
# Steps of a stored confidence. With a power of two, most bits of each float32 are zero.
CONFIDENCE_STEPS = 256

_CHUNK = re.compile(r"c\.(\d+)(\.0)+")
_KEYS: Any = {"name": "default", "separator": "."}


@dataclass(frozen=True)
class ZarrStore:
    """The group at ``place``, whose first period is number ``first``, of footage of ``dtype``."""

    place: Place
    periods: Periods
    first: int
    dtype: str

    def write(self, number: int, image: Array, confidence: Array) -> None:
        """Store the pictures of one period."""
        rounded = np.rint(confidence * CONFIDENCE_STEPS) / CONFIDENCE_STEPS
        for name, picture in zip(PICTURES, (image, rounded), strict=True):
            memory: dict[str, Any] = {}
            _pictures(memory, name, (1, *confidence.shape), self.dtype)[0] = picture
            content = memory[f"{name}/{_chunk(name, 0)}"].to_bytes()
            (self.place / name / _chunk(name, number - self.first)).write(content)

    def present(self, numbers: range) -> set[int]:
        """Return those of the periods ``numbers`` whose pictures are there."""
        background, confidence = map(self._indices, PICTURES)
        return {self.first + index for index in background & confidence} & set(numbers)

    def _indices(self, name: str) -> set[int]:
        files = [entry.name for entry in (self.place / name).entries() if entry.size]
        return {int(found[1]) for file in files if (found := _CHUNK.fullmatch(file))}

    def publish(self, ledger: Ledger) -> None:
        """Write all but the pictures. The group's own metadata, which readers go by, comes last."""
        assert ledger.size
        memory: dict[str, Any] = {}
        # All are plain values, which netCDF can hold as well.
        attributes = {name: ledger.settings[name] or "" for name in ("every", "timezone", "method")}
        attributes |= {"format_version": FORMAT_VERSION, "made_by": f"daskbgi {__version__}"}
        zarr.create_group(memory, attributes=attributes)
        for name in PICTURES:
            _pictures(memory, name, (len(ledger.numbers), *ledger.size), self.dtype)
        for name, values in columns(ledger.entries, ledger.numbers).items():
            _small(memory, name, values)
        units = {"units": "milliseconds since 1970-01-01", "calendar": "proleptic_gregorian"}
        if not self.periods.dated:
            units = {"units": "milliseconds", "dtype": "timedelta64[ns]"}
        _small(memory, "time", self.periods.starts(np.array(ledger.numbers)), **units)
        channels = np.array(CHANNELS, np.dtypes.StringDType())
        zarr.create_array(
            memory, name="rgb", data=channels, dimension_names=["rgb"], chunk_key_encoding=_KEYS
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Consolidated metadata is currently not part")
            zarr.consolidate_metadata(memory)
        zarr.create_group(memory, path=PRIVATE)  # or a reader that lists the group warns of it
        for name in sorted(memory, key=lambda name: (name == METADATA, name.endswith(METADATA))):
            (self.place / name).write(memory[name].to_bytes())

    def begin_at(self, first: int, ledger: Ledger) -> "ZarrStore":
        """Return this store with room from the period ``first`` on, and say so in its ledger.

        The stored pictures move up, the last one first. A move that was cut short is finished.
        """
        note = (self.place / MOVING).read_json()
        if note.get("first", self.first) < self.first:
            return self._move(note["first"], note["next"], ledger).begin_at(first, ledger)
        if first >= self.first:
            (self.place / MOVING).remove()
            return self
        top = max(max(self._indices(name), default=0) for name in PICTURES) + self.first
        return self._move(first, top, ledger).begin_at(first, ledger)

    def _move(self, first: int, top: int, ledger: Ledger) -> "ZarrStore":
        # Meanwhile a reader must find no series, and not one with pictures at the wrong times.
        for name in (METADATA, *(f"{name}/{METADATA}" for name in PICTURES)):
            (self.place / name).remove()
        stored = {name: self._indices(name) for name in PICTURES}
        for number in range(top, first - 1, -1):
            old, new = number - self.first, number - first
            if any(indices & {old, new} for indices in stored.values()):
                (self.place / MOVING).write(to_json({"first": first, "next": number}))
            for name, indices in stored.items():
                source, target = (self.place / name / _chunk(name, index) for index in (old, new))
                if new in indices:
                    target.remove()
                if old in indices:
                    _copy(source, target)
        ledger.first = first
        ledger.save(self.place)
        moved = replace(self, first=first)
        if ledger.size:
            moved.publish(ledger)
        return moved


def _copy(source: Place, target: Place) -> None:
    if target.is_remote:
        target.write(source.read())
    else:
        target.link(source)


def _chunk(name: str, index: int) -> str:
    return f"c.{index}" + ".0" * (len(PICTURES[name]) - 1)


def _pictures(memory: dict[str, Any], name: str, shape: tuple[int, ...], levels: str) -> Any:
    dtype, size = float_type(levels if name == "background" else "uint8"), shape[1:]
    channels = (len(CHANNELS),) if "rgb" in PICTURES[name] else ()
    tile = [min(length, TILE) for length in size]
    whole = [-(-length // side) * side for length, side in zip(size, tile, strict=True)]
    return zarr.create_array(
        memory,
        name=name,
        shape=(*shape, *channels),
        dtype=dtype,
        fill_value=np.nan,
        chunks=(1, *tile, *channels),
        shards=(1, *whole, *channels),
        # Shuffled, the floats of 8-bit levels take no more room than bytes would.
        compressors=BloscCodec(cname="zstd", clevel=1, shuffle="shuffle", typesize=dtype.itemsize),
        chunk_key_encoding=_KEYS,
        dimension_names=PICTURES[name],
        attributes={"long_name": DESCRIPTIONS[name]},
        config={"write_empty_chunks": True},
    )


def _small(memory: dict[str, Any], name: str, values: Array, **attributes: str) -> None:
    zarr.create_array(
        memory,
        name=name,
        data=values,
        chunks=(TIME_CHUNK,),
        chunk_key_encoding=_KEYS,
        dimension_names=["time"],
        attributes={"long_name": DESCRIPTIONS[name], **attributes},
        config={"write_empty_chunks": True},
    )
