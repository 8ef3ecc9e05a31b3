"""What things are called in prose, and what a person's words for them mean."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import combinations, islice, pairwise, product

from mudserver.game.rules.book import GOAL, Book
from mudserver.game.rules.sight import Player
from mudserver.game.rules.tables import Thing
from mudserver.percepts import without_serial
from mudserver.rules.facts import Arguments
from mudserver.rules.numbers import number

FILLERS = frozenset("the a an my some to at with on onto in into from for of up and".split())  # noqa: SIM905
MAX_WORDS, MAX_READINGS = 16, 200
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

    def spellings(self, word: str) -> list[str]:
        entry = self.entry(word)
        called = " ".join((self.title(word), *(entry.aliases if entry else ())))
        return [word.lower(), without_serial(word).lower(), *typed_words(called)]

    def nameable(self, player: Player) -> list[str]:
        """Return the words that a player could mean: what is in view first."""
        sensed = (it for name, words in player.senses.open if name != GOAL for it in words)
        others = (
            it
            for it in (*sensed, *self._book.constants)
            if player.sees(it) or it not in self._things
        )
        return [*dict.fromkeys([*filter(None, player.view or ()), *others])]

    def meanings(self, phrase: Sequence[str], among: Sequence[str]) -> list[str]:
        """Return what some words name: by whole words if they can, and else by beginnings."""
        if len(phrase) == 1 and number(phrase[0]) is not None:
            return [*phrase]
        spelled = [(word, self.spellings(word)) for word in among]
        for fits in str.__eq__, str.startswith:
            found = [
                word
                for word, spellings in spelled
                if all(any(fits(known, it) for known in spellings) for it in phrase)
            ]
            if found:
                return found
        return []

    def readings(self, words: Sequence[str], count: int, among: Sequence[str]) -> list[Arguments]:
        """Return the ways to take typed words as so many arguments, in their order."""
        for kept in [it for it in words if it not in FILLERS], words:
            if found := [*islice(self._split(kept, count, among), MAX_READINGS)]:
                return found
        return []

    def _split(self, words: Sequence[str], count: int, among: Sequence[str]) -> Iterator[Arguments]:
        if not (count and words):
            yield from [()] * (not count and not words)
            return
        known: dict[tuple[int, int], list[str]] = {}
        for cuts in combinations(range(1, len(words)), count - 1):
            spans = [*pairwise([0, *cuts, len(words)])]
            for start, stop in (span for span in spans if span not in known):
                known[start, stop] = self.meanings(words[start:stop], among)
            yield from product(*map(known.__getitem__, spans))


def typed_words(text: str) -> list[str]:
    """
    >>> typed_words("The Cat's bun, 2.5.")
    ['the', "cat's", 'bun', '2.5']
    """
    return [*filter(None, (word.strip('.,;:!?"') for word in text.lower().split()))][:MAX_WORDS]
