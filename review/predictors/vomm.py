"""The thesis's variable-order Markov model."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from review.core.compiler import Direct
from review.core.kernel import Array, Record, helper, kernel, wide
from review.core.stream import BEGIN, PERCEPT, Steps
from review.predictors import recent
from review.predictors.base import LEARN, MAX_SHOWN, MOVE, RANK, SCORE, Order, Outcomes
from review.predictors.contexts import NONE, ROOT, Tree, count, follow, score_frequency
from review.predictors.expectations import Expecting, note_earlier, note_likeliest
from review.predictors.fields import Fields, fill
from review.predictors.recent import begin, move


@dataclass(eq=False)
class Vomm(Expecting):
    """Predicts what followed the longest recent run of percepts that has been followed before.

    Poor (2007), An Analysis of Learning Algorithms in Complex Stochastic Environments, chapter III.

    >>> model = Vomm(order=1)
    >>> for letter in "xxyzxxyzx":
    ...     model.learn(letter)
    >>> model.predict()
    {'x': 0.5, 'y': 0.5}
    """

    order: Order = 7

    shared_parameter = "order"

    def _start(self) -> None:
        self.tree = Tree.empty()
        self._contexts = np.zeros(self.order + 2, np.int64)  # the latest percepts, by length
        self._followed = np.zeros(self.order + 1, np.int64)  # how many contexts have each length
        self._orders = np.array([self.order], np.int64)
        self._depth = 0

    def report_at(self, values: Sequence[int]) -> None:
        super().report_at(values)
        self._orders = np.array(values, np.int64)

    @property
    def states(self) -> int:
        return int(self._followed.sum())

    def sizes(self) -> list[int]:
        return [int(self._followed[: order + 1].sum()) for order in self._orders]

    def followers(self, context: Sequence[Hashable], top: int) -> tuple[int, dict[Hashable, float]]:
        """Return how often a learned context has been followed, and by what most."""
        node = int(self._nodes_of(context, np.array([ROOT]))[0])
        shares = {self.alphabet[symbol]: p for symbol, p in self.tree.frequencies(node, top)}
        return int(self.tree.nodes["total"][node]), shares

    def longer_contexts(self, context: Sequence[Hashable], top: int) -> list[tuple[Hashable, ...]]:
        """Return the commonest contexts that look one percept further back than this one."""
        nodes = self._nodes_of(context, self.tree.children(np.array([ROOT])))
        totals = self.tree.nodes["total"][nodes]
        ranked = nodes[np.argsort(-totals, kind="stable")[: min(top, np.count_nonzero(totals))]]
        sequences = map(self.tree.sequence, ranked.tolist())
        return [tuple(self.alphabet[symbol] for symbol in sequence) for sequence in sequences]

    def _nodes_of(self, context: Sequence[Hashable], starts: Array) -> Array:
        for percept in context:
            children = self.tree.children(starts)
            starts = children[self.tree.nodes["symbol"][children] == self._ids[percept]]
        return starts

    def _reserve(self, steps: int) -> None:
        self.tree = self.tree.with_room(steps * (self.order + 1))

    def _replay(self, steps: Steps, outcomes: Outcomes, mode: int, expectations: Array) -> None:
        replay = _REPLAY_ONE.call if steps is self._step else _replay
        tree, contexts, followed, orders = self.tree, self._contexts, self._followed, self._orders
        self._depth = replay(tree, contexts, followed, orders, steps, outcomes, mode, expectations)

    def _mark(self) -> tuple[Array, int]:
        return self._contexts.copy(), self._depth

    def _rewind(self, mark: tuple[Array, int]) -> None:
        self._contexts, self._depth = mark

    def _dump(self) -> Fields:
        return self.tree.dump() | {"contexts": self._contexts, "followed": self._followed}

    def _restore(self, fields: Fields) -> None:
        self.tree = Tree.restored(fields, range(len(self.alphabet)))
        recent.restore(fields, self.tree, self._contexts)
        fill(fields, "followed", self._followed)

    def _likeliest(self, limit: int) -> Iterable[tuple[int, float]]:
        return self.tree.frequencies(self._contexts.item(self._depth), limit)


@kernel
def _replay(
    tree: Tree,
    contexts: Array,
    followed: Array,
    orders: Array,
    steps: Record,
    outcomes: Record,
    mode: int,
    expectations: Array,
) -> int:
    """Carry out the steps, and return the depth of the match that predicts the next one."""
    row = 0
    for step in steps:
        symbol = wide(step.symbol)
        if step.role == BEGIN:
            begin(tree, contexts)
        elif step.role == PERCEPT:
            if len(expectations):
                _expect(tree, contexts, expectations[row])
            if mode & SCORE and followed[0]:
                depth = _match_depth(tree, contexts)
                for column in range(len(orders)):
                    context = contexts[min(depth, orders[column])]
                    score_frequency(tree, context, symbol, outcomes[row, column], mode & RANK > 0)
            if mode & LEARN:
                _learn(tree, contexts, followed, symbol)
            elif mode & MOVE:
                move(tree, contexts, symbol)
            row += 1
    return _match_depth(tree, contexts)


_REPLAY_ONE = Direct(_replay)


@helper
def _match_depth(tree: Tree, contexts: Array) -> int:
    depth = len(contexts) - 2
    while depth and (contexts[depth] == NONE or not tree.nodes[contexts[depth]].total):
        depth -= 1
    return depth


@helper
def _expect(tree: Tree, contexts: Array, expectation: Record) -> None:
    expectation.depth = _match_depth(tree, contexts)
    note_likeliest(tree, contexts[expectation.depth], expectation)
    longest = len(contexts) - 2
    while contexts[longest] == NONE:
        longest -= 1
    node, expectation.recent_count = contexts[longest], 0
    while node > ROOT and expectation.recent_count < MAX_SHOWN:
        node, symbol = wide(tree.nodes[node].parent), tree.nodes[node].symbol
        note_earlier(wide(symbol if node >= ROOT else NONE), expectation)


@helper
def _learn(tree: Tree, contexts: Array, followed: Array, symbol: int) -> None:
    for length in range(len(contexts) - 2, -1, -1):
        node = contexts[length]
        if node != NONE:
            followed[length] += tree.nodes[node].total == 0
            node = follow(tree, node, symbol)
            count(tree, node)
        contexts[length + 1] = node
