"""Prediction by partial match: method C, with exclusion and update exclusion."""

from dataclasses import dataclass

import numpy as np

from review.core.kernel import Array, Record, grown, helper, kernel, record, wide
from review.core.stream import BEGIN, PERCEPT, Steps
from review.predictors.base import LEARN, MOVE, RANK, SCORE, Outcomes
from review.predictors.baselines.blend import Blend, Blended, extend, line_up, score
from review.predictors.contexts import NONE, ROOT, Tree, count, find, follower
from review.predictors.fields import Fields, check_within
from review.predictors.recent import begin, move

# Exclusion needs the sum of the counts that a context's followers have in the next shorter context.
# A node's `spare` leads to its namesake there. Adding those up at each escape would take time in
# proportion to the alphabet, so a context with very many followers keeps a running sum instead.
LEDGER = record(
    excluded=np.int32,  # as a context: the running sum, or 0 if it keeps none
    watcher=np.int32,  # as a follower: the first longer namesake whose context keeps a sum
    next_watcher=np.int32,
)
FEW = 32  # followers that are always quick to add up


@dataclass(eq=False)
class Ppm(Blended):
    """Predicts from the longest context, and escapes to a shorter one for what that has not seen.

    The escape counts as often as the context has distinct followers. Those that a longer context
    has offered are left out of both the total and the escape.

    Moffat (1990), Implementing the PPM Data Compression Scheme.

    >>> model = Ppm(order=1)
    >>> for letter in "xyx":
    ...     model.learn(letter)
    >>> {letter: round(chance, 3) for letter, chance in model.predict().items()}
    {'y': 0.5, 'x': 0.333}
    """

    exclusive = True

    def _start(self) -> None:
        super()._start()
        self._ledger = np.zeros(0, LEDGER)

    def _reserve(self, steps: int) -> None:
        super()._reserve(steps)
        self._ledger = grown(self._ledger, len(self.tree.nodes))

    def _restore(self, fields: Fields) -> None:
        super()._restore(fields)
        check_within(self.tree.nodes["spare"], range(self.tree.size), "a namesake")
        self._ledger = np.zeros(self.tree.size, LEDGER)
        _open_ledger(self.tree, self._ledger)

    def _run_kernel(self, steps: Steps, outcomes: Outcomes, mode: int) -> None:
        _replay(self.tree, self._contexts, self.blend, self._ledger, steps, outcomes, mode)


@kernel
def _replay(
    tree: Tree,
    contexts: Array,
    blend: Blend,
    ledger: Array,
    steps: Record,
    outcomes: Record,
    mode: int,
) -> None:
    row = 0
    for step in steps:
        symbol = wide(step.symbol)
        if step.role == BEGIN:
            begin(tree, contexts)
        elif step.role == PERCEPT:
            if mode & SCORE:
                _weigh(tree, contexts, blend, ledger, NONE if mode & RANK else symbol)
                score(tree, blend, symbol, outcomes[row, 0], mode)
            if mode & LEARN:
                _learn(tree, contexts, ledger, symbol)
            elif mode & MOVE:
                move(tree, contexts, symbol)
            row += 1
    _weigh(tree, contexts, blend, ledger, wide(NONE))


@helper
def _weigh(tree: Tree, contexts: Array, blend: Blend, ledger: Array, sought: int) -> None:
    """Weigh the levels from the longest down, and stop at one that has seen `sought`."""
    left, longer = 1.0, NONE
    for level in range(line_up(tree, contexts, blend) - 1, -1, -1):
        context = contexts[level]
        total, distinct = wide(tree.nodes[context].total), wide(tree.nodes[context].distinct)
        if longer != NONE:
            distinct -= tree.nodes[longer].distinct
        blend.levels[level].weight = 0
        if distinct:
            if longer != NONE:
                total -= _excluded(tree, ledger, longer)
            weight = blend.levels[level].weight = left / (total + distinct)
            left = weight * distinct
            if sought != NONE and find(tree, context, sought) != NONE:
                left = 0.0
                break
        longer = context
    blend.whole[0].unseen = left


@helper
def _excluded(tree: Tree, ledger: Array, context: int) -> int:
    """Return the sum of the counts that its followers have in the next shorter context."""
    distinct = tree.nodes[context].distinct
    if distinct > FEW and ledger[context].excluded:
        return wide(ledger[context].excluded)
    total = 0
    for rank in range(distinct):
        total += tree.nodes[tree.nodes[follower(tree, context, rank)].spare].count
    return total


@helper
def _learn(tree: Tree, contexts: Array, ledger: Array, symbol: int) -> None:
    for length in range(extend(tree, contexts, symbol), 0, -1):
        node = contexts[length]
        count(tree, node)
        _tell_watchers(tree, ledger, node)
        if tree.nodes[node].count > 1:
            break
        if length > 1:
            _link(tree, ledger, node, contexts[length - 1])


@helper
def _link(tree: Tree, ledger: Array, node: int, namesake: int) -> None:
    """Tie a new follower to its namesake, and to its context's running sum if one is due."""
    tree.nodes[node].spare = namesake
    context = wide(tree.nodes[node].parent)
    if ledger[context].excluded:
        _watch(tree, ledger, node)
    elif tree.nodes[context].distinct > FEW:
        _keep_sum_if_due(tree, ledger, context)


@kernel
def _open_ledger(tree: Tree, ledger: Array) -> None:
    for context in range(1, len(ledger)):
        if tree.nodes[context].distinct > FEW:
            _keep_sum_if_due(tree, ledger, context)


@helper
def _keep_sum_if_due(tree: Tree, ledger: Array, context: int) -> None:
    distinct = wide(tree.nodes[context].distinct)
    namesake = tree.nodes[follower(tree, context, wide(0))].spare
    # The square root balances the cost of adding up against the number of sums to keep.
    if distinct * distinct > tree.nodes[max(tree.nodes[namesake].parent, ROOT)].total:
        for rank in range(distinct):
            _watch(tree, ledger, wide(follower(tree, context, rank)))


@helper
def _watch(tree: Tree, ledger: Array, node: int) -> None:
    namesake = tree.nodes[node].spare
    ledger[node].next_watcher, ledger[namesake].watcher = ledger[namesake].watcher, node
    ledger[tree.nodes[node].parent].excluded += tree.nodes[namesake].count


@helper
def _tell_watchers(tree: Tree, ledger: Array, node: int) -> None:
    watcher = ledger[node].watcher
    while watcher:
        ledger[tree.nodes[watcher].parent].excluded += 1
        watcher = ledger[watcher].next_watcher
