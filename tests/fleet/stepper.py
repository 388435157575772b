"""Publish a result in forked processes, each of which fails one step later than the one before.

``python -m tests.fleet.stepper FOLDER PREFIX FAULT`` replaces the result in each copy
``FOLDER/<step>`` of ``FOLDER/start``, until one gets through.
"""

import errno
import itertools
import os
import shutil
import signal
import sys

from daskbgi.core.errors import SetupError
from daskbgi.fleet.publish import install
from daskbgi.fleet.publish.leases import leased
from daskbgi.io import folders
from daskbgi.io.places import Place
from tests.fleet import bucket as _bucket  # noqa: F401
from tests.fleet.making import DAY, packed, view

CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "ctypes.dlsym"}


def publish(output, files, step, fault):
    count = itertools.count()

    def fail(event, arguments):
        if event in CHANGES and next(count) >= step:
            if fault != "full":
                os.kill(os.getpid(), signal.SIGKILL)
            elif event in ("os.rename", "os.mkdir"):
                raise OSError(errno.ENOSPC, "No space left on device")

    with leased(Place.at(output), None) as lease:
        sys.addaudithook(fail)
        install.publish(lease, "door", DAY, files)


def main(folder, prefix, fault):
    files = packed(view(2)[:8, :8], size=2000)
    if fault == "kill-without-exchange":
        folders._exchange = lambda *_: False
    for step in itertools.count():
        shutil.copytree(f"{folder}/start", f"{folder}/{step}")
        if not (child := os.fork()):
            try:
                publish(f"{prefix}{folder}/{step}", files, step, fault)
            except SetupError:
                os._exit(3)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 3, -signal.SIGKILL)
        if status == 0:
            return


if __name__ == "__main__":
    main(*sys.argv[1:])
