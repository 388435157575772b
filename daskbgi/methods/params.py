"""Turning ``NAME=VALUE`` pairs, typed or as text, into a method's parameters."""

import difflib
import math
from collections.abc import Mapping
from typing import Any, get_args, get_type_hints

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
        converted[name] = _convert(name, value, get_args(fields[name]) or (fields[name],))
    return kind(**converted)


def _convert(name: str, value: Any, kinds: tuple[type, ...]) -> Any:
    text = str(value).strip().lower()
    if type(None) in kinds and text in ("none", "auto"):
        return None
    try:
        converted = _TRUTH[text] if kinds[0] is bool else kinds[0](text)
        if math.isfinite(converted):
            return converted
    except (KeyError, ValueError):
        pass
    raise UsageError(f"parameter {name} must be {_KINDS[kinds[0]]}, not {value!r}")
