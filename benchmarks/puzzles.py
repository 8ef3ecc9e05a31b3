"""Small deterministic worlds from the planning literature, and logs of random play in them.

A world gives its first state, and then for any state each attempt, with whether it is allowed, what
it ends and what it begins. Sensations are written as strings.
"""

from collections.abc import Callable, Iterator
from itertools import permutations, product
from random import Random
from typing import NamedTuple

from mudserver.percepts import Entry, Header, Percept

State = set[str]
Moves = Iterator[tuple[str, bool, list[str], list[str]]]


class Puzzle(NamedTuple):
    start: Callable[[Random], list[str]]
    moves: Callable[[State], Moves]


def strips(state: State, attempt: str, keeps: list[str], ends: list[str], begins: list[str]):
    return attempt, state.issuperset(keeps + ends), ends, begins


def word_after(state: State, start: str) -> str | None:
    return next((it.split()[-1] for it in state if it.startswith(f"{start} ")), None)


BLOCKS = [f"block{n}" for n in range(5)]


def blocks(state: State) -> Moves:
    for x in BLOCKS:
        free = [f"clear {x}", f"ontable {x}", "handempty"]
        yield strips(state, f"pickup {x}", [], free, [f"holding {x}"])
        yield strips(state, f"putdown {x}", [], [f"holding {x}"], free)
    for x, y in permutations(BLOCKS, 2):
        held, stacked = [f"holding {x}", f"clear {y}"], [f"on {x} {y}", f"clear {x}", "handempty"]
        yield strips(state, f"stack {x} {y}", [], held, stacked)
        yield strips(state, f"unstack {x} {y}", [], stacked, held)


PLACES = {f"place{n}": f"city{n % 2}" for n in range(6)}
PARCELS, TRUCKS = [f"parcel{n}" for n in range(4)], ["truck0", "truck1"]


def logistics_start(random: Random) -> list[str]:
    things = [f"at {it} {random.choice([*PLACES])}" for it in PARCELS + TRUCKS]
    return things + [f"incity {place} {city}" for place, city in PLACES.items()]


def logistics(state: State) -> Moves:
    for truck, here in product(TRUCKS, PLACES):
        there = [f"at {truck} {here}"]
        for parcel in PARCELS:
            outside, inside = [f"at {parcel} {here}"], [f"in {parcel} {truck}"]
            yield strips(state, f"load {parcel} {truck} {here}", there, outside, inside)
            yield strips(state, f"unload {parcel} {truck} {here}", there, inside, outside)
        for to, city in PLACES.items():  # it may drive to where it is
            roads = [f"incity {here} {city}"]
            yield strips(
                state, f"drive {truck} {here} {to} {city}", roads, there, [f"at {truck} {to}"]
            )


PEGS, DISCS = ["pegA", "pegB", "pegC"], ["disc1", "disc2", "disc3", "disc4"]


def hanoi_start(_: Random) -> list[str]:
    tower = [f"on {disc} {under}" for disc, under in zip(DISCS, [*DISCS[1:], "pegA"], strict=True)]
    sizes = [f"smaller {it} {big}" for n, it in enumerate(DISCS) for big in DISCS[n + 1 :] + PEGS]
    return [*tower, *sizes, "clear disc1", "clear pegB", "clear pegC"]


def hanoi(state: State) -> Moves:
    """An attempt does not name what the disc is taken from."""
    for disc, to in product(DISCS, DISCS + PEGS):
        under, keeps = word_after(state, f"on {disc}"), [f"clear {disc}", f"smaller {disc} {to}"]
        ends, begins = [f"on {disc} {under}", f"clear {to}"], [f"on {disc} {to}", f"clear {under}"]
        yield strips(state, f"move {disc} {to}", keeps, ends, begins)


WAYS = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}
CELLS = {(x, y): f"cell{x}{y}" for x in range(5) for y in range(5)}
NEXT = {
    (cell, way): CELLS[x + dx, y + dy]
    for ((x, y), cell), (way, (dx, dy)) in product(CELLS.items(), WAYS.items())
    if (x + dx, y + dy) in CELLS
}


