"""Checking where masks are to go, and putting them there in place of earlier masks only."""

import os
import re
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from daskbgi.core.errors import SetupError, UsageError
from daskbgi.core.frames import Array
from daskbgi.core.sampling import ASSUMED_RATE
from daskbgi.io.files import check_writable
from daskbgi.io.folders import replacing
from daskbgi.io.locations import Location, suffix_of, writing
from daskbgi.io.places import Place
from daskbgi.io.temporary import private_folder
from daskbgi.segmentation.output import journal
from daskbgi.segmentation.output.formats import VIDEOS, ZARR_STAMP, MaskFolder, Stored, Video, Zarr
from daskbgi.sources import Recording
from daskbgi.sources.files import is_media
from daskbgi.sources.own import is_own

# Requests to an object store that are under way at once.
UPLOADS = 16

_PICTURES = re.compile(r"mask-\d+\.png|times\.csv|masks\.json")
_ARRAYS = ("masks", "time")
_CHUNKS = re.compile(r"zarr\.json|c(\.\d+)+")
# What file managers and our own runs leave in a folder.
_LITTER = re.compile(rf"\.DS_Store|Thumbs\.db|{re.escape(journal.SUFFIX)}|\.daskbgi-.*\.part")


def format_of(output: Location, size: tuple[int, ...], recording: Recording) -> Stored:
    """Return the format that the name of ``output`` asks for."""
    suffix = suffix_of(output)
    if suffix in VIDEOS:
        return Video(size, suffix, recording.footage.rate or ASSUMED_RATE)
    begins = recording.begins.isoformat() if recording.begins else None
    return Zarr(size, begins) if suffix == ".zarr" else MaskFolder()


def journal_of(output: Location) -> Place:
    """Return the folder for a run's parts: beside the output, or in a folder at a URL."""
    place = _resolved(output)
    if place.is_remote and suffix_of(output) not in VIDEOS:
        return place / journal.SUFFIX
    # The name is cut to fit any file system, and the checksum keeps long names apart.
    checksum = zlib.crc32(os.fsencode(place.name))
    return place.parent / f".{place.name[:50]}-{checksum:08x}{journal.SUFFIX}"


def check_output(output: Location, inputs: Iterable[str]) -> None:
    """Refuse an output that cannot be written, or that would replace anything but masks."""
    video = suffix_of(output) in VIDEOS
    if not os.fspath(output) or (not video and is_media(Path(output).name)):
        kinds = ", ".join(VIDEOS)
        raise UsageError(
            f"cannot write {output}: masks go to a folder or video ({kinds}), or .zarr"
        )
    check_writable(output, folder=not video)
    place = _resolved(output)
    with writing(output):
        if not place.exists():
            return
        if any(holds(output, name) for name in inputs):
            raise UsageError(f"cannot write {output}: it {'is' if video else 'holds'} an input")
        if not (_is_our_video(place) if video else _is_our_folder(place)):
            what = "it exists and is no video of masks" if video else "it holds other files"
            raise SetupError(f"cannot write {output}: {what}; choose a new name")
        path = Path(place.path)
        if not (video or place.is_remote) and (path.is_mount() or path == Path.cwd()):
            raise SetupError(f"cannot write {output}: it cannot be replaced; name a folder in it")


def holds(outer: Location, inner: Location) -> bool:
    """Tell whether ``inner`` is ``outer`` or lies in it."""
    return f"{_resolved(inner)}/".startswith(str(_resolved(outer)).rstrip("/") + "/")


def _resolved(location: Location) -> Place:
    place = Place.at(location)
    return place if place.is_remote else Place(os.path.realpath(place.path))


def _is_our_video(place: Place) -> bool:
    return (not place.is_remote and not os.path.getsize(place.path)) or is_own(str(place))


def _is_our_folder(place: Place) -> bool:
    entries = [entry for entry in place.entries() if not _LITTER.fullmatch(entry.name)]
    if ZARR_STAMP in (place / Zarr.index).read_json().get("attributes", {}):
        names = [entry.name for entry in entries if entry.name not in _ARRAYS]
        names += [name for array in _ARRAYS for name in (place / array).names()]
        return all(_CHUNKS.fullmatch(name) or _LITTER.fullmatch(name) for name in names)
    if not all(_PICTURES.fullmatch(entry.name) and not entry.is_folder for entry in entries):
        return False
    return not entries or (place / MaskFolder.index).exists()


@contextmanager
def new_file(output: Location) -> Iterator[Path]:
    """Yield a path on disk. What is written there then replaces ``output`` in one step."""
    with writing(output):
        place = Place.at(output)
        if not place.is_remote:
            with replacing(output) as draft:
                yield draft
            return
        with private_folder(Place(tempfile.gettempdir()), "daskbgi-masks-") as folder:
            yield (draft := Path(folder.path, "new"))
            place.filesystem.put_file(os.fspath(draft), place.path)


def publish(output: Location, form: Stored, pieces: Iterable[bytes], times: Array) -> None:
    """Write the masks. On disk a failure leaves the earlier ones as they were."""
    place = Place.at(output)
    if place.is_remote and not isinstance(form, Video):
        check_output(output, [])
        with writing(output):
            _upload(place, form, pieces, times)
        return
    with new_file(output) as draft:
        if isinstance(form, Video):
            form.join(pieces, draft)
        else:
            for folder in _ARRAYS if isinstance(form, Zarr) else ("",):
                (draft / folder).mkdir(parents=True)
            for files in (form.files(pieces, times), form.closing(times)):
                for name, content in files:
                    (draft / name).write_bytes(content)
        check_output(output, [])  # somebody may have put files there in the meantime


def _upload(place: Place, form: MaskFolder | Zarr, pieces: Iterable[bytes], times: Array) -> None:
    """An object store cannot swap folders, so this one is marked as unfinished until the end."""

    def write(file: tuple[str, bytes]) -> None:
        (place / file[0]).write(file[1])

    _each(write, form.opening())
    _each(
        Place.remove, (place / array / Zarr.index for array in _ARRAYS if form.index == Zarr.index)
    )
    earlier = [place / name for name in place.names() if _PICTURES.fullmatch(name)]
    earlier += [place / array / name for array in _ARRAYS for name in (place / array).names()]
    _each(Place.remove, (file for file in earlier if file.name != form.index))
    _each(write, form.files(pieces, times))
    for file in form.closing(times):
        write(file)


def _each(action: Callable[[Any], None], items: Iterator[Any]) -> None:
    with ThreadPoolExecutor(UPLOADS) as pool:
        while some := list(islice(items, 16 * UPLOADS)):
            list(pool.map(action, some))
