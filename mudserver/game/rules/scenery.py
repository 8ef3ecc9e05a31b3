"""The prose of what is there. It says only what the reader senses.

A world has rooms if its players sense `location SELF ROOM`. In any other, sensations are listed.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from mudserver.common.errors import printable
from mudserver.game import chart
from mudserver.game.commands import either
from mudserver.game.prose import Line, Style, line, listing, paragraphs
from mudserver.game.rules.book import GOAL, Book
from mudserver.game.rules.naming import Names
from mudserver.game.rules.narration import filled
from mudserver.game.rules.sight import Player, subject_of
from mudserver.percepts import Percept
from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.numbers import number
from mudserver.rules.rule import is_variable

LOCATION, EXIT, WAY, CARRYING, POINTS = "location", "exit", "way", "carrying", "points"


def sensed(player: Player, name: str, *first: str) -> list[str]:
    """Return the last word of each open sensation that has just these before it."""
    return [it[-1] for its, it in player.senses.open if its == name and it[:-1] == first and it]


def room_of(player: Player) -> str | None:
    return next(iter(sensed(player, LOCATION, player.id)), None)


def exits_of(player: Player) -> list[str]:
    compass = [*chart.OPPOSITE]
    return sorted(sensed(player, EXIT), key=lambda it: [*compass, it].index(it))


def meters(player: Player) -> list[str]:
    """Return the player's numbers, such as `coins 5`."""
    numbered = sorted((name, *it) for name, it in player.senses.open if len(it) == 2)
    return [
        f"{name} {n}" for name, who, n in numbered if who == player.id and number(n) is not None
    ]


def prose(text: str, style: Style = "plain") -> list[Line]:
    return [line(paragraph, style) for paragraph in paragraphs(text)]


class Scenery:
    def __init__(self, book: Book, names: Names, reader: Player) -> None:
        self._book, self._names, self._reader = book, names, reader

    def look(self) -> Iterator[Line]:
        reader, names = self._reader, self._names
        if (room := room_of(reader)) is None:
            yield from self.states(reader.senses.open)
            yield from self._listed(reader.senses.open)
            return
        yield from self.examine(room, "title", [])
        yield from self.states(reader.senses.open)
        here = [it[0] for name, it in reader.senses.open if name == LOCATION and it[1:] == (room,)]
        if things := [thing for thing in here if not names.is_player(thing)]:
            yield Line((("plain", "You see "), ("thing", self._several(things)), ("plain", ".")))
        if others := [names.title(it) for it in here if names.is_player(it) and it != reader.id]:
            yield line(f"{either(others, 'and')} {'are' if others[1:] else 'is'} here.", "good")
        exits = printable(", ".join(exits_of(reader))) or "none"
        yield Line((("plain", "Exits: "), ("exit", exits)))

    def examine(
        self, thing: str, style: Style = "thing", facts: Sequence[Fact] | None = None
    ) -> Iterator[Line]:
        title, entry = printable(self._names.title(thing)), self._names.entry(thing)
        yield line(title[:1].upper() + title[1:], style)
        yield from prose(entry.description if entry else "")
        if facts is None:
            facts = [it for it in self._reader.senses.open if subject_of(it) == thing]
            yield from self.states(facts)
            yield from () if entry else self._listed(facts)

    def map(self) -> list[Line]:
        visited, here = self._reader.visited, room_of(self._reader)
        return (
            chart.nearby(
                here,
                lambda room: visited.get(room, {}),
                lambda room: room if room in visited else "?",
                lambda room: (),
            )
            if here and visited.get(here)
            else []
        )

    def inventory(self) -> Line:
        things = sensed(self._reader, CARRYING, self._reader.id)
        return line(f"You carry {self._several(things) if things else 'nothing'}.")

    def goals(self) -> Iterator[Line]:
        goals = [it for name, it in self._reader.senses.open if name == GOAL and it]
        for goal in goals:
            is_met = (goal[0], goal[1:]) in self._reader.senses.open
            text = self._state((GOAL, goal)) or printable(" ".join(goal))
            yield line(f"Goal: {text}{' (done)' * is_met}", "hint")

    def states(self, facts: Iterable[Fact]) -> Iterator[Line]:
        texts = (self._state(fact) for fact in facts if fact[0] != GOAL)
        return (line(text, "hint") for text in dict.fromkeys(texts) if text)

    def news(self, changes: Sequence[Percept]) -> Iterator[Line]:
        """Tell of changes that no rule has told of."""
        ended, begun = ([(it.name, it.args) for it in changes if it.kind == kind] for kind in "-+")
        yield from self.states(begun)
        if (room := room_of(self._reader)) is None:
            for heading, facts in ("No longer", ended), ("Now", begun):
                if plain := [_words(it) for it in facts if not self._state(it)]:
                    yield line(f"{heading}: {', '.join(plain)}.", "hint")
        for facts, name_of, state in (
            (ended, self._names.the, "gone"),
            (begun, self._names.a, "here"),
        ):
            for thing in (it[0] for name, it in facts if name == LOCATION and it[1:] == (room,)):
                if state == "here" or not self._reader.sees(thing):
                    title = printable(name_of(thing))
                    yield line(f"{title[:1].upper()}{title[1:]} is {state}.")

    def _state(self, fact: Fact) -> str:
        """Return the builder's description of a fact, if it has one."""
        for (name, *pattern), text in self._book.descriptions.items():
            words = {SELF: self._reader.id}
            if (name, len(pattern)) == (fact[0], len(fact[1])) and all(
                (words.setdefault(wanted, word) if is_variable(wanted) else wanted) == word
                for wanted, word in zip(pattern, fact[1], strict=True)
            ):
                return filled(" ".join(text.split()), words, self._reader, self._names)
        return ""

    def _listed(self, facts: Iterable[Fact]) -> list[Line]:
        return listing(
            (it for it in facts if it[0] != GOAL and not self._state(it)), self._reader.id
        )

    def _several(self, things: list[str]) -> str:
        counts = Counter(map(self._names.a, things))
        return printable(
            either((f"{it} ({n})" if n > 1 else it for it, n in counts.items()), "and")
        )


def _words(fact: Fact) -> str:
    return printable(" ".join((fact[0], *fact[1])))
