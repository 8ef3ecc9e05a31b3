"""What a player in a dungeon knows of the present, kept from its percepts."""

from collections import defaultdict
from functools import lru_cache
from random import Random

from mudserver.percepts import Percept, without_serial

MEAN_PAUSE = 2.45
SHORTEST_PAUSE = 0.2

kind_of = lru_cache(maxsize=4096)(without_serial)


class Unhurried:
    """Pauses at random, as the thesis's bot does."""

    random: Random

    def pause(self) -> float:
        return SHORTEST_PAUSE + 2 * (MEAN_PAUSE - SHORTEST_PAUSE) * self.random.random()


class DungeonPolicy(Unhurried):
    """A base for policies: it keeps the open sensations, and answers questions about them."""

    def __init__(self, player: str, random: Random) -> None:
        self.me = player
        self.random = random
        self.now = 0.0
        self.open: defaultdict[str, dict[tuple[str, ...], None]] = defaultdict(dict)

    def perceive(self, percept: Percept) -> None:
        # As a Tracker does, but by name and with no further call: this is the simulator's hot path.
        self.now, kind = percept.t, percept.kind
        if kind == "+":
            self.open[percept.name][percept.args] = None
        elif kind == "-":
            self.open[percept.name].pop(percept.args, None)
        elif kind == "E" and (args := percept.args) and args[0] == self.me:
            self.notice(percept.name, args[1:])

    def notice(self, event: str, details: tuple[str, ...]) -> None:
        """Learn from an event in which this player is the actor."""

    def exits(self) -> list[str]:
        return [direction for (direction,) in self.open["exit"]]

    def mine(self, name: str) -> list[str]:
        """Return the second argument of each sensation about this player, such as `carrying`."""
        sensations = self.open[name]
        return [args[1] for args in sensations if args[0] == self.me] if sensations else []

    def around(self, *classes: str) -> list[str]:
        """Return the things of these classes that stand or lie in the room."""
        if len(located := self.open["location"]) == 1:
            return []
        placed = [thing for thing, _ in located]
        return [thing for thing, its in self.open["class"] if thing in placed and its in classes]

    def carried(self, wanted: str) -> list[str]:
        classes = self.open["class"]
        return [thing for _, thing in self.open["carrying"] if (thing, wanted) in classes]
