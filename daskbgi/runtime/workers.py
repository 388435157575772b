"""What every worker that we start has in common, and how a call arrives at any worker."""

import pickle
import sys
from contextlib import suppress
from typing import Any

from daskbgi.core.errors import SetupError
from daskbgi.core.version import __version__

LOOPBACK = "127.0.0.1"
# The scheduler metadata that says why workers are missing, and whether waiting is of any use.
TROUBLE = "daskbgi-trouble"

ENVIRONMENT = {
    # A worker has one core, and these libraries would each take all of them.
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
    # Bytes of an array, and of the freed memory that is kept: enough for a 1080p camera-day. With
    # Dask's much lower limit, or a heap for each thread, every array costs fresh page faults.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
    "MALLOC_ARENA_MAX": "1",
    # Dask always opens an HTTP port, without TLS. Ours is on loopback and serves nothing.
    "DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES": "[]",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
    # Profiling costs CPU, and there is no dashboard to show it.
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    # At Dask's rates, these timers take 8% of a core on a cluster of two idle workers.
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "500ms",
    "DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL": "2s",
    "DASK_DISTRIBUTED__WORKER__MEMORY__MONITOR_INTERVAL": "250ms",
    # A worker with one thread frees nothing by pausing, and would stay paused.
    "DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE": "False",
}


def this_worker() -> Any:
    """Return the ``distributed.Worker`` whose task the calling thread runs, or None."""
    if "distributed" in sys.modules:
        with suppress(ValueError):
            return sys.modules["distributed"].get_worker()
    return None


def call_pickled(version: str, pickled: bytes) -> Any:
    """Make the call that ``Connection.call`` sent. This worker may have joined since its check."""
    if version != __version__:
        raise wrong_version(this_worker().address, version, __version__)
    function, arguments = pickle.loads(pickled)
    return function(*arguments)


def wrong_version(worker: str, wanted: str, found: object) -> SetupError:
    """Refuse a worker with another daskbgi, which would fail obscurely or give other pixels."""
    return SetupError(f"worker {worker} needs daskbgi {wanted}, but has: {found}")
