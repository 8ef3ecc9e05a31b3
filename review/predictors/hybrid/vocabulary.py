"""Percepts to words, and back. Words are numbered as they first come, and only ever compared."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from mudserver.common.errors import UserError
from mudserver.percepts import Kind, Percept
from review.core.kernel import grown
from review.core.stream import timeless
from review.predictors.hybrid.state import (
    FIRST_WORD,
    MAX_WORDS,
    NEW,
    NOBODY,
    PHASES,
    SYMBOL,
    WORD,
)
from review.predictors.hybrid.tallies import MAX_VOCABULARY


class Head(NamedTuple):
    kind: Kind
    name: str
    arity: int


class Whole(NamedTuple):
    """The only word of a symbol that is not spelled."""

    symbol: Hashable


class Sizes(NamedTuple):
    words: int
    heads: int
    sensations: int


class Vocabulary:
    def __init__(self) -> None:
        self.symbols = np.zeros(1, SYMBOL)
        self.words = np.zeros(FIRST_WORD, WORD)
        self._words: list[Any] = [None] * FIRST_WORD
        self._word_ids: dict[Hashable, int] = {}
        self._sensations: dict[Hashable, int] = {}  # the first symbol to open or close each
        self._head_count = 0

    @property
    def sizes(self) -> Sizes:
        return Sizes(len(self._words), self._head_count, len(self._sensations))

    def add(self, symbol: int, percept: Hashable) -> None:
        spelled, sensation = _spelled(percept), NOBODY
        head = spelled[0]
        if isinstance(head, Head) and head.kind in "+-":
            sensation = self._sensations.setdefault((head.name, *spelled[1:]), symbol)
        self._store(symbol, [self._word(word) for word in spelled], sensation)

    def pencil_in(self, symbol: int, percept: Hashable) -> None:
        """Spell a percept up to its first unknown word, adding none."""
        words = [self._word_ids.get(word, NEW) for word in _spelled(percept)]
        length = words.index(NEW) + 1 if NEW in words else len(words)
        self._store(symbol, words[:length], NOBODY)

    def shrink(self, sizes: Sizes) -> None:
        """Forget all that has been added since it had these sizes."""
        if len(self._words) > sizes.words:
            self.words[sizes.words : len(self._words)].view(np.uint8).fill(0)
        while len(self._words) > sizes.words:
            del self._word_ids[self._words.pop()]
        while len(self._sensations) > sizes.sensations:
            self._sensations.popitem()
        self._head_count = sizes.heads

    def __contains__(self, word: Hashable) -> bool:
        return word in self._word_ids

    def percept(self, words: Sequence[int], fresh: Callable[[int], str] = str) -> Hashable:
        """Return what some words spell. `fresh` names those below 0, which were imagined."""
        head = self._words[words[0]]
        if isinstance(head, Whole):
            return head.symbol
        args = [
            self._words[word] if word >= 0 else fresh(word) for word in words[1 : 1 + head.arity]
        ]
        return Percept(0.0, head.kind, head.name, tuple(args))

    def shown(self, index: int) -> str:
        if index < FIRST_WORD:
            return "<a new word>" if index == NEW else "<some other word>"
        word = self._words[index]
        if isinstance(word, Head):
            return f"{word.kind} {word.name}"
        return str(word.symbol if isinstance(word, Whole) else word)

    def _store(self, symbol: int, words: list[int], sensation: int) -> None:
        self.symbols = grown(self.symbols, symbol + 1)
        padded = words + [0] * (MAX_WORDS - len(words))
        self.symbols[symbol] = (padded, len(words), sensation, 0, 0)

    def _word(self, word: Hashable) -> int:
        index = self._word_ids.get(word)
        if index is not None:
            return index
        index = len(self._words)
        if index >= MAX_VOCABULARY:
            raise UserError(f"hybrid takes at most {MAX_VOCABULARY:,} distinct words")
        self._word_ids[word] = index
        self._words.append(word)
        self.words = grown(self.words, index + 1)
        if isinstance(word, Head | Whole):
            self._describe_head(index, word if isinstance(word, Head) else Head("E", "", 0))
        return index

    def _describe_head(self, index: int, head: Head) -> None:
        weight_offset, opposite = FIRST_WORD + self._head_count, 0
        self._head_count += 1
        if head.kind in "+-":
            opposite = self._word(head._replace(kind="+" if head.kind == "-" else "-"))
        entry = self.words[index]
        entry["length"], entry["phase"] = 1 + head.arity, PHASES.index(head.kind)
        entry["opposite"], entry["weight_offset"] = opposite, weight_offset


def _spelled(percept: Hashable) -> list[Hashable]:
    if not isinstance(percept, Percept):
        return [Whole(percept)]
    if len(percept.args) >= MAX_WORDS:
        return [Whole(timeless(percept))]
    return [Head(percept.kind, percept.name, len(percept.args)), *percept.args]
