"""Pages for people: one result, a result in a notebook, and a fleet of cameras."""

from daskbgi.report.fleet import HISTORY, Camera, Night, fleet_page

__all__ = ["HISTORY", "Camera", "Night", "fleet_page"]
