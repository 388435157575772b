"""The lasting store that ``ingest`` writes. docs/stores.md describes the format."""

import math
import os
import re
import secrets
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from daskbgi.core.errors import InputError, SetupError
from daskbgi.core.frames import Array
from daskbgi.core.tags import NO_TAGS, Tags
from daskbgi.core.version import __version__
from daskbgi.io.locations import Location, as_os_error, is_url, writing
from daskbgi.io.places import Place

# The newest format. A store is stamped with the oldest that holds it, which is 1 for 8-bit frames.
FORMAT_VERSION = 2
# Rows in a chunk: a full-width band of whole block locations.
BAND_ROWS = 128

_ARRAYS = ("frames", "times", "follows")
# What zarr writes, also when it is killed, and what file browsers leave in any folder.
_OWN_FILE = re.compile(r"zarr\.json|c(\.\d+)+|(c|zarr)\..*\.partial|\.DS_Store|\._.*|Thumbs\.db")


@dataclass(frozen=True)
class Archive:
    """An open store. ``frames`` is a zarr array (time, row, column, 3 or, if deep and grey, 1)."""

    frames: Any
    times: Array
    follows: Array
    rate: float | None
    begins: datetime | None
    complete: bool
    tags: Tags


def is_archive(location: Location) -> bool:
    """Tell whether ``location`` is a zarr folder, ours or not, without importing zarr."""
    name = os.fspath(location).rstrip("/")
    keys = ("zarr.json",) if is_url(name) else ("zarr.json", ".zarray", ".zgroup")
    return any((Place.at(name) / key).exists() for key in keys)


def _group(location: Location, mode: Any) -> Any:
    import zarr

    return zarr.open_group(store_at(os.fspath(location)), mode=mode, zarr_format=3)


def store_at(location: str) -> Any:
    """Name a local folder to zarr as a path, since it would read ``::`` in text as a URL."""
    return location if is_url(location) else Path(location)


def stamp_of(location: Location) -> dict[str, Any] | None:
    """Return the ``daskbgi`` attributes of a store, finished or not, or None if it is not ours."""
    try:
        with as_os_error(location):
            return _group(location, "r").attrs.get("daskbgi")
    except (OSError, ValueError, TypeError):
        return None


def open_archive(location: Location) -> Archive:
    """Open a store for reading, after checking that all of it is there."""
    stamp = stamp_of(location)
    if not isinstance(stamp, dict) or not isinstance(stamp.get("format_version"), int):
        raise InputError(f"{location}: not a store made by daskbgi ingest")
    if stamp["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{location}: store format {stamp['format_version']} needs a newer daskbgi"
        )
    if not stamp.get("finished"):
        raise InputError(f"{location}: the store is unfinished; run daskbgi ingest again")
    try:
        group = _group(location, "r")
        frames, times, follows = group["frames"], group["times"], group["follows"]
        whole = all(_whole(location, name, group[name]) for name in _ARRAYS)
        # A power cut or a failed copy leaves zeros, where sound times always rise.
        if whole and (np.diff(times[:]) > 0).all():
            begins = stamp["begins"] and datetime.fromisoformat(stamp["begins"])
            facts = stamp["rate"], begins, stamp["every_frame"], _tags_in(stamp)
            return Archive(frames, times[:], follows[:], *facts)
    except (OSError, KeyError, TypeError, ValueError):
        pass
    raise InputError(
        f"{location}: part of the store is missing or damaged; copy or ingest it again"
    )


def _tags_in(stamp: dict[str, Any]) -> Tags:
    tags = stamp.get("tags") or {}
    profile, density = tags.get("profile"), tags.get("density")
    return Tags(profile and b64decode(profile), density and tuple(density), tags.get("exif", {}))


def _whole(location: Location, name: str, array: Any) -> bool:
    """Count an array's files of full size, since zarr would read a lost or empty one as black."""
    count = array.shape[0] if array.shards else 1
    size = array.nbytes // count
    files = (Place.at(location) / name).entries()
    return sum(file.name.startswith("c.") and file.size >= size for file in files) >= count


def other_file(store: Place) -> str | None:
    """Return the name of something in a store that ``ingest`` did not put there, if any."""
    for name in store.names():
        inner = (store / name).names() if name in _ARRAYS else []
        for path in [f"{name}/{file}" for file in inner] or [name]:
            if path not in _ARRAYS and not _OWN_FILE.fullmatch(path.rpartition("/")[2]):
                return path
    return None


@dataclass(frozen=True)
class Draft:
    """An unfinished store. Its ``writer`` is random, so that two runs cannot mix their frames."""

    location: str
    writer: str = field(default_factory=lambda: secrets.token_hex(8))

    def is_ours(self) -> bool:
        return (stamp_of(self.location) or {}).get("writer") == self.writer

    def check(self) -> None:
        if not self.is_ours():
            raise SetupError(f"another run is writing {self.location}")


def create(draft: Draft, shape: tuple[int, ...], dtype: str, times: Array, follows: Array) -> None:
    """Start an unfinished store with room for one frame at each of ``times``."""
    rows, columns, channels = shape
    band = min(rows, BAND_ROWS)
    common: dict[str, Any] = {
        "compressors": None,
        "chunk_key_encoding": {"name": "default", "separator": "."},
        "config": {"write_empty_chunks": True},
    }
    with writing(draft.location):
        if stamp_of(draft.location):
            draft.check()
        group = _group(draft.location, "a")
        version = 1 if dtype == "uint8" else FORMAT_VERSION
        stamp = {"format_version": version, "finished": False, "writer": draft.writer}
        group.attrs["daskbgi"] = stamp
        group.create_array(
            "frames",
            shape=(len(times), rows, columns, channels),
            dtype=dtype,
            chunks=(1, band, columns, channels),
            # One file for each frame, so that no two tasks ever write to the same file.
            shards=(1, band * math.ceil(rows / band), columns, channels),
            dimension_names=("time", "row", "column", "rgb"),
            **common,
        )
        for name, data in (("times", times), ("follows", follows)):
            array = group.create_array(
                name,
                shape=data.shape,
                dtype=data.dtype,
                chunks=data.shape,
                dimension_names=("time",),
                **common,
            )
            array[:] = data


def frames_for_writing(draft: Draft) -> Any:
    """Open the frames of an unfinished store."""
    import zarr

    draft.check()
    array = zarr.open_array(store_at(f"{draft.location}/frames"), mode="r+", zarr_format=3)
    return array.with_config({"write_empty_chunks": True})


def finish(draft: Draft, facts: dict[str, Any], tags: Tags) -> None:
    """Mark a store as finished. This is the last write."""
    draft.check()
    with writing(draft.location):
        group = _group(draft.location, "r+")
        version = group.attrs["daskbgi"]["format_version"]
        stamp = {"format_version": version, "finished": True, "made_by": __version__}
        if tags != NO_TAGS:
            profile = tags.profile and b64encode(tags.profile).decode()
            stamp["tags"] = vars(tags) | {"profile": profile}
        group.attrs["daskbgi"] = stamp | facts
