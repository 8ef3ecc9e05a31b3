"""Commands that lost time toward a game's goals, which is their regret.

A search need not find the shortest plan, so the player's own later play counts as a plan too.
Where goals are met one by one, a plan is for the next only, and a command may serve a later one.
Then it is blamed only if play came round to the same state again.
"""

from collections.abc import Hashable, Iterator
from math import inf
from typing import NamedTuple

from mudserver.rules.facts import Fact
from review.debrief.advice import Adviser
from review.debrief.findings import Advice, Mistake, Moment, Verdict
from review.planner.execution import WAIT
from review.report.counting import counted
from review.worldmodel.live import LiveModel


class _Turn(NamedTuple):
    when: Moment
    command: Fact
    state: Hashable
    is_last_stage: bool  # so that a plan is for all the goals that are left


class Detours:
    """Of one game."""

    def __init__(self, model: LiveModel, adviser: Adviser) -> None:
        self._model, self._adviser = model, adviser
        self._turns: list[_Turn] = []
        self._advice: dict[Hashable, Advice | None] = {}

    def note(self, when: Moment, command: Fact) -> None:
        """Take a command that is about to be given."""
        if (state := self._adviser.state(when.t)) not in self._advice:
            self._advice[state] = self._adviser.toward_aims(when.t)
        is_last_stage = len(self._model.agenda) == len(self._model.scene.goals)
        self._turns.append(_Turn(when, command, state, is_last_stage))

    def of_last(self, command: Fact, now: float) -> Verdict | None:
        """Judge the command just noted, which loses the game, by what the rules expected of it."""
        advice = self._advice[self._turns[-1].state]
        cost = self._adviser.cost_after(command, now) if advice else None
        if not advice or cost is None or cost <= advice.cost:
            return None
        return Verdict((command[0], "astray"), "was no step toward any goal", advice, lost=1)

    def mistakes(self, is_won: bool) -> Iterator[Mistake]:
        moves = [*zip(self._turns, [*(it.state for it in self._turns[1:]), None], strict=False)]
        ways = self._shortest(moves, is_won)
        latest = {it.state: it for it in self._turns}
        for turn, after in moves:
            is_known = is_won or self._advice[turn.state]
            if not is_known or not (turn.is_last_stage or latest[turn.state] is not turn):
                continue
            way, onward = ways.get(turn.state), ways.get(after)
            lost = round(onward.cost + 1 - way.cost) if way and onward else 0
            if way and lost > 0 and way.command != turn.command:
                aim = "the goals" if turn.is_last_stage else "the next goal"
                wrong = f"lost {counted(lost, 'command')} on the way to {aim}"
                gain = f"It could be done in {counted(round(way.cost), 'command')}."
                verdict = Verdict((turn.command[0], "detour"), wrong, way, gain, lost=lost)
                yield Mistake(turn.when, self._adviser.typed(turn.command), verdict)

    def _shortest(
        self, moves: list[tuple[_Turn, Hashable]], is_won: bool
    ) -> dict[Hashable, Advice]:
        """Return the best way that is known from each state, by Bellman and Ford's algorithm."""
        ways = {state: it for state, it in self._advice.items() if it}
        if is_won:
            ways[None] = Advice(WAIT, "", (), cost=0)
        is_settled = False
        while not is_settled:
            is_settled = True
            for (_, command, state, _), after in reversed(moves):
                way, onward = ways.get(state), ways.get(after)
                if onward and onward.cost + 1 < (way.cost if way else inf):
                    because = way.because[1:] if way else onward.because
                    line = self._adviser.typed(command)
                    ways[state], is_settled = Advice(command, line, because, onward.cost + 1), False
        return ways
