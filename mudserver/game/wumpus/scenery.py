"""What a player reads of a cave: the grid, and the warnings in the air."""

from functools import cache, lru_cache

from mudserver.game.prose import Line, Span, Style, line
from mudserver.game.wumpus.cave import LADDER, Cave, Cell, Note, around

TITLE = "The Wumpus World"
WELCOME = (
    line(TITLE, "title"),
    line(
        "Find gold in the dark, grab it, and climb back up the ladder. A breeze means that a pit "
        "is in one of the four cells beside you, and a stench means a wumpus. Either is fatal."
    ),
    line("Type `u`, `d`, `l` or `r` to move, or `shoot u`, `grab`, `climb` or `help`.", "hint"),
)
KEY = line("@ you, H ladder, $ gold, b breeze, s stench, ### rock, ? dark", "hint")
REVEALED_KEY = line("The cave as it was: O pit, W wumpus, $ gold", "hint")
BREEZE = line("You feel a breeze: a pit is near.", "danger")
STENCH = line("You smell a stench: a wumpus is near.", "danger")
GLITTER = line("Gold glitters at your feet. You can grab it.", "good")
WAY_OUT = line("The ladder is here. You can climb out with your gold.", "good")
CELL_WIDTH = 5
STYLES: dict[str, Style] = {"@": "you", "H": "exit", "$": "good", "#": "plain", "?": "hint"}


def view(cave: Cave) -> list[Line]:
    """Draw what is known, and say what is sensed."""
    lines, here = [*explored(cave)], cave.trodden[cave.at]
    if here.breeze:
        lines.append(BREEZE)
    if here.stench:
        lines.append(STENCH)
    if here.gold:
        lines.append(GLITTER)
    if cave.at == LADDER and cave.bag:
        lines.append(WAY_OUT)
    return lines


def explored(cave: Cave) -> tuple[Line, ...]:
    return _explored(cave.size, cave.at, tuple(cave.trodden.items()))


@lru_cache(1024)
def _explored(size: int, at: Cell, notes: tuple[tuple[Cell, Note], ...]) -> tuple[Line, ...]:
    marks = {}
    for cell, (breeze, stench, gold, ways) in notes:
        marks[cell] = "H" * (cell == LADDER) + "$" * gold + "b" * breeze + "s" * stench
        for way, neighbour in around(cell).items():
            if way not in ways:
                marks[neighbour] = "###"
    return tuple(_grid(size, at, marks, "?", mapped=True))


def revealed(cave: Cave) -> list[Line]:
    marks = dict.fromkeys(cave.floor, "")
    for mark, cells in (("H", [LADDER]), ("$", cave.gold), ("O", cave.pits), ("W", cave.wumpuses)):
        for cell in cells:
            marks[cell] += mark
    return [*_grid(cave.size, cave.at, marks, "###", mapped=False), REVEALED_KEY]


def _grid(
    size: int, at: Cell, marks: dict[Cell, str], unmarked: str, *, mapped: bool
) -> list[Line]:
    marks[at] = "@" + marks[at]
    rows = [[unmarked] * size for _ in range(size)]
    for (x, y), mark in marks.items():
        if 0 < x <= size and 0 < y <= size:
            rows[-y][x - 1] = mark
    lines = [_rule(size, mapped)] * (2 * size + 1)
    lines[1::2] = [_row(tuple(row), mapped) for row in rows]
    return lines


@cache
def _rule(size: int, mapped: bool) -> Line:
    return Line((("hint", f"+{'-' * CELL_WIDTH}" * size + "+"),), wraps=False, mapped=mapped)


@lru_cache(4096)
def _row(cells: tuple[str, ...], mapped: bool) -> Line:
    text = "".join(f"|{cell:^{CELL_WIDTH}}" for cell in cells) + "|"
    spans: list[Span] = []
    for mark in text:
        style = "hint" if mark in "| " else STYLES.get(mark, "danger")
        spans.append((style, spans.pop()[1] + mark if spans and spans[-1][0] == style else mark))
    return Line(tuple(spans), wraps=False, mapped=mapped)
