"""Filling the templates, in which every value is escaped."""

import base64
import io
import os
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from PIL import Image

from daskbgi.core.frames import Array
from daskbgi.core.version import __version__

if TYPE_CHECKING:
    import jinja2


def render(template: str, **values: Any) -> str:
    """Return a filled template. Bytes of a file name that are not UTF-8 become question marks."""
    page = _templates().get_template(template).render(version=__version__, **values)
    return page.encode(errors="replace").decode()


@cache
def _templates() -> "jinja2.Environment":
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("daskbgi.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(link=link, percent=_percent, embedded=embedded)
    return templates


def link(path: str, stamp: str = "") -> str:
    """Return the URL of a relative path. A new ``stamp`` makes a browser fetch the file anew."""
    return "./" + quote(os.fsencode(path)) + (f"?v={stamp[:8]}" if stamp else "")


def _percent(share: float | None, digits: int = 0) -> str:
    return "–" if share is None else f"{share:.{digits}%}"


def embedded(
    image: Array, longest: int | None = None, format: str = "jpeg", quality: int = 90
) -> str:
    """Return uint8 pixels as a data URL, shrunk if a side exceeds ``longest``."""
    picture, buffer = Image.fromarray(image), io.BytesIO()
    if longest:
        picture.thumbnail((longest, longest))
    picture.save(buffer, format, quality=quality, subsampling=0)
    return f"data:image/{format};base64,{base64.b64encode(buffer.getvalue()).decode()}"
