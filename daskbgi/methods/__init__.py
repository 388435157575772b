"""Background methods. They take arrays and return arrays; ``contract`` says which."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from daskbgi.core.errors import SetupError, UsageError

if TYPE_CHECKING:
    from daskbgi.core.sampling import spread as spread
    from daskbgi.methods.contract import Method as Method
    from daskbgi.methods.contract import Picture as Picture
    from daskbgi.methods.contract import Tile as Tile
    from daskbgi.methods.contract import stack as stack

NAMES = ("auto", "multipath", "mrf", "median")
# The group of entry points in which other packages name their methods.
GROUP = "daskbgi.methods"
# What the author of a method needs. Imported on first use, so that `--help` does not load NumPy.
_HOMES = dict.fromkeys(("Method", "Picture", "Tile", "stack"), "methods.contract")
_HOMES["spread"] = "core.sampling"


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"daskbgi.{_HOMES[name]}"), name)


def names() -> list[str]:
    """Return the names of our methods, and then of the installed ones."""
    from importlib.metadata import entry_points

    return list(dict.fromkeys([*NAMES, *sorted(entry_points(group=GROUP).names)]))


def load(method: "str | Method") -> "Method":
    """Return a method of ours or an installed one by its name, importing no other, or as given."""
    from daskbgi.methods.contract import Method

    if isinstance(method, Method):
        return method
    name = str(method).strip().lower()
    if name in NAMES:
        return import_module(f"{__name__}.{name}").METHOD
    from importlib.metadata import entry_points

    installed = entry_points(group=GROUP)
    points = {point.value: point for point in installed if point.name.lower() == name}
    if not points:
        raise UsageError(f"unknown method {method!r}: choose from {', '.join(names())}")
    if len(points) > 1:
        raise UsageError(f"several methods are called {name}: {', '.join(sorted(points))}")
    (point,) = points.values()
    try:
        found = point.load()
    except Exception as error:  # importing another package can raise anything
        raise SetupError(f"cannot load the method {name} from {point.value}: {error!r}") from error
    if not isinstance(found, Method):
        raise SetupError(f"cannot load the method {name}: {point.value} is not a daskbgi.Method")
    return found
