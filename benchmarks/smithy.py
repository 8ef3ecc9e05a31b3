"""A world with other verbs and mechanics than the dungeon's, and a player who knows it all.

Ore is mined with a pick and smelted with coal at a furnace. An ingot is forged with a log, which
takes an axe, at an anvil. The blade is sold to a trader. Hands hold six things.
"""

from collections.abc import Callable, Iterator
from random import Random

from mudserver.percepts import Entry, Header, Percept, without_serial
from wanderer import PolicyFactory

ME, WANT, ROOMS, HANDS = "smith1", "E sell SELF", 12, 6
VERBS = ("walk", "take", "drop", "mine", "chop", "smelt", "forge", "sell")
STEPS = {"north": 1j, "south": -1j, "east": 1, "west": -1}
FIXTURES = ("vein", "tree", "furnace", "anvil", "trader")
GATHERED = {"mine": ("vein", "pick", "ore"), "chop": ("tree", "axe", "log")}  # with a tool, gives
MADE = {  # from these, beside a fixture, gives
    "smelt": (("ore", "coal"), "furnace", "ingot"),
    "forge": (("ingot", "log"), "anvil", "blade"),
    "sell": (("blade",), "trader", None),
}


class Smithy:
    def __init__(self, seed: int, explains: bool = True) -> None:
        self.random, self.explains = Random(seed), explains
        self.rooms: list[complex] = [0j]
        while len(self.rooms) < ROOMS:
            room = self.random.choice(self.rooms) + self.random.choice(list(STEPS.values()))
            self.rooms += [room] * (room not in self.rooms)
        kinds = (*FIXTURES, "pick", "axe", "coal", "feather")
        self.homes = dict(zip(kinds, self.random.sample(self.rooms, len(kinds)), strict=True))
        self.at, self.now, self.serial = 0j, 0.0, 20
        self.where: dict[str, complex | None] = {}  # each thing's room, or None in hand
        self.due: dict[str, float] = dict.fromkeys(kinds, 0.0)  # when a home is restocked
        self.open: dict[tuple[str, ...], None] = {}

    def wait(self, seconds: float) -> list[Percept]:
        self.now += seconds
        for kind in [kind for kind, time in self.due.items() if time <= self.now]:
            self._make(kind, self.homes[kind])
            del self.due[kind]
        return self._sense()

    def command(self, line: str) -> list[Percept]:
        verb, *words = line.split()
        attempt = Percept(self.now, "A", verb, (ME, *words))
        if cause := self._do(verb, words[0] if words else ""):
            return [attempt, Percept(self.now, "E", "cannot", (ME, cause) if self.explains else ())]
        return [attempt, Percept(self.now, "E", verb, (ME, *words)), *self._sense()]

    def find(self, kind: str, room: complex | None) -> str:
        things = (thing for thing, where in self.where.items() if where == room)
        return next((thing for thing in things if without_serial(thing) == kind), "")

    def _do(self, verb: str, word: str) -> str | None:
        kind, where = without_serial(word), self.where.get(word, "nowhere")
        if verb == "walk":
            if self.at + STEPS.get(word, 0.5) not in self.rooms:
                return "wall"
            self.at += STEPS[word]
        elif where != (self.at if verb == "take" or verb in GATHERED else None):
            return "absent"
        elif verb == "drop":
            self.where[word] = self.at
        elif verb == "take":
            if kind in FIXTURES or list(self.where.values()).count(None) == HANDS:
                return "heavy"
            self.where[word] = None
        elif verb in GATHERED:
            source, tool, product = GATHERED[verb]
            if kind != source or not self.find(tool, None):
                return "unsuitable" if kind != source else "lacking"
            del self.where[word]
            self._make(product, self.at)
        else:
            inputs, fixture, made = MADE[verb]
            if kind != inputs[0] or not self.find(fixture, self.at):
                return "unsuitable" if kind != inputs[0] else "elsewhere"
            if not all(used := [word, *(self.find(each, None) for each in inputs[1:])]):
                return "lacking"
            self.where = {thing: room for thing, room in self.where.items() if thing not in used}
            if made:
                self._make(made, None)
        if self.homes.get(kind) == self.at and not self.find(kind, self.at):
            self.due.setdefault(kind, self.now + self.random.uniform(40, 70))
        return None

    def _make(self, kind: str, room: complex | None) -> None:
        self.serial += 1
        self.where[f"{kind}{self.serial}"] = room

    def _sense(self) -> list[Percept]:
        now = [("at", ME, f"room{self.rooms.index(self.at)}")]
        now += [("way", way) for way, step in STEPS.items() if self.at + step in self.rooms]
        for thing, room in self.where.items():
            if room in (None, self.at):
                held = ("holding", ME, thing) if room is None else ("near", thing)
                now += [(without_serial(thing), thing), held]
        before, self.open = self.open, dict.fromkeys(now)
        ended = [Percept(self.now, "-", s[0], s[1:]) for s in before if s not in self.open]
        return ended + [Percept(self.now, "+", s[0], s[1:]) for s in now if s not in before]


