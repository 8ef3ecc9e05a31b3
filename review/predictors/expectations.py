"""What a model that predicts one context's frequencies expects before each percept.

Its kernel notes that as it goes, so that a trace need not stop at every step to ask.
"""

from abc import abstractmethod
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from review.core.kernel import Array, Record, helper, many, record
from review.core.stream import PERCEPT, Mask, Steps
from review.predictors.base import MAX_SHOWN, TRACED, Outcomes, Predictor, Trace
from review.predictors.contexts import NONE, Tree, follower
from review.predictors.recent import START

Item = TypeVar("Item")

EXPECTATION = record(
    recent=many(np.int32, MAX_SHOWN),  # symbols, the latest first; NONE for the start of an episode
    recent_count=np.int64,
    depth=np.int64,  # how many of them matched; NONE in a new situation
    likeliest=many(record(symbol=np.int64, probability=np.float64), TRACED),
    likeliest_count=np.int64,
)
_UNTRACED = np.empty(0, EXPECTATION)


class Expecting(Predictor):
    """Its traces and explanations come from what `_replay` notes."""

    @abstractmethod
    def _replay(self, steps: Steps, outcomes: Outcomes, mode: int, expectations: Array) -> None:
        """Carry out the steps. If there are expectations, fill in one before each percept."""

    def _run(self, steps: Steps, outcomes: Outcomes, mode: int) -> None:
        self._replay(steps, outcomes, mode, _UNTRACED)

    def _trace(self, steps: Steps, outcomes: Outcomes, mode: int) -> Trace:
        expectations = np.empty(np.count_nonzero(steps["role"] == PERCEPT), EXPECTATION)
        self._replay(steps, outcomes, mode, expectations)
        return _trace_of(expectations, self.names)

    def _explain(self, percept: Hashable) -> dict[str, Any]:
        self._step[0] = (self._micros, 0, PERCEPT)  # any percept, since it is not taken
        trace = self._trace(self._step, self._outcome, 0)
        return {key: trace[key][0] for key in ("context", "depth")}


@helper
def note_earlier(symbol: int, expectation: Record) -> None:
    expectation.recent[expectation.recent_count] = symbol
    expectation.recent_count += 1


@helper
def note_likeliest(tree: Tree, context: int, expectation: Record) -> None:
    distinct = 0 if context == NONE else tree.nodes[context].distinct
    expectation.likeliest_count = min(distinct, TRACED)
    for rank in range(expectation.likeliest_count):
        node, likely = tree.nodes[follower(tree, context, rank)], expectation.likeliest[rank]
        likely.symbol, likely.probability = node.symbol, node.count / tree.nodes[context].total


def _trace_of(expectations: Array, names: Sequence[str]) -> Trace:
    longest = expectations["recent_count"].max(initial=0)
    held = np.arange(longest)[::-1] < expectations["recent_count"][:, np.newaxis]
    recent = expectations["recent"][:, :longest][:, ::-1][held].tolist()
    context = [START if symbol == NONE else names[symbol] for symbol in recent]

    listed = np.arange(TRACED) < expectations["likeliest_count"][:, np.newaxis]
    symbols, chances = (
        expectations["likeliest"][field][listed].tolist() for field in ("symbol", "probability")
    )
    predicted = [*zip(map(names.__getitem__, symbols), chances, strict=True)]
    return {
        "context": in_rows(context, held),
        "depth": [None if depth == NONE else depth for depth in expectations["depth"].tolist()],
        "predicted": in_rows(predicted, listed),
    }


def in_rows(items: list[Item], mask: Mask) -> list[list[Item]]:
    """Give the items that a mask picked out of a table back to their rows."""
    ends = mask.sum(axis=1).cumsum().tolist()
    return [items[start:end] for start, end in pairwise([0, *ends])]
