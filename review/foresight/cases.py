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
from review.core.stream import END, Stream
from review.foresight.forecast import (
    QUANTILES,
    checked_request,
    cut_note,
    doubts_about,
    quantiles_of,
)
from review.foresight.snapshot import OWN_TIMES, undated
from review.predictors.base import Predictor
from review.predictors.futures import Futures
from review.predictors.timing import Request
from review.predictors.timing.silence import Outlook, Status

SAMPLES = 100
MAX_EVENTS, MAX_MICROS = 1000, 100 * 365 * 86_400 * MICROS  # in the remainder of a case
MAX_CANDIDATES = 200  # the commonest remainders, of which the closest is chosen
LEAST_CHANCE = 1e-4  # of a next activity that is listed


class CaseForecast(TypedDict):
    """Times are the 10th, 50th and 90th percentiles, in seconds from the case's latest event."""

    case: str
    status: Status
    silent_seconds: float  # from its latest event to the snapshot
    chance_ended: float  # that its latest event was its last; the rest supposes that it was not
    next: dict[str, float]
    next_seconds: list[float]
    rest: list[str]
    remaining_seconds: list[float]
    cut: int  # of its futures, those that never ended


def forecast_cases(
    model: Predictor,
    cases: Stream,
    now: int | None,
    samples: int = SAMPLES,
    seed: int = 0,
    advance: Callable[[int], object] = lambda cases: None,
) -> tuple[list[CaseForecast], list[str]]:
    """Forecast each episode to its end, by a model that has learned ends. Return notes too."""
    request = checked_request(MAX_MICROS, samples, seed, MAX_EVENTS)
    notes, rows, unseen = doubts_about(model), [], set[str]()
    if END not in model.alphabet:
        raise UserError("the model has not learned where cases end: give it finished cases too")
    known, quantiles = set(model.alphabet), (np.arange(samples) + 0.5) / samples
    for number, case in enumerate(cases.episodes()):
        silence = 0
        if now is not None and len(case):
            silence, case = now - int(case.steps["micros"][-1]), undated(case)
        model.replay(case, learning=False, scoring=False)
        seen = model.outlook(silence, quantiles)
        if len(case) and not seen.has_precedent:
            unseen.add(name_of(cases.alphabet[case.symbols[-1]]))
        asked = request._replace(
            micros=request.micros + silence,
            samples=len(seen.first_steps),
            silence=silence,
            first_steps=seen.first_steps,
        )
        name = cases.cases[number] if cases.cases else str(number)
        rows.append(_case_forecast(name, model, seen, asked))
        advance(1)
    if unseen := unseen | {name_of(each) for each in cases.alphabet if _is_unseen(each, known)}:
        notes.append(f"no finished case has these, so what follows them is a guess: {_few(unseen)}")
    if overdue := sum(row["status"] == "overdue" for row in rows):
        notes.append(
            f"{overdue:,} of {len(rows):,} cases are overdue: silent for longer than any finished "
            "case like them, so what follows is a guess. If the file is no snapshot of one "
            f"moment, give --now {OWN_TIMES}."
        )
    if cut := sum(row["cut"] for row in rows):
        notes.append(cut_note(cut, samples * len(rows), request.longest))
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return rows, notes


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


def _case_forecast(name: str, model: Predictor, seen: Outlook, request: Request) -> CaseForecast:
    row = CaseForecast(
        case=name,
        status=seen.status,
        silent_seconds=request.silence / MICROS,
        chance_ended=float(seen.ended),
        next={name_of(it): chance for it, chance in seen.chances.items() if chance >= LEAST_CHANCE},
        next_seconds=[],
        rest=[],
        remaining_seconds=[0.0] * len(QUANTILES) if seen.status == "finished" else [],
        cut=0,
    )
    if request.samples:
        futures = model.sample(request)
        starts, stops = futures.bounds[:-1], futures.bounds[1:]
        seconds, any_came = (futures.micros - model.micros) / MICROS, stops > starts
        row["next_seconds"] = quantiles_of(seconds[starts[any_came]])
        row["rest"] = [name_of(futures.alphabet[symbol]) for symbol in _closest_remainder(futures)]
        row["remaining_seconds"] = quantiles_of(seconds[stops[any_came] - 1])
        row["cut"] = int(futures.cut.sum())
    return row


def _closest_remainder(futures: Futures) -> list[int]:
    """Return the remainder most like the others, by restricted Damerau-Levenshtein distance."""
    text = "".join(map(chr, futures.symbols.tolist()))
    end = chr(futures.alphabet.index(END)) if END in futures.alphabet else ""
    counts = Counter(text[start:stop].removesuffix(end) for start, stop in pairwise(futures.bounds))
    candidates = [remainder for remainder, _ in counts.most_common(MAX_CANDIDATES)]
    likeness = cdist(candidates, list(counts), scorer=OSA.normalized_similarity)
    return [*map(ord, candidates[np.argmax(likeness @ np.fromiter(counts.values(), float))])]
