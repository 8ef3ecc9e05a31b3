"""A forecast: futures that a model has imagined, and what can be asked of them."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from math import isnan, nan
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Percept, without_serial
from mudserver.percepts.pattern import Pattern, parse_percept
from review.core.stream import Indices, timed, timeless
from review.foresight.rollouts.endings import MOST_DOUBT
from review.foresight.what_if import Future, what_if
from review.predictors.base import Predictor
from review.predictors.futures import Futures
from review.predictors.timing import Request

MAX_SECONDS = 10 * 365 * 86_400
MAX_SAMPLES = 10_000
MAX_LENGTH, MAX_PERCEPTS = 10_000, 2_000_000  # in one future, and in them all
LEAST_DELAYS = 100
QUANTILES = (0.1, 0.5, 0.9)


class Forecast:
    def __init__(
        self,
        futures: Futures,
        start: int,
        player: str | None,
        notes: list[str],
        groundless: Iterable[int] = (),
        unsure: Iterable[tuple[int, Hashable]] = (),
    ) -> None:
        self._futures, self._start, self._player = futures, start, player
        self.notes = notes  # what a reader must know
        self.cut = int(futures.cut.sum())  # how many futures stop short of the horizon
        self._groundless = {*groundless}  # of those, the ones that came to what has no precedent
        self._unsure = defaultdict[Hashable, set[int]](set)  # the futures that may hold a percept
        for future, percept in unsure:
            self._unsure[timeless(percept)].add(future)

    def __repr__(self) -> str:
        return f"<Forecast: {len(self._futures.cut):,} futures, {self.cut:,} of them cut>"

    @cached_property
    def futures(self) -> list[list[Hashable]]:
        """Each future's percepts, at their times."""
        alphabet, symbols, micros, bounds, _ = self._futures
        percepts = [*map(timed, map(alphabet.__getitem__, symbols.tolist()), micros.tolist())]
        return [percepts[start:stop] for start, stop in pairwise(bounds)]

    def chance(self, pattern: str) -> float:
        """Return the share of futures that hold a match, or NaN if the log gives no ground."""
        unsure = filter(Pattern(pattern, self._player).matches, self._unsure)
        return self._share(self._first_rows(pattern), unsure)

    def when(self, pattern: str, quantiles: Sequence[float] = QUANTILES) -> list[float]:
        """Return quantiles of the seconds until the first match, in the futures that hold one.

        The list is empty if none does.
        """
        return quantiles_of(self._seconds(self._first_rows(pattern)), quantiles)

    def likeliest(self) -> list[tuple[Hashable, float, list[float]]]:
        """Return each percept that comes, with its chance and its `when`, the likeliest first."""
        alphabet, symbols, _, _, cut = self._futures
        _, firsts = np.unique(symbols * len(cut) + self._future_of_each, return_index=True)
        bounds = np.searchsorted(symbols[firsts], np.arange(1, len(alphabet)))
        found = [
            (percept, self._share(rows, [percept]), quantiles_of(self._seconds(rows)))
            for percept, rows in zip(alphabet, np.split(firsts, bounds), strict=False)
        ]
        return sorted(found, key=lambda row: (0 if isnan(row[1]) else -row[1], row[2]))

    @cached_property
    def _future_of_each(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self._futures.cut)), np.diff(self._futures.bounds))

    def _share(self, rows: Indices, percepts: Iterable[Hashable]) -> float:
        count, holding = len(self._futures.cut), self._future_of_each[rows]
        doubtful = self._groundless.union(*(self._unsure.get(it, ()) for it in percepts))
        unknown = len(doubtful and doubtful.difference(holding.tolist()))
        return len(holding) / count if unknown <= MOST_DOUBT * count else nan

    def _seconds(self, rows: Indices) -> NDArray[np.float64]:
        return (self._futures.micros[rows] - self._start) / MICROS

    def _first_rows(self, pattern: str) -> Indices:
        """Return the first match, in each future that holds one."""
        matches = map(Pattern(pattern, self._player).matches, self._futures.alphabet)
        (rows,) = np.nonzero(np.fromiter(matches, np.bool_)[self._futures.symbols])
        _, firsts = np.unique(self._future_of_each[rows], return_index=True)
        return rows[firsts]


def quantiles_of(
    values: NDArray[np.float64], quantiles: Sequence[float] = QUANTILES
) -> list[float]:
    return np.quantile(values, quantiles).tolist() if len(values) else []


