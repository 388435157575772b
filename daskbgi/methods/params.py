"""Checking a method's parameters and its budget of samples, typed or as text."""

import difflib
import math
import re
from collections.abc import Mapping
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from daskbgi.core.errors import UsageError

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


def build(kind: type, values: Mapping[str, Any]) -> Any:
    """Make the parameter dataclass ``kind``, or raise UsageError naming the bad entry."""
    fields = get_type_hints(kind)
    converted = {}
    for given, value in values.items():
        name = given.strip().lower().replace("-", "_")
        if name not in fields:
            close = difflib.get_close_matches(name, fields, n=1)
            hint = f" (did you mean {close[0]}?)" if close else ""
            known = ", ".join(fields) or "none"
            raise UsageError(f"unknown parameter {given!r}{hint}; this method has: {known}")
        either = get_origin(fields[name]) in (Union, UnionType)
        converted[name] = _convert(
            name, value, get_args(fields[name]) if either else (fields[name],)
        )
    return kind(**converted)


def _convert(name: str, value: Any, kinds: tuple[type, ...]) -> Any:
    text = str(value).strip().lower()
    if type(None) in kinds and text in ("none", "auto"):
        return None
    kinds = tuple(kind for kind in kinds if kind is not type(None))
    if kinds[0] not in _KINDS:  # text, or a type of another package's own
        return str(value) if kinds[0] is str else value
    try:
        converted = _TRUTH[text] if kinds[0] is bool else kinds[0](text)
        if math.isfinite(converted):
            return converted
    except (KeyError, ValueError):
        pass
    raise UsageError(f"parameter {name} must be {_KINDS[kinds[0]]}, not {value!r}")


def check_ranges(params: Any, **ranges: tuple[float, float]) -> None:
    """Raise a UsageError for the first field of ``params`` that is set and outside its range."""
    for name, (lowest, highest) in ranges.items():
        value = getattr(params, name)
        if value is not None and not lowest <= value <= highest:
            raise UsageError(f"{name} must be from {lowest} to {highest}, not {value}")


def check_samples(value: object) -> int | str | None:
    """Return a budget of samples as a number, ``"all"`` or None, or raise UsageError."""
    text = str(value).strip().lower()
    if value is None or text == "all":
        return None if value is None else text
    if not re.fullmatch(r"\+?0*[1-9][0-9_]{0,18}(?<!_)(\.0)?", text):
        raise UsageError(f"samples must be a whole number above 0, or 'all', not {value!r}")
    return int(text.removesuffix(".0").replace("_", ""))
