"""Small copies of stored pictures, which is all that comparing days needs."""

import io

import numpy as np
from PIL import Image

from daskbgi.core.frames import Array

# Pixels of a preview: as many as same_view compares. A person across a street is still a few wide.
PREVIEW_PIXELS = 45_000
# Pixels along the longer side of a thumbnail: about 15 kB, so that 1,000 load quickly.
THUMBNAIL_SIDE = 360


def decode(data: bytes) -> Array:
    """Return the pixels of a PNG that a run wrote."""
    return np.asarray(Image.open(io.BytesIO(data), formats=["PNG"]))


def preview(image: Array) -> Array:
    """Shrink uint8 grey or RGB to at most ``PREVIEW_PIXELS``."""
    rows, columns = image.shape[:2]
    scale = min(1, (PREVIEW_PIXELS / (rows * columns)) ** 0.5)
    shape = max(1, int(rows * scale)), max(1, int(columns * scale))
    return resize(image, shape, Image.Resampling.BOX)


def resize(
    image: Array, shape: tuple[int, ...], how: Image.Resampling = Image.Resampling.BILINEAR
) -> Array:
    """Resample uint8 grey or RGB, or one float32 plane, to the rows and columns of ``shape``."""
    return np.asarray(Image.fromarray(image).resize((shape[1], shape[0]), how))


def thumbnail(image: Array) -> bytes:
    """Return a JPEG for the fleet page."""
    small, buffer = Image.fromarray(image), io.BytesIO()
    small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    small.save(buffer, "JPEG", quality=80)
    return buffer.getvalue()
