"""What the page lists besides key moments: rules, and episodes by surprise."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from review.replay.accounts import Account
from review.replay.log import Log, shown
from review.worldmodel.rulebook import HOLDS, Rulebook, printed

MOST_RULES = 250
MOST_EPISODES, MOST_EARLY = 100, 5


class LinkedRule(NamedTuple):
    clauses: list[str]
    record: str  # its chance and support
    section: str | None  # its heading, if it is among the most useful
    certain: bool
    first: int | None  # the row of the attempt that first bore it out
    exception: int | None


class RankedEpisode(NamedTuple):
    first: int  # its first row
    worst: int  # that of its least likely percept
    percepts: int
    bits: str
    unprecedented: int
    early: bool  # it came while the model was still learning, and may be quite ordinary


def linked_rules(log: Log, book: Rulebook) -> list[LinkedRule]:
    """Return the most useful first."""
    rules = [it for it in printed(book.everything()) if it.section != HOLDS][:MOST_RULES]
    return [
        LinkedRule(
            [*map(shown, rule.clauses())],
            rule.record,
            rule.section and shown(rule.section),
            rule.chance == 1,
            *(None if step is None else log.row_at(step) for step in (rule.first, rule.exception)),
        )
        for rule in rules
    ]


def ranked_episodes(log: Log, guide: Account) -> Iterator[RankedEpisode]:
    """Rank by unprecedented percepts, which bits leave out, then by bits, then by probability."""
    if log.episodes[0] == log.episodes[-1]:
        return
    columns, given = guide.run.episodes(), guide.run.probability
    firsts, bits = log.episodes.searchsorted(columns["episode"]), columns["bits"]
    unprecedented = columns["unprecedented"]
    early = (firsts < (guide.learned_at or 0)) & (unprecedented == 0)
    order = np.lexsort((columns["average_probability"], -bits, -unprecedented))
    for index in [*order[~early[order]][:MOST_EPISODES], *order[early[order]][:MOST_EARLY]]:
        first, size = int(firsts[index]), int(columns["percepts"][index])
        worst = first + int(given[first : first + size].argmin())
        spelled = "-" if np.isnan(bits[index]) else f"{bits[index]:.2f}"
        yield RankedEpisode(
            first, worst, size, spelled, int(unprecedented[index]), bool(early[index])
        )
