"""What is in view, as sensations and as plain prose."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from mudserver.game.prose import Line, line
from mudserver.game.senses import Sensations
from mudserver.percepts import Sensation
from mudserver.textworld.plan import INVENTORY, PLAYER, TextWorldPlan

PLACINGS = ("at", "in", "on")


class Sight:
    """What one player can see of some facts.

    A fact is sensed when all that it names is in view. So a way's other end is not, nor the
    workings that have no name. Constants, such as the inventory, are always known.
    """

    def __init__(self, plan: TextWorldPlan, player: str, facts: Collection[str]) -> None:
        self._plan, self._player, self._facts = plan, player, facts
        self._parsed = [*map(_parsed, sorted(facts))]
        self._holders = {args[0]: args[-1] for name, args in self._parsed if name in PLACINGS}
        self.room = self._holders[PLAYER]
        self.ways = plan.ways[self.room]
        doors = [way.door for way in self.ways if way.door]
        self.things = dict.fromkeys([self.room, *doors, *filter(self._is_in_view, self._holders)])

    def sensations(self, goals: Iterable[str], met: Iterable[str]) -> Sensations:
        """`met` is winning conditions that hold. Those of things that are gone are sensed too."""
        things = self._plan.things
        sensed: list[Sensation] = []
        for thing in self.things:
            sensed += [(kind, (thing,)) for kind in things[thing].types if thing != PLAYER]
        for way in self.ways:
            sensed.append(("exit", (way.direction,)))
            if way.door:
                sensed.append(("door", (way.direction, way.door)))
        known = {*self.things, *_constants(tuple(things))}
        sensed += [fact for fact in self._parsed if known.issuperset(fact[1])]
        sensed += [fact for fact in map(_parsed, met) if all(map(self._is_gone, fact[1]))]
        sensed += [("goal", (name, *args)) for name, args in map(_parsed, goals)]
        return dict.fromkeys(map(self._personal, sensed))

    def prose(self, goals: Iterable[str]) -> Iterator[Line]:
        yield line(self._title(self.room).capitalize(), "title")
        yield from (self.portrait(it) for it in self.things if it not in (self.room, PLAYER))
        ways = (
            f"{way.direction} ({self._title(way.door)})" if way.door else way.direction
            for way in self.ways
        )
        yield Line((("plain", "Exits: "), ("exit", ", ".join(ways) or "none")))
        wanted = [
            f"{self._title(args[0])} {self._phrase(name, args[1:])}"
            for name, args in map(_parsed, goals)
        ]
        if wanted:
            yield line(f"Goals: {', '.join(wanted)}.", "hint")

    def portrait(self, thing: str) -> Line:
        states = [
            self._phrase(name, args[1:])
            for name, args in self._parsed
            if args[:1] == (thing,) and name != "at" and {*args} <= {*self.things, INVENTORY}
        ]
        about = f": {', '.join(states)}" if states else ""
        return Line((("thing", self._title(thing)), ("plain", about)))

    def _is_in_view(self, thing: str) -> bool:
        for _ in self._holders:  # bounded, since a file could put a box inside itself
            holder = self._holders.get(thing)
            if holder in (self.room, INVENTORY):
                return True
            is_shut = f"closed {holder}" in self._facts or f"locked {holder}" in self._facts
            if not holder or (is_shut and f"in {thing} {holder}" in self._facts):
                break
            thing = holder
        return False

    def _is_gone(self, thing: str) -> bool:
        return thing not in self._holders and "o" in self._plan.things[thing].types

    def _personal(self, sensation: Sensation) -> Sensation:
        name, args = sensation
        if PLAYER not in args:
            return sensation
        return name, tuple(self._player if word == PLAYER else word for word in args)

    def _phrase(self, name: str, args: Iterable[str]) -> str:
        words = " ".join((name.replace("_", " "), *map(self._title, args)))
        return "carried" if words == f"in {INVENTORY}" else words

    def _title(self, word: str) -> str:
        return "you" if word == PLAYER else self._plan.things[word].title or word


def can_be_sensed(plan: TextWorldPlan, fact: str) -> bool:
    args = _parsed(fact)[1]
    are_named = all(plan.things[word].title or word in _constants(args) for word in args)
    return are_named and sum(word in plan.ways for word in args) < 2


@lru_cache(maxsize=1024)
def _constants(words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word for word in words if word[0].isupper())


@lru_cache(maxsize=65536)
def _parsed(fact: str) -> Sensation:
    name, *args = fact.split()
    return name, tuple(args)
