"""Runs: one model over one stream, from nothing learned, under a protocol."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mudserver.percepts import KINDS
from review.core.stream import Mask, kind_of
from review.evaluation.plan import Leg
from review.predictors.base import Outcomes, Predictor
from review.predictors.specs import Spec, build_together, passes

Scores = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """What one model made of each scored percept."""

    file: str
    spec: Spec
    states: int
    notes: Sequence[str]  # what a reader of the scores must know
    alphabet: Sequence[Hashable]
    symbols: NDArray[np.int32]
    outcomes: Outcomes
    novel: Mask  # not yet learned when it came
    closed: bool  # novel percepts have probabilities of their own, and count in `bits`
    fold_sizes: Sequence[int]

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        """Each percept's kind, as an index into KINDS."""
        kinds = [KINDS.index(kind_of(symbol)) for symbol in self.alphabet]
        return np.array(kinds, np.uint8)[self.symbols]

    @property
    def probability(self) -> NDArray[np.float64]:
        return np.ascontiguousarray(self.outcomes["probability"])

    @property
    def credit(self) -> NDArray[np.float64]:
        """What each percept adds to accuracy: 1/k where it was among k tied for first."""
        ties = np.ascontiguousarray(self.outcomes["ties"])
        return np.where(ties > 0, 1.0 / np.maximum(ties, 1), 0.0)

    def scores(self) -> Scores:
        """Return the run as `review run --json` prints it."""
        probability, credit, unseen = self.probability, self.credit, self.outcomes["unseen"]

        def over(part: slice | NDArray[np.intp]) -> Scores:
            given, novel = probability[part], self.novel[part]
            return {
                "percepts": len(given),
                "average_probability": float(given.mean()),
                "accuracy": float(credit[part].mean()),
                "bits": _bits(given if self.closed else given[~novel]),
                "escape_bits": _bits(unseen[part][novel]),
                "zero_share": float((given == 0).mean()),
                "novel_share": float(novel.mean()),
            }

        kinds = {kind: np.flatnonzero(self.kinds == index) for index, kind in enumerate(KINDS)}
        scores = {
            "file": self.file,
            "model": self.spec.text,
            **over(slice(None)),
            "states": self.states,
            "by_kind": {kind: over(part) for kind, part in kinds.items() if len(part)},
        }
        if len(self.fold_sizes) > 1:
            ends = np.cumsum(self.fold_sizes)
            parts = zip(ends, self.fold_sizes, strict=True)
            scores["by_fold"] = [over(slice(end - size, end)) for end, size in parts if size]
        if self.notes:
            scores["notes"] = list(self.notes)
        return scores


def _bits(probabilities: NDArray[np.float64]) -> float | None:
    if not len(probabilities) or not probabilities.all():
        return None
    return abs(float(np.log2(probabilities).mean()))


def run_all(
    specs: Sequence[Spec],
    folds: Sequence[Sequence[Leg]],
    advance: Callable[[float], object] = lambda runs: None,
) -> Iterator[tuple[Run, Predictor]]:
    """Yield each run with the model that it ended with, pass by pass and not in the order given.

    `advance` hears of progress, counted in runs.
    """
    for together in passes(specs):
        yield from _run_pass(together, folds, advance)


def _run_pass(
    specs: Sequence[Spec], folds: Sequence[Sequence[Leg]], advance: Callable[[float], object]
) -> Iterator[tuple[Run, Predictor]]:
    runs_a_step = len(specs) / sum(len(leg.stream.steps) for fold in folds for leg in fold)
    scored_parts, sizes = [], []
    for fold in folds:
        model = build_together(specs)
        for leg in fold:
            outcomes, novel = model.replay(
                leg.stream,
                learning=leg.learning,
                scoring=leg.scored is not None,
                advance=lambda steps: advance(steps * runs_a_step),
            )
            if leg.scored is not None:
                stream = leg.stream
                kept = slice(None) if leg.scored.all() else leg.scored
                scored_parts.append((stream.symbols[kept], outcomes[kept], novel[kept]))
        sizes.append(model.sizes())
    symbols, outcomes, novel = (
        np.concatenate(parts) if len(parts) > 1 else parts[0]
        for parts in zip(*scored_parts, strict=True)
    )
    for column, (spec, states) in enumerate(zip(specs, np.mean(sizes, axis=0), strict=True)):
        run = Run(
            file=folds[0][0].stream.source,
            spec=spec,
            states=round(states),
            notes=model.notes,
            alphabet=stream.alphabet,
            symbols=symbols,
            outcomes=outcomes[:, column],
            novel=novel,
            closed=stream.closed_size is not None,
            fold_sizes=[len(part[0]) for part in scored_parts],
        )
        yield run, model
