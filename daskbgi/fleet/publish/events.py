"""``changes.json``: each thing that appeared, vanished or changed, with its mask and crops."""

import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from PIL import Image

from daskbgi.core.frames import Array
from daskbgi.fleet.publish import documents, records
from daskbgi.fleet.publish.documents import Document, Event, Shape, short_digest
from daskbgi.fleet.publish.journal import Page
from daskbgi.fleet.publish.previews import Previews, decode
from daskbgi.history.chronicle import changes_in
from daskbgi.history.masks import box_of
from daskbgi.history.tracking import Change
from daskbgi.io.pictures import encode_image
from daskbgi.io.places import Place, to_json

NAME, FOLDER = "changes.json", "changes"
# The file of each picture of an event, after its id.
PICTURES = {"mask": "mask.png", "before": "before.jpg", "after": "after.jpg"}
# Share of a thing's longer side that its crops show around it.
SURROUNDINGS = 0.3
# The most pixels along a crop's longer side.
CROP_SIDE = 640

_OWN = re.compile(rf"{records.DATE.pattern}-[0-9a-f]{{6}}-(mask\.png|before\.jpg|after\.jpg)")


class _Events(Shape):
    changes: list[Event]


def read(camera: Place) -> list[Document] | None:
    """Return a camera's events, oldest first, or None if their file is missing or damaged."""
    content = (camera / NAME).read_json()
    records.check_format(content, camera / NAME)
    return documents.checked(content, _Events).get("changes")


def path_of(event: Document, picture: str) -> str:
    """Return where one of an event's ``PICTURES`` is, within its camera's folder."""
    return f"{FOLDER}/{event['id']}-{PICTURES[picture]}"


def refresh(previews: Previews, pages: list[Page]) -> list[Document]:
    """Store the events that the journal holds, and return them with any from before it."""
    camera, stored = previews.camera, read(previews.camera)
    if not pages:
        return stored or []
    by_date = {page.date: page for page in pages}
    found = {
        change: _event(change, by_date[change.first_seen], change in pages[-1].conclusion.open)
        for change in changes_in([page.conclusion for page in pages])
        if change.first_seen in by_date
    }
    earlier = [
        old | {"pending": False} for old in stored or [] if old["first_seen"] <= min(by_date)
    ]
    events = earlier + list(found.values())
    if events == stored:
        return events

    @lru_cache(3)
    def picture(date: str) -> Array | None:
        if date in by_date and (data := previews.picture(by_date[date].facts)):
            return decode(data)
        return day.rgb if (day := previews.preview(date)) else None

    present = {f"{FOLDER}/{name}" for name in (camera / FOLDER).names() if _OWN.fullmatch(name)}
    for change, event in found.items():
        if path_of(event, "mask") not in present:
            _write_pictures(camera, change, event, picture)
    (camera / NAME).write(to_json({"format": records.FORMAT, "changes": events}))
    for path in present - {path_of(event, name) for event in events for name in PICTURES}:
        (camera / path).remove()
    return events


def _event(change: Change, page: Page, pending: bool) -> Document:
    (rows, columns), (down, across) = page.facts.size, box_of(change.region.mask())
    scale = np.divide((rows, columns), change.region.shape)
    corners = scale * np.array([(down.start, across.start), (down.stop, across.stop)])
    name = short_digest([change.before, change.region.turns])[:6]
    return {
        "id": f"{change.first_seen}-{name}",
        "kind": change.kind,
        "first_seen": change.first_seen,
        "last_seen": change.last_seen,
        "compared_with": change.before,
        "days": change.days,
        "accepted": change.accepted,
        "pending": pending,
        "box": corners.round().astype(int).ravel().tolist(),
        "size": [rows, columns],
        "share": round(change.region.share, 5),
    }


def _write_pictures(
    camera: Place, change: Change, event: Document, picture: Callable[[str], Array | None]
) -> None:
    """Write the crops, and last the mask, which tells that they have been written."""
    corners, size = np.reshape(event["box"], (2, 2)), np.array(event["size"])
    margin = SURROUNDINGS * np.ptp(corners, axis=0).max()
    corners = (corners + np.array([[-margin], [margin]])).round().clip(0, size)
    sides = np.ptp(corners, axis=0)
    rows, columns = np.ceil(sides * min(1, CROP_SIDE / sides.max())).astype(int).tolist()
    for name, date in (("before", change.before), ("after", change.first_seen)):
        if (image := picture(date)) is not None:
            top, left, bottom, right = (corners / size * image.shape[:2]).ravel().tolist()
            crop = Image.fromarray(image).resize((columns, rows), box=(left, top, right, bottom))
            (camera / path_of(event, name)).write(
                encode_image(np.asarray(crop), ".jpg", quality=85)
            )
    mask = change.region.mask(tuple(event["size"])) * np.uint8(255)
    (camera / path_of(event, "mask")).write(encode_image(mask, ".png"))
