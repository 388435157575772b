"""Recover the empty scene from fixed-camera footage.

The data meets the subpackages in this order: ``sources`` reads frames, ``store`` keeps the
samples in zarr, ``scene`` registers them and groups them by lighting, and ``methods`` turns them
into a picture. ``engine`` joins those stages into Dask graphs, and ``fleet`` runs it over many
cameras.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from daskbgi.core.version import __version__ as __version__

if TYPE_CHECKING:
    from daskbgi.core.errors import DaskbgiError as DaskbgiError
    from daskbgi.core.errors import InputError as InputError
    from daskbgi.core.errors import SetupError as SetupError
    from daskbgi.core.errors import UsageError as UsageError
    from daskbgi.core.result import Result as Result
    from daskbgi.engine.estimate import estimate as estimate
    from daskbgi.engine.ingest import ingest as ingest
    from daskbgi.fleet import changes as changes
    from daskbgi.fleet import run as run
    from daskbgi.fleet import status as status
    from daskbgi.methods.contract import Method as Method
    from daskbgi.metrics import evaluate as evaluate
    from daskbgi.segmentation import foreground as foreground
    from daskbgi.timeseries.api import series as series
    from daskbgi.timeseries.nightly import open_results as open_results

# Imported on first use, so that `daskbgi --help` loads neither NumPy nor Dask.
_HOMES = {
    "DaskbgiError": "core.errors",
    "InputError": "core.errors",
    "Method": "methods.contract",
    "Result": "core.result",
    "SetupError": "core.errors",
    "UsageError": "core.errors",
    "changes": "fleet",
    "estimate": "engine.estimate",
    "evaluate": "metrics",
    "foreground": "segmentation",
    "ingest": "engine.ingest",
    "open_results": "timeseries.nightly",
    "run": "fleet",
    "series": "timeseries.api",
    "status": "fleet",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'daskbgi' has no attribute {name!r}")
    return getattr(import_module(f"daskbgi.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
