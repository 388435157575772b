"""A folder on disk or a prefix in an object store, behind the few calls that a run needs."""

import json
import mimetypes
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import fsspec

from daskbgi.core.errors import SetupError
from daskbgi.io.files import as_os_error, is_url, write_bytes, writing


class Entry(NamedTuple):
    """One line of a listing. ``modified`` is a POSIX time, or 0 where it is not known."""

    name: str
    is_folder: bool
    size: int = 0
    modified: float = 0.0


@dataclass(frozen=True)
class Place:
    """A path on ``filesystem``, or on disk if that is None. Every failure is an OSError.

    Names are never read as patterns or URLs, whatever characters they hold.
    """

    path: str
    filesystem: Any = field(default=None, repr=False, compare=False)

    @classmethod
    def at(cls, location: str) -> "Place":
        """Return the place of an absolute path or an fsspec URL."""
        if not is_url(location):
            return cls(location)
        try:
            filesystem, path = fsspec.url_to_fs(location, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise SetupError(f"cannot open {location}: {error}") from error
        if location.startswith("file://"):
            return cls(path)
        return cls(path.rstrip("/"), filesystem)

    def __truediv__(self, name: str) -> "Place":
        return replace(self, path=f"{self.path.rstrip('/')}/{name}")

    def __str__(self) -> str:
        return self.filesystem.unstrip_protocol(self.path) if self.filesystem else self.path

    @property
    def name(self) -> str:
        """The last part of the path."""
        return self.path.rpartition("/")[2]

    def entries(self) -> list[Entry]:
        """List this folder, all pages of it. A missing folder is empty."""
        with suppress(FileNotFoundError, NotADirectoryError):
            return self._remote_entries() if self.filesystem else self._local_entries()
        return []

    def names(self) -> list[str]:
        """Return the sorted names in this folder."""
        return sorted(entry.name for entry in self.entries())

    def _local_entries(self) -> list[Entry]:
        found = []
        with os.scandir(self.path) as listing:
            for item in listing:
                try:
                    if item.is_dir():
                        found.append(Entry(item.name, True))
                    else:
                        facts = item.stat()
                        found.append(Entry(item.name, False, facts.st_size, facts.st_mtime))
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
                modified = item["LastModified"].timestamp() if item.get("LastModified") else 0.0
                found.append(Entry(name, item["type"] == "directory", item["size"] or 0, modified))
        return found

    def read(self) -> bytes:
        """Return the content of this file."""
        if not self.filesystem:
            return Path(self.path).read_bytes()
        with as_os_error(str(self)):
            return self.filesystem.cat_file(self.path)

    def read_json(self) -> dict[str, Any]:
        """Return the object in this file, or an empty one if the file is missing or damaged."""
        with suppress(FileNotFoundError, NotADirectoryError, ValueError):
            content = json.loads(self.read())
            return content if isinstance(content, dict) else {}
        return {}

    def write(self, data: bytes) -> None:
        """Replace this file in one step, or raise SetupError."""
        with writing(str(self)):
            if self.filesystem:
                # Without its type, a browser downloads a page in a bucket instead of showing it.
                kind = "s3" in self.filesystem.protocol and mimetypes.guess_type(self.path)[0]
                options = {"ContentType": kind} if kind else {}
                self.filesystem.pipe_file(self.path, data, **options)
            else:
                os.makedirs(os.path.dirname(self.path), exist_ok=True)
                write_bytes(self.path, data)

    def remove(self) -> None:
        """Remove this file if it is there."""
        with suppress(FileNotFoundError), as_os_error(str(self)):
            (self.filesystem.rm_file if self.filesystem else os.unlink)(self.path)


def to_json(content: dict[str, Any]) -> bytes:
    """Encode an object as it is stored."""
    return json.dumps(content, indent=1).encode() + b"\n"
