"""Imagined futures, and how any predictor gives them through the common interface."""

from bisect import bisect
from collections.abc import Hashable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import accumulate
from random import Random
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mudserver.percepts import Percept
from review.core.stream import END, Indices, Mask, timed, timeless
from review.predictors.timing import Request, Sampler, Timing
from review.predictors.timing.model import Sensation
from review.predictors.timing.schedule import COHERENT_TRIES, IDLE, TAKE, begin_or_judge
from review.predictors.timing.state import NOTHING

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


def sample_futures(model: Imaginer, timing: Timing, sampler: Sampler, request: Request) -> Futures:
    ids: dict[Hashable, int] = {}
    symbols, times, bounds, cut = [], [], [0], []
    random = Random(request.seed)
    for sample in range(request.samples):
        with model.imagining():
            for percept, micros in _future(model, timing, sampler, sample, random):
                symbols.append(ids.setdefault(percept, len(ids)))
                times.append(micros)
        bounds.append(len(symbols))
        cut.append(sampler.clock.scratch["cut"][0])
    columns = np.array(symbols, np.intp), np.array(times, np.int64), np.array(bounds), np.array(cut)
    return Futures(list(map(timeless, ids)), *columns)


def _future(
    model: Imaginer, timing: Timing, sampler: Sampler, sample: int, random: Random
) -> Iterator[tuple[Hashable, int]]:
    clock, is_open = sampler.clock, set(sampler.open)
    scratch, chances = clock.scratch[0], None
    begin_or_judge(clock, sample, NOTHING, NOTHING)

    def may_come(percept: Hashable) -> bool:
        if scratch["forced"] and timing.numbers_of(percept)[0] != scratch["forced"]:
            return False
        barred = scratch["barred"] and not scratch["steps"] and percept == END
        return not barred and (scratch["tries"] >= COHERENT_TRIES or _is_coherent(percept, is_open))

    while not scratch["over"]:
        drawn = _draw(model, random) if chances is None else []
        if not (drawn and may_come(*drawn)):
            chances = model.predict() if chances is None else chances
            allowed = {percept: chance for percept, chance in chances.items() if may_come(percept)}
            drawn = random.choices([*allowed], [*allowed.values()]) if allowed else []
        if not drawn and scratch["forced"] and may_come(model.alphabet[scratch["forced_symbol"]]):
            drawn = [model.alphabet[scratch["forced_symbol"]]]
        numbers = timing.numbers_of(*drawn) if drawn else (NOTHING, NOTHING)
        verdict, at = begin_or_judge(clock, sample, *numbers), int(scratch["at"])
        if verdict in (TAKE, IDLE):
            percept = drawn[0] if verdict == TAKE else model.alphabet[sampler.idle]
            model.observe(timed(percept, at))
            chances = None
            if not _is_coherent(percept, is_open):
                continue
            if isinstance(percept, Percept) and percept.kind in "+-":
                is_open ^= {(percept.name, percept.args)}
            if verdict == TAKE:
                yield percept, at


def _draw(model: Imaginer, random: Random) -> list[Hashable]:
    """Return the percept that is drawn, or none if the draw falls on one that is unseen."""
    quantile = random.random()
    for top in SHORT_LIST, None:
        chances = model.predict(top)
        place = bisect([*accumulate(chances.values())], quantile)
        if place < len(chances):
            return [[*chances][place]]
    return []


def _is_coherent(percept: Hashable, is_open: set[Sensation]) -> bool:
    if not isinstance(percept, Percept) or percept.kind not in "+-":
        return True
    return ((percept.name, percept.args) in is_open) == (percept.kind == "-")
