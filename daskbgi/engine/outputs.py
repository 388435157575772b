"""A result's maps and lighting states, as the files that users get."""

import json
import math
import re
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from daskbgi.core.errors import UsageError
from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.result import Result
from daskbgi.io.locations import writing
from daskbgi.io.pictures import encode_image, holds
from daskbgi.io.places import Place
from daskbgi.sources.own import is_own

# Values a channel in a compact variance at most: 8 x 8 pixels each at 1080p, and 0.6 MB in all.
VARIANCE_CELLS = 80_000
# Bits of mantissa that a pooled variance keeps, which is within 6% in the standard deviation.
VARIANCE_BITS = 2

_STATE_FILE = re.compile(r"state-(0|[1-9]\d*)(\.png|-deep\.tif)|states\.json", re.IGNORECASE)
_INDEX_KEYS = {"format_version", "states"}


def encode_picture(result: Result, suffix: str) -> bytes:
    """Encode a background with its tags: in its own levels, or in 8 bits if they do not fit.

    A deep picture whose channels are equal is written as grey, unless its profile is for RGB.
    """
    image = result.image if holds(suffix, result.image) else result.as_uint8()
    if (
        image.dtype != np.uint8
        and result.tags.profile_for(3) is None
        and all(
            np.array_equal(image[..., 0], image[..., other], equal_nan=True) for other in (1, 2)
        )
    ):
        image = image[..., 0]
    return encode_image(image, suffix, result.tags)


def confidence_image(result: Result) -> Array:
    """Return the confidence as uint8 grey, in which white is certain."""
    return to_bytes(result.confidence * 255)


def compact_variance(variance: Array) -> bytes:
    """Return a small float32 TIFF of a variance's full size.

    From pixel to pixel a variance is mostly sampling noise, which no coding can shrink. So in a
    large picture each square of pixels holds its rounded mean.
    """
    rows, columns, _ = variance.shape
    side = 1
    while rows * columns > VARIANCE_CELLS * side**2:
        side *= 2
    if side > 1:
        means = variance
        for axis, length in enumerate((rows, columns)):
            starts = np.arange(0, length, side)
            sizes = np.diff(starts, append=length).astype(np.float32)
            means = np.add.reduceat(means, starts, axis) / sizes.reshape(-1, *[1] * (2 - axis))
        mantissa, exponent = np.frexp(means)
        steps = 2 ** (VARIANCE_BITS + 1)
        means = np.ldexp(np.rint(mantissa * steps) / steps, exponent)
        variance = means.repeat(side, axis=1)[:, :columns].repeat(side, axis=0)[:rows]
    # In tall tiles, as narrow as TIFF allows, the repeats lie close together and cost the least.
    tile = 16 * math.ceil(rows / 16), 16
    packing: dict[str, Any] = {
        "compression": "zlib",
        "compressionargs": {"level": 2},
        "maxworkers": 1,
    }
    return encode_image(variance, ".tif", tile=tile, **packing)


def state_files(result: Result) -> dict[str, bytes]:
    """Return the files of a states folder: a picture for each state, then ``states.json``.

    Each state has an 8-bit PNG and, if the footage is deep, a TIFF in its own levels.
    """
    begins = result.info["input"]["begins"]
    pictures, listing = {}, []
    for number, state in enumerate(result.states):
        name = f"state-{number}.png"
        pictures[name] = encode_image(state.as_uint8(), ".png", state.tags)
        entry: dict[str, Any] = {"image": name, **result.info["states"][number]}
        if state.scale:
            entry["deep_image"] = f"state-{number}-deep.tif"
            pictures[entry["deep_image"]] = encode_picture(state, ".tif")
        if begins:
            entry["clock"] = [[_clock(begins, time) for time in span] for span in state.spans]
        listing.append(entry)
    index = {"format_version": 1, "states": listing}
    return pictures | {"states.json": json.dumps(index, indent=2).encode()}


def _clock(begins: str, seconds: float) -> str:
    moment = datetime.fromisoformat(begins) + timedelta(seconds=seconds)
    return moment.isoformat(timespec="seconds")


def earlier_states(folder: str) -> list[str]:
    """Return the files in a folder that states would replace, or refuse if one is not ours."""
    with writing(folder):
        place = Place.at(folder)
        found = [place / name for name in place.names() if _STATE_FILE.fullmatch(name)]
        for file in found:
            is_index = file.name.endswith(".json")
            if not (file.read_json().keys() >= _INDEX_KEYS if is_index else is_own(str(file))):
                raise UsageError(
                    f"cannot write the states to {folder}: daskbgi did not write its {file.name}"
                )
    return list(map(str, found))


def write_states(folder: str, result: Result) -> None:
    """Write a states folder, and remove the pictures of states that only an earlier run had."""
    earlier, files = earlier_states(folder), state_files(result)
    with writing(folder):
        for name, data in files.items():
            (Place.at(folder) / name).write(data)
        for file in map(Place.at, earlier):
            if file.name.lower() not in files:
                file.remove()
