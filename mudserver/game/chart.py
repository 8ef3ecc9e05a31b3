"""Maps. Rooms have no coordinates, so they are laid out by walking their exits."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping

from mudserver.game.prose import Line

OPPOSITE = {
    "north": "south",
    "east": "west",
    "south": "north",
    "west": "east",
    "up": "down",
    "down": "up",
}
STEPS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
STAIRS = {"up": "^", "down": "v"}
LOCK, YOU = "#", "* you *"
REACH = 2  # rooms, each way from a player
CELL = 15  # columns for a room and the passage beside it, so that five fit a terminal

Exits = Mapping[str, str]
Sheet = dict[tuple[int, int], str]  # the room at each column and row


def lay_out(
    origin: str, exits_of: Callable[[str], Exits], fits: Callable[[str, int, int], bool]
) -> Sheet:
    """Place the rooms that level passages lead to, nearest first, where they fit."""
    sheet, placed, frontier = {(0, 0): origin}, {origin}, [(0, 0)]
    for x, y in frontier:
        for direction, room in exits_of(sheet[x, y]).items():
            if direction in STEPS and room not in placed:
                spot = (x + STEPS[direction][0], y + STEPS[direction][1])
                if spot not in sheet and fits(room, *spot):
                    sheet[spot] = room
                    placed.add(room)
                    frontier.append(spot)
    return sheet


def draw(
    sheet: Sheet,
    exits_of: Callable[[str], Exits],
    label: Callable[[str], str],
    locks_of: Callable[[str], Container[str]],
) -> list[str]:
    """Return the rows of a drawing.

    >>> exits = {"Hall": {"east": "Yard", "down": "Crypt"}, "Yard": {"west": "Hall"}}
    >>> draw({(0, 0): "Hall", (1, 0): "Yard"}, exits.get, str, {"Hall": ["east"], "Yard": []}.get)
    ['    [Hall v]---#----[Yard]']
    """
    left = min(x for x, _ in sheet)
    rows: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for (x, y), room in sheet.items():
        exits, middle = exits_of(room), (x - left) * CELL + CELL // 2
        locks = locks_of(room)
        stairs = "".join(
            mark + LOCK * (way in locks) for way, mark in STAIRS.items() if way in exits
        )
        stairs = stairs and f" {stairs}"
        box = f"[{label(room)[: CELL - 3 - len(stairs)]}{stairs}]"
        for direction in STEPS.keys() & exits.keys():
            dx, dy = STEPS[direction]
            if dy:
                rows[2 * y + dy].setdefault(middle, "|")
            else:
                reach = CELL if sheet.get((x + dx, y)) == exits[direction] else CELL // 2 + 1
                for step in range(reach):
                    rows[2 * y].setdefault(middle + dx * step, "-")
            if direction in locks:
                rows[2 * y + dy][middle + (dx * CELL + 1) // 2] = LOCK
        rows[2 * y].update(enumerate(box, middle - (len(box) - 1) // 2))
    return [
        "".join(row.get(column, " ") for column in range(max(row) + 1))
        for _, row in sorted(rows.items())
    ]


def nearby(
    here: str,
    exits_of: Callable[[str], Exits],
    label: Callable[[str], str],
    locks_of: Callable[[str], Container[str]],
) -> list[Line]:
    """Draw the rooms around a player's, on its level."""
    sheet = lay_out(here, exits_of, lambda _, x, y: max(abs(x), abs(y)) <= REACH)
    rows = draw(sheet, exits_of, lambda room: YOU if room == here else label(room), locks_of)
    return [
        Line((("plain", before), ("you", you), ("plain", after)), wraps=False)
        for before, you, after in (row.partition(YOU) for row in rows)
    ]


def atlas(exits: Mapping[str, Exits], locks: Mapping[str, Exits], start: str) -> list[str]:
    """Draw a whole world, a sheet for each level, with what drawings cannot show."""
    drawn: set[str] = set()
    rows: list[str] = []
    for origin in (start, *exits):
        if origin not in drawn:
            sheet = lay_out(origin, exits.__getitem__, lambda room, *_: room not in drawn)
            drawn.update(sheet.values())
            rows += draw(sheet, exits.__getitem__, str, locks.__getitem__)
            rows += _undrawn(sheet, exits)
            for room in sheet.values():
                rows += [f"{room}: {way} needs {key}" for way, key in locks[room].items()]
            rows.append("")
    return rows[:-1]


def _undrawn(sheet: Sheet, exits: Mapping[str, Exits]) -> Iterator[str]:
    for (x, y), room in sheet.items():
        for direction, target in exits[room].items():
            dx, dy = STEPS.get(direction, (0, 0))
            if direction in STAIRS or sheet.get((x + dx, y + dy)) != target:
                yield f"{room}: {direction} to {target}"
            elif exits[target].get(OPPOSITE[direction]) != room:
                yield f"{room}: {direction} to {target}, one way"
