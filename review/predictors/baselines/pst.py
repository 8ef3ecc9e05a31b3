"""The probabilistic suffix tree, pruned afresh for each prediction."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import msgspec

from review.core.kernel import Array, Record, helper, kernel, wide
from review.core.stream import BEGIN, PERCEPT, Steps
from review.predictors.base import LEARN, MOVE, SCORE, Order, Outcomes
from review.predictors.baselines.blend import (
    Blend,
    Blended,
    extend,
    line_up,
    score,
    weigh_over_root,
)
from review.predictors.contexts import Tree, count, find, follower
from review.predictors.recent import begin, move

Visits = Annotated[int, msgspec.Meta(ge=1, le=10**9, description="a whole number from 1 to 10^9")]
Ratio = Annotated[float, msgspec.Meta(ge=1, le=1000, description="a number from 1 to 1000")]
Part = Annotated[float, msgspec.Meta(ge=0.001, le=0.999, description="from 0.001 to 0.999")]


class Rules(NamedTuple):
    visits: int
    threshold: float
    ratio: float
    smoothing: float


@dataclass(eq=False)
class Pst(Blended):
    """Predicts from the longest context that says something which the next shorter does not.

    Such a context has been followed `visits` times. One of its followers has a frequency of at
    least `threshold`, which differs by a factor of `ratio` from that in the shorter context. A
    share, `smoothing`, goes to the frequencies that heed no context.

    Ron, Singer and Tishby (1996), The Power of Amnesia.

    >>> model = Pst(order=3)
    >>> for letter in "xxyz" * 9:
    ...     model.learn(letter)
    >>> model.explain("x")["context"]
    ['z']
    """

    order: Order = 3
    visits: Visits = 2
    threshold: Part = 0.01
    ratio: Ratio = 1.05
    smoothing: Part = 0.1

    def _run_kernel(self, steps: Steps, outcomes: Outcomes, mode: int) -> None:
        rules = Rules(self.visits, self.threshold, self.ratio, self.smoothing)
        _replay(self.tree, self._contexts, self.blend, rules, steps, outcomes, mode)


@kernel
def _replay(
    tree: Tree,
    contexts: Array,
    blend: Blend,
    rules: Rules,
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
                score(tree, blend, symbol, outcomes[row, 0], mode)
            if mode & LEARN:
                for length in range(extend(tree, contexts, symbol)):
                    count(tree, contexts[length + 1])
            elif mode & MOVE:
                move(tree, contexts, symbol)
            row += 1
        length = max(line_up(tree, contexts, blend) - 1, 0)
        while length and not _telling(tree, contexts[length], contexts[length - 1], rules):
            length -= 1
        weigh_over_root(tree, blend, contexts[length], rules.smoothing)


@helper
def _telling(tree: Tree, context: int, shorter: int, rules: Rules) -> bool:
    total = tree.nodes[context].total
    if total < rules.visits:
        return False
    for rank in range(tree.nodes[context].distinct):
        node = tree.nodes[follower(tree, context, rank)]
        here = node.count / total
        if here < rules.threshold:
            break
        there = tree.nodes[find(tree, shorter, wide(node.symbol))].count / tree.nodes[shorter].total
        if here >= rules.ratio * there or there >= rules.ratio * here:
            return True
    return False
