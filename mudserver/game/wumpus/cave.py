"""One game's grid: what lies where, and what can be sensed from the player's cell."""

from functools import cache
from random import Random
from typing import NamedTuple

from mudserver.game.senses import Sensation
from mudserver.game.wumpus.plan import DIRECTIONS, Settings

Cell = tuple[int, int]
LADDER = (1, 1)  # at the lower left


@cache
def around(cell: Cell) -> dict[str, Cell]:
    x, y = cell
    return {direction: (x + dx, y + dy) for direction, (dx, dy) in DIRECTIONS.items()}


@cache
def _cells(size: int) -> tuple[frozenset[Cell], list[Cell]]:
    """Return all cells, and those that are neither the ladder's nor beside it."""
    side = range(1, size + 1)
    cells = [(x, y) for x in side for y in side]
    return frozenset(cells), [(x, y) for x, y in cells if x + y > 3]


class Note(NamedTuple):
    """What was last sensed in a cell. The player's map is drawn from these alone."""

    breeze: bool
    stench: bool
    gold: bool
    ways: tuple[str, ...]  # the directions with no rock


class Cave:
    """The first move is always safe, and no gold lies beyond reach."""

    def __init__(self, settings: Settings, random: Random) -> None:
        self.size = settings.size
        cells, far = _cells(self.size)
        drawn = random.sample(far, settings.pits + settings.obstacles + settings.wumpuses)
        self.pits = {drawn.pop() for _ in range(settings.pits)}
        self.floor = cells - {drawn.pop() for _ in range(settings.obstacles)}
        self.wumpuses = drawn
        reachable = self._reachable()[1:]
        self.gold = set(random.sample(reachable, min(settings.gold, len(reachable))))
        self.at = LADDER
        self.trodden: dict[Cell, Note] = {}
        self.arrows = settings.arrows
        self.bag = 0

    def sense(self, player: str) -> list[Sensation]:
        """Return what the player senses, and note it for the map."""
        at, floor, trodden = self.at, self.floor, self.trodden
        sensations: list[Sensation] = []
        ways, breeze, stench, gold = [], False, False, at in self.gold
        for way, cell in around(at).items():
            if cell in floor:
                ways.append(way)
                breeze |= cell in self.pits
                stench |= cell in self.wumpuses
                sensations.append((way, ("trodden",) if cell in trodden else ("dark",)))
            else:
                sensations.append((way, ("rock",)))
        trodden[at] = Note(breeze, stench, gold, tuple(ways))
        sensations += (
            ("floor", ("ladder",) if at == LADDER else ("gold",) if gold else ("bare",)),
            ("air", ("breeze",) if breeze else ("still",)),
            ("smell", ("stench",) if stench else ("damp",)),
            ("gold", (player, str(self.bag))),
            ("arrows", (player, str(self.arrows))),
            ("player", (player,)),
        )
        return sensations

    def number(self, cell: Cell) -> int:
        return (cell[1] - 1) * self.size + cell[0]

    def first_wumpus(self, direction: str) -> Cell | None:
        """Return where a straight line meets a wumpus before it meets rock."""
        cell = self.at
        while (cell := around(cell)[direction]) in self.floor:
            if cell in self.wumpuses:
                return cell
        return None

    def let_roam(self, chance: float, random: Random) -> None:
        """Move some wumpuses a cell. They shun pits, the daylight and the player's lamp."""
        for number, lair in enumerate(self.wumpuses):
            if random.random() < chance:
                cell = random.choice(tuple(around(lair).values()))
                taken = cell in self.pits or cell in (LADDER, self.at, *self.wumpuses)
                if cell in self.floor and not taken:
                    self.wumpuses[number] = cell

    def _reachable(self) -> list[Cell]:
        reached, unreached = [LADDER], set(self.floor) - self.pits - {LADDER}
        for cell in reached:
            for neighbour in around(cell).values():
                if neighbour in unreached:
                    unreached.remove(neighbour)
                    reached.append(neighbour)
        return reached
