"""A user's own predictor, in plain Python, behind the interface that ours have."""

import traceback
from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import deepcopy
from heapq import nlargest
from operator import itemgetter
from typing import Any, Protocol

from mudserver.common.errors import UserError
from mudserver.common.plugins import import_named
from review.core.stream import BEGIN, SENSE, Steps, timed
from review.predictors.base import (
    LEARN,
    MOVE,
    SCORE,
    TRACED,
    Outcome,
    Outcomes,
    Predictor,
    first_place,
)

ROUNDING = 1e-6  # of a sum of probabilities, which may have been single precision


class Predicts(Protocol):
    def predict(self) -> Mapping[Any, float]: ...

    def learn(self, percept: Any, /) -> object: ...


class Plugin(Predictor):
    """Adapts any object that `Predicts`.

    It may also have `begin_episode()`, `observe(percept)`, `sense(percept)`, `states`, and the
    flag `smoothed`.
    """

    def __init__(
        self, name: str, parameters: Mapping[str, Any], make: Callable[..., object] | None = None
    ) -> None:
        self.name = name
        self.model = self._guarded("", make or import_named(name), **parameters)
        for method in ("predict", "learn"):
            if not callable(getattr(self.model, method, None)):
                raise UserError(f"{name} has no {method}(); a model needs predict() and learn(x)")
        self.smoothed = bool(getattr(self.model, "smoothed", False))  # type: ignore[misc]
        super().__init__()

    def _predict(self, top: int | None) -> dict[Hashable, float]:
        chances = [(percept, float(p)) for percept, p in self._prediction().items() if p]
        return dict(nlargest(len(chances) if top is None else top, chances, key=itemgetter(1)))

    def _probability(self, percept: Hashable) -> float:
        return float(self._prediction().get(percept, 0.0))

    @property
    def states(self) -> int:
        def size() -> int:
            states: Any = getattr(self.model, "states", 0)
            states = states() if callable(states) else states
            return len(states) if hasattr(states, "__len__") else int(states)

        states: int = self._guarded(".states", size)
        return states

    def _start(self) -> None:
        self._known: set[Hashable] = set()
        self._named: dict[Hashable, int] = {}  # its favourites, which may never have come

    def _mark(self) -> object:
        """Imagine with a copy, since there is no telling what a user's model keeps."""
        original, self.model = self.model, self._guarded(", in being copied,", deepcopy, self.model)
        return original

    def _rewind(self, mark: object) -> None:
        self.model = mark

    def _likeliest(self, limit: int) -> Iterable[tuple[int, float]]:
        known = (item for item in self._predict(None).items() if item[0] in self._ids)
        return [(self._ids[percept], chance) for percept, chance in known][:limit]

    def _predicted(self) -> list[tuple[str, float]]:
        return [(str(percept), chance) for percept, chance in self._predict(TRACED).items()]

    def _run(self, steps: Steps, outcomes: Outcomes, mode: int) -> None:
        scored = []
        for micros, symbol, role in steps.tolist():
            if role == BEGIN:
                self._tell("begin_episode")
                continue
            percept = timed(self.alphabet[symbol], micros)
            if role == SENSE:
                self._tell("sense", percept)
                continue
            if mode & SCORE:
                scored.append(self._outcome_of(percept))
            if mode & LEARN:
                self._tell("learn", percept)
                self._known.add(percept)
            elif mode & MOVE and not self._tell("observe", percept):
                if self._imagining:  # what a copy learns is thrown away
                    self._tell("learn", percept)
                    continue
                # To call learn would cheat, and to call nothing would leave its context stale.
                raise UserError(
                    f"{self.name} cannot stop learning: give it observe(percept), which takes what "
                    "came as context only. If it keeps no context, the body can be `pass`."
                )
        if scored:
            outcomes[: len(scored), 0] = scored

    def _outcome_of(self, percept: Hashable) -> Outcome:
        prediction = self._prediction()
        given, unseen = prediction.get(percept, 0.0), 0.0
        if percept not in self._known:
            unseen = 1 - sum(p for other, p in prediction.items() if other in self._known)
        best, ties, favourite = first_place(given, prediction)
        number = self._named.setdefault(favourite, len(self._named)) if given < best else 0
        return min(given, 1.0), unseen if unseen > 1e-12 else 0.0, best, ties, number

    def _favourites(self, missed: Outcomes) -> list[Hashable]:
        return [*map([*self._named].__getitem__, missed["favourite"].tolist())]

    def _prediction(self) -> Mapping[Hashable, float]:
        """Return the model's distribution, once it is seen to be one."""
        prediction: Mapping[Hashable, float] = self._guarded(".predict()", self.model.predict)
        try:
            chances = prediction.values()
            total, least = sum(chances), min(chances, default=0.0)
            if least >= 0 and total <= 1 + ROUNDING:
                return prediction
            problem = f"one is {least}" if least < 0 else f"they sum to {total}"
        except (AttributeError, TypeError, ValueError):
            problem = f"it returned {prediction!r:.80}"
        raise UserError(
            f"{self.name}.predict() must return a mapping of percepts to probabilities, none "
            f"below 0 and summing to at most 1; {problem}"
        )

    def _tell(self, method: str, *percept: Hashable) -> bool:
        """Call a method, and say whether the model has it."""
        function = getattr(self.model, method, None)
        if function is not None:
            self._guarded(f".{method}()", function, *percept)
        return function is not None

    def _guarded(self, what: str, function: Callable[..., Any], /, *args: Any, **named: Any) -> Any:
        try:
            return function(*args, **named)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            theirs = [frame for frame in frames if frame.filename != __file__]
            own = [frame for frame in theirs if frame.filename == theirs[0].filename]
            place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
            raise UserError(
                f"{self.name}{what} raised {type(error).__name__}: {error}{place}"
            ) from error
