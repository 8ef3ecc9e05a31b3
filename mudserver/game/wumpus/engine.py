"""The Wumpus World as its drivers see it. Each player has a cave of its own."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from mudserver.game.base import Exit, Place, Progress, Vitals
from mudserver.game.commands import Verbs, commands_for
from mudserver.game.prose import Line, line
from mudserver.game.world import Plan
from mudserver.game.wumpus import scenery
from mudserver.game.wumpus.cave import LADDER, Cave, around
from mudserver.game.wumpus.plan import SHOTS, WumpusPlan
from mudserver.game.wumpus.verbs import COMPASS, VERBS, Caver, Record


class WumpusWorld(Caver):
    plan_type = WumpusPlan
    title = scenery.TITLE

    @classmethod
    def verb_table(cls, plan: Plan) -> Verbs[Any]:
        return VERBS

    def begin(self) -> None:
        self.cave = Cave(self.settings, self.random)

    def opening(self) -> Iterable[Line]:
        next_cave = line(""), line(f"Cave {self.record.games + 1}", "title")
        return (
            *(next_cave if self.played else scenery.WELCOME),
            *scenery.view(self.cave),
            scenery.KEY,
        )

    def actions(self) -> list[str]:
        cave = self.cave
        actions = [*commands_for("go", cave.trodden[cave.at].ways)]
        if cave.arrows:
            actions += SHOTS
        if cave.at in cave.gold:
            actions.append("grab")
        if cave.at == LADDER:
            actions.append("climb")
        actions.append("sit")
        return actions

    def shortcuts(self) -> list[str]:
        return [action for action in self.actions() if action not in (*SHOTS, "sit")]

    def vitals(self) -> Vitals:
        return Vitals(condition=f"gold {self.cave.bag}, arrows {self.cave.arrows}")

    def place(self) -> Place:
        cave = self.cave
        (x, y), number = cave.at, cave.number(cave.at)
        exits = (
            Exit(way, point[0], cave.number(around(cave.at)[way]))
            for point, way in COMPASS.items()
            if way in cave.trodden[cave.at].ways
        )
        return Place(f"cell{number}", number, f"Cell {x},{y}", tuple(exits))

    def map(self) -> Sequence[Line]:
        return scenery.explored(self.cave)

    def score(self) -> int:
        return self.record.points

    def progress(self) -> Progress:
        return msgspec.structs.asdict(self.record)

    def restore(self, progress: Progress) -> None:
        self.record = msgspec.convert(progress, Record)
