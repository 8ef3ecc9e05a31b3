"""Sales in benchmarks/worlds/smithy.toml, and a master who shows how many can be made.

The master knows the rules, sees the whole world, and always goes to the nearest job. This world was
used in tuning, with other seeds.
"""

from collections.abc import Iterator
from random import Random

import review
from benchmarks.learning import SEEDS, in_parallel
from benchmarks.play import HOUR, WORLDS, played
from benchmarks.rows import Peer, Row
from mudserver.percepts import Entry, Percept
from wanderer import DungeonPolicy, PolicyFactory

WANT = "E sell SELF"
VERBS = ("walk", "take", "drop", "mine", "chop", "smelt", "forge", "sell")
FETCHED = {  # by this verb, from this
    "pick": ("take", "pick"),
    "axe": ("take", "axe"),
    "coal": ("take", "coal"),
    "ore": ("mine", "vein"),
    "log": ("chop", "tree"),
}
WORKED = {  # from these, beside this
    "smelt": (("ore", "coal"), "furnace"),
    "forge": (("ingot", "log"), "anvil"),
    "sell": (("blade",), "trader"),
}
ALL_IN_VIEW = "senses=''", "hidden=[]"


class Master(DungeonPolicy):
    """Senses the whole world, and goes to the nearest job."""

    def __init__(self, player: str, random: Random) -> None:
        super().__init__(player, random)
        self.commands = self._work()

    def pause(self) -> float:
        return 2.5

    def act(self) -> str:
        return next(self.commands)

    def _work(self) -> Iterator[str]:
        homes = dict(self.open["home"].keys())
        while True:
            routes = self._routes()
            verb, at, kind = min(self._jobs(), key=lambda job: len(routes[homes[job[1]]]))
            yield from routes[room := homes[at]]
            while at not in self._things(room):
                yield "wait"
            thing = self._things(self.me)[kind] if verb in WORKED else self._things(room)[at]
            yield f"{verb} {thing}"
            if verb not in WORKED and at != kind:
                yield f"take {self._things(room)[kind]}"

    def _jobs(self) -> list[tuple[str, str, str]]:
        """Return each verb that is worth the walk, with the thing to go to and what it is about."""
        held = self._things(self.me).keys()
        jobs = [(verb, at, needs[0]) for verb, (needs, at) in WORKED.items() if held >= {*needs}]
        smelted = {"ore", "coal"} if "ingot" in held else set()
        wanted = {"pick", "axe"} - held or FETCHED.keys() - held - smelted
        if "blade" not in held:
            jobs += [(*FETCHED[kind], kind) for kind in FETCHED if kind in wanted]
        return jobs

    def _things(self, place: str) -> dict[str, str]:
        return {kind: thing for thing, kind, where in self.open["lies"] if where == place}

    def _routes(self) -> dict[str, list[str]]:
        ((_, here),) = self.open["at"]
        routes, rooms = {here: []}, [here]
        for room in rooms:
            for start, way, beyond in self.open["leads"]:
                if start == room and beyond not in routes:
                    routes[beyond] = [*routes[room], f"walk {way}"]
                    rooms.append(beyond)
        return routes


def play(factory: PolicyFactory, seed: int, hours: float, *settings: str) -> list[Entry]:
    return played(factory, seed, hours, WORLDS / "smithy.toml", settings)


def sales_an_hour(log: list[Entry], start: float, stop: float) -> float:
    sales = (e for e in log if isinstance(e, Percept) and (e.kind, e.name) == ("E", "sell"))
    return sum(start * HOUR <= sale.t < stop * HOUR for sale in sales) / (stop - start)


def masters_rate(seed: int) -> float:
    return sales_an_hour(play(Master, seed, 2, *ALL_IN_VIEW), 0, 2)


def planners_rate(seed: int) -> float:
    return sales_an_hour(play(review.planner(WANT, verbs=VERBS), seed, 6), 5, 6)


def rows() -> Iterator[Row]:
    ours, master = (
        in_parallel(planners_rate, SEEDS),
        Peer("the master", [*map(masters_rate, SEEDS)]),
    )
    yield Row("Sales in the planner's sixth hour", ours, at_least=0.6, peer=master)
