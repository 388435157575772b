"""What was concluded from each day of a camera, stored so that a night adds only one page."""

import json
from dataclasses import asdict, dataclass

from pydantic import TypeAdapter

from daskbgi.fleet.publish import records
from daskbgi.fleet.publish.documents import short_digest
from daskbgi.fleet.publish.previews import DayFacts, Previews
from daskbgi.history.chronicle import Conclusion, conclude
from daskbgi.history.tracking import Rules
from daskbgi.history.verdicts import days_between

NAME = "journal.json"
# Age in days from which a preview that is still needed is written again each night.
RENEWED_FROM = 5


@dataclass(frozen=True)
class Page:
    """One day, and what followed from it. ``rules`` is a digest of the settings at the time."""

    date: str
    rules: str
    facts: DayFacts
    conclusion: Conclusion


_pages = TypeAdapter(list[Page])


def read(previews: Previews) -> list[Page]:
    """Return the stored pages, oldest first. There are none if the file is missing or damaged."""
    place = previews.folder / NAME
    content = place.read_json()
    records.check_format(content, place)
    whole = content.get("digest") == short_digest(content.get("pages"))
    return _pages.validate_python(content["pages"]) if whole else []


def update(previews: Previews, rules: Rules, usual_since: str) -> list[Page]:
    """Go through the days from the first one that is new or different, and return all pages.

    A page whose preview has been deleted stays as it is.
    """
    digest = short_digest([asdict(rules), usual_since])
    stored = {page.date: page for page in read(previews)}
    pages: list[Page] = []
    changed = False
    for date in sorted({*stored, *previews.ids}):
        page = stored.get(date)
        current = page and (page.facts.id, page.rules) == (previews.ids.get(date), digest)
        if (changed or not current) and (found := previews.load(date)):
            last = pages[-1].conclusion if pages else None
            page = Page(date, digest, found[0], conclude(last, found[1], previews.preview, rules))
            changed = True
        if page:
            pages.append(page)
    if changed:
        plain = _pages.dump_python(pages, mode="json")
        content = {"format": records.FORMAT, "digest": short_digest(plain), "pages": plain}
        (previews.folder / NAME).write(json.dumps(content, separators=(",", ":")).encode())
        for date in pages[-1].conclusion.needs:
            if days_between(date, pages[-1].date) >= RENEWED_FROM:
                previews.renew(date)
    return pages
