"""A TextWorld game with its rules grounded. A fact is one string of words: `in knife I`."""

from collections.abc import Iterable
from functools import cached_property

from mudserver.game.world import Mistake, Plan, Table
from mudserver.percepts import without_serial

PLAYER, INVENTORY = "P", "I"
DIRECTIONS = ("north", "east", "south", "west")

Facts = tuple[str, ...]


class Action(Table, frozen=True, gc=False):
    """It uses up what it `needs`, and leaves what it `gives`."""

    command: str  # the line that asks for it: `take knife table`
    typed: str  # in TextWorld's words: `take knife from table`
    needs: Facts
    gives: Facts
    reversible: bool


class Template(Table, frozen=True):
    form: str  # for the header's `usage`: `take o c`
    wording: str  # for people: `take OBJECT from CONTAINER`
    acts: bool


class Thing(Table, frozen=True):
    title: str
    types: tuple[str, ...]  # its own, and then its ancestors
    description: str


class Way(Table, frozen=True):
    direction: str
    beyond: str
    door: str | None


class Quest(Table, frozen=True):
    wins: tuple[Facts, ...]  # any one of these conjunctions completes it
    fails: tuple[Facts, ...]
    reward: int
    optional: bool
    repeatable: bool


class TextWorldPlan(Plan, frozen=True, kw_only=True, dict=True):
    objective: str = ""
    things: dict[str, Thing] = {}  # noqa: RUF012 (msgspec copies it)
    ways: dict[str, tuple[Way, ...]] = {}  # noqa: RUF012 (out of each room)
    facts: Facts = ()
    actions: tuple[Action, ...] = ()
    templates: tuple[Template, ...] = ()
    quests: tuple[Quest, ...] = ()
    story: bytes = b""  # the Z-code, if there is any

    @cached_property
    def by_command(self) -> dict[str, list[Action]]:
        """Each command's actions, in the order in which TextWorld prefers them."""
        actions: Iterable[Action] = self.actions
        if self.story:
            actions = sorted(actions, key=lambda action: -len(action.needs))
        grouped: dict[str, list[Action]] = {}
        for action in actions:
            grouped.setdefault(action.command, []).append(action)
        return grouped

    def commands(self) -> list[str]:
        lines = (*self.by_command, "wait")
        return [" ".join(map(without_serial, line.split())) for line in lines]

    def mistakes(self) -> Iterable[Mistake]:
        """Only a world file is proofread, and none may carry Z-code, which is a program."""
        yield Mistake(("game",), "give a TextWorld game's own .json or .z8 as the world")
