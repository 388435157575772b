"""The table of objects: one line for each connected part of each mask."""

import io
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import IO

from daskbgi.segmentation.parts import MaskPart

HEADER = "frame,seconds,time,top,left,bottom,right,centroid_row,centroid_column,area\n"


def write_objects(file: IO[bytes], parts: Iterable[MaskPart], begins: datetime | None) -> None:
    """Write the table. ``begins`` is the wall clock at 0 seconds, where that is known."""
    file.write(HEADER.encode())
    first = 0
    for part in parts:
        lines = io.StringIO()
        for number, top, left, bottom, right, row, column, area in part.objects.tolist():
            seconds = float(part.times[int(number)])
            lines.write(
                f"{first + int(number)},{seconds:.3f},{_clock(begins, seconds)},{top:.0f},"
                f"{left:.0f},{bottom:.0f},{right:.0f},{row:.1f},{column:.1f},{area:.0f}\n"
            )
        file.write(lines.getvalue().encode())
        first += len(part.times)


def _clock(begins: datetime | None, seconds: float) -> str:
    if begins is None:
        return ""
    # Adding in UTC stays right across a change to summer time.
    start = begins.astimezone(UTC) if begins.tzinfo else begins
    moment = start + timedelta(seconds=seconds)
    local = moment.astimezone(begins.tzinfo) if begins.tzinfo else moment
    return local.isoformat(timespec="milliseconds")
