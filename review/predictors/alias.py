"""A model knows every player by the name of its first, so what one teaches holds for the next."""

import re
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mudserver.percepts import Header, Percept
from review.core.stream import Stream


class Alias(NamedTuple):
    """Exchanges two names, so the same call translates into a model's words and out of them.

    >>> print(Alias("spock86", "ann86").swapped(Percept(0, "E", "hit", ("ann86", "spock86"))))
    E hit spock86 ann86
    """

    first: str | None = None  # the first player that a header named
    player: str | None = None  # and the latest

    def under(self, header: Header) -> "Alias":
        return Alias(self.first or header.player, header.player) if header.player else self

    def word(self, word: Any) -> Any:
        return self.first if word == self.player else self.player if word == self.first else word

    def swapped(self, symbol: Hashable) -> Hashable:
        if self.first == self.player or not isinstance(symbol, Percept):
            return symbol
        return Percept(symbol.t, symbol.kind, symbol.name, tuple(map(self.word, symbol.args)))

    def swapped_text(self, told: Any) -> Any:
        """Exchange the names throughout an explanation, whose percepts are text."""
        if self.first == self.player:
            return told
        match told:
            case str():
                names = "|".join(re.escape(name or "") for name in self)
                return re.sub(rf"(?<!\S)(?:{names})(?!\S)", lambda it: self.word(it[0]), told)
            case list() | tuple():
                return [*map(self.swapped_text, told)]
            case dict():
                return {self.swapped_text(key): self.swapped_text(it) for key, it in told.items()}
        return told


def aliases_in(stream: Stream, alias: Alias) -> tuple[list[Alias], NDArray[np.int32]]:
    """Return the aliases that follow this one through a stream, and which holds at each step."""
    numbers = {alias: 0}
    by_episode = [0]
    for header in stream.steps["symbol"][stream.begins].tolist():
        alias = alias.under(stream.headers[header])
        by_episode.append(numbers.setdefault(alias, len(numbers)))
    lengths = np.diff(stream.begins, prepend=0, append=len(stream.steps))
    return list(numbers), np.repeat(np.array(by_episode, np.int32), lengths)


def any_swaps(aliases: Sequence[Alias]) -> bool:
    return any(alias.first != alias.player for alias in aliases)


def swapped_rows(
    rows: list[Any], aliases: Sequence[Alias], numbers: NDArray[np.int32]
) -> list[Any]:
    """Exchange the names in each row of a trace's column, by the alias with that row's number."""
    if not any_swaps(aliases):
        return rows
    return [aliases[n].swapped_text(row) for n, row in zip(numbers.tolist(), rows, strict=True)]
