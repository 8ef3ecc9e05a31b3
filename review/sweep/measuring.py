"""Reduces a run's outcomes, a row for each percept, to what a sweep keeps."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from review.core.stream import kind_of
from review.evaluation.run import Run
from review.evaluation.summary import SummaryRow
from review.predictors.base import Predictor
from review.predictors.contexts import ROOT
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
    scores = run.scores()
    scores = {key: scores[key] for key in scores if key not in ("file", "test", "model")}
    errors: dict[str, float] = defaultdict(float)
    for row in summary:
        if row.scope == "percept":
            errors[f"{row.kind} {row.percept.partition(' ')[0]}"] += row.error
    credit = run.credit
    ends = np.append(MILESTONES[len(credit) > MILESTONES], len(credit))
    totals = (np.add.reduceat(part, [0, *ends[:-1]]).cumsum() for part in (run.probability, credit))
    confidence = run.outcomes["confidence"].astype(np.float64)
    # A confidence is stored in single precision, where 0.7 is a little under 0.7.
    bands = np.minimum((confidence * BANDS + 1e-6).astype(np.intp), BANDS - 1)
    tallies = (np.bincount(bands, weights, BANDS) for weights in (None, confidence, credit))
    return Measures(
        scores=scores,
        progress=list(map(Progress, ends.tolist(), *(total.tolist() for total in totals))),
        reliability=list(map(Reliability, *(tally.tolist() for tally in tallies))),
        summary=list(summary[:SUMMARY_ROWS]),
        errors=dict(sorted(errors.items(), key=lambda item: -item[1])[:NAMES]),
        tree=_top_of_tree(model, run.spec.parameters["order"]) if type(model) is Vomm else None,
    )


def _top_of_tree(model: Vomm, order: int) -> Context:
    """Return the commonest contexts of one percept and, under each, of two."""
    tree = model.tree

    def context(node: int, oldest: int, children: list[Context]) -> Context:
        followers = tree.frequencies(node, FOLLOWERS)
        return Context(
            str(model.alphabet[tree.nodes["symbol"][oldest]]) if node else "",
            int(tree.nodes["total"][node]),
            [(str(model.alphabet[symbol]), share) for symbol, share in followers],
            children,
        )

    def commonest(nodes: NDArray[np.intp], depth: int) -> list[int]:
        totals = tree.nodes["total"][nodes]
        ranked = nodes[np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]].tolist()
        firsts: dict[str, int] = {}
        for node in ranked[: NAMES if depth == 0 else 0]:  # a kind each shows more of the model
            firsts.setdefault(kind_of(model.alphabet[tree.nodes["symbol"][node]]), node)
        return list(dict.fromkeys([*firsts.values(), *ranked]))[: BRANCHES[depth] * (depth < order)]

    singles, pairs = _shallow_nodes(model)
    branches = []
    for single in commonest(singles, 0):
        longer = pairs[tree.nodes["symbol"][pairs] == tree.nodes["symbol"][single]]
        leaves = [context(pair, tree.nodes["parent"][pair], []) for pair in commonest(longer, 1)]
        branches.append(context(single, single, leaves))
    return context(ROOT, ROOT, branches)


def _shallow_nodes(model: Vomm) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the nodes for sequences of one percept, and of two."""
    nodes, lists = model.tree.nodes, model.tree.lists

    def followers(parents: NDArray[np.intp]) -> NDArray[np.intp]:
        starts, sizes = nodes["followers"][parents], nodes["distinct"][parents]
        listed = np.where(sizes > 1, sizes, 0)
        places = np.repeat(starts - listed.cumsum() + listed, listed) + np.arange(listed.sum())
        return np.sort(np.concatenate((starts[sizes == 1], lists[places]))).astype(np.intp)

    singles = followers(np.array([ROOT]))
    return singles, followers(singles)
