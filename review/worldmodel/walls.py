"""Moves that come to nothing though the rules allow them, until something there has changed."""

from typing import NamedTuple

from mudserver.rules.facts import Fact, Facts
from review.worldmodel.memory import Memory
from review.worldmodel.places import Place
from review.worldmodel.scene import Transition
from review.worldmodel.theory import Theory

LEAST_TIMES = 2  # in a row, since one may be a slip


class _Wall(NamedTuple):
    times: int
    facts: Facts  # that were open


class Walls(dict[tuple[Place, Fact], _Wall]):
    def note(self, command: Fact, change: Transition) -> None:
        wall = self.pop((change.origin, command), None)
        if not change.moved:
            facts = Facts(change.before)
            self[change.origin, command] = _Wall(wall.times + 1 if wall else 1, facts)

    def standing(self, memory: Memory, theory: Theory) -> set[tuple[Place, Fact]]:
        return {
            (place, command)
            for (place, command), (times, facts) in self.items()
            if times >= LEAST_TIMES
            if {*memory.scenery(place)} == {*memory.portability.local(facts.held)}
            if any(it.proved for it, _ in theory.expect(command, facts, memory.recalled))
        }
