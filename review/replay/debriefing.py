"""The debrief with which a page opens: its outcomes and mistakes, each at its row."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from string import ascii_uppercase
from typing import TYPE_CHECKING, NamedTuple

from mudserver.common.errors import UserError
from mudserver.percepts.pattern import words_of
from review.core.stream import Stream
from review.debrief.findings import Debrief, Mistake
from review.debrief.sentences import account, incident, lack_of_lessons, opening
from review.replay.log import Log, shown
from review.worldmodel.rulebook import Rulebook
from review.worldmodel.scene import GOAL

if TYPE_CHECKING:  # a page without a debrief need not load the planner
    from review.debrief.hindsight import Hindsight

MOST_HABITS, MOST_OUTCOMES, MOST_REPEATS = 8, 3, 12  # so that their pins fit a phone's width
# Past either, a debrief that was not asked for would cost more than the rest of a page.
MOST_PERCEPTS, MOST_PLANNING = 15_000, 250_000
TOO_COSTLY = "A debrief of this log takes longer. For one, give --want, --avoid or --learn."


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


class Debriefer:
    """Debriefs a log if that is asked for, or if the log tells its aims and it can be afforded."""

    def __init__(
        self,
        stream: Stream,
        lessons: Sequence[Stream] = (),
        want: Sequence[str] = (),
        avoid: Sequence[str] = (),
    ) -> None:
        self.notices: list[str] = []  # of why there is none
        self._hindsight: Hindsight | None = None
        self._is_asked = bool(lessons or want or avoid)
        if not (self._is_asked or _has_aims(stream)):
            return
        if not self._is_asked and len(stream) > MOST_PERCEPTS:
            self.notices.append(TOO_COSTLY)
            return
        from review.debrief import hindsight

        try:
            self._hindsight = hindsight.Hindsight([stream], lessons, want, avoid)
        except UserError as reason:
            if self._is_asked:
                raise
            self.notices.append(f"There is no debrief: {reason}.")

    def rulebook(self) -> Rulebook | None:
        """Return the log's rules, if they have been learned already. Ask before the debrief."""
        return self._hindsight.rulebook() if self._hindsight else None

    def debriefing(self, log: Log) -> Debriefing | None:
        if not self._hindsight:
            return None
        from review.debrief.allowance import Allowance, OverspentError
        from review.debrief.judge import judged

        try:
            found = judged(self._hindsight, Allowance(inf if self._is_asked else MOST_PLANNING))
        except OverspentError:
            self.notices.append(TOO_COSTLY)
            return None
        told, lack = ([*map(shown, it(found))] for it in (opening, lack_of_lessons))
        return Debriefing(told, [*_outcomes(log, found), *_mistakes(log, found)], lack)


def _has_aims(stream: Stream) -> bool:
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
