"""Matching names as people type them."""

import difflib
import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return ``" (did you mean ...?)"`` with the nearest choice, or nothing if none is near."""
    by_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_case, n=1)
    return f" (did you mean {by_case[close[0]]}?)" if close else ""


def composed(name: str) -> str:
    """Give a name one spelling: macOS stores an accent apart from its letter, and people do not."""
    return unicodedata.normalize("NFC", name)


def named_by(camera: str, patterns: list[str]) -> bool:
    """Tell whether one of the names or wildcard patterns stands for this camera."""
    return any(camera == one or fnmatchcase(camera, one) for one in map(composed, patterns))
