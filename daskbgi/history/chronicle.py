"""One pass over a camera's days, oldest first.

Each day's conclusion follows from the one before and from the previews that this names. So the
pass can be taken up at any day, and the order in which the days were made cannot matter.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from daskbgi.history.days import DayPreview
from daskbgi.history.tracking import Belief, Change, Rules, follow
from daskbgi.history.verdicts import Verdict, days_between, judge

# Days after which a picture is too old to measure a day by: the season may have turned.
LONGEST_GAP = 14
# Poor days in a row on which a thing is looked for, once a sound day has shown it.
MOST_PASSED = 3


@dataclass(frozen=True)
class Conclusion:
    """How things stand after a day.

    Attributes
    ----------
    belief
        The scene as of the last day that was used, if there was one.
    settled
        The changes that this day accepted, or no longer showed.
    change
        The share of the picture that differs from the last day that was used.
    """

    date: str
    verdict: Verdict = field(default_factory=Verdict)
    belief: Belief | None = None
    settled: tuple[Change, ...] = ()
    change: float | None = None

    @property
    def needs(self) -> set[str]:
        """The days whose previews the next conclusion rests on."""
        return {*filter(None, [self.verdict.usual]), *(self.belief.dates if self.belief else ())}

    @property
    def open(self) -> tuple[Change, ...]:
        """The reported changes that may yet be accepted."""
        return tuple(one for one in self.belief.open if one.reported) if self.belief else ()


def conclude(
    last: Conclusion | None,
    day: DayPreview,
    preview_of: Callable[[str], DayPreview | None],
    rules: Rules,
) -> Conclusion:
    """Go on from the ``last`` conclusion by one day. ``preview_of`` may have lost some days."""
    last = last or Conclusion(day.date)
    usual = preview_of(last.verdict.usual) if last.verdict.usual else None
    stale = days_between(last.date, day.date) > LONGEST_GAP and last.verdict.used
    verdict = judge(day, usual, last.verdict, nights=rules.nights, stale=stale)
    if not verdict.used:
        belief = last.belief
        if belief and verdict.status == "poor" and day.label and not day.is_tiny:
            belief = replace(belief, passed=(*belief.passed, day.date)[-MOST_PASSED:])
        return Conclusion(day.date, verdict, belief)
    dates = last.belief.dates if last.belief and not verdict.anew else set()
    earlier = {date: found for date in dates if (found := preview_of(date))}
    if not (last.belief and dates) or len(earlier) < len(dates):
        return Conclusion(day.date, verdict, Belief(day.date), last.open)
    belief, settled, share = follow(last.belief, day, earlier, rules)
    return Conclusion(day.date, verdict, belief, settled, round(share, 4))


def changes_in(conclusions: Sequence[Conclusion]) -> list[Change]:
    """Return every reported change, oldest first."""
    found = [change for one in conclusions for change in one.settled]
    found += conclusions[-1].open if conclusions else ()
    return sorted(found, key=lambda change: (change.first_seen, change.region.turns))
