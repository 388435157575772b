"""The wall time, CPU time and peak memory of a whole process."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

# The installed command where there is one, since that is what users start.
_SCRIPT = Path(sys.executable).with_name("daskbgi")
DASKBGI = [str(_SCRIPT)] if _SCRIPT.exists() else [sys.executable, "-m", "daskbgi"]

# On Linux a child's peak memory starts at its parent's, so a bare interpreter is the parent.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence)
_, status, used = os.wait4(child, 0)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak / 1e6)
sys.exit(status != 0)
"""


class Failed(Exception):
    """A command ended with an error. The message is the last line that it wrote."""


def timed(command: Sequence[object]) -> dict[str, float]:
    """Run ``command``, and return its ``seconds``, ``cpu_seconds`` and peak ``megabytes``."""
    launch = [sys.executable, "-I", "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launch, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise Failed((done.stderr.strip() or "it ended with an error").splitlines()[-1])
    figures = map(float, done.stdout.split())
    return dict(zip(("seconds", "cpu_seconds", "megabytes"), figures, strict=True))
