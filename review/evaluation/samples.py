"""The streams on which the checks are made. Each is meant to bring out one kind of fault."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from random import Random

import numpy as np

from mudserver.percepts import Entry, Header, Kind, Percept
from review.core.stream import PERCEPT, SENSE, Stream


@cache
def noise(size: int, length: int) -> Stream:
    """Return equally likely events."""
    random = Random(0)
    return Stream.of(Percept(t, "E", f"noise{random.randrange(size)}", ()) for t in range(length))


@cache
def cards(size: int, deals: int, as_arguments: bool = False) -> Stream:
    """Return a pack dealt again and again. What has just come is the least likely to come next."""
    random = Random(0)
    dealt = (f"card{card}" for _ in range(deals) for card in random.sample(range(size), size))
    spelled = (("deal", (card,)) if as_arguments else (card, ()) for card in dealt)
    return Stream.of(Percept(t, "E", *words) for t, words in enumerate(spelled))


@cache
def long_runs(length: int) -> Stream:
    """Return a pattern of which a model may grow too sure, broken now and then by a rare event."""
    rare = [f"rare{number}" for number in range(12)]
    names = [*rare, *(name for last in rare[::4] for name in (*["tick", "tock"] * length, last))]
    return Stream.of(Percept(t, "E", name, ()) for t, name in enumerate(names))


@cache
def play(seed: int) -> Stream:
    """Return three short episodes, with patterns, chance, novelty and sensations on the side."""
    random = Random(seed)
    stream = Stream.of(entry for _ in range(3) for entry in _episode(random))
    aside = [n for n, percept in enumerate(stream.alphabet) if "weather" in str(percept)]
    steps = stream.steps.copy()
    steps["role"][(steps["role"] == PERCEPT) & np.isin(steps["symbol"], aside)] = SENSE
    return replace(stream, steps=steps)


def _episode(random: Random) -> Iterator[Entry]:
    t, room = 0.0, 0

    def percept(kind: Kind, name: str, *args: str) -> Percept:
        return Percept(t, kind, name, args)

    yield Header(1, "ann1")
    yield percept("+", "place", "room0")
    for _ in range(20):
        t += random.choice([0.005, 0.5, 4])
        weather = random.choice(["rain", "sun"])
        yield percept("+", "weather", weather)
        if random.random() < 0.6:
            way = random.choice(["east", "west"])
            yield percept("A", "go", "ann1", way)
            yield percept("-", "place", f"room{room}")
            room = (room + (1 if way == "east" else -1)) % 3
            yield percept("+", "place", f"room{room}")
        else:
            bird = f"bird{random.randrange(12)}"
            yield percept("+", "bird", bird)
            yield percept("E", "sing" if weather == "sun" else "hide", bird)
            yield percept("-", "bird", bird)
        yield percept("-", "weather", weather)
