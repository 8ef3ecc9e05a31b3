"""What things are called, in prose and by a person who types."""

import re
from collections.abc import Container, Iterable, Mapping

from mudserver.game.lexicon import Lexicon
from mudserver.game.rules.book import GOAL, Book
from mudserver.game.rules.sight import Player
from mudserver.game.rules.tables import Thing
from mudserver.percepts import without_serial

UNCOUNTED = "some "  # begins the title of what takes no article of its own


class Names:
    def __init__(self, book: Book, players: Mapping[str, Player], things: Container[str]) -> None:
        self._book, self._players, self._things = book, players, things

    def is_player(self, word: str) -> bool:
        return word in self._players

    def entry(self, word: str) -> Thing | None:
        """Return a thing's own entry, or else that of its kind."""
        things, kind = self._book.things, without_serial(word)
        return (
            things.get(word) or things.get(kind) or (Thing() if kind in self._book.kinds else None)
        )

    def title(self, word: str) -> str:
        if word in self._players:
            return self._players[word].name
        if (entry := self.entry(word)) is None:
            return word
        return entry.title or (word if word in self._book.things else without_serial(word)).replace(
            "_", " "
        )

    def the(self, word: str) -> str:
        title = self.title(word)
        if not self._takes_article(word):
            return re.sub("^The ", "the ", title)
        return f"the {title.removeprefix(UNCOUNTED)}"

    def a(self, word: str) -> str:
        title = self.title(word)
        if not self._takes_article(word):
            return self.the(word)
        if title.startswith(UNCOUNTED):
            return title
        return f"{'an' if title[0] in 'aeiou' else 'a'} {title}"

    def _takes_article(self, word: str) -> bool:
        return self.entry(word) is not None and not self.title(word)[0].isupper()

    def nameable(self, player: Player) -> list[str]:
        """Return the words that a player could mean: what is in view first."""
        sensed = (it for name, words in player.senses.open if name != GOAL for it in words)
        others = (
            it
            for it in (*sensed, *self._book.constants)
            if player.sees(it) or it not in self._things
        )
        return [*dict.fromkeys([*filter(None, player.view or ()), *others])]

    def lexicon(self, player: Player, numbers: Iterable[str] = ()) -> Lexicon:
        things = (*self.nameable(player), *numbers)
        return Lexicon({thing: self._called(thing) for thing in things})

    def _called(self, word: str) -> tuple[str, ...]:
        aliases = entry.aliases if (entry := self.entry(word)) else ()
        return word, without_serial(word), self.title(word), *aliases
