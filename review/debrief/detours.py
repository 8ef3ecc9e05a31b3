"""Commands that lost time toward a game's goals, which is their regret.

A search need not find the shortest plan, so the player's own later play counts as a plan too.
"""

from collections.abc import Hashable, Iterator
from math import inf
from typing import NamedTuple

from review.debrief.advice import Advice, Adviser
from review.debrief.findings import Mistake, Moment, Verdict
from review.worldmodel.live import LiveModel


class _Turn(NamedTuple):
    when: Moment
    did: str
    state: Hashable


class _Way(NamedTuple):
    """The shortest that is known, from one state."""

    cost: float
    first: str
    because: list[str]


class Detours:
    """Of one game."""

    def __init__(self, model: LiveModel, adviser: Adviser) -> None:
        self._model, self._adviser = model, adviser
        self._turns: list[_Turn] = []
        self._advice: dict[Hashable, Advice | None] = {}

    def note(self, when: Moment, did: str) -> None:
        """Take a command that is about to be given."""
        beliefs = self._adviser.plans(when.t).beliefs
        state = beliefs.here, frozenset(beliefs.where), tuple(self._model.scene.goals)
        if state not in self._advice:
            self._advice[state] = self._adviser.toward_aims(when.t)
        self._turns.append(_Turn(when, did, state))

    def mistakes(self, is_won: bool) -> Iterator[Mistake]:
        ways = {
            state: _Way(it.cost, self._adviser.typed(it.command), it.because)
            for state, it in self._advice.items()
            if it
        }
        if is_won:
            ways[None] = _Way(0, "", [])
        moves = [*zip(self._turns, [*(it.state for it in self._turns[1:]), None], strict=False)]
        is_settled = False
        while not is_settled:  # Bellman and Ford's algorithm
            is_settled = True
            for turn, after in reversed(moves):
                way, onward = ways.get(turn.state), ways.get(after)
                if onward and onward.cost + 1 < (way.cost if way else inf):
                    because = way.because[1:] if way else onward.because
                    ways[turn.state], is_settled = _Way(onward.cost + 1, turn.did, because), False
        for turn, after in moves:
            way, onward = ways.get(turn.state), ways.get(after)
            lost = round(onward.cost + 1 - way.cost) if way and onward else 0
            if way and lost > 0 and way.first != turn.did:
                wrong = f"lost {lost:,} command{'s' * (lost > 1)} on the way to the goals"
                gain = f"The goals were then {way.cost:,.0f} commands away."
                habit = turn.did.split()[0], "detour"
                yield Mistake(
                    turn.when,
                    turn.did,
                    Verdict(habit, wrong, way.first, gain, way.because, 0, lost),
                )