def forecast(
    model: Predictor,
    seconds: float,
    after: Iterable[Hashable],
    samples: int,
    seed: int,
    wait: bool,
    player: str | None,
) -> Forecast:
    """Carry out `Predictor.forecast`."""
    request = checked_request(checked_horizon(seconds), samples, seed)
    player = player or model.player
    if wait and player is None:
        raise UserError("to wait needs a player, and no header has named one: give the player")
    notes, absent, attempts = doubts_about(model), list[str](), 0
    request = request._replace(player=player, wait=wait)
    with model.imagining():
        for percept in [after] if isinstance(after, str | Percept) else after:
            if isinstance(percept, str) and isinstance(model.alphabet[0], Percept):
                percept = parse_percept(percept, player, model.micros / MICROS)
            if isinstance(percept, Percept) and percept.kind == "A":
                attempts += 1
                absent += _out_of_reach(
                    percept, {word for it in model.open_sensations for word in it.args}
                )
            is_past = isinstance(percept, Percept) and percept.t * MICROS < model.micros
            model.observe(timed(percept, model.micros) if is_past else percept)
        start, ruled = model.micros, what_if(model, request) if wait or attempts else None
        if ruled and (wait or all(it.doubt for it in ruled)):
            futures, groundless = _packed(ruled), [at for at, it in enumerate(ruled) if it.doubt]
            notes += dict.fromkeys(it.doubt.note for it in ruled if it.doubt)
            notes += absent if groundless else ()
            unsure = [(at, doubt.percept) for at, it in enumerate(ruled) for doubt in it.unsure]
            said = Counter(note for it in ruled for note in dict(it.unsure))
            notes += (note for note, count in said.items() if count > MOST_DOUBT * samples)
        else:
            futures, groundless, unsure = _imagined(model, request, ruled), [], []
            notes += absent
            if (wait or attempts) and model.keeps_journal and not model._caught_up().journal:
                notes.append(
                    "an earlier Paperville saved this model, so its what-ifs heed no rules"
                )
            if (count := len(model.open_sensations)) > model.most_heeded:
                notes.append(
                    f"{count:,} sensations are open, and this model heeds the latest "
                    f"{model.most_heeded}: a chance that depends on an older one is only an average"
                )
    if cut := int(futures.cut.sum()) - len(groundless):
        notes.append(cut_note(cut, samples, request.longest))
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return Forecast(futures, start, player, notes, groundless, unsure)


def _imagined(model: Predictor, request: Request, ruled: list[Future] | None) -> Futures:
    """Let the predictor imagine, from the failure of the last attempt if the rules foretell one."""
    if not (ruled and all(it.has_failed for it in ruled)):
        return model.sample(request)
    for percept in (failure := ruled[0].percepts):
        model.observe(percept)
    futures = model.sample(request)
    rest = zip(Forecast(futures, 0, None, []).futures, futures.cut, strict=True)
    return _packed([Future([*failure, *percepts], cut) for percepts, cut in rest])


def _packed(futures: list[Future]) -> Futures:
    percepts, ids = [it for future in futures for it in future.percepts], dict[Hashable, int]()
    symbols = np.array([ids.setdefault(it, len(ids)) for it in percepts], np.intp)
    micros = np.array([round(it.t * MICROS) for it in percepts], np.int64)  # type: ignore[attr-defined]
    bounds = np.cumsum([0, *(len(it.percepts) for it in futures)])
    # What is in doubt is listed too, though no future holds it.
    doubts = (doubt for it in futures for doubt in (it.doubt, *it.unsure) if doubt)
    alphabet = ids | {it.percept: 0 for it in doubts}
    cut = np.array([it.is_cut for it in futures])
    return Futures([*map(timeless, alphabet)], symbols, micros, bounds, cut)


def _out_of_reach(attempt: Percept, sensed: set[str]) -> Iterator[str]:
    """Doubt an attempt on a thing that is absent, or that is named by its kind alone."""
    for word in attempt.args[1:]:
        if not sensed or word in sensed:
            continue
        kind = without_serial(word)
        alike = sorted(thing for thing in sensed if without_serial(thing) == kind)
        if alike or kind != word:
            hint = f"; did you mean {alike[0]}?" if alike else ""
            yield f"{word} is not sensed at `{attempt}`, so this forecast may mean nothing{hint}"


def checked_horizon(seconds: float) -> int:
    if not (isinstance(seconds, Real) and 0 < seconds <= MAX_SECONDS):
        raise UserError(f"a horizon is above 0 and within the limit of 10 years; got {seconds!r} s")
    return round(seconds * MICROS)


def checked_request(micros: int, samples: int, seed: int, longest: int = MAX_LENGTH) -> Request:
    if not (isinstance(samples, Integral) and 1 <= samples <= MAX_SAMPLES):
        raise UserError(f"samples is from 1 to the limit of {MAX_SAMPLES:,}; got {samples!r}")
    if not isinstance(seed, Integral):
        raise UserError(f"a seed is a whole number; got {seed!r}")
    return Request(micros, int(samples), int(seed), min(longest, MAX_PERCEPTS // int(samples)))


def doubts_about(model: Predictor) -> list[str]:
    """Refuse a model that has learned no delays, and doubt one that has learned few."""
    if not (count := model.delays_learned):
        raise UserError(
            "this model has learned no delays, so it cannot forecast: it has too little data, or "
            "0.1.0 saved it. Let it learn a log first."
        )
    few = f"too little data: the forecast rests on only {count} delays, and is a rough guess"
    return [few] if count < LEAST_DELAYS else []


def cut_note(cut: int, samples: int, longest: int) -> str:
    return (
        f"{cut:,} of {samples:,} futures were cut short, at {longest:,} percepts or where the "
        "model could not go on; chances and times may be too low"
    )
