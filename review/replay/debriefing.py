"""The debrief with which a page opens: its outcomes and mistakes, each at its row."""

from collections.abc import Iterable, Iterator
from string import ascii_uppercase
from typing import TYPE_CHECKING, NamedTuple

from mudserver.percepts.pattern import words_of
from review.core.stream import Stream
from review.debrief.findings import Debrief, Mistake
from review.debrief.sentences import account, incident, lack_of_lessons, opening
from review.replay.log import Log, shown
from review.worldmodel.scene import GOAL

if TYPE_CHECKING:  # a page without a debrief need not load the planner
    from review.debrief.hindsight import Hindsight

MOST_HABITS, MOST_OUTCOMES, MOST_REPEATS = 8, 3, 12  # so that their pins fit a phone's width
MOST_UNASKED = 15_000  # percepts, past which a debrief would cost more than the rest of a page


class Lesson(NamedTuple):
    row: int
    sort: str  # "avoided", "wanted" or "mistake"
    label: str  # of its pin
    lines: list[str]
    because: list[str]
    repeats: "list[Lesson]"  # like mistakes, which are told of only at their own steps


class Debriefing(NamedTuple):
    opening: list[str]
    lessons: list[Lesson]
    lack: list[str]  # of a log to learn from: a sentence and a command, or nothing

    @classmethod
    def of(cls, log: Log, hindsight: "Hindsight") -> "Debriefing":
        from review.debrief.judge import judged

        found = judged(hindsight)
        told, lack = ([*map(shown, it(found))] for it in (opening, lack_of_lessons))
        return cls(told, [*_outcomes(log, found), *_mistakes(log, found)], lack)


def has_aims(stream: Stream) -> bool:
    """Say whether a log holds a player's commands, and tells what they were for."""
    headers = [stream.headers[it] for it in stream.steps["symbol"][stream.begins]]
    if not (all(it.player for it in headers) and stream.own.any()):
        return False
    is_told = any(it.want or it.avoid or it.world_want or it.world_avoid for it in headers)
    return is_told or any(words_of(it)[:2] == ("+", GOAL) for it in stream.alphabet)


def _outcomes(log: Log, found: Debrief) -> Iterator[Lesson]:
    for outcomes, sort, label, told in (
        (found.harms, "avoided", "✗", "went wrong"),
        (found.gains, "wanted", "✓", "went well"),
    ):
        for when, percept in outcomes[:MOST_OUTCOMES]:
            lines = [shown(f'This {told}: "{percept}".')]
            yield Lesson(log.row_at(when.step), sort, label, lines, [], [])


def _mistakes(log: Log, found: Debrief) -> Iterator[Lesson]:
    def lesson(it: Mistake, label: str, lines: Iterable[str], repeats: list[Lesson]) -> Lesson:
        row, because = log.row_at(it.when.step), [*map(shown, it.verdict.because)]
        return Lesson(row, "mistake", label, [*map(shown, lines)], because, repeats)

    for label, habit in zip(ascii_uppercase, found.habits[:MOST_HABITS], strict=False):
        others = sorted(habit[1:], key=lambda it: it.when)[:MOST_REPEATS]
        repeats = [lesson(it, label, incident(it, found), []) for it in others]
        yield lesson(habit[0], label, account(habit, found), repeats)
