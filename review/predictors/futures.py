"""Imagined futures, and how any predictor gives them through the common interface."""

from bisect import bisect
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import accumulate
from random import Random
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mudserver.percepts import Tracker
from review.core.stream import Indices, Mask, timed, timeless
from review.predictors.timing import Request, Sampler, Timing
from review.predictors.timing.schedule import COHERENT_TRIES, IDLE, TAKE, begin_or_judge
from review.predictors.timing.state import NOTHING

Shares = Mapping[Hashable, float]
SHORT_LIST = 16  # percepts; the whole distribution is asked for only if the draw lies past them


class Futures(NamedTuple):
    """All the futures' percepts, end to end."""

    alphabet: Sequence[Hashable]
    symbols: Indices
    micros: NDArray[np.int64]
    bounds: Indices  # where each future begins, and where the last ends
    cut: Mask  # for each future


class Imaginer(Protocol):
    alphabet: list[Hashable]

    def predict(self, top: int | None = None) -> dict[Hashable, float]: ...

    def observe(self, percept: Hashable, /) -> None: ...

    def imagining(self) -> AbstractContextManager[None]: ...


def sample_futures(
    model: Imaginer, timing: Timing, sampler: Sampler, request: Request, kept: Shares
) -> Futures:
    """Only the `kept` share of a percept's probability counts, where one is given."""
    ids: dict[Hashable, int] = {}
    symbols, times, bounds, cut = [], [], [0], []
    random = Random(request.seed)
    for sample in range(request.samples):
        with model.imagining():
            for percept, micros in _future(model, timing, sampler, sample, random, kept):
                symbols.append(ids.setdefault(percept, len(ids)))
                times.append(micros)
        bounds.append(len(symbols))
        cut.append(sampler.clock.scratch["cut"][0])
    columns = np.array(symbols, np.intp), np.array(times, np.int64), np.array(bounds), np.array(cut)
    return Futures(list(map(timeless, ids)), *columns)


def _future(
    model: Imaginer, timing: Timing, sampler: Sampler, sample: int, random: Random, kept: Shares
) -> Iterator[tuple[Hashable, int]]:
    clock, sensed = sampler.clock, Tracker(model.alphabet[it] for it in sampler.open.values())
    scratch, chances = clock.scratch[0], None
    begin_or_judge(clock, sample, NOTHING, NOTHING)

    def may_come(percepts: Iterable[Hashable]) -> list[Hashable]:
        if head := int(scratch["required"]):
            percepts = (it for it in percepts if timing.numbers_of(it)[0] == head)
        is_lenient = scratch["tries"] >= COHERENT_TRIES
        return [*(percepts if is_lenient else filter(sensed.is_coherent, percepts))]

    while not scratch["over"]:
        drawn = _draw(model, scratch["quantile"]) if chances is None else []
        if not (may_come(drawn) and random.random() < kept.get(drawn[0], 1)):
            if chances is None:
                chances = model.predict()
            allowed = may_come(chances)
            odds = [chances[it] * kept.get(it, 1) for it in allowed]
            drawn = random.choices(allowed, odds) if allowed else []
        if not drawn and (head := scratch["required"]):
            symbol = scratch["forced_symbol"] if scratch["forced"] else timing.symbol_with(head)
            drawn = may_come([model.alphabet[symbol]])
        numbers = timing.numbers_of(*drawn) if drawn else (NOTHING, NOTHING)
        verdict, at = begin_or_judge(clock, sample, *numbers), int(scratch["at"])
        if verdict in (TAKE, IDLE):
            percept = drawn[0] if verdict == TAKE else model.alphabet[sampler.idle]
            model.observe(timed(percept, at))
            chances = None
            if not sensed.is_coherent(percept):
                continue
            sensed.follow([percept])
            if verdict == TAKE:
                yield percept, at


def _draw(model: Imaginer, quantile: float) -> list[Hashable]:
    """Return the percept that is drawn, or none if the draw falls on one that is unseen."""
    for top in SHORT_LIST, None:
        chances = model.predict(top)
        place = bisect([*accumulate(chances.values())], quantile)
        if place < len(chances):
            return [[*chances][place]]
    return []
