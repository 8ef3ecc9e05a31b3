"""The base of predictors that are written in plain Python, one step at a time."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from heapq import nlargest
from operator import itemgetter

from review.core.stream import BEGIN, SENSE, Steps
from review.predictors.base import LEARN, MOVE, SCORE, Outcome, Outcomes, Predictor, first_place


class Stepwise(Predictor):
    @abstractmethod
    def _begin(self) -> None: ...

    @abstractmethod
    def _distribution(self) -> Mapping[int, float]:
        """Return the probabilities above 0, and change nothing."""

    @abstractmethod
    def _take(self, symbol: int, micros: int, learning: bool) -> None: ...

    def _sense(self, symbol: int, micros: int) -> None:
        """Heed a sensation that begins or ends on the side."""

    def _outcome_of(self, symbol: int) -> Outcome:
        distribution = self._distribution()
        given = distribution.get(symbol, 0.0)
        return given, 0.0, *first_place(given, distribution)

    def _likeliest(self, limit: int) -> Iterable[tuple[int, float]]:
        return nlargest(limit, self._distribution().items(), key=itemgetter(1))

    def _run(self, steps: Steps, outcomes: Outcomes, mode: int) -> None:
        scored = []
        for micros, symbol, role in steps.tolist():
            if role == BEGIN:
                self._begin()
            elif role == SENSE:
                if mode & MOVE:
                    self._sense(symbol, micros)
            else:
                if mode & SCORE:
                    scored.append(self._outcome_of(symbol))
                if mode & MOVE:
                    self._take(symbol, micros, bool(mode & LEARN))
        if scored:
            outcomes[: len(scored), 0] = scored
