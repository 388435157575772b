"""Nightly runs and backfills over many cameras.

The ``runner`` reads a ``plan``, and lists the ``camera_days`` that need doing. ``dispatch`` feeds
those to the cluster, ``publish`` puts their results in place, and ``health`` says how each camera
is doing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from daskbgi.fleet.camera_days import Outcome as Outcome
    from daskbgi.fleet.health.changes import changes as changes
    from daskbgi.fleet.health.status import status as status
    from daskbgi.fleet.runner import Summary as Summary
    from daskbgi.fleet.runner import run as run

# Imported on first use: every worker loads the watchdog, and needs nothing else from here.
_HOMES = {
    "Outcome": "camera_days",
    "Summary": "runner",
    "changes": "health.changes",
    "run": "runner",
    "status": "health.status",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
