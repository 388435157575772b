"""Samples in zarr. A part is a few frames that one task wrote, with one chunk for each band.

A part lies in scratch space, or as plain arrays in the memory of the worker that wrote it.
Either way a tile task is handed a :class:`Chunk` and reads only its own band.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from daskbgi.core.errors import SetupError
from daskbgi.core.frames import Array, Frame
from daskbgi.io.locations import writing
from daskbgi.io.places import Place
from daskbgi.store.archive import store_at
from daskbgi.store.layout import Layout
from daskbgi.store.scratch import Scratch

# Bytes of frames that a sampling task gathers before it writes them as a part.
PART_BYTES = 32 << 20


@dataclass(frozen=True)
class Chunk:
    """One chunk (frames, bytes) of a zarr array: the URL of its file, or that chunk itself."""

    store: str | Array
    shape: tuple[int, ...]

    def read(self) -> Array:
        """Return uint8 (frames, bytes).

        The file is the plain bytes. Through zarr they take eight times as long, and a lost file
        would read as zeros.
        """
        if not isinstance(self.store, str):
            return self.store
        try:
            return np.frombuffer(Place.at(self.store).read(), np.uint8).reshape(self.shape)
        except (FileNotFoundError, ValueError):
            raise SetupError(f"scratch data in {self.store} vanished during the run") from None
        except OSError as error:
            raise SetupError(f"cannot read the scratch data: {error}") from error

    def __sizeof__(self) -> int:
        """Tell Dask what the chunk weighs, so that it can place tasks and spill to disk."""
        return 100 if isinstance(self.store, str) else self.store.nbytes


@dataclass(frozen=True)
class Contents:
    """Which frames a part holds, without their pixels."""

    layout: Layout
    times: list[float] = field(default_factory=list)
    places: list[float] = field(default_factory=list)
    follows: list[bool] = field(default_factory=list)


@dataclass(frozen=True)
class Part:
    contents: Contents
    bands: list[Chunk]
    previews: Chunk


def write_parts(
    frames: Iterable[Frame], scratch: Scratch | None, *, samples: int, block: int
) -> Iterator[Part]:
    """Store frames, starting a new part when one is full or the frames' layout changes."""
    draft = None
    for frame in frames:
        layout = Layout.of(frame, samples, block)
        if draft and not draft.takes(layout):
            yield draft.write(scratch)
            draft = None
        draft = draft or _Draft(layout)
        draft.add(frame)
    if draft:
        yield draft.write(scratch)


class _Draft:
    """A part that is still being filled."""

    def __init__(self, layout: Layout) -> None:
        self.contents = Contents(layout)
        room = max(1, PART_BYTES // (layout.bands * layout.band_bytes))
        rows, columns = layout.preview_shape
        self.bands = np.empty((layout.bands, room, layout.band_bytes), np.uint8)
        self.previews = np.empty((1, room, 3 * rows * columns), np.uint8)

    def takes(self, layout: Layout) -> bool:
        return layout == self.contents.layout and len(self.contents.times) < self.bands.shape[1]

    def add(self, frame: Frame) -> None:
        slot = len(self.contents.times)
        self.previews[0, slot] = self.contents.layout.pack(frame, self.bands[:, slot]).ravel()
        self.contents.times.append(frame.time)
        self.contents.places.append(frame.place)
        self.contents.follows.append(frame.follows)

    def write(self, scratch: Scratch | None) -> Part:
        count = len(self.contents.times)
        name = scratch.fresh_name() if scratch else None
        bands = _write(self.bands[:, :count], name and f"{name}.bands")
        (previews,) = _write(self.previews[:, :count], name and f"{name}.previews")
        return Part(self.contents, bands, previews)


def _write(data: Array, url: str | None) -> list[Chunk]:
    if url is None:
        copies = [chunk.copy() for chunk in data]
        for chunk in copies:
            chunk.flags.writeable = False  # every lighting state reads it again
        return [Chunk(chunk, chunk.shape) for chunk in copies]
    import zarr

    with writing(f"scratch data in {url}"):
        array = zarr.create_array(
            store_at(url),
            shape=data.shape,
            chunks=(1, *data.shape[1:]),
            dtype=data.dtype,
            compressors=None,
            chunk_key_encoding={"name": "default", "separator": "."},
            config={"write_empty_chunks": True},
        )
        array[...] = data
    return [Chunk(f"{url}/c.{number}.0.0", data.shape[1:]) for number in range(len(data))]
