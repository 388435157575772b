"""Getting a client for the cluster that the settings name, and giving up on one without workers."""

from __future__ import annotations

import logging
import os
import pickle
import pkgutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import dask

from daskbgi.core.errors import DaskbgiError, SetupError
from daskbgi.core.version import __version__
from daskbgi.io.locations import Location
from daskbgi.runtime.settings import ClusterSettings
from daskbgi.runtime.workers import ENVIRONMENT, TROUBLE

if TYPE_CHECKING:
    from distributed import Client, Security

# Seconds between looks at the worker count: while the user waits for the first, and afterwards.
FIRST_POLL, LATER_POLL = 0.2, 2.0

LOST = "lost the scheduler"
_RUN_HOST = "import sys; sys.path[:] = sys.argv[1:]; import daskbgi.runtime.host as h; h.main()"


@contextmanager
def connect(settings: ClusterSettings, base_folder: Location = ".") -> Iterator[Client]:
    """Yield a client of a cluster that has workers, and stop whatever was started for it.

    Paths in ``settings`` are relative to ``base_folder``. If the settings name no cluster, an
    active client is used, or else ``DASK_SCHEDULER_ADDRESS``, or else local processes.

    Raises SetupError if the cluster cannot be reached, or stays without workers for too long. When
    that happens in mid-run the client is closed first, which ends every wait for a result.
    """
    from distributed import default_client

    base = Path(base_folder).absolute()
    address = settings.address or dask.config.get("scheduler-address", None)
    with ExitStack() as stack:
        client = None
        if settings.place is None:
            with suppress(ValueError):
                client = default_client()
        owned = client is None
        if client is None:
            if settings.place == "scheduler" or (settings.place is None and address):
                if not address:
                    raise SetupError("no scheduler: set cluster.address or DASK_SCHEDULER_ADDRESS")
                security, direct = _security(settings, base, address), False
            else:
                address, security = stack.enter_context(_host(settings, base))
                direct = True  # this host reaches the workers, so pictures can skip the scheduler
            client = _client(address, security, settings.wait, direct)
            stack.callback(_close, client)
        if failure := _await_workers(client, settings.patience, threading.Event()):
            raise failure
        _check_versions(client)
        if owned:
            stack.enter_context(_watched(client, settings.patience))
        yield client


def _security(settings: ClusterSettings, base: Path, address: str) -> Security:
    """Return the keys for an existing scheduler: the table's, or else those of Dask's settings."""
    from distributed import Security

    files = {
        "tls_ca_file": settings.tls_ca,
        "tls_client_cert": settings.tls_cert,
        "tls_client_key": settings.tls_key,
    }
    paths = {key: str(base / os.path.expanduser(name)) for key, name in files.items() if name}
    if paths and address.startswith("tcp://"):
        raise SetupError(f"cluster.tls_ca is set, but the scheduler at {address} has no TLS")
    security = Security(require_encryption=True, **paths) if paths else Security()
    try:
        keys = security.get_connection_args("client")["ssl_context"]
    except (OSError, ValueError) as error:
        # No path is repeated, since somebody may have pasted the key itself in its place.
        reason = getattr(error, "strerror", None) or "not PEM files"
        raise SetupError(f"cannot load cluster.tls_ca, tls_cert and tls_key: {reason}") from None
    if address.startswith("tls://") and keys is None:
        raise SetupError(f"the scheduler at {address} needs cluster.tls_ca, tls_cert and tls_key")
    return security


def _client(address: str, security: Security, timeout: float | None, direct: bool) -> Client:
    from distributed import Client

    if "://" not in address and security.require_encryption:
        address = f"tls://{address}"
    options = {"timeout": timeout} if timeout else {}
    try:
        return Client(address, security=security, direct_to_workers=direct, **options)
    except (OSError, ValueError) as error:
        reason = error.__cause__ or error
        raise SetupError(f"cannot reach the scheduler at {address}: {reason}") from error


def _close(client: Client) -> None:
    from distributed.utils import silence_logging_cmgr

    with silence_logging_cmgr(logging.CRITICAL):  # it logs a traceback if it was reconnecting
        client.close()


def _check_versions(client: Client) -> None:
    """Refuse workers with another daskbgi, which would fail obscurely or give other pixels."""
    versions = client.run(pkgutil.resolve_name, "daskbgi:__version__", on_error="return")
    for worker, version in versions.items():
        if isinstance(version, str | ImportError) and version != __version__:
            raise SetupError(f"worker {worker} needs daskbgi {__version__}, but has: {version}")


@contextmanager
def _host(settings: ClusterSettings, base: Path) -> Iterator[tuple[str, Security]]:
    """Run ``daskbgi.runtime.host``, and yield the address and the keys of its scheduler."""
    process = subprocess.Popen(
        [sys.executable, "-c", _RUN_HOST, *map(os.path.abspath, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | ENVIRONMENT,
        start_new_session=True,  # Ctrl-C is for the run, which needs its workers to clean up
    )
    assert process.stdin and process.stdout
    with process:  # leaving closes its input, which tells it to stop, and waits for it
        try:
            pickle.dump((settings, base), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError):
            raise SetupError(f"the cluster did not start (exit status {process.wait()})") from None
        if isinstance(answer, DaskbgiError):
            raise answer
        yield answer


def _await_workers(client: Client, patience: float, done: threading.Event) -> SetupError | None:
    """Wait until there is a worker or ``done`` is set, or else return what went wrong."""
    deadline = time.monotonic() + patience
    try:
        while client.status == "running" and not client.nthreads():
            reason, final = client.get_metadata([TROUBLE], ("none joined the scheduler", False))
            if final:
                return SetupError(f"no workers: {reason}")
            if time.monotonic() > deadline:
                return SetupError(f"no workers within {patience:g} s (cluster.wait): {reason}")
            if done.wait(FIRST_POLL):
                break
    except Exception as error:  # the type depends on how far the client got in closing itself
        return SetupError(f"{LOST}: {error}")
    return None if client.status == "running" else SetupError(LOST)


@contextmanager
def _watched(client: Client, patience: float) -> Iterator[None]:
    """Close the client and raise if the workers all go and stay away, since Dask waits for ever."""
    done = threading.Event()
    failures: list[SetupError] = []

    def watch() -> None:
        while not (failures or done.wait(LATER_POLL)):
            if (failure := _await_workers(client, patience, done)) and not done.is_set():
                failures.append(failure)
                _close(client)

    threading.Thread(target=watch, name="daskbgi-watch", daemon=True).start()
    try:
        yield
    finally:
        done.set()
        if failures:
            raise failures[0]
        if client.status != "running":
            raise SetupError(LOST)
