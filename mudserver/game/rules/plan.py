"""The world file of the game `rules`."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from msgspec import field

from mudserver.game import chart
from mudserver.game.rules.book import Book
from mudserver.game.rules.checks import mistakes_in
from mudserver.game.rules.operators import LOSE, WIN
from mudserver.game.rules.scenery import WAY
from mudserver.game.rules.source import Source
from mudserver.game.rules.tables import Command, Part, Setting, Thing
from mudserver.game.world import Mistake, Plan


class RulesPlan(Plan, frozen=True, kw_only=True, omit_defaults=True, dict=True):
    title: str = ""
    welcome: str = ""
    goals: str = ""
    include: tuple[Part, ...] = ()  # a file names them, and the catalog reads them
    # As in a Part:
    facts: str = ""
    rules: str = ""
    senses: str = ""
    hidden: tuple[str, ...] = ()
    things: dict[str, Thing] = field(default_factory=dict)
    usages: dict[str, Command] = field(default_factory=dict, name="commands")
    descriptions: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Setting] = field(default_factory=dict)

    @cached_property
    def source(self) -> Source:
        own = Part(**{name: getattr(self, name) for name in Part.__struct_fields__})
        return Source([*self.include, own], self.goals)

    @cached_property
    def book(self) -> Book:
        return Book(self.source)

    @property
    def endless(self) -> bool:
        return not self.book.events & {WIN, LOSE}

    def mistakes(self) -> Iterable[Mistake]:
        return mistakes_in(self.source)

    def draw(self) -> list[str]:
        exits: dict[str, dict[str, str]] = {}
        for room, way, beyond in (
            it for name, it in self.book.facts if (name, len(it)) == (WAY, 3)
        ):
            exits.setdefault(room, {})[way] = beyond
            exits.setdefault(beyond, {})
        for room, ways in exits.items():
            for way, beyond in [it for it in ways.items() if it[0] in chart.OPPOSITE]:
                if ("oneway", room, way) not in self.source.facts:
                    exits[beyond].setdefault(chart.OPPOSITE[way], room)
        charted = {
            room: {way: ways[way] for way in ways if way in chart.OPPOSITE}
            for room, ways in exits.items()
        }
        return chart.atlas(charted, defaultdict(dict), next(iter(exits))) if exits else []
