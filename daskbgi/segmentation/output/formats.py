"""The forms in which masks are stored. Workers encode them, and the run only joins the pieces.

docs/foreground.md describes each format.
"""

import io
import json
import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from daskbgi.core.frames import Array
from daskbgi.io.pictures import MAKER
from daskbgi.sources.own import MASKS_STAMP

FORMAT_VERSION = 1
# By suffix: the container, a lossless codec that it takes, and that codec's options.
VIDEOS: dict[str, tuple[str, str, dict[str, str]]] = {
    ".mkv": ("matroska", "ffv1", {}),
    ".avi": ("avi", "ffv1", {}),
    ".mp4": ("mp4", "libx264", {"qp": "0", "preset": "ultrafast", "color_range": "pc"}),
}
# The attribute that marks a zarr group of masks as ours.
ZARR_STAMP = "daskbgi_masks"
# Times in one chunk of a zarr array: 8 MB.
TIME_CHUNK = 1 << 20

Files = Iterator[tuple[str, bytes]]


@dataclass(frozen=True)
class Bits:
    """Masks on their way to a Python caller."""

    size: tuple[int, ...]

    def encode(self, masks: Iterable[Array]) -> list[bytes]:
        return [zlib.compress(np.packbits(mask).data, 1) for mask in masks]

    def decode(self, piece: bytes) -> Array:
        bits = np.frombuffer(zlib.decompress(piece), np.uint8)
        return np.unpackbits(bits, count=self.size[0] * self.size[1]).view(bool).reshape(self.size)


@dataclass(frozen=True)
class MaskFolder:
    """A folder with one PNG a frame."""

    index = "masks.json"

    def encode(self, masks: Iterable[Array]) -> list[bytes]:
        return [_png(mask) for mask in masks]

    def opening(self) -> Files:
        """Yield what marks a folder as ours while it is unfinished."""
        yield self.index, json.dumps({"format_version": FORMAT_VERSION}).encode()

    def files(self, pieces: Iterable[bytes], times: Array) -> Files:
        """Yield the names and contents of all files but the closing ones."""
        yield from ((f"mask-{number:06}.png", piece) for number, piece in enumerate(pieces))
        table = io.BytesIO()
        table.write(b"file,seconds\n")
        table.writelines(b"mask-%06d.png,%.3f\n" % line for line in enumerate(times))
        yield "times.csv", table.getvalue()

    def closing(self, times: Array) -> Files:
        """Yield what marks the folder as complete."""
        facts = {"format_version": FORMAT_VERSION, "frames": len(times)}
        yield self.index, json.dumps(facts).encode()


@dataclass(frozen=True)
class Zarr:
    """A zarr group with the arrays ``masks`` and ``time``. Its methods are those of MaskFolder."""

    size: tuple[int, ...]
    begins: str | None
    index = "zarr.json"

    def encode(self, masks: Iterable[Array]) -> list[bytes]:
        from numcodecs import Zstd

        return [Zstd(1).encode(np.ascontiguousarray(mask)) for mask in masks]

    def opening(self) -> Files:
        yield self.index, self._skeleton(np.zeros(1), finished=False)[self.index]

    def files(self, pieces: Iterable[bytes], times: Array) -> Files:
        yield from ((f"masks/c.{number}.0.0", piece) for number, piece in enumerate(pieces))
        yield from (file for file in self._skeleton(times).items() if "/c." in file[0])

    def closing(self, times: Array) -> Files:
        # A missing chunk would read as an empty mask, so the arrays appear only now.
        skeleton = self._skeleton(times)
        for name in ("time/zarr.json", "masks/zarr.json", self.index):
            yield name, skeleton[name]

    def _skeleton(self, times: Array, finished: bool = True) -> dict[str, bytes]:
        """Have zarr itself write everything but the masks' chunks."""
        import zarr
        from zarr.codecs import ZstdCodec

        store: dict[str, Any] = {}
        stamp = {"format_version": FORMAT_VERSION, "finished": finished, "begins": self.begins}
        group = zarr.create_group(store, zarr_format=3, attributes={ZARR_STAMP: stamp})
        common: dict[str, Any] = {
            "compressors": ZstdCodec(level=1),
            "chunk_key_encoding": {"name": "default", "separator": "."},
        }
        group.create_array(
            "masks",
            shape=(len(times), *self.size),
            dtype=bool,
            chunks=(1, *self.size),
            dimension_names=("time", "row", "column"),
            **common,
        )
        chunks = (min(len(times), TIME_CHUNK),)
        group.create_array("time", data=times, chunks=chunks, dimension_names=("time",), **common)
        return {name: content.to_bytes() for name, content in store.items()}


@dataclass(frozen=True)
class Video:
    """A lossless grey video. Each piece is a short video of the same kind."""

    size: tuple[int, ...]
    suffix: str
    rate: float

    @property
    def _rate(self) -> Fraction:
        # Players take a video of under one frame a second for a broken one.
        return Fraction(max(self.rate, 1)).limit_denominator(1001)

    def encode(self, masks: Iterable[Array]) -> list[bytes]:
        import av

        (kind, codec, options), piece, count = VIDEOS[self.suffix], io.BytesIO(), 0
        with av.open(piece, "w", format=kind) as container:
            stream: Any = container.add_stream(codec, self._rate, dict(options))
            encoder = stream.codec_context
            encoder.pix_fmt, encoder.thread_count = "gray", 1
            encoder.height, encoder.width = self.size
            for mask in masks:
                frame = av.VideoFrame.from_numpy_buffer(_white(mask), "gray")
                container.mux(stream.encode(frame))
                count += 1
            container.mux(stream.encode())
        return [piece.getvalue()] if count else []

    def join(self, pieces: Iterable[bytes], path: Path) -> None:
        """Copy the pieces' packets into one file."""
        import av

        kind, stream, count = VIDEOS[self.suffix][0], None, 0
        with path.open("wb") as file, av.open(file, "w", format=kind) as container:
            container.metadata["comment"] = f"{MASKS_STAMP}{FORMAT_VERSION}"
            for piece in pieces:
                with av.open(io.BytesIO(piece), "r", format=kind) as part:
                    if stream is None:
                        stream = container.add_stream_from_template(part.streams.video[0])
                        stream.time_base, stream.codec_context.framerate = (
                            1 / self._rate,
                            self._rate,
                        )
                    for packet in (packet for packet in part.demux() if packet.size):
                        packet.stream, packet.time_base = stream, 1 / self._rate
                        packet.pts, packet.dts, packet.duration = count, count, 1
                        container.mux(packet)
                        count += 1


Stored = MaskFolder | Zarr | Video


def _png(mask: Array) -> bytes:
    """Encode 8-bit grey as plain runs. Pillow tries row filters, and takes four times as long."""
    rows, columns = mask.shape
    lines = np.zeros((rows, 1 + columns), np.uint8)
    lines[:, 1:] = _white(mask)
    runs = zlib.compressobj(1, strategy=zlib.Z_RLE)
    chunks = (
        b"IHDR" + struct.pack(">IIB4x", columns, rows, 8),
        b"tEXtSoftware\0" + MAKER.encode(),
        b"IDAT" + runs.compress(lines.data) + runs.flush(),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _white(mask: Array) -> Array:
    return np.negative(mask.view(np.uint8), order="C")  # minus one wraps round to 255
