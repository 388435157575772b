"""Pages for people: one result, a result in a notebook, and a fleet of cameras."""

from daskbgi.report.fleet import HISTORY, CameraCard, NightBar, fleet_page
from daskbgi.report.result import notebook_html, result_page

__all__ = ["HISTORY", "CameraCard", "NightBar", "fleet_page", "notebook_html", "result_page"]
