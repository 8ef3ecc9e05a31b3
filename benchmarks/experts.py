"""A script for each world in benchmarks/worlds/mechanics, which knows its rules and its map."""

import tomllib
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import cycle
from pathlib import Path
from random import Random

from wanderer import DungeonPolicy

Commands = Iterator[str]
Ways = dict[str, dict[str, str]]  # by room and direction, the room beyond

_OPPOSITE = {"north": "south", "east": "west", "up": "down"}
_OPPOSITE |= {back: way for way, back in _OPPOSITE.items()}


def ways_of(world: Path) -> Ways:
    ways: Ways = {}
    for room, thing in tomllib.loads(world.read_text(encoding="utf-8"))["things"].items():
        for fact in thing.get("is", "").split(","):
            match fact.split():
                case ["way", way, beyond]:
                    ways.setdefault(room, {})[way] = beyond
                    ways.setdefault(beyond, {})[_OPPOSITE[way]] = room
    return ways


class Expert(DungeonPolicy):
    """Senses what any player would, and follows a script."""

    def __init__(
        self, script: Callable[["Expert"], Commands], ways: Ways, player: str, random: Random
    ) -> None:
        super().__init__(player, random)
        self._ways, self._commands = ways, script(self)

    def pause(self) -> float:
        return 2.5

    def act(self) -> str:
        return next(self._commands)

    def senses(self, name: str, *args: str) -> bool:
        return args in self.open[name]

    def which(self, name: str, *args: str) -> list[str]:
        """Return each word that completes an open sensation."""
        return [each[-1] for each in self.open[name] if each and each[:-1] == args]

    def number(self, name: str) -> Decimal:
        return Decimal(self.which(name, self.me)[0])

    def held(self, kind: str) -> list[str]:
        return [thing for thing in self.which(kind) if self.senses("carrying", self.me, thing)]

    def lying(self, kind: str) -> list[str]:
        return [thing for thing in self.which(kind) if thing not in self.held(kind)]

    def walk(self, goal: str) -> Commands:
        """Choose each step afresh, since the last may have gone astray."""
        towards, rooms = {goal: ""}, [goal]
        for room in rooms:
            for way, beyond in self._ways[room].items():
                if beyond not in towards:
                    towards[beyond] = _OPPOSITE[way]
                    rooms.append(beyond)
        while way := towards[self.which("location", self.me)[0]]:
            yield f"go {way}"

    def at(self, room: str, *commands: str) -> Commands:
        yield from self.walk(room)
        yield from commands

    def fetch(self, kind: str, room: str, verb: str = "get") -> Commands:
        yield from self.walk(room)
        while not self.lying(kind):
            yield "wait"
        yield f"{verb} {self.lying(kind)[0]}"

    def bring(self, kind: str, room: str, verb: str, *rest: str) -> Commands:
        """Give the command there for each thing of the kind that is held."""
        yield from self.at(room, *(" ".join((verb, thing, *rest)) for thing in self.held(kind)))


def lever(bot: Expert) -> Commands:
    while True:
        yield from bot.at("Cellar", "pull lever")
        yield from bot.fetch("gem", "Vault")
        yield from bot.bring("gem", "Chapel", "offer")


def counter(bot: Expert) -> Commands:
    while True:
        yield from bot.at("Mill", *["turn crank"] * 3)
        yield from bot.at("Office", "cash")


def market(bot: Expert) -> Commands:
    load, wool, medal = 3, 2, 10
    while True:
        for _ in range(min(load, int(bot.number("coins") // wool))):
            yield from bot.fetch("wool", "Farm", "buy")
        yield from bot.bring("wool", "Mill", "sell", "weaver")
        if bot.number("coins") >= 6 * medal:  # several at once, to save walking
            while bot.number("coins") >= medal + load * wool:
                yield from bot.fetch("medal", "Guildhall", "buy")


def recipe(bot: Expert) -> Commands:
    while True:
        yield from bot.fetch("flour", "Mill")
        yield from bot.fetch("egg", "Coop")
        yield from bot.bring("flour", "Kitchen", "mix", *bot.held("egg"))


def berries(bot: Expert) -> Commands:
    for room in cycle(("Thicket", "Bank", "Hollow", "Glade")):
        yield from bot.walk(room)
        while red := [each for each in bot.which("berry") if bot.senses("colour", each, "red")]:
            yield f"eat {red[0]}"


def plots(bot: Expert) -> Commands:
    for room in cycle(("Hill", "Meadow", "Garden")):
        yield from bot.walk(room)
        for plot in sorted(bot.which("plot")):
            while bot.senses("sown", plot):
                yield "wait"
            if bot.senses("ripe", plot):
                yield f"reap {plot}"
            yield f"sow {plot}"


def hunger(bot: Expert) -> Commands:
    while True:
        yield from bot.walk("Mine")
        while bot.number("belly") > 0:
            yield "dig seam"
        yield from bot.at("Kitchen", "eat stew")


def slips(bot: Expert) -> Commands:
    while True:
        yield from bot.fetch("fish", "Hole")
        yield from bot.bring("fish", "Hut", "cook")


def deliveries(bot: Expert) -> Commands:
    while True:
        yield from bot.fetch("parcel", "Depot")
        (house,) = bot.which("address", *bot.held("parcel"))
        yield from bot.bring("parcel", house, "deliver")


def keys(bot: Expert) -> Commands:
    while True:
        yield from bot.fetch("brass", "Study")
        yield from bot.bring("brass", "Landing", "unlock door")
        yield from bot.at("Strongroom", "loot chest")


def wear(bot: Expert) -> Commands:
    while True:
        yield from bot.fetch("axe", "Shed")
        while bot.held("axe"):
            yield from bot.at("Wood", "chop oak")


def capacity(bot: Expert) -> Commands:
    while True:
        for _ in range(3):
            yield from bot.fetch("stone", "Quarry")
        yield from bot.bring("stone", "Wall", "lay")


def switches(bot: Expert) -> Commands:
    rooms = {"red": "Gallery", "green": "Parlour", "blue": "Library", "white": "Porch"}
    for switch, room in cycle(rooms.items()):
        yield from bot.at(room, f"press {switch}")


def hours(bot: Expert) -> Commands:
    while True:
        yield from bot.walk("Pier")
        while len(bot.held("eel")) < 8:
            yield "fish" if bot.senses("night") else "wait"
        yield from bot.walk("Market")
        while eels := bot.held("eel"):
            yield f"sell {eels[0]}" if bot.senses("day") else "wait"


SCRIPTS = {
    script.__name__: script
    for script in (
        *(lever, counter, market, recipe, berries, plots, hunger),
        *(slips, deliveries, keys, wear, capacity, switches, hours),
    )
}
