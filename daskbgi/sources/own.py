"""Telling daskbgi's own outputs from the footage that they were written beside."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from daskbgi.core.errors import InputError, Unreadable
from daskbgi.io.pictures import MAKER
from daskbgi.io.reading import open_file, size_of

# The comment that marks a video of masks as ours, as ``MAKER`` does a picture.
MASKS_STAMP = "daskbgi masks, format "
# Bytes at either end of a file within which each format that we write keeps its metadata.
METADATA_BYTES = 8192
# Series of names that are looked into, shortest first: more than one folder has kinds of output.
MOST_SERIES = 16

_STAMPS = re.compile(f"{MAKER}|{MASKS_STAMP}".encode())
_NUMBER = re.compile("[0-9]+")


def is_own(location: str, stamps: re.Pattern[bytes] = _STAMPS) -> bool:
    """Tell whether daskbgi wrote this file, or wrote it as the kind that has these ``stamps``."""
    try:
        with open_file(location) as file:
            head = file.read(METADATA_BYTES)
            file.seek(max(size_of(file) - METADATA_BYTES, len(head)))
            return stamps.search(head + file.read(METADATA_BYTES)) is not None
    except (InputError, Unreadable, OSError):
        return False


def own_among(locations: Iterable[str]) -> set[str]:
    """Return the outputs among other files, opening one file of each series of numbered names.

    Outputs with nothing beside them, such as a month of backgrounds, are the footage.
    """
    series = defaultdict(list)
    for location in locations:
        series[_NUMBER.sub("0", location.rpartition("/")[2])].append(location)
    if len(series) == 1:
        return set()
    shortest = sorted(series.values(), key=len)[:MOST_SERIES]
    own = {location for names in shortest for location in takewhile(is_own, names)}
    return own if len(own) < sum(map(len, series.values())) else set()
