"""Running cases: what each will do next, how it will go on, and how long it has left."""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable
from itertools import pairwise
from typing import TypedDict

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Percept
from review.core.options import Protocol
from review.core.stream import END, Stream
from review.evaluation.plan import plan
from review.foresight.forecast import checked_request, cut_note, doubts_about, quantiles_of
from review.predictors.base import Predictor
from review.predictors.futures import Futures

SAMPLES = 100
MAX_EVENTS, MAX_MICROS = 1000, 100 * 365 * 86_400 * MICROS  # in the remainder of a case
MAX_CANDIDATES = 200  # the commonest remainders, of which the closest is chosen
LEAST_CHANCE = 1e-4  # of a next activity that is listed


class CaseForecast(TypedDict):
    """Times are the 10th, 50th and 90th percentiles, in seconds from the case's latest event."""

    case: str
    next: dict[str, float]
    next_seconds: list[float]
    rest: list[str]
    remaining_seconds: list[float]
    cut: int  # of its futures, those that never ended


def forecast_cases(
    model: Predictor,
    cases: Stream,
    samples: int = SAMPLES,
    seed: int = 0,
    advance: Callable[[int], object] = lambda cases: None,
) -> tuple[list[CaseForecast], list[str]]:
    """Forecast each episode to its end, by a model that has learned ends. Return notes too."""
    request = checked_request(MAX_MICROS, samples, seed, MAX_EVENTS)._replace(going_on=True)
    notes, rows = doubts_about(model), []
    if END not in model.alphabet:
        raise UserError("the model has not learned where cases end: give it finished cases too")
    if not len(cases):
        raise UserError(f"{cases.source} holds no open cases")
    known = set(model.alphabet)
    if unseen := {name_of(each) for each in cases.alphabet if _is_unseen(each, known)}:
        notes.append(f"no finished case has these, so what follows them is a guess: {_few(unseen)}")
    for number, case in enumerate(cases.episodes()):
        model.replay(case, learning=False, scoring=False)
        name = cases.cases[number] if cases.cases else str(number)
        rows.append(_case_forecast(name, model, model.sample(request)))
        advance(1)
    if cut := sum(row["cut"] for row in rows):
        notes.append(cut_note(cut, samples * len(rows), request.longest))
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return rows, notes


def as_finished(cases: Stream) -> Stream:
    """Return finished cases for learning: with their ends, and in no order that could mislead."""
    shuffle = 0 if len(cases.begins) > 1 else None
    ((leg,),) = plan(cases, Protocol(end="learn", shuffle=shuffle))
    return leg.stream


def name_of(symbol: Hashable) -> str:
    """Return an activity's name, or any other percept's words."""
    if isinstance(symbol, Percept) and symbol.kind == "E" and not symbol.args:
        return symbol.name
    return str(symbol)


def _is_unseen(symbol: Hashable, known: set[Hashable]) -> bool:
    return symbol not in known and not (isinstance(symbol, Percept) and symbol.args)


def _few(names: set[str]) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(sorted(names)[:5]) + more


def _case_forecast(name: str, model: Predictor, futures: Futures) -> CaseForecast:
    chances = {symbol: chance for symbol, chance in model.predict().items() if symbol != END}
    total = sum(chances.values())
    shares = {name_of(symbol): chance / total for symbol, chance in chances.items()}
    starts, stops = futures.bounds[:-1], futures.bounds[1:]
    seconds, any_came = (futures.micros - model.micros) / MICROS, stops > starts
    return CaseForecast(
        case=name,
        next={activity: share for activity, share in shares.items() if share >= LEAST_CHANCE},
        next_seconds=quantiles_of(seconds[starts[any_came]]),
        rest=[name_of(futures.alphabet[symbol]) for symbol in _closest_remainder(futures)],
        remaining_seconds=quantiles_of(seconds[stops[any_came] - 1]),
        cut=int(futures.cut.sum()),
    )


def _closest_remainder(futures: Futures) -> list[int]:
    """Return the remainder most like the others, by restricted Damerau-Levenshtein distance."""
    text = "".join(map(chr, futures.symbols.tolist()))
    end = chr(futures.alphabet.index(END)) if END in futures.alphabet else ""
    counts = Counter(text[start:stop].removesuffix(end) for start, stop in pairwise(futures.bounds))
    candidates = [remainder for remainder, _ in counts.most_common(MAX_CANDIDATES)]
    likeness = cdist(candidates, list(counts), scorer=OSA.normalized_similarity)
    return [*map(ord, candidates[np.argmax(likeness @ np.fromiter(counts.values(), float))])]
