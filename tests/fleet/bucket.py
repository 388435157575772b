"""``bucket://``: an object store kept in a folder, with no rename, no locks and no folders.

Opening an object whose key holds ``crash``, ``hang`` or ``freeze`` does that to the process.
One with a ``.archived`` file beside it is withheld.
"""

import ctypes
import os
import re
import signal
import time
from importlib import import_module
from pathlib import Path
from typing import ClassVar

import fsspec
from distributed import WorkerPlugin


class Bucket(fsspec.AbstractFileSystem):
    protocol = "bucket"
    root_marker = "/"
    listed: ClassVar[list[str]] = []
    before_call = staticmethod(lambda: None)

    def ls(self, path, detail=True, **_):
        self.before_call()
        path = Path(self._strip_protocol(path))
        self.listed.append(str(path))
        members = [path] if path.is_file() else list(path.iterdir())
        found = [
            {"name": str(one), "type": "file", "size": size}
            if (size := _size(one)) is not None
            else {"name": str(one), "type": "directory", "size": 0}
            for one in members
            if not one.name.endswith(".upload") and (one.is_file() or _holds_objects(one))
        ]
        return found if detail else [one["name"] for one in found]

    def pipe_file(self, path, value, **_):
        self.before_call()
        path = Path(self._strip_protocol(path))
        path.parent.mkdir(parents=True, exist_ok=True)
        upload = path.with_name(f"{os.urandom(8).hex()}.upload")
        upload.write_bytes(value)
        upload.replace(path)

    def cat_file(self, path, start=None, end=None, **_):
        self.before_call()
        with self._open(path) as file:
            return file.read()[start:end]

    def rm_file(self, path):
        self.before_call()
        os.unlink(self._strip_protocol(path))

    def _open(self, path, mode="rb", **_):
        path = self._strip_protocol(path)
        if Path(f"{path}.archived").exists():  # as s3fs reports Glacier, or an expired token
            raise PermissionError("The operation is not valid for the object's storage class")
        if "/crash/" in path and path.endswith(".mp4"):
            os.kill(os.getpid(), signal.SIGKILL)
        if re.search(r"/(hang|freeze)/.*mp4$", path):
            with Path(path).with_name("opened").open("a") as log:
                log.write("x")
        if "/hang/" in path and path.endswith(".mp4"):
            time.sleep(3600)
        if "/freeze/" in path and path.endswith(".mp4"):
            ctypes.PyDLL(None).sleep(3600)  # holds the GIL
        return open(path, mode)


def _size(path):
    try:
        return None if path.is_dir() else path.stat().st_size
    except FileNotFoundError:
        return 0


def _holds_objects(folder):
    return any(files for _, _, files in os.walk(folder))


class OnWorkers(WorkerPlugin):
    """Unpickling this imports the module, also on a worker that replaces a dead one."""

    def setup(self, worker):
        # On a busy machine, the imports in a first task would take longer than a test's time limit.
        for module in ("engine.estimate", "sources.video", "methods.auto"):
            import_module(f"daskbgi.{module}")


fsspec.register_implementation("bucket", Bucket, clobber=True)
