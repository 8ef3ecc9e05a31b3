"""Reduces a run's outcomes, a row for each percept, to what a sweep keeps."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from mudserver.percepts import Percept
from review.core.stream import kind_of
from review.evaluation.run import Run
from review.evaluation.summary import SummaryRow
from review.predictors.base import Predictor
from review.predictors.vomm import Vomm
from review.sweep.results import Context, Measures, Progress, Reliability

# Ten to a decade and the same for every log, so that curves can be averaged.
MILESTONES = np.round(10 ** np.arange(1, 10, 0.1)).astype(np.int64)
BANDS = 10
SUMMARY_ROWS = 15
NAMES = 100
BRANCHES = (4, 2)  # of a context tree, at each depth
FOLLOWERS = 3


def measure(run: Run, summary: Sequence[SummaryRow], model: Predictor) -> Measures:
    scores = {key: it for key, it in run.scores().items() if key not in ("file", "test", "model")}
    # Where all are events, as an event log's activities are, their kind says nothing.
    only_events = scores["by_kind"].keys() == {"E"}
    headers, order = run.legs[0].stream.headers, run.spec.parameters.get("order", 0)
    credit = run.credit
    ends = np.append(MILESTONES[len(credit) > MILESTONES], len(credit))
    totals = (np.add.reduceat(part, [0, *ends[:-1]]).cumsum() for part in (run.probability, credit))
    confidence = run.outcomes["confidence"].astype(np.float64)
    # A confidence is stored in single precision, where 0.7 is a little under 0.7.
    bands = np.minimum((confidence * BANDS + 1e-6).astype(np.intp), BANDS - 1)
    tallies = (np.bincount(bands, weights, BANDS) for weights in (None, confidence, credit))
    return Measures(
        scores=scores,
        uncoded=0 if run.closed else int(np.count_nonzero(run.novel)),
        progress=list(map(Progress, ends.tolist(), *(total.tolist() for total in totals))),
        reliability=list(map(Reliability, *(tally.tolist() for tally in tallies))),
        summary=list(summary[:SUMMARY_ROWS]),
        errors=_costliest_names(run, only_events),
        tree=_top_of_tree(model, order, only_events) if type(model) is Vomm else None,
        players=sorted({f"{each.policy} in {each.world}" for each in headers if each.world}),
    )


def _costliest_names(run: Run, only_events: bool) -> dict[str, float]:
    """Sum the errors of percepts that differ only in their arguments."""
    errors: dict[str, float] = defaultdict(float)
    sums = np.bincount(run.symbols, 1 - run.probability).tolist()
    for index in np.flatnonzero(np.bincount(run.symbols)).tolist():
        symbol = run.alphabet[index]
        if isinstance(symbol, Percept):
            errors[symbol.name if only_events else f"{symbol.kind} {symbol.name}"] += sums[index]
        else:
            errors[str(symbol)] += sums[index]
    return dict(sorted(errors.items(), key=lambda item: -item[1])[:NAMES])


def _top_of_tree(model: Vomm, order: int, only_events: bool) -> Context:
    """Return the commonest contexts of one percept and, under each, of two."""

    def commonest(context: tuple[Hashable, ...]) -> list[tuple[Hashable, ...]]:
        if len(context) >= min(order, len(BRANCHES)):
            return []
        ranked = model.longer_contexts(context, NAMES)
        firsts: dict[str, tuple[Hashable, ...]] = {}
        for longer in () if context else ranked:  # a kind each shows more of the model
            firsts.setdefault(kind_of(longer[0]), longer)
        return list(dict.fromkeys([*firsts.values(), *ranked]))[: BRANCHES[len(context)]]

    def label(symbol: Hashable) -> str:
        is_event = only_events and isinstance(symbol, Percept)
        return str(symbol).removeprefix("E ") if is_event else str(symbol)

    def described(context: tuple[Hashable, ...]) -> Context:
        total, followers = model.followers(context, FOLLOWERS)
        return Context(
            label(context[0]) if context else "",
            total,
            [(label(percept), share) for percept, share in followers.items()],
            list(map(described, commonest(context))),
        )

    return described(())
