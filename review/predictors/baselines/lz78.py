"""Prediction from the phrases of Lempel-Ziv 78."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from review.core.kernel import NO, YES, Array, Record, helper, kernel, record, wide
from review.core.stream import BEGIN, PERCEPT, Steps
from review.predictors.base import LEARN, MAX_ORDER, MOVE, SCORE, Order, Outcomes
from review.predictors.baselines.blend import Blend, Blended, score, weigh_over_root
from review.predictors.baselines.history import forget, push
from review.predictors.contexts import NONE, ROOT, Tree, count, find, follow, keyed
from review.predictors.fields import Fields, check_within, columns, fill

# The first nodes after ROOT, which counts every symbol, are the roots of phrases.
OPENING = 1  # of those that open an episode
PHRASES = 2  # of all the others
PARSER = record(
    node=np.int64,  # its phrase so far, or NONE until it starts
    length=np.int64,
)


class Parsing(NamedTuple):
    parsers: Array  # each starts a percept after the one before; the first predicts
    recent: Array  # the percepts that a new phrase goes back over, latest first, then NONE
    order: int


@dataclass(eq=False)
class Lz78(Blended):
    """Cuts the stream into phrases, each an earlier one plus a symbol, and predicts within them.

    The context is the phrase so far, cut off at `order`. It escapes, by PPM's method C, to the
    frequencies that heed no context.

    Ziv and Lempel (1978), as read by Begleiter, El-Yaniv and Yona (2004).

    >>> model = Lz78()
    >>> for letter in "xabaca":  # x|a|b|ac|a
    ...     model.learn(letter)
    >>> model.explain("c")["context"]
    ['a']
    """

    order: Order = MAX_ORDER

    def _start(self) -> None:
        self._start_parsers(back=0, shifts=0)

    def _start_parsers(self, back: int, shifts: int) -> None:
        super()._start()
        self._parsers = np.zeros(shifts + 1, PARSER)
        self._recent = np.zeros(min(back, self.order), np.int64)

    def _spelled(self, context: int) -> list[str]:
        spelled, root = super()._spelled(context), context
        while root > ROOT and self.tree.nodes["parent"][root] >= ROOT:
            root = self.tree.nodes["parent"][root]
        return spelled[1:] if root == PHRASES else spelled

    def _reserve(self, steps: int) -> None:
        self.tree = self.tree.with_room(steps * (1 + len(self._parsers) * (1 + len(self._recent))))

    def _position(self) -> list[Array]:
        return [self._parsers, self._recent]

    def _dump(self) -> Fields:
        return self.tree.dump() | columns("parsers", self._parsers) | {"recent": self._recent}

    def _restore(self, fields: Fields) -> None:
        self.tree = Tree.restored(fields, range(len(self.alphabet)))
        phrases = fill(fields, "parsers", self._parsers)["node"]
        check_within(phrases, range(NONE, self.tree.size), "a phrase")
        check_within([phrases[0], PHRASES], range(self.tree.size), "the first phrase")
        recent = fill(fields, "recent", self._recent)
        check_within(recent, range(NONE, len(self.alphabet)), "a recent percept")

    def _run_kernel(self, steps: Steps, outcomes: Outcomes, mode: int) -> None:
        parsing = Parsing(self._parsers, self._recent, self.order)
        _replay(self.tree, parsing, self.blend, steps, outcomes, mode)


@kernel
def _replay(
    tree: Tree, parsing: Parsing, blend: Blend, steps: Record, outcomes: Record, mode: int
) -> None:
    row = 0
    for step in steps:
        symbol = wide(step.symbol)
        if step.role == BEGIN:
            _begin(tree, parsing)
        elif step.role == PERCEPT:
            if mode & SCORE:
                score(tree, blend, symbol, outcomes[row, 0], mode)
            if mode & MOVE:
                _take(tree, parsing, symbol, mode & LEARN > 0)
            row += 1
        context = _context(tree, parsing)
        total, distinct = tree.nodes[context].total, tree.nodes[context].distinct
        weigh_over_root(tree, blend, context, distinct / (total + distinct))


@helper
def _begin(tree: Tree, parsing: Parsing) -> None:
    for root in range(OPENING, PHRASES + 1):
        keyed(tree, root, YES)
    forget(parsing.recent)
    for parser in parsing.parsers:
        parser.node = NONE
    parsing.parsers[0].node = OPENING if parsing.order else PHRASES
    parsing.parsers[0].length = min(1, parsing.order)


@helper
def _take(tree: Tree, parsing: Parsing, symbol: int, learning: bool) -> None:
    if learning:
        count(tree, follow(tree, wide(ROOT), symbol))
    push(parsing.recent, symbol)
    if find(tree, wide(ROOT), symbol) == NONE:
        forget(parsing.recent)  # or a later phrase would go back over it, and so learn it
    for parser in parsing.parsers:
        if parser.node == NONE:
            parser.node, parser.length = PHRASES, 0
            break
        node = find(tree, parser.node, symbol)
        if learning:
            count(tree, follow(tree, parser.node, symbol))
        parser.node, parser.length = node, parser.length + 1
        goes_on = node != NONE and (learning or tree.nodes[node].total > 0)
        if not goes_on or parser.length > parsing.order:
            parser.node, parser.length = _go_back(tree, parsing.recent, learning)


@helper
def _go_back(tree: Tree, recent: Array, learning: bool) -> tuple[int, int]:
    """Return a phrase of the recent percepts, and its length: all, or the most that has gone on."""
    for length in range(len(recent), 0, -1):
        node = NONE if recent[length - 1] == NONE else PHRASES
        for age in range(length - 1, -1, -1):
            if node != NONE and learning:
                node = follow(tree, node, recent[age])
                count(tree, node)
            elif node != NONE:
                node = find(tree, node, recent[age])
        if node != NONE and (learning or tree.nodes[node].total):
            return node, length
    return PHRASES, 0


@helper
def _context(tree: Tree, parsing: Parsing) -> int:
    """Return the first parser's phrase or, if nothing has gone on from that, a shorter one."""
    node: int = parsing.parsers[0].node
    if not tree.nodes[node].total:
        node, _ = _go_back(tree, parsing.recent, NO)
    return node if tree.nodes[node].total else ROOT
