"""A result's maps and lighting states, as the files that users get."""

import json
from datetime import datetime, timedelta
from itertools import count
from typing import Any

from daskbgi.core.frames import Array, to_bytes
from daskbgi.core.result import Result
from daskbgi.io.locations import writing
from daskbgi.io.pictures import encode_image
from daskbgi.io.places import Place


def confidence_image(result: Result) -> Array:
    """Return the confidence as uint8 grey, in which white is certain."""
    return to_bytes(result.confidence * 255)


def state_files(result: Result) -> dict[str, bytes]:
    """Return the files of a states folder: a picture for each state, then ``states.json``."""
    begins = result.info["input"]["begins"]
    pictures, listing = {}, []
    for number, state in enumerate(result.states):
        name = f"state-{number}.png"
        pictures[name] = encode_image(state.image, ".png")
        entry: dict[str, Any] = {"image": name, **result.info["states"][number]}
        if begins:
            entry["clock"] = [[_clock(begins, time) for time in span] for span in state.spans]
        listing.append(entry)
    index = {"format_version": 1, "states": listing}
    return pictures | {"states.json": json.dumps(index, indent=2).encode()}


def _clock(begins: str, seconds: float) -> str:
    moment = datetime.fromisoformat(begins) + timedelta(seconds=seconds)
    return moment.isoformat(timespec="seconds")


def write_states(folder: str, result: Result) -> None:
    """Write a states folder, and remove the pictures of states that only an earlier run had."""
    with writing(folder):
        place = Place.at(folder)
        for name, data in state_files(result).items():
            (place / name).write(data)
        for number in count(len(result.states)):
            if not (stale := place / f"state-{number}.png").exists():
                break
            stale.remove()
