"""Random play on benchmarks/worlds/island.toml, among omens and gulls that mean nothing."""

from itertools import count, groupby
from random import Random

from benchmarks.play import WORLDS
from mudserver.game.base import PLAYER_SERIAL
from mudserver.percepts import Percept
from wanderer import simulate

ROOMS = [f"cove{n}" for n in range(12)]
STEPS = {"sunwise": 1, "widdershins": -1, "across": 6}
TOOL_FOR = {"oak": "axe", "reed": "sickle", "ore": "pick", "clay": "spade"}
YIELD = {"oak": "plank", "reed": "straw", "ore": "ingot", "clay": "brick"}
GATE = "cove3", "across"  # which is shut unless the lamp is lit
VERBS = *["walk"] * 3, *["work"] * 2, "grip", "fish", "flick", "sell", "sow"
OMENS = 12


def exits():
    return {
        (room, way): ROOMS[(n + step) % 12]
        for n, room in enumerate(ROOMS)
        for way, step in STEPS.items()
    }


class Castaway:
    """Acts at random, halfway between one source's growth and the next."""

    def __init__(self, player, random):
        self.random, self.open, self.pauses = random, {}, iter([0.5])
        self.seeds = (f"seed{n}" for n in count(1) if not str(n).endswith(PLAYER_SERIAL))

    def perceive(self, percept):
        if percept.kind == "+" and percept.args:
            self.open[percept.name, percept.args[-1]] = None
        elif percept.kind == "-" and percept.args:
            del self.open[percept.name, percept.args[-1]]

    def pause(self):
        return next(self.pauses, 1)

    def act(self):
        match verb := self.random.choice(VERBS):
            case "walk":
                words = [*STEPS]
            case "work":
                words = self.sensed(*TOOL_FOR)
            case "grip":
                words = [
                    it for it in self.sensed(*TOOL_FOR.values()) if ("grips", it) not in self.open
                ]
            case "sell":
                words = self.sensed("has")
            case "sow":
                words = [next(self.seeds)]
            case _:
                return verb
        return f"{verb} {self.random.choice(words)}" if words else self.act()

    def sensed(self, *names):
        return [word for name, word in self.open if name in names]


def with_noise(percepts, player, random):
    """Omens change, and gulls cry, at the very time of an attempt."""
    shown = set()
    for t, (first, *rest) in groupby(percepts, lambda percept: percept.t):
        yield from (first, *rest)
        if first.kind == "A" and random.random() < 0.3:
            yield Percept(t, "E", "gull", ())
        for n in range(OMENS * (first.kind == "A")):
            if random.random() < 0.05 * (1 + n % 4):
                yield Percept(t, "-" if n in shown else "+", f"omen{n}", (player, "red")[: n % 3])
                shown ^= {n}


def play(seed, attempts):
    batches = simulate(WORLDS / "island.toml", seed=seed, bots={"me": Castaway}, moves=attempts)
    header, *percepts = (entry for batch in batches for entry in batch["me"])
    return [header, *with_noise(percepts, header.player, Random(f"noise {seed}"))]
