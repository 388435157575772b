"""Nightly runs and backfills over many cameras.

A run reads its ``settings``, finds its ``cameras`` and their recordings (``layouts``,
``finding``), and makes ``jobs`` of the camera-days that need doing. ``dispatch`` feeds those to
the cluster under time ``limits``, and ``publishing`` puts their ``records`` in place. Then
``upkeep`` renews each camera's ``latest`` picture (``nights``, ``comparing``, ``merging``) and its
``health``, and ``overview`` writes the page.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from daskbgi.fleet.health import status as status
    from daskbgi.fleet.jobs import Outcome as Outcome
    from daskbgi.fleet.running import Summary as Summary
    from daskbgi.fleet.running import run as run

# Imported on first use: every worker loads the watchdog, and needs nothing else from here.
_HOMES = {"Outcome": "jobs", "Summary": "running", "run": "running", "status": "health"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
