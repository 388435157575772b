"""Background methods. They take arrays and return arrays; ``contract`` says which."""

from importlib import import_module
from typing import TYPE_CHECKING

from daskbgi.core.errors import UsageError

if TYPE_CHECKING:
    from daskbgi.methods.contract import Method

NAMES = ("auto", "multipath", "mrf", "median")


def load(name: str) -> "Method":
    """Return the method called ``name``, importing no other."""
    if name not in NAMES:
        raise UsageError(f"unknown method {name!r}: choose from {', '.join(NAMES)}")
    return import_module(f"{__name__}.{name}").METHOD
