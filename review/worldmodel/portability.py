"""Which open facts come along when the player moves, and which belong to the place."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.worldmodel.scene import Scene, Transition

# What facts of one sort have done at a move, as bits. The last is to stay, though its subject came.
CAME, STAYED, FIXED = 1, 2, 4


class Portability:
    """A fact that has done both, as `sword ?x` has, goes wherever its subject does."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._seen = defaultdict[Hashable, int](int)

    def note(self, change: Transition) -> None:
        if not (change.moved and change.origin and change.step.is_command):
            return
        held, seen = self._scene.facts.held, self._seen
        carried = _words([it for it in change.before if SELF in it[1] and it in held])
        for fact in change.before:
            name, args = fact
            if SELF in args:
                seen[name, SELF] |= CAME if fact in held else STAYED
            else:
                did = CAME if fact in held else FIXED if carried.intersection(args[:1]) else STAYED
                seen[name, len(args)] |= did
                if len(args) > 1:
                    seen[name, args[1:]] |= did

    def habit(self, fact: Fact) -> int:
        """Return what such facts have done, by preference those that differ only in subject."""
        name, args = fact
        if SELF in args or not self._scene.place_shapes:
            return CAME
        return self._seen.get((name, args[1:])) or self._seen.get((name, len(args)), 0)

    def local(self, facts: Iterable[Fact]) -> list[Fact]:
        """Of facts that hold together, return those that a move would leave behind."""
        habits = {it: self.habit(it) for it in facts if not self._scene.is_place(it)}
        # A foe is tied to the player too, but by a fact that no move has left standing.
        along = [it for it, habit in habits.items() if habit == CAME and not self._is_broken(it)]
        held, near = _words([it for it in along if SELF in it[1]]), _words(along)
        return [
            fact
            for fact, habit in habits.items()
            if is_fixed(habit)
            or (habit != CAME and (held if habit == STAYED else near).isdisjoint(fact[1][:1]))
        ]

    def _is_broken(self, fact: Fact) -> bool:
        return SELF in fact[1] and self._seen.get((fact[0], SELF)) == STAYED


def is_fixed(habit: int) -> bool:
    return habit & (CAME | FIXED) == FIXED


def _words(facts: Collection[Fact]) -> set[str]:
    return {word for _, args in facts for word in args}
