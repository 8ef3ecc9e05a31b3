"""One game's grid: what lies where, and what can be sensed from the player's cell."""

from functools import cache, lru_cache
from random import Random
from typing import NamedTuple

from mudserver.game.senses import Sensations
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


@lru_cache(1024)  # small caves have few layouts
def _layout(
    size: int, pits: tuple[Cell, ...], rocks: tuple[Cell, ...]
) -> tuple[frozenset[Cell], list[Cell]]:
    """Return the floor, and the cells that can be reached from the ladder, nearest first."""
    floor = _cells(size)[0].difference(rocks)
    reached, unreached = [LADDER], set(floor).difference(pits, [LADDER])
    for cell in reached:
        for neighbour in around(cell).values():
            if neighbour in unreached:
                unreached.remove(neighbour)
                reached.append(neighbour)
    return floor, reached[1:]


class Note(NamedTuple):
    """What was last sensed in a cell. The player's map is drawn from these alone."""

    breeze: bool
    stench: bool
    gold: bool
    ways: tuple[str, ...]  # the directions with no rock


@lru_cache(4096)
def _sensed(
    player: str,
    sides: tuple[str, ...],
    floor: str,
    breeze: bool,
    stench: bool,
    bag: int,
    arrows: int,
) -> tuple[Note, Sensations]:
    ways = tuple(way for way, side in zip(DIRECTIONS, sides, strict=True) if side != "rock")
    return Note(breeze, stench, floor == "gold", ways), dict.fromkeys(
        (
            *((way, (side,)) for way, side in zip(DIRECTIONS, sides, strict=True)),
            ("floor", (floor,)),
            ("air", ("breeze",) if breeze else ("still",)),
            ("smell", ("stench",) if stench else ("damp",)),
            ("gold", (player, str(bag))),
            ("arrows", (player, str(arrows))),
            ("player", (player,)),
        )
    )


class Cave:
    """The first move is always safe, and no gold lies beyond reach."""

    def __init__(self, settings: Settings, random: Random) -> None:
        self.size = settings.size
        far = _cells(self.size)[1]
        drawn = random.sample(far, settings.pits + settings.obstacles + settings.wumpuses)
        self.wumpuses, rest = drawn[: settings.wumpuses], tuple(drawn[settings.wumpuses :])
        rocks, pits = rest[: settings.obstacles], rest[settings.obstacles :]
        self.pits = set(pits)
        self.floor, reachable = _layout(self.size, pits, rocks)
        self.gold = set(random.sample(reachable, min(settings.gold, len(reachable))))
        self.at = LADDER
        self.trodden: dict[Cell, Note] = {}
        self.arrows = settings.arrows
        self.bag = 0

    def sense(self, player: str) -> Sensations:
        """Return what the player senses, and note it for the map."""
        at, floor, trodden = self.at, self.floor, self.trodden
        sides, breeze, stench = [], False, False
        for cell in around(at).values():
            if cell in floor:
                breeze |= cell in self.pits
                stench |= cell in self.wumpuses
                sides.append("trodden" if cell in trodden else "dark")
            else:
                sides.append("rock")
        underfoot = "ladder" if at == LADDER else "gold" if at in self.gold else "bare"
        trodden[at], sensed = _sensed(
            player, tuple(sides), underfoot, breeze, stench, self.bag, self.arrows
        )
        return sensed.copy()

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
