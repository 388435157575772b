"""A file or folder, on disk or at an fsspec URL. Only this module opens a file system."""

import json
import mimetypes
import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from daskbgi.core.errors import SetupError
from daskbgi.io.locations import Location, as_os_error, is_url, shown, writing
from daskbgi.io.owners import draft_name

# Object stores, whose listings are never cached, since other runs write to them too.
_BUCKETS = ("s3://", "s3a://", "gs://", "gcs://", "az://", "abfs://")
# What each file system calls an object's Content-Type.
_TYPE_OPTIONS = {"s3": "ContentType", "gcs": "content_type"}


class Entry(NamedTuple):
    """One line of a listing. ``modified`` is a POSIX time, or 0 where it is not known.

    So is ``changed``, which on disk no copy can set back, and which new rights move on too.
    """

    name: str
    is_folder: bool
    size: int = 0
    modified: float = 0.0
    changed: float = 0.0


@dataclass(frozen=True)
class Place:
    """A path on disk, or on the file system of the URL ``origin``. Every failure is an OSError.

    Names are never read as patterns or URLs, whatever characters they hold. A place is plain
    data, which can go to another thread or to a worker.

    Attributes
    ----------
    prefix
        What comes before the path in its URL: the protocol, and the host where there is one.
    """

    path: str
    prefix: str = field(default="", repr=False)
    origin: str = field(default="", repr=False, compare=False)

    @classmethod
    def at(cls, location: Location) -> "Place":
        """Return the place of a path or an fsspec URL, or raise SetupError for its protocol."""
        url = os.fspath(location)
        if not is_url(url):
            return cls(url)
        import fsspec.core

        try:
            chained = "::" in url.partition("://")[0] or url.count("://") > 1
            path = fsspec.url_to_fs(url)[1] if chained else fsspec.core.strip_protocol(url)
        except (ImportError, ValueError) as error:
            remedy = "install s3fs" if url.startswith("s3") else error
            raise SetupError(shown(f"cannot open {url}: {remedy}")) from error
        if url.startswith("file://"):
            return cls(path)
        if inner := path.strip("/"):
            return cls(path, url.rpartition(inner)[0], url)
        return cls(path, url if url.endswith("/") else f"{url}/", url)

    def __truediv__(self, name: str) -> "Place":
        return replace(self, path=f"{self.path.rstrip('/')}/{name}")

    def __str__(self) -> str:
        return self.prefix + self.path.lstrip("/") if self.is_remote else self.path

    @property
    def is_remote(self) -> bool:
        """Whether this is at a URL, and not on disk."""
        return bool(self.origin)

    @property
    def filesystem(self) -> Any:
        """The fsspec file system of a remote place. Threads never share an FTP connection."""
        import fsspec

        options = {"use_listings_cache": False} if self.origin.startswith(_BUCKETS) else {}
        filesystem = fsspec.url_to_fs(self.origin, **options)[0]
        filesystem.invalidate_cache()
        return filesystem

    @property
    def parent(self) -> "Place":
        """The folder that holds this."""
        return replace(self, path=os.path.dirname(self.path.rstrip("/")))

    def exists(self) -> bool:
        """Tell whether there is something here just now."""
        if not self.is_remote:
            return os.path.exists(self.path)
        with as_os_error(str(self)):
            return bool(self.filesystem.exists(self.path))

    @property
    def name(self) -> str:
        """The last part of the path."""
        return self.path.rpartition("/")[2]

    def entries(self) -> list[Entry]:
        """List this folder, all pages of it. A missing folder is empty."""
        with suppress(FileNotFoundError, NotADirectoryError):
            return self._remote_entries() if self.is_remote else self._local_entries()
        return []

    def names(self) -> list[str]:
        """Return the sorted names in this folder."""
        if self.is_remote:
            return sorted(entry.name for entry in self.entries())
        with suppress(FileNotFoundError, NotADirectoryError):
            return sorted(os.listdir(self.path))
        return []

    def is_empty(self) -> bool:
        """Tell whether this folder is missing or holds nothing, without listing all of it."""
        if self.is_remote:
            return not self.exists()
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self.path) as listing:
            return next(listing, None) is None
        return True

    def _local_entries(self) -> list[Entry]:
        found = []
        with os.scandir(self.path) as listing:
            for item in listing:
                try:
                    if item.is_dir():
                        found.append(Entry(item.name, True))
                    else:
                        facts = item.stat()
                        times = facts.st_mtime, facts.st_ctime
                        found.append(Entry(item.name, False, facts.st_size, *times))
                except OSError:  # pruned since the listing, or a broken link
                    continue
        return found

    def _remote_entries(self) -> list[Entry]:
        with as_os_error(str(self)):
            listing = self.filesystem.ls(self.path, detail=True)
        found = []
        for item in listing:
            parent, _, name = item["name"].rstrip("/").rpartition("/")
            if parent.strip("/") == self.path.strip("/") and name:  # not the folder's own marker
                time = item.get("LastModified") or item.get("mtime")
                modified = time.timestamp() if isinstance(time, datetime) else 0.0
                is_folder = item["type"] == "directory"
                found.append(Entry(name, is_folder, item["size"] or 0, modified, modified))
        return found

    def read(self) -> bytes:
        """Return the content of this file."""
        if not self.is_remote:
            return Path(self.path).read_bytes()
        with as_os_error(str(self)):
            return self.filesystem.cat_file(self.path)

    def read_json(self) -> dict[str, Any]:
        """Return the object in this file, or an empty one if the file is missing or damaged."""
        with suppress(FileNotFoundError, NotADirectoryError, ValueError):
            content = json.loads(self.read())
            return content if isinstance(content, dict) else {}
        return {}

    def write(self, data: bytes, *, parents: bool = True) -> None:
        """Replace this file in one step, or raise SetupError. ``parents`` makes its folders."""
        with writing(str(self)):
            if self.is_remote:
                self._upload(data, parents)
                return
            path = Path(os.path.realpath(self.path))
            if parents:
                os.makedirs(path.parent, exist_ok=True)
            draft = path.with_name(draft_name())
            try:
                with draft.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def link(self, other: "Place") -> None:
        """Make this new file on disk a second name of ``other``, or a copy where it cannot be."""
        with writing(str(self)):
            os.makedirs(self.parent.path, exist_ok=True)
            try:
                os.link(other.path, self.path)
            except OSError:
                self.write(other.read())

    def _upload(self, data: bytes, parents: bool) -> None:
        """Object stores publish a whole object or nothing."""
        filesystem = self.filesystem
        if parents and self.origin.startswith(("sftp://", "ssh://")):
            filesystem.makedirs(self.parent.path, exist_ok=True)
        # Without its type, a browser downloads a page in a bucket instead of showing it.
        kind, packing = mimetypes.guess_type(self.name)
        kind = f"application/{packing}" if packing else kind
        keys = [key for protocol, key in _TYPE_OPTIONS.items() if protocol in filesystem.protocol]
        filesystem.pipe_file(self.path, data, **dict.fromkeys(keys if kind else [], kind))

    def remove(self) -> None:
        """Remove this file if it is there."""
        with suppress(FileNotFoundError), as_os_error(str(self)):
            (self.filesystem.rm_file if self.is_remote else os.unlink)(self.path)

    def remove_tree(self) -> None:
        """Remove a file, folder or prefix that we made, as far as it can be removed."""
        with suppress(OSError), as_os_error(str(self)):
            if self.is_remote:
                self.filesystem.rm(self.path, recursive=True)
            elif os.path.isdir(self.path):
                shutil.rmtree(self.path, ignore_errors=True)
            else:
                self.remove()

    def shortage(self, size: int) -> str | None:
        """Say why ``size`` bytes would not fit in this folder, or return None if they would."""
        if self.is_remote or size <= (free := shutil.disk_usage(self.path).free):
            return None
        return f"{size / 1e6:,.1f} MB, but {free / 1e6:,.1f} MB is free"


def to_json(content: dict[str, Any]) -> bytes:
    """Encode an object as it is stored."""
    return json.dumps(content, indent=1).encode() + b"\n"
