"""What a watcher keeps of a stream: running scores, the latest percepts, the greatest surprises."""

from collections import deque
from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mudserver.percepts import MICROS
from review.core.stream import Mask, Stream
from review.evaluation.scores import Totals, origins
from review.evaluation.summary import RECENT
from review.predictors.base import Outcomes
from review.predictors.specs import Spec

MAX_LATEST = 60
MAX_SURPRISES = 8
Guess = tuple[Hashable, float]  # a model's likeliest percept, and its probability


class Arrival(NamedTuple):
    seconds: float
    percept: Hashable
    given: Sequence[float]  # by each model
    expected: Sequence[Guess | None]


class Surprise(NamedTuple):
    given: float
    doubt: float  # 1 less the top probability: of equal misses, the surest is the greatest
    age: int  # and then the latest
    seconds: float
    percept: Hashable
    place: str  # its case and line, where its file has them


class Runner:
    """One model with its running scores, which are those of `review run`."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.model = spec, spec.build()
        self.model.never_forecast()
        self.recent = np.zeros(0)
        self.totals = self.world = Totals()  # the second where the stream has a player

    def take(self, stream: Stream) -> tuple[Outcomes, Mask]:
        columns, novel = self.model.replay(stream)
        outcomes, closed = columns[:, 0], stream.closed_size is not None
        self.totals += Totals.of(outcomes, novel, closed)
        if stream.has_player:
            world = origins(stream.own[stream.positions])["world"]
            self.world += Totals.of(outcomes[world], novel[world], closed)
        self.recent = np.append(self.recent, outcomes["probability"][-RECENT:])[-RECENT:]
        return outcomes, novel

    def guess(self) -> Guess | None:
        return next(iter(self.model.predict(1).items()), None)


class Tally:
    def __init__(self, specs: Sequence[Spec]) -> None:
        self.runners = [Runner(spec) for spec in specs]
        self.percepts = self.episodes = 0
        self.latest: deque[Arrival] = deque(maxlen=MAX_LATEST)
        self.surprises: list[Surprise] = []  # to the last model, among percepts that it knew

    def take(self, stream: Stream, in_detail: int = MAX_LATEST) -> list[Arrival]:
        """Take the next steps: in one go, but for the last percepts, which are returned."""
        cuts = [0, *stream.positions[max(0, len(stream) - in_detail) :].tolist(), len(stream.steps)]
        self._take_part(stream[: cuts[1]])
        arrivals = []
        for start, stop in pairwise(cuts[1:]):
            expected = [runner.guess() for runner in self.runners]
            given = [float(column[0]) for column in self._take_part(stream[start:stop])]
            arrivals.append(Arrival(*_percept_at(stream, start), given, expected))
        self.latest.extend(arrivals)
        return arrivals

    def _take_part(self, stream: Stream) -> list[NDArray[np.float64]]:
        if not len(stream.steps):
            return []
        results = [runner.take(stream) for runner in self.runners]
        self._note_surprises(stream, *results[-1])
        self.percepts += len(stream)
        self.episodes += len(stream.begins)
        return [outcomes["probability"] for outcomes, _ in results]

    def _note_surprises(self, stream: Stream, outcomes: Outcomes, novel: Mask) -> None:
        given, doubt = outcomes["probability"], 1 - outcomes["confidence"]
        missed = np.flatnonzero(~novel & (outcomes["ties"] == 0) & (doubt < 1))
        ranked = missed[np.lexsort((-missed, doubt[missed], given[missed]))]
        firsts = np.sort(np.unique(stream.symbols[ranked], return_index=True)[1])
        found = [
            Surprise(
                float(given[row]),
                float(doubt[row]),
                -self.percepts - row,
                *_percept_at(stream, int(stream.positions[row])),
                _place_of(stream, int(stream.positions[row])),
            )
            for row in ranked[firsts[:MAX_SURPRISES]].tolist()
        ]
        greatest: dict[Hashable, Surprise] = {}
        for surprise in sorted(self.surprises + found):
            greatest.setdefault(surprise.percept, surprise)
        self.surprises = list(greatest.values())[:MAX_SURPRISES]


def _percept_at(stream: Stream, step: int) -> tuple[float, Hashable]:
    micros, symbol, _ = stream.steps.item(step)
    return micros / MICROS, stream.alphabet[symbol]


def _place_of(stream: Stream, step: int) -> str:
    places = stream.places([step])
    return ", ".join(f"{name} {places[name][0]}" for name in ("case", "line") if name in places)
