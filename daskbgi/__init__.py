"""Recover the empty scene from fixed-camera footage.

The data meets the subpackages in this order: ``sources`` reads frames, ``store`` keeps the
samples in zarr, ``scene`` registers them and groups them by lighting, and ``methods`` turns them
into a picture. ``pipeline`` joins those stages into Dask graphs, and ``fleet`` runs it over many
cameras.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from daskbgi.errors import DaskbgiError as DaskbgiError
    from daskbgi.errors import InputError as InputError
    from daskbgi.errors import SetupError as SetupError
    from daskbgi.errors import UsageError as UsageError
    from daskbgi.fleet import run as run
    from daskbgi.fleet import status as status
    from daskbgi.metrics import evaluate as evaluate
    from daskbgi.pipeline.estimating import estimate as estimate
    from daskbgi.pipeline.ingesting import ingest as ingest
    from daskbgi.result import Result as Result
    from daskbgi.segmentation import foreground as foreground

# Imported on first use, so that `daskbgi --help` loads neither NumPy nor Dask.
_HOMES = {
    "DaskbgiError": "errors",
    "InputError": "errors",
    "Result": "result",
    "SetupError": "errors",
    "UsageError": "errors",
    "estimate": "pipeline.estimating",
    "evaluate": "metrics",
    "foreground": "segmentation",
    "ingest": "pipeline.ingesting",
    "run": "fleet",
    "status": "fleet",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'daskbgi' has no attribute {name!r}")
    return getattr(import_module(f"daskbgi.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
