"""The thesis's per-percept output: what a model expected each time, why, and what came."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from typing import Any

import msgspec

from mudserver.percepts import Percept
from review.core.stream import BEGIN, SENSE, kind_of
from review.evaluation.plan import Leg
from review.evaluation.run import Run
from review.predictors.base import MAX_SHOWN, Predictor
from review.predictors.specs import Spec

TOP = 10


def trace_lines(
    run: Run, folds: Sequence[Sequence[Leg]], advance: Callable[[float], object]
) -> Iterator[bytes]:
    """Repeat a run one percept at a time, and yield a line for each that was scored."""
    total, encode = 0.0, msgspec.json.Encoder().encode
    places = zip(*(column.tolist() for column in run.places.values()), strict=True)
    lines = zip(places, _expectations(run.spec, folds), run.probability.tolist(), strict=True)
    for count, (place, expectation, probability) in enumerate(lines, 1):
        total += probability
        line = dict(zip(run.places, place, strict=True)) | expectation
        yield encode(line | {"probability": probability, "running_average": total / count}) + b"\n"
        if count % 1000 == 0:
            advance(1000 / len(run.symbols))


def _expectations(spec: Spec, folds: Sequence[Sequence[Leg]]) -> Iterator[dict[str, Any]]:
    for fold in folds:
        model, sensed = spec.build(), Counter[str]()
        model.never_forecast()
        for leg in fold:
            scored = iter(() if leg.scored is None else leg.scored.tolist())
            for role, percept in leg.stream.walk():
                if role == BEGIN:
                    model.begin_episode()
                    sensed.clear()
                    continue
                if role == SENSE:
                    model.sense(percept)
                else:
                    if next(scored, False):
                        yield _expectation(model, percept, sensed)
                    (model.learn if leg.learning else model.observe)(percept)
                if kind_of(percept) in "+-":
                    sensation = str(percept)[2:]
                    sensed[sensation] += 1 if kind_of(percept) == "+" else -1
                    if sensed[sensation] <= 0:
                        del sensed[sensation]


def _expectation(model: Predictor, percept: Hashable, sensed: Counter[str]) -> dict[str, Any]:
    line: dict[str, Any] = {"t": percept.t} if isinstance(percept, Percept) else {}
    line |= model.explain(percept)
    if model.heeds_sensations:
        line["sensations"] = list(islice(sensed, MAX_SHOWN))
    line["predicted"] = [(str(other), chance) for other, chance in model.predict(TOP).items()]
    line["came"] = str(percept)
    return line
