"""Bringing all that is made of a camera's days up to date, whichever of them are new."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from daskbgi.core.errors import InputError
from daskbgi.fleet.publish import events, journal
from daskbgi.fleet.publish.documents import Document
from daskbgi.fleet.publish.journal import Page
from daskbgi.fleet.publish.latest import Latest
from daskbgi.fleet.publish.previews import MAIN, NIGHT, DamagedPreview, Previews, collect
from daskbgi.history.tracking import Rules
from daskbgi.io.places import Place

# Passes at most, while an overlapping run keeps publishing days. That run has the last word.
MOST_PASSES = 5


@dataclass(frozen=True)
class Standing:
    """A camera's two journals, the notes on its latest pictures, its events, and its days."""

    pages: list[Page]
    nights: list[Page]
    latest: Document
    latest_night: Document
    events: list[Document]
    dates: set[str]


def refresh(camera: Place, rules: Rules, recheck: Iterable[str], usual_since: str = "") -> Standing:
    """Update the folder of one camera, whose days to ``recheck`` may have been made again.

    Runs may overlap. Each ends only on a pass during which no day came, so the last has seen all.
    """
    passes, damaged = 0, set()
    while True:
        dates, recheck = collect(camera, recheck), ()
        main, night = (Previews(camera, light, usual_since) for light in (MAIN, NIGHT))
        try:
            standing = _one_pass(main, night, rules, usual_since, dates)
        except DamagedPreview as error:
            if error.args in damaged:
                raise InputError(f"cannot keep a preview of {error.args[1]}") from None
            damaged.add(error.args)
            recheck = [error.args[1]]
            continue
        passes += 1
        settled = all(one.listed == Previews(camera, one.light).listed for one in (main, night))
        if settled or passes == MOST_PASSES:
            return standing


def _one_pass(
    main: Previews, night: Previews, rules: Rules, usual_since: str, dates: set[str]
) -> Standing:
    pages = journal.update(main, rules, usual_since)
    nights = journal.update(night, replace(rules, ignore=None, nights=True), usual_since)
    return Standing(
        pages,
        nights,
        Latest(main).refresh(pages, rules.accept_after),
        Latest(night).refresh(nights, rules.accept_after),
        events.refresh(main, pages),
        dates,
    )