def master(world: Smithy) -> Iterator[str]:
    """Yield the commands of a player who sees the whole world, and goes to the nearest job."""

    def route(goal: complex) -> list[str]:
        routes, rooms = {world.at: []}, [world.at]
        for room in rooms:
            for way, step in STEPS.items():
                if room + step in world.rooms and room + step not in routes:
                    routes[room + step] = [*routes[room], f"walk {way}"]
                    rooms.append(room + step)
        return routes[goal]

    jobs = {"pick": ("take", "pick"), "axe": ("take", "axe"), "coal": ("take", "coal")}
    jobs |= {product: (verb, source) for verb, (source, _, product) in GATHERED.items()}
    while True:
        held = {without_serial(thing) for thing, room in world.where.items() if room is None}
        made = {"ore", "coal"} if "ingot" in held else set()
        options = [
            (verb, at, inputs[0]) for verb, (inputs, at, _) in MADE.items() if held >= {*inputs}
        ]
        wanted = {"pick", "axe"} - held or jobs.keys() - held - made
        if "blade" not in held:
            options += [(*jobs[kind], kind) for kind in jobs if kind in wanted]
        verb, at, kind = min(options, key=lambda option: len(route(world.homes[option[1]])))
        yield from route(world.homes[at])
        while not world.find(at, world.at):
            yield "walk"
        yield f"{verb} {world.find(kind, None) if verb in MADE else world.find(at, world.at)}"
        if verb in GATHERED:
            yield f"take {world.find(kind, world.at)}"


def play(
    world: Smithy,
    factory: PolicyFactory,
    hours: float,
    disguise: Callable[[str], str] = str,
    reveal: Callable[[str], str] = str,
) -> list[Entry]:
    """Return a policy's log. It perceives each word in disguise, and its own are revealed."""
    policy, log = factory(disguise(ME), Random(0)), list[Entry]([Header(1, ME)])

    def show(percepts: list[Percept]) -> None:
        log.extend(percepts)
        for each in percepts:
            policy.perceive(
                Percept(each.t, each.kind, disguise(each.name), (*map(disguise, each.args),))
            )

    while world.now < hours * 3600:
        show(world.wait(policy.pause()))
        show(world.command(" ".join(map(reveal, policy.act().split()))))
    return log


def sales_an_hour(log: list[Entry], start: float, stop: float) -> float:
    sales = (e for e in log if isinstance(e, Percept) and (e.kind, e.name) == ("E", "sell"))
    return sum(start * 3600 <= sale.t < stop * 3600 for sale in sales) / (stop - start)


def masters_rate(seed: int) -> float:
    world, log = Smithy(seed), list[Entry]()
    commands = master(world)
    while world.now < 7200:
        log += world.wait(2.5) + world.command(next(commands))
    return sales_an_hour(log, 0, 2)
