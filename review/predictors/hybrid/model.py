"""The hybrid as a Predictor: it turns percepts into words for the kernel, and back."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mudserver.common.errors import UserError
from mudserver.percepts import Kind, Percept
from review.core.kernel import grown
from review.core.stream import PERCEPT, Steps, timeless
from review.predictors.base import SCORE, Outcomes, Predictor
from review.predictors.contexts import Tree
from review.predictors.hybrid import features, tallies
from review.predictors.hybrid.memory import (
    BACKOFFS,
    FIRST_WORD,
    MAX_FOUND,
    MAX_WORDS,
    MIND,
    NEW,
    NOBODY,
    SEARCH,
    SYMBOL,
    WORD,
    Memory,
)
from review.predictors.hybrid.replay import EXPLAIN, replay

MAX_VOCABULARY = 1 << 24  # a tally packs a word into 24 bits
MAX_CONTEXT_NODES = 4_000_000  # past these, only new words and percepts add to the tree
MAX_DRIVERS = 3
PHASES = "AE-+"
GROUP_NAMES = tallies.NAMES + features.NAMES


class Head(NamedTuple):
    kind: Kind
    name: str
    arity: int


class Whole(NamedTuple):
    """The only word of a symbol that is not spelled."""

    symbol: Hashable


@dataclass(eq=False)
class Hybrid(Predictor):
    """Predicts from recent percepts, open sensations, the roles of things and remembered scenes.

    >>> model = Hybrid()
    >>> for serial in range(20):
    ...     for kind in "+-":
    ...         model.learn(Percept(serial, kind, "goblin", (f"goblin{serial}",)))
    >>> model.learn(Percept(20, "+", "goblin", ("goblin20",)))
    >>> print(*model.predict(top=1))
    - goblin goblin20
    """

    heeds_sensations = True
    smoothed = True
    searches = True
    notes = ("escape_bits is an upper bound",)

    def _start(self) -> None:
        self._words: list[Any] = [None] * FIRST_WORD
        self._word_ids: dict[Hashable, int] = {}
        self._sensations: dict[Hashable, int] = {}
        self._heads: list[int] = []
        self._search = np.zeros(1, SEARCH)
        mind = np.zeros(1, MIND)
        mind["node_limit"] = MAX_CONTEXT_NODES
        self._memory = Memory(mind, np.zeros(1, SYMBOL), np.zeros(FIRST_WORD, WORD), Tree.empty())

    @property
    def states(self) -> int:
        return int(self._memory.mind["tallies_used"][0])

    def predict(self, top: int | None = None) -> dict[Hashable, float]:
        """Return the likeliest percepts, at most 256. They may never have been seen."""
        wanted = MAX_FOUND if top is None else max(0, min(top, MAX_FOUND))
        replay(self._memory, self._search, self._step[:0], self._outcome, 0, wanted)
        found = self._search["found"][0, :wanted]
        rows = zip(found["words"].tolist(), found["probability"].tolist(), strict=True)
        return {self._percept(words): chance for words, chance in rows if chance}

    def probability(self, percept: Hashable) -> float:
        self._ask(percept, SCORE)
        return float(self._outcome["probability"][0, 0])

    def explain(self, percept: Hashable) -> dict[str, Any]:
        """For each word, name the favourite and the groups of features that most raised it."""
        length = self._ask(percept, SCORE | EXPLAIN)
        choices = self._memory.mind["choices"][0, :length]
        columns = (choices[name].tolist() for name in ("favourite", "mass", "slopes"))
        drivers = []
        for word, chance, slopes in zip(*columns, strict=True):
            pushes = sorted(zip(slopes, GROUP_NAMES, strict=True), reverse=True)
            because = {name: round(push, 2) for push, name in pushes[:MAX_DRIVERS] if push > 0.005}
            drivers.append({"favourite": self._show(word), "chance": chance, "because": because})
        recent = self._memory.mind["recent"][0, ::-1].tolist()
        context = [str(self.alphabet[symbol]) for symbol in recent if symbol != NOBODY]
        return {"context": context, "drivers": drivers}

    def _ask(self, percept: Hashable, mode: int) -> int:
        """Make a percept's choices, up to its first unknown word, and return how many they are."""
        words = [self._word_ids.get(word, NEW) for word in _spelled(percept)]
        length = words.index(NEW) + 1 if NEW in words else len(words)
        # It takes a spare row, since interning it would renumber what comes later.
        self._store(len(self.alphabet), words[:length], NOBODY)
        self._one_step(PERCEPT, len(self.alphabet), mode)
        return length

    def _show(self, index: int) -> str:
        if index < FIRST_WORD:
            return "<a new word>" if index == NEW else "<some other word>"
        word = self._words[index]
        if isinstance(word, Head):
            return f"{word.kind} {word.name}"
        return str(word.symbol if isinstance(word, Whole) else word)

    def _describe(self, symbol: int, percept: Hashable) -> None:
        spelled, sensation = _spelled(percept), NOBODY
        head = spelled[0]
        if isinstance(head, Head) and head.kind in "+-":
            sensation = self._sensations.setdefault((head.name, *spelled[1:]), symbol)
        self._store(symbol, [self._word(word) for word in spelled], sensation)

    def _store(self, symbol: int, words: list[int], sensation: int) -> None:
        if symbol >= len(self._memory.symbols):
            self._memory = self._memory._replace(symbols=grown(self._memory.symbols, symbol + 1))
        padded = words + [0] * (MAX_WORDS - len(words))
        self._memory.symbols[symbol] = (padded, len(words), sensation, 0, 0, 0)

    def _word(self, word: Hashable) -> int:
        index = self._word_ids.get(word)
        if index is not None:
            return index
        index = len(self._words)
        if index >= MAX_VOCABULARY:
            raise UserError(f"hybrid takes at most {MAX_VOCABULARY:,} distinct words")
        self._word_ids[word] = index
        self._words.append(word)
        if index >= len(self._memory.words):
            self._memory = self._memory._replace(words=grown(self._memory.words, index + 1))
        if isinstance(word, Head | Whole):
            self._describe_head(index, word if isinstance(word, Head) else Head("E", "", 0))
        return index

    def _describe_head(self, index: int, head: Head) -> None:
        lane, opposite = FIRST_WORD + len(self._heads), 0
        self._heads.append(index)
        if head.kind in "+-":
            opposite = self._word(head._replace(kind="+" if head.kind == "-" else "-"))
        entry = self._memory.words[index]
        entry["length"], entry["phase"] = 1 + head.arity, PHASES.index(head.kind)
        entry["opposite"], entry["lane"] = opposite, lane

    def _percept(self, words: list[int]) -> Hashable:
        head = self._words[words[0]]
        if isinstance(head, Whole):
            return head.symbol
        args = [self._words[word] for word in words[1 : 1 + head.arity]]
        return Percept(0.0, head.kind, head.name, tuple(args))

    def _reserve(self, steps: int) -> None:
        nodes_a_step = 2 * (BACKOFFS + 3 * (MAX_WORDS - 1))  # a context and a follower a level
        self._memory = self._memory._replace(tree=self._memory.tree.with_room(steps * nodes_a_step))

    def _run(self, steps: Steps, outcomes: Outcomes, mode: int) -> None:
        replay(self._memory, self._search, steps, outcomes, mode, 0)


def _spelled(percept: Hashable) -> list[Hashable]:
    if not isinstance(percept, Percept):
        return [Whole(percept)]
    if len(percept.args) >= MAX_WORDS:
        return [Whole(timeless(percept))]
    return [Head(percept.kind, percept.name, len(percept.args)), *percept.args]
