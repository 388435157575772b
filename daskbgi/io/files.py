"""Writing outputs, to disk or to an fsspec URL, so that a failure leaves an earlier one intact."""

import io
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from PIL import ExifTags, Image

from daskbgi.core.errors import DaskbgiError, SetupError, UsageError
from daskbgi.core.frames import Array

Location = str | os.PathLike[str]

# Written into every picture, so that a later run can tell it from the footage beside it.
MAKER = "daskbgi output"

_JPEG, _TIFF = {"format": "JPEG", "quality": 95}, {"format": "TIFF"}
_ENCODERS: dict[str, dict[str, Any]] = {
    # Level 1 is five times as fast as the default, for a file about a tenth larger.
    ".png": {"format": "PNG", "compress_level": 1},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".bmp": {"format": "BMP"},
    ".webp": {"format": "WEBP", "lossless": True},
}
PICTURE_SUFFIXES = tuple(_ENCODERS)
FLOAT_SUFFIXES = (".tif", ".tiff")


def is_url(location: Location) -> bool:
    """Tell an fsspec URL from a local path."""
    return "://" in os.fspath(location)


def exists(location: Location) -> bool:
    """Tell whether there is something at a path or URL just now."""
    if not is_url(location):
        return os.path.exists(location)
    import fsspec

    filesystem, path = fsspec.url_to_fs(location)
    filesystem.invalidate_cache()
    return bool(filesystem.exists(path))


def has_password(location: Location) -> bool:
    """Tell whether a URL holds a login, which must not reach a graph or a message."""
    return bool(re.search(r"://[^/]*:[^/]*@", os.fspath(location)))


def suffix_of(location: Location) -> str:
    """Return the lower-case extension, with its dot."""
    return PurePosixPath(os.fspath(location)).suffix.lower()


@contextmanager
def as_os_error(location: Location) -> Iterator[None]:
    """Turn the many errors of a URL's client library, such as missing keys, into OSError."""
    try:
        yield
    except (OSError, DaskbgiError):
        raise
    except Exception as error:
        if not is_url(location):
            raise
        hint = " (for S3, install s3fs)" if isinstance(error, ImportError) else ""
        raise OSError(f"{error}{hint}") from error


@contextmanager
def writing(location: Location) -> Iterator[None]:
    """Report any failure of the file system inside as a SetupError that names ``location``."""
    if has_password(location):
        raise UsageError("a URL to write to must not hold a password: put keys in the environment")
    try:
        with as_os_error(location):
            yield
    except OSError as error:
        raise SetupError(f"cannot write {location}: {error.strerror or error}") from error


def draft_of(path: Path) -> Path:
    """Return an unused hidden name beside ``path``, to write to and then rename."""
    return path.with_name(f".daskbgi-{secrets.token_hex(6)}.part")


def check_writable(
    location: Location, suffixes: tuple[str, ...] = (), *, folder: bool = False
) -> None:
    """Fail now if the file or folder ``location`` could not be written later."""
    if suffixes and suffix_of(location) not in suffixes:
        raise UsageError(f"cannot write {location}: the name must end in {', '.join(suffixes)}")
    with writing(location):
        if is_url(location):
            import fsspec

            filesystem, name = fsspec.url_to_fs(location)
            remote = draft_of(Path(f"{name}/any" if folder else name)).as_posix()
            filesystem.pipe_file(remote, b"")
            with suppress(PermissionError):  # some buckets allow writing but not deleting
                filesystem.rm_file(remote)
            return
        path = Path(location)
        if path.exists() and path.is_dir() != folder:
            raise SetupError(f"cannot write {location}: it is a {'file' if folder else 'folder'}")
        probe = draft_of(path / "any" if path.is_dir() else path)
        probe.touch()
        probe.unlink()


def write_bytes(location: Location, data: bytes) -> None:
    """Replace the file at ``location`` in one step."""
    with writing(location):
        if is_url(location):
            import fsspec

            filesystem, name = fsspec.url_to_fs(location)
            filesystem.pipe_file(name, data)  # object stores publish a whole object or nothing
            return
        path = Path(os.path.realpath(location))
        draft = draft_of(path)
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def encode_image(image: Array, suffix: str) -> bytes:
    """Encode uint8 grey or RGB in the format of ``suffix``, or float32 as a TIFF."""
    buffer = io.BytesIO()
    if image.dtype.kind == "f":
        import tifffile

        tifffile.imwrite(
            buffer, image, photometric="rgb" if image.ndim == 3 else "minisblack", software=MAKER
        )
    else:
        exif = Image.Exif()
        exif[ExifTags.Base.Software] = MAKER
        Image.fromarray(image).save(buffer, exif=exif.tobytes(), **_ENCODERS[suffix])
    return buffer.getvalue()


def write_image(location: Location, image: Array) -> None:
    """Write ``image`` in the format that the name of ``location`` asks for."""
    write_bytes(location, encode_image(image, suffix_of(location)))
