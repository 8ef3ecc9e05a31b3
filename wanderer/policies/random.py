"""The thesis's bot: it acts at random, with no aim and no memory."""

from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

from wanderer.policies.view import DungeonPolicy

_DIRECTIONS = ("north", "east", "south", "west", "up", "down")
NOTHING = ("",)  # the objects of a verb that needs none


class Habit(NamedTuple):
    weight: float
    verb: str
    objects: Callable[[DungeonPolicy], Sequence[str]]  # with none, another habit is drawn


class RandomPolicy(DungeonPolicy):
    # With the pause, these weights calibrate a day in Paperville to the thesis's figures: see
    # benchmarks/calibration.py.
    habits: Sequence[Habit] = (
        Habit(4.5, "go", DungeonPolicy.exits),
        Habit(16, "go", lambda _: _DIRECTIONS),
        Habit(12, "look", lambda _: NOTHING),
        Habit(12, "inventory", lambda _: NOTHING),
        Habit(12, "score", lambda _: NOTHING),
        Habit(12, "examine", lambda bot: bot.around("monster", "weapon", "treasure")),
        Habit(0.4, "get", lambda bot: bot.around("weapon", "treasure")),
        Habit(6, "drop", lambda bot: bot.mine("carrying")),
        Habit(12, "equip", lambda bot: bot.carried("weapon")),
        Habit(1.5, "attack", lambda bot: bot.around("monster")),
        Habit(12, "flee", lambda bot: NOTHING if bot.mine("fighting") else ()),
    )

    def __init__(self, player: str, random: Random) -> None:
        super().__init__(player, random)
        self._bounds = list(accumulate(habit.weight for habit in self.habits))

    def act(self) -> str:
        chance, bounds = self.random.random, self._bounds
        while True:
            _, verb, find_objects = self.habits[bisect(bounds, chance() * bounds[-1])]
            if objects := find_objects(self):
                return f"{verb} {objects[int(chance() * len(objects))]}".rstrip()
