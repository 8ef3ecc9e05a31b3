"""Context tree weighting over an open alphabet."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np

from mudserver.common.errors import UserError
from review.core.kernel import Array, Record, grown, helper, kernel, wide
from review.core.stream import BEGIN, PERCEPT, Steps
from review.predictors.base import LEARN, MOVE, RANK, SCORE, Order, Outcomes, Predictor
from review.predictors.baselines.decisions import (
    ENDLESS,
    FIRST_RANGE,
    FORK,
    FRAME,
    LONGEST,
    TALLY,
    Decisions,
    chance_of,
    learn,
    new_fork,
    search,
    split,
    unseen_chance,
)
from review.predictors.baselines.history import forget, push
from review.predictors.baselines.shortlist import likeliest_first, shortlist
from review.predictors.contexts import MAX_NODES, NONE, ROOT, Tree, find, follow
from review.predictors.fields import Fields, check_within, columns, fill, gathered
from review.predictors.recent import START

BITS = 8  # of a binary context, for each step of `order`
OPENING, UNSPELLED = -2, -3  # in the history: an episode's start; a symbol that has no bits yet
CHUNK = 128  # steps to make room for at once: the worst case is far above the usual one
Small = Annotated[float, msgspec.Meta(ge=1e-6, le=1, description="a number from 0.000001 to 1")]
Memory = Annotated[int, msgspec.Meta(ge=2, le=10**6, description="a whole number from 2 to 10^6")]


class Past(NamedTuple):
    history: Array  # symbols or bits, latest first, then OPENING, then NONE
    ranks: Array  # by symbol: one more than its rank, or 0 until it is learned
    binary: bool


def _drop_spare_room(old: Fields) -> Fields:
    new = {key.removeprefix("decisions."): value for key, value in old.items()}
    forks = {
        key: new[key][: new["tally.forks"].item() + 1] for key in new if key.startswith("forks.")
    }
    return new | forks | {"symbols": new["symbols"][: new["tally.learned"].item()]}


@dataclass(eq=False)
class Ctw(Predictor):
    """Mixes every tree of contexts up to `order`, by how well each has predicted.

    Each symbol is a series of binary decisions with a weighted tree of its own. With
    `contexts=binary` the trees branch on earlier decisions, 8 for each step of `order`, and not on
    whole symbols. `alpha` is added to each count, and counts are halved on reaching `memory`.
    At each step a weight goes back by `switch` towards even, so that none is lost for good.

    Willems, Shtarkov and Tjalkens (1995), The Context-Tree Weighting Method; decomposed as in
    Volf (2002), Weighting Techniques in Data Compression.

    >>> model = Ctw(order=2)
    >>> for letter in "xxyz" * 9:
    ...     model.learn(letter)
    >>> {letter: round(chance, 1) for letter, chance in model.predict(top=1).items()}
    {'x': 0.9}
    """

    order: Order = 8
    contexts: Literal["decomposed", "binary"] = "decomposed"
    alpha: Small = 1 / 16
    switch: Small = 0.003
    memory: Memory = 64

    smoothed = True
    upgrades = (_drop_spare_room,)

    def _start(self) -> None:
        self.tree = Tree.empty()  # of contexts, latest first; a node's `spare` is its first fork
        depth = self.order * (BITS if self.contexts == "binary" else 1)
        self._history = np.zeros(depth, np.int64)
        self._ranks = np.zeros(0, np.int32)
        self._first = shortlist(1)
        self.decisions = Decisions(
            forks=np.zeros(1, FORK),
            symbols=np.zeros(0, np.int32),
            peaks=np.zeros(0),
            roots=np.zeros(depth + 1, np.int64),
            frames=np.zeros(LONGEST + 2, FRAME),
            cursors=np.zeros((LONGEST + 2, depth + 1), np.int64),
            tally=np.array([(0, 0, 1, 0, self.alpha, self.switch, self.memory)], TALLY),
        )

    @property
    def states(self) -> int:
        return self.tree.size if self.decisions.tally["learned"][0] else 0

    def _explain(self, percept: Hashable) -> dict[str, Any]:
        depth = max(self.decisions.tally["live"].item() - 1, 0)
        context = [self._spelled(token) for token in self._history[:depth][::-1].tolist()]
        return {"context": context, "depth": depth}

    def _spelled(self, token: int) -> str:
        if token < 0:
            return START if token == OPENING else "?"
        return str(token if self.contexts == "binary" else self.alphabet[token])

    def _describe(self, symbol: int, percept: Hashable) -> None:
        self._ranks = grown(self._ranks, symbol + 1)

    def _reserve(self, steps: int) -> None:
        self.tree = self.tree.with_room(steps * len(self._history))
        ranks = self.decisions.tally["learned"].item() + steps
        self.decisions = self.decisions._replace(
            symbols=grown(self.decisions.symbols, ranks),
            peaks=grown(self.decisions.peaks, 4 * (ranks + FIRST_RANGE)),
        )

    def _run(self, steps: Steps, outcomes: Outcomes, mode: int) -> None:
        past = Past(self._history, self._ranks, self.contexts == "binary")
        for start in range(0, len(steps), CHUNK):
            chunk = steps[start : start + CHUNK]
            self._reserve_forks(len(chunk))
            rows = _replay(self.tree, past, self.decisions, self._first, chunk, outcomes, mode)
            outcomes = outcomes[rows:]

    def _reserve_forks(self, steps: int) -> None:
        forks, tally = self.decisions.forks, self.decisions.tally
        needed = tally["forks"].item() + 1 + steps * len(self.decisions.roots) * LONGEST
        if needed > MAX_NODES:
            raise UserError(f"ctw would pass its limit of {MAX_NODES:,} decisions in context")
        if needed > len(forks):
            self.decisions = self.decisions._replace(forks=grown(forks, needed))

    def _mark(self) -> Array:
        return self._history.copy()

    def _rewind(self, mark: Array) -> None:
        self._history = mark
        self._catch_up()

    def _dump(self) -> Fields:
        decisions, (forks, learned) = self.decisions, self.decisions.tally.item()[:2]
        return {
            **self.tree.dump(),
            **columns("forks", decisions.forks[: forks + 1]),
            "symbols": decisions.symbols[:learned],
            "peaks": decisions.peaks[: 4 * (learned + FIRST_RANGE)],
            "history": self._history,
        }

    def _restore(self, fields: Fields) -> None:
        tokens = range(UNSPELLED, 2 if self.contexts == "binary" else len(self.alphabet))
        self.tree = Tree.restored(fields, tokens)
        check_within(fill(fields, "history", self._history), tokens, "the history")
        forks, symbols = gathered(fields, "forks", FORK), gathered(fields, "symbols", np.int32)
        check_within(self.tree.nodes["spare"], range(len(forks)), "a context's fork")
        check_within(forks["next"], range(-len(symbols), len(forks)), "a fork")
        check_within(symbols, range(len(self.alphabet)), "a learned symbol")
        self._ranks[symbols] = 1 + np.arange(len(symbols))
        peaks = gathered(fields, "peaks", np.float64)
        self.decisions = self.decisions._replace(forks=forks, symbols=symbols, peaks=peaks)
        self.decisions.tally["forks"] = len(forks) - 1
        self.decisions.tally["learned"] = len(symbols)

    def _likeliest(self, limit: int) -> Iterable[tuple[int, float]]:
        best = shortlist(limit)
        if limit:
            search(self.decisions, best, 0.0)
        return likeliest_first(best)


@kernel
def _replay(
    tree: Tree,
    past: Past,
    decisions: Decisions,
    first: Array,
    steps: Record,
    outcomes: Record,
    mode: int,
) -> int:
    """Carry out the steps, and return how many of them were percepts."""
    row = 0
    for step in steps:
        symbol = wide(step.symbol)
        if step.role == BEGIN:
            forget(past.history)
            push(past.history, wide(OPENING))
        elif step.role == PERCEPT:
            if mode & SCORE:
                _score(decisions, first, wide(past.ranks[symbol] - 1), outcomes[row, 0], mode)
            if mode & LEARN:
                _learn(tree, past, decisions, symbol)
            if mode & MOVE:
                _remember(past, symbol)
            row += 1
        _match(tree, past.history, decisions)
    return row


@helper
def _score(decisions: Decisions, first: Array, rank: int, outcome: Record, mode: int) -> None:
    chance = 0.0
    if rank == NONE:
        outcome.unseen = unseen_chance(decisions)
    else:
        chance = outcome.probability = chance_of(decisions, rank)
    if mode & RANK:
        first[0].chance, first[0].symbol = chance, 0
        ties = search(decisions, first, chance)
        outcome.confidence, outcome.favourite = first[0].chance, first[0].symbol
        outcome.ties = ties if first[0].chance == chance else 0


@helper
def _match(tree: Tree, history: Array, decisions: Decisions) -> None:
    """Find the roots of the contexts that have been met."""
    tally, node = decisions.tally[0], ROOT
    tally.levels, tally.live = 1, min(tally.learned, 1)
    decisions.roots[0] = tree.nodes[ROOT].spare
    for token in history:
        if token == NONE:
            break
        tally.levels += 1
        node = NONE if node == NONE else find(tree, node, token)
        if node != NONE:
            decisions.roots[tally.live] = tree.nodes[node].spare
            tally.live += 1


@helper
def _learn(tree: Tree, past: Past, decisions: Decisions, symbol: int) -> None:
    tally, node = decisions.tally[0], ROOT
    for level in range(tally.levels):
        if level:
            node = follow(tree, node, past.history[level - 1])
        if level >= tally.live:
            decisions.roots[level] = tree.nodes[node].spare = new_fork(decisions)
    if not past.ranks[symbol]:
        past.ranks[symbol] = tally.learned + 1
        decisions.symbols[tally.learned] = symbol
    learn(decisions, wide(past.ranks[symbol] - 1))


@helper
def _remember(past: Past, symbol: int) -> None:
    rank = past.ranks[symbol] - 1
    if not past.binary or rank == NONE:
        push(past.history, UNSPELLED if past.binary else symbol)
        return
    low, high = 0, ENDLESS
    while high - low > 1:
        middle = split(low, high)
        push(past.history, wide(rank >= middle))
        low, high = (middle, high) if rank >= middle else (low, middle)
