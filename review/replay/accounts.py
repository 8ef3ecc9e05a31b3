"""What each model made of a log."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from review.core.stream import Indices
from review.evaluation.plan import Leg
from review.evaluation.run import Run
from review.evaluation.scores import Scores
from review.predictors.commentary import commentate
from review.predictors.specs import MODELS, Spec, model_class
from review.replay.learning import Learning, judge_learning
from review.replay.log import Log, percent, shown
from review.replay.moments import SurpriseFinder


class Account(NamedTuple):
    name: str
    run: Run
    scores: Scores  # over the world's percepts
    learning: Learning | None
    learned_at: int | None  # the row by which it had learned
    missed: Indices  # the rows at which it ranked something else first
    favourites: list[Hashable]  # what that was

    def favourite(self, row: int) -> Hashable:
        return self.favourites[self.missed.searchsorted(row)]

    def given(self, row: int) -> str:
        probability = float(self.run.outcomes["probability"][row])
        return "new" if self.run.novel[row] and not probability else percent(probability)


def choose_guide(specs: Sequence[Spec]) -> int:
    """Pick the model whose surprises are shown: the last that never gives 0, or else the last."""
    smoothed = [
        index
        for index, spec in enumerate(specs)
        if spec.name in MODELS and model_class(spec.name).smoothed
    ]
    return max(smoothed, default=len(specs) - 1)


def account_of(
    spec: Spec, log: Log, surprises: SurpriseFinder | None, advance: Callable[[int], object]
) -> Account:
    stream = log.stream
    outcomes, novel, missed, favourites, model = commentate(spec.build, stream, surprises, advance)
    if surprises:
        surprises.settle(len(log), outcomes)  # even if nothing has surprised it
    run = Run(
        file=stream.source,
        test=None,
        spec=spec,
        states=model.states,
        notes=model.notes,
        alphabet=stream.alphabet,
        symbols=stream.symbols,
        outcomes=outcomes,
        novel=novel,
        own=log.own if stream.has_player else None,
        closed=stream.closed_size is not None,
        legs=[Leg(stream, True, np.ones(len(stream), np.bool_))],
    )
    learning = judge_learning(run.credit[log.world], stream.symbols[log.world])
    learned_at = int(log.world[learning.learned_by]) if learning and learning.learned_by else None
    scores = run.over(log.world)
    return Account(shown(spec.text), run, scores, learning, learned_at, missed, favourites)
