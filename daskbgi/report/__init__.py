"""Pages for people: one result, a result in a notebook, a fleet of cameras, and one camera."""

from daskbgi.report.fleet import (
    HISTORY,
    CameraCard,
    DayEntry,
    LatestPicture,
    camera_page,
    fleet_page,
)
from daskbgi.report.result import notebook_html, result_page

__all__ = [
    "HISTORY",
    "CameraCard",
    "DayEntry",
    "LatestPicture",
    "camera_page",
    "fleet_page",
    "notebook_html",
    "result_page",
]
