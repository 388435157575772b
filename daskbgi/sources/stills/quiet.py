"""Keeping the image libraries' remarks off standard error, only while a still is open.

What they remark on either does no harm or becomes an error of ours. Their settings belong to the
whole process, so the first reader to come changes them and the last to leave puts them back.
"""

import ctypes
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from PIL import GifImagePlugin, Image

_lock = threading.Lock()
_undo = ExitStack()
_readers = 0


@contextmanager
def quietly() -> Iterator[None]:
    """Silence Pillow, libtiff and tifffile inside. Threads may enter it at the same time."""
    global _readers
    with _lock:
        _readers += 1
        if _readers == 1:
            _silence(_undo)
    try:
        yield
    finally:
        with _lock:
            _readers -= 1
            if not _readers:
                _undo.close()


def _silence(undo: ExitStack) -> None:
    # ``catch_warnings`` would also take away the filters that other threads add meanwhile.
    for category in (UserWarning, Image.DecompressionBombWarning):
        warnings.filterwarnings("ignore", category=category, module=r"(?#daskbgi)PIL\.")
        undo.callback(_remove_filter, warnings.filters[0])
    for logger in map(logging.getLogger, ("tifffile", "PIL.TiffImagePlugin")):
        logger.addFilter(_nothing)
        undo.callback(logger.removeFilter, _nothing)
    if set_handler := _libtiff_setter():
        undo.callback(set_handler, set_handler(None))
    # imageio sets this when it reads a GIF.
    undo.callback(setattr, GifImagePlugin, "LOADING_STRATEGY", GifImagePlugin.LOADING_STRATEGY)


def _nothing(record: logging.LogRecord) -> bool:
    return False


def _remove_filter(entry: Any) -> None:
    with suppress(ValueError):  # the caller has reset the filters
        warnings.filters.remove(entry)  # type: ignore[attr-defined]


@cache
def _libtiff_setter() -> Any:
    """Return the function that swaps libtiff's error handler, if this Pillow exposes it."""
    with suppress(OSError, AttributeError):
        setter = ctypes.CDLL(Image.core.__file__).TIFFSetErrorHandler
        setter.argtypes, setter.restype = [ctypes.c_void_p], ctypes.c_void_p
        return setter
    return None
