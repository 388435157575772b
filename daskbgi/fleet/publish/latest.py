"""``latest.png`` and ``latest-night.png``: the scene as the journal's last page has it."""

import io
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
from PIL import Image
from pydantic import Field

from daskbgi.core.frames import Array
from daskbgi.core.preview import preview_factor, shrink
from daskbgi.fleet.publish import documents, records
from daskbgi.fleet.publish.documents import DateText, Document, Shape, fingerprint, short_digest
from daskbgi.fleet.publish.journal import Page
from daskbgi.fleet.publish.previews import MAIN, NIGHT, Previews, decode
from daskbgi.history.days import DayPreview
from daskbgi.history.filling import MARGIN, fill
from daskbgi.history.masks import grown
from daskbgi.history.tracking import Patch
from daskbgi.io.pictures import encode_image
from daskbgi.io.places import to_json

STEMS = {MAIN: "latest", NIGHT: "latest-night"}
PICTURE, NIGHT_PICTURE, THUMBNAIL = "latest.png", "latest-night.png", "thumbnail.jpg"
# Pixels along the longer side of a thumbnail: about 15 kB, so that 1,000 load quickly.
THUMBNAIL_SIDE = 360
# Days that the notes list, with how each was judged.
LISTED_DAYS = 14


class _Notes(Shape):
    date: DateText
    fit: bool
    bytes: int
    sha256: str
    made_of: str | None = None
    leaned_on: dict[DateText, float] = Field(default_factory=dict)


class Latest:
    """One of a camera's latest pictures. ``notes`` are empty unless the picture is whole."""

    def __init__(self, previews: Previews) -> None:
        self._previews, folder, stem = previews, previews.camera, STEMS[previews.light]
        self._picture, self._notes = folder / f"{stem}.png", folder / f"{stem}.json"
        content = self._notes.read_json()
        records.check_format(content, self._notes)
        self._entries = {entry.name: entry for entry in folder.entries()}
        listed = (self._entries.get(place.name) for place in (self._picture, self._notes))
        notes = documents.checked(content, _Notes)
        self.notes = notes if notes and documents.looks_whole(self._picture, notes, *listed) else {}

    def refresh(self, pages: list[Page], accept_after: int) -> Document:
        """Make the picture again if it has to be, and return its notes."""
        by_date, notes, data = {page.date: page for page in pages}, self.notes, None
        for page in _best_first(pages):
            made_of = _made_of(page, by_date)
            if self._stays(page, made_of, by_date):
                break
            if data := self._previews.picture(page.facts) or self._published(page.date):
                data, shares = self._filled(page, data, by_date)
                notes = {"date": page.date, "fit": _is_fit(page), "leaned_on": shares}
                notes |= {"made_of": made_of, **fingerprint(data)}
                break
        if not notes:
            return {}
        if self._previews.light == MAIN and (data or THUMBNAIL not in self._entries):
            self._write_thumbnail(data or self._published(notes["date"]))
        if data:
            self._picture.write(data)
        recent, shown = pages[-LISTED_DAYS:], by_date.get(notes["date"])
        verdicts = {page.date: page.conclusion.verdict for page in recent}
        notes = {"format": records.FORMAT} | notes
        notes["change"] = shown.conclusion.change if shown else notes.get("change")
        notes["days"] = {day: {"status": v.status, "note": v.note} for day, v in verdicts.items()}
        notes["basis"] = [accept_after, *(page.facts.id for page in recent)]
        if data or notes != self.notes:
            self._notes.write(to_json(notes))
        return notes

    def _stays(self, page: Page, made_of: str, by_date: dict[str, Page]) -> bool:
        """Tell whether the published picture is that of ``page``, or of a better day."""
        if not (old := self.notes):
            return False
        if old["date"] == page.date:
            return old["made_of"] == made_of or not (old["made_of"] or page.facts.label)
        fit = _is_fit(by_date[old["date"]]) if old["date"] in by_date else old["fit"]
        return (fit, old["date"]) > (_is_fit(page), page.date)

    def _published(self, earliest: str) -> bytes | None:
        """Return the published picture in place of a deleted day's, if it is no older."""
        if self.notes and self.notes["date"] >= earliest:
            return documents.verified(self._picture, self.notes)
        return None

    def _filled(self, page: Page, data: bytes, by_date: dict[str, Page]) -> tuple[bytes, Document]:
        """Return a day's picture with its patches, and the share that each day gave."""
        base, shares, patches = self._previews.preview(page.date), {}, []
        for patch in _patches(page):
            if base and (donor := self._donor(by_date.get(patch.date))):
                patches.append((patch.region.mask(base.shape), *donor))
                shares[patch.date] = round(float(grown(patches[-1][0], MARGIN).mean()), 5)
        if base and patches:
            filled = fill(_planes(decode(data)), base, patches)
            data = encode_image(np.stack(list(filled), axis=-1), ".png")
        own = {page.date: round(max(1 - sum(shares.values()), 0), 5)}
        return data, dict(sorted((shares | own).items()))

    def _donor(self, page: Page | None) -> tuple[DayPreview, Array] | None:
        """Return the best that is left of a day, as its preview and its picture."""
        if not page or not (preview := self._previews.preview(page.date)):
            return None
        if data := self._previews.picture(page.facts):
            return preview, _planes(decode(data))
        if data := self._published(page.date):
            image = decode(data)
            small = _planes(shrink(image, preview_factor(*image.shape[:2])))
            return DayPreview(page.date, small, np.ones(small.shape[1:], "f4")), _planes(image)
        return preview, preview.image

    def _write_thumbnail(self, data: bytes | None) -> None:
        if data:
            small = Image.open(io.BytesIO(data), formats=["PNG"])
            small.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
            place = self._previews.camera / THUMBNAIL
            place.write(encode_image(np.asarray(small), ".jpg", quality=80))


def _best_first(pages: list[Page]) -> Iterator[Page]:
    yield from filter(_is_fit, reversed(pages))
    yield from (page for page in reversed(pages) if not _is_fit(page))


def _is_fit(page: Page) -> bool:
    """A day that may be spoiled is shown as it is, until a later one takes its place."""
    verdict = page.conclusion.verdict
    return verdict.used or (page.facts.label is None and verdict.status == "ok")


def _patches(page: Page) -> tuple[Patch, ...]:
    belief = page.conclusion.belief
    return belief.patches if belief and belief.date == page.date else ()


def _made_of(page: Page, by_date: dict[str, Page]) -> str:
    donors = [by_date[patch.date].facts.id for patch in _patches(page) if patch.date in by_date]
    return short_digest([page.facts.id, _is_fit(page), donors, [*map(asdict, _patches(page))]])


def _planes(image: Array) -> Array:
    return np.ascontiguousarray(np.moveaxis(image, -1, 0))
