"""The tags of a still that its background keeps. Times, places and serial numbers are left out."""

from contextlib import suppress
from typing import Any

from PIL import ExifTags, Image

from daskbgi.core.errors import Unreadable
from daskbgi.core.tags import NO_TAGS, Tags, density_of
from daskbgi.io.reading import open_file
from daskbgi.sources.stills.images import decoding, format_of

# Characters kept of a tag, so that all of them fit the header of any format.
LONGEST = 500

_KEPT = ("Make", "Model", "Artist", "Copyright", "LensMake", "LensModel")
_PNG_NAMES = {"Artist": "Author", "Copyright": "Copyright"}


def tags_of(url: str) -> Tags:
    """Return a still's tags, without decoding it. Damaged ones are left out."""
    with suppress(Unreadable), open_file(url) as stream, decoding():
        picture = Image.open(stream, formats=[format_of(stream, url)])
        exif, info = Image.Image.getexif(picture), picture.info
        found = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
        texts = {
            name: _text(found.get(ExifTags.Base[name]) or info.get(_PNG_NAMES.get(name, "")))
            for name in _KEPT
        }
        density = _density(picture)
        if density and exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
            density = density[1], density[0]
        return Tags(info.get("icc_profile"), density, {k: v for k, v in texts.items() if v})
    return NO_TAGS


def _text(value: Any) -> str:
    """Return a tag as text. Pillow reads it as Latin-1, where most programs write UTF-8."""
    if not isinstance(value, str):
        return ""
    with suppress(UnicodeError):
        value = value.encode("latin-1").decode()
    return value.strip("\0 ")[:LONGEST]


def _density(picture: Any) -> tuple[float, float] | None:
    info = picture.info
    for name in ("jfif_density", "aspect", "resolution"):
        unitless = name in info and not info.get("jfif_unit")
        if unitless and (density := density_of(*map(float, info[name]))):
            return density
    across, down = map(float, info.get("dpi", (0, 0)))
    # Pillow reports 1 for a TIFF that says nothing, and JPEG holds no more than 16 bits.
    return (across, down) if all(1 < one < 1 << 16 for one in (across, down)) else None
