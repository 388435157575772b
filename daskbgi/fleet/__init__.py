"""Nightly runs and backfills over many cameras.

A run reads its ``settings``, finds its ``cameras`` and their recordings (``layouts``,
``finding``), and makes ``jobs`` of the camera-days that need doing. ``dispatch`` feeds those to
the cluster under time ``limits``, and ``publishing`` puts their ``records`` in place. Then
``upkeep`` renews each camera's ``latest`` picture (``nights``, ``comparing``, ``merging``) and its
``health``, and ``overview`` writes the page.
"""

from daskbgi.fleet.health import status
from daskbgi.fleet.jobs import Outcome
from daskbgi.fleet.running import Summary, run

__all__ = ["Outcome", "Summary", "run", "status"]