def sokoban_start(random: Random) -> list[str]:
    player, *boxes = random.sample([*CELLS.values()], 7)
    grid = [f"next {cell} {to} {way}" for (cell, way), to in NEXT.items()]
    return [*grid, f"pusher {player}", *(f"at box{n} {cell}" for n, cell in enumerate(boxes))]


def sokoban(state: State) -> Moves:
    """An attempt names only its direction."""
    boxes = {it.split()[2]: it.split()[1] for it in state if it.startswith("at ")}
    here = word_after(state, "pusher")
    for way in WAYS:
        to = NEXT.get((here, way))
        ends, begins, beyond = [f"pusher {here}"], [f"pusher {to}"], NEXT.get((to, way))
        if box := boxes.get(to):
            ends, begins = [*ends, f"at {box} {to}"], [*begins, f"at {box} {beyond}"]
        yield (
            f"step {way}",
            bool(to and (not box or (beyond and beyond not in boxes))),
            ends,
            begins,
        )


FLOORS, RIDERS = [f"floor{n}" for n in range(5)], [f"rider{n}" for n in range(8)]


def lift_start(random: Random) -> list[str]:
    trips = {rider: random.sample(FLOORS, 2) for rider in RIDERS}
    facts = [(f"origin {it} {a}", f"destin {it} {b}") for it, (a, b) in trips.items()]
    return ["lift floor0", *(fact for pair in facts for fact in pair)]


def lift(state: State) -> Moves:
    """A stop acts on everyone who gets in or out there."""
    here = word_after(state, "lift")
    for floor in FLOORS:
        yield f"travel {floor}", floor != here, [f"lift {here}"], [f"lift {floor}"]
        out = [it for it in RIDERS if {f"boarded {it}", f"destin {it} {floor}"} <= state]
        waiting = [it for it in RIDERS if f"origin {it} {floor}" in state]
        begins = [f"boarded {it}" for it in waiting if f"served {it}" not in state]
        begins += [f"served {it}" for it in out]
        for _ in range(3):  # as likely as travelling
            yield f"stop {floor}", floor == here, [f"boarded {it}" for it in out], begins


PUZZLES = {
    "blocks": Puzzle(
        lambda _: ["handempty", *(f"{it} {x}" for x in BLOCKS for it in ("clear", "ontable"))],
        blocks,
    ),
    "logistics": Puzzle(logistics_start, logistics),
    "hanoi": Puzzle(hanoi_start, hanoi),
    "sokoban": Puzzle(sokoban_start, sokoban),
    "lift": Puzzle(lift_start, lift),
}


def play(
    puzzle: Puzzle,
    seed: int,
    episodes: int = 20,
    steps: int = 40,
    failures: float = 0.0,
    player: str | None = "me",
    omens: int = 0,
) -> list[Entry]:
    """Attempt at random. A forbidden attempt does nothing; omens come and go, and mean nothing."""
    random, log = Random(seed), []

    def say(t: float, kind: str, text: str) -> None:
        name, *args = text.split()
        log.append(Percept(t, kind, name, (*[player] * bool(player and kind == "A"), *args)))

    for _ in range(episodes):
        log.append(Header(1, player))
        state = set(start := puzzle.start(random))
        for sensation in start:
            say(0, "+", sensation)
        for t in range(1, steps + 1):
            for n in random.sample(range(omens), omens // 4):
                omen = f"omen{n} " + random.choice(["", "red", random.choice(start).split()[-1]])
                say(t - 0.5, "-" if omen in state else "+", omen)
                state ^= {omen}
            moves, allowed = list(puzzle.moves(state)), random.random() >= failures
            attempt, works, ends, begins = random.choice(
                [m for m in moves if m[1] == allowed] or moves
            )
            say(t, "A", attempt)
            if works:
                after = state - set(ends) | set(begins)
                for kind, changed in ("-", state - after), ("+", after - state):
                    for sensation in sorted(changed):
                        say(t, kind, sensation)
                state = after
    return log
