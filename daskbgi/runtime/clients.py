"""Opening a client of our own: of an existing scheduler, or of a cluster that is started for it."""

import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dask
from distributed import Client, Security
from distributed.utils import silence_logging_cmgr

from daskbgi.core.errors import DaskbgiError, SetupError
from daskbgi.io.locations import Location
from daskbgi.runtime.settings import ClusterSettings
from daskbgi.runtime.workers import ENVIRONMENT

# Seconds to wait for an existing scheduler to answer, unless `wait` is set.
CONNECT_SECONDS = 10

_RUN_HOST = "import sys; sys.path[:] = sys.argv[1:]; import daskbgi.runtime.host as h; h.main()"


@contextmanager
def client_of(settings: ClusterSettings, address: str | None, folder: Location) -> Iterator[Client]:
    """Yield a client of the scheduler at ``address``, or else of what the settings name.

    It never becomes the process's active client, which other threads would then use.
    """
    base = Path(folder).absolute()
    with ExitStack() as stack:
        if address or settings.place == "scheduler":
            address = address or settings.address or dask.config.get("scheduler-address", None)
            if not address:
                raise SetupError("no scheduler: set cluster.address or DASK_SCHEDULER_ADDRESS")
            security, direct, timeout = _security(settings, base, address), False, CONNECT_SECONDS
        else:
            address, security = stack.enter_context(_host(settings, base))
            # This host reaches the workers, so results can skip the scheduler.
            direct, timeout = True, None
        client = _client(address, security, settings.wait or timeout, direct)
        stack.callback(_close, client)
        yield client


def _security(settings: ClusterSettings, base: Path, address: str) -> Security:
    """Return the keys for an existing scheduler: the table's, or else those of Dask's settings."""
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
    if "://" not in address and security.require_encryption:
        address = f"tls://{address}"
    options = {"direct_to_workers": direct} | ({"timeout": timeout} if timeout else {})
    try:
        return Client(address, security=security, set_as_default=False, **options)
    except (OSError, ValueError, TypeError) as error:
        reason = error.__cause__ or error
        raise SetupError(f"cannot reach the scheduler at {address}: {reason}") from error


def _close(client: Client) -> None:
    with silence_logging_cmgr(logging.CRITICAL):  # it logs a traceback if it was reconnecting
        client.close()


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
