"""Tells finding from making: what goes at one command and is back at another was only hidden."""

from collections.abc import Iterable, Sequence

from mudserver.rules.facts import Arguments, Fact
from review.worldmodel.scene import USED_UP, Transition
from review.worldmodel.steps import Effect, Shape, shape_of


class Covers:
    """The verbs that hide things or show them, as closing and opening a box do."""

    def __init__(self) -> None:
        self.verbs: set[Shape] = set()
        self._gone: dict[str, Fact] = {}  # each thing, with the command that it went at

    def begin(self) -> None:
        self._gone.clear()

    def note(self, command: Fact, change: Transition) -> list[Fact]:
        """Return the commands that are newly known to be such."""
        found = []
        for kind, (name, args) in () if change.moved else change.effects:
            if name == USED_UP and args[0] not in command[1]:
                self._gone[args[0]] = command
            elif kind == "+" and args and (hider := self._gone.pop(args[0], None)):
                found += [hider, command] * (hider[1] == command[1])
        found = [it for it in found if shape_of(it) not in self.verbs]
        self.verbs.update(map(shape_of, found))
        return found


def unconcealed(effects: Sequence[Effect], before: Iterable[Fact], args: Arguments) -> list[Effect]:
    """Leave out the things that come into view, and those that go out of it."""
    known = {word for _, words in before for word in words}
    known -= {words[0] for _, (name, words) in effects if name == USED_UP}
    known.update(args)
    return [(kind, it) for kind, it in effects if kind == "E" or not it[1] or it[1][0] in known]
