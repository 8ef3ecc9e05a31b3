"""What each player senses. A fact is sensed while its subject, the first argument, is in view."""

from dataclasses import dataclass, field

import msgspec

from mudserver.game.rules.book import GOAL, Book
from mudserver.game.senses import Sensations, Senses
from mudserver.percepts import Percept
from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact, Facts, discard

EVERYONE = ""  # the subject of what has none

View = dict[str, None] | None  # the words that are in view; None where all are


class Record(msgspec.Struct):
    """What lasts from game to game, and for a registered character from visit to visit."""

    games: int = 0
    wins: int = 0
    points: int = 0


@dataclass(slots=True, eq=False)
class Player:
    id: str
    name: str
    reads: bool
    record: Record
    senses: Senses = field(default_factory=Senses)
    view: View = field(default_factory=dict)
    visited: dict[str, dict[str, str]] = field(default_factory=dict)  # rooms, with their ways out
    is_in: bool = False  # the present game

    def sees(self, word: str) -> bool:
        return self.view is None or word in self.view


def subject_of(fact: Fact) -> str:
    """A goal may name what is out of view."""
    return fact[1][0] if fact[1] and fact[0] != GOAL else EVERYONE


def made_personal(fact: Fact, player: str) -> Fact:
    return fact[0], tuple(player if word == SELF else word for word in fact[1])


class Sight:
    def __init__(self) -> None:
        self.about: dict[str, Sensations] = {}  # the facts that can be sensed, by their subjects

    def take(self, book: Book, changes: dict[Fact, bool]) -> list[tuple[str, Fact, bool]]:
        """Note changes, and return those that can be sensed, each with its subject."""
        shown = [
            (subject_of(it), it, holds) for it, holds in changes.items() if it[0] not in book.hidden
        ]
        for subject, fact, holds in shown:
            if holds:
                self.about.setdefault(subject, {})[fact] = None
            else:
                discard(self.about, subject, fact)
        return shown

    def survey(self, book: Book, facts: Facts, player: Player, t: float) -> list[Percept]:
        """Work out a player's view afresh, and return the changes in what it senses."""
        about, me, now = self.about, (player.id,), Sensations()
        player.view = None
        if book.sees:
            view = player.view = {EVERYONE: None, player.id: None}
            for find in book.sees:
                for words in find(facts, me):
                    for word in words:
                        view[word] = None
        for subject in player.view or about:
            if subject in about:
                now.update(about[subject])
        for name, find in book.derived:
            for arguments in find(facts, me):
                now[name, arguments] = None
        for goal in book.goals:
            now[made_personal(goal, player.id)] = None
        return player.senses.update(now, t)


def glimpse(player: Player, shown: list[tuple[str, Fact, bool]], t: float) -> list[Percept]:
    """Return the changes that a player senses, where its view has stayed as it was."""
    view, is_open, ended, begun = player.view, player.senses.open, [], []
    for subject, fact, holds in shown:
        if view is None or subject in view:
            if holds:
                is_open[fact] = None
                begun.append(Percept(t, "+", *fact))
            else:
                del is_open[fact]
                ended.append(Percept(t, "-", *fact))
    return ended + begun
