"""The way back to the start, where no sensation says where the player is."""

from collections import defaultdict
from collections.abc import Sequence

from mudserver.rules.facts import Fact
from review.worldmodel.scene import Transition
from review.worldmodel.steps import without_player

MOST_COMMANDS = 32  # past so many of one verb, its arguments are things and not directions
MOST_STEPS = 256


class Trail:
    """Two commands undo each other if, given in turn, they leave things most as they were."""

    def __init__(self) -> None:
        self._steps: list[tuple[Fact, Sequence[Fact]]] = []  # of this game, and what held before
        # For each command, by the one after it: the facts that were as before, and all of them.
        self._kept = defaultdict[Fact, dict[Fact, tuple[int, int]]](dict)
        self.is_fresh = False  # whether nothing else has worked since the latest step

    def begin(self) -> None:
        self._steps, self.is_fresh = [], False

    def note(self, command: Fact, change: Transition, after: Sequence[Fact]) -> None:
        """Take a command that has worked."""
        self.is_fresh = bool(without_player(command))
        if not self.is_fresh:
            return
        for last, before in self._steps[-1:]:
            if last[0] == command[0] and len(self._kept) < MOST_COMMANDS:
                kept, total = self._kept[last].get(command, (0, 0))
                same = len({*before}.intersection(after))
                self._kept[last][command] = kept + same, total + len(before)
        self._steps = [*self._steps[-MOST_STEPS:], (command, change.before)]

    def way_back(self) -> Fact | None:
        """Return the command that undoes the latest step which is not yet undone."""
        undoing: list[Fact] = []
        for command, _ in self._steps:
            if undoing[-1:] == [command]:
                undoing.pop()
            elif (other := self._likeliest(command)) and other != command == self._likeliest(other):
                undoing.append(other)
        return undoing[-1] if undoing else None

    def _likeliest(self, command: Fact) -> Fact | None:
        after = self._kept.get(command, {})
        return max(after, key=lambda it: after[it][0] / (after[it][1] or 1), default=None)
