"""A replay that also says what a model expected where it was wrong, and pauses at surprises.

Only what a model has not yet learned can surprise it, so it must be stopped just before. Most are
quick enough to go through a stream twice: once to find the surprises, and once to stop at them. A
slow one can stop itself.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from review.core.stream import Indices, Mask, Steps, Stream
from review.predictors.base import BLOCK, LEARN, MOVE, OUTCOME, Outcomes, Predictor


class Onlooker(Protocol):
    """Picks surprises as they come. Percepts are known by their rows among the outcomes."""

    @property
    def floor(self) -> float:
        """It has no interest in a percept that got this much."""

    @property
    def picked(self) -> Iterable[int]: ...

    @property
    def newcomers(self) -> Sequence[int]:
        """Rows that it has picked beforehand, in order."""

    @property
    def is_looking(self) -> bool:
        """Whether it still has questions for the model."""

    def consider(self, row: int, outcomes: Outcomes) -> bool:
        """Say whether it picks this one. Later outcomes may not be there yet."""

    def look(self, row: int, model: Predictor) -> None:
        """Question the model as it was just before that percept."""


@runtime_checkable
class StopsItself(Protocol):
    def run_to_surprise(self, steps: Steps, outcomes: Outcomes, floor: float) -> int: ...

    def favourites(self, missed: Indices) -> list[Hashable]: ...


class Commentary(NamedTuple):
    outcomes: Outcomes  # one for each percept, exactly as `replay` gives them
    novel: Mask
    missed: Indices  # the rows at which the model ranked something else first
    favourites: list[Hashable]  # what that was
    model: Predictor  # which has learned it all


def commentate(
    build: Callable[[], Predictor],
    stream: Stream,
    onlooker: Onlooker | None,
    advance: Callable[[int], object],
) -> Commentary:
    """Score and learn a stream from nothing. `advance` hears of each step once."""
    walk = _Walk(build(), stream)
    if isinstance(walk.model, StopsItself):
        return _in_one_pass(walk, walk.model, onlooker, advance)
    return _in_two_passes(walk, build(), onlooker, advance)


class _Walk:
    """A model's way through a stream, at any point of which it can be asked for a forecast."""

    def __init__(self, model: Predictor, stream: Stream) -> None:
        self.model, self.stream = model, stream
        self.steps, self._aliases, self._alias_at = model._interned(stream)
        self.at = self._timed = 0

    def next_block(self, stop: int) -> Steps:
        block = self.steps[self.at : min(stop, self.at + BLOCK)]
        self.model._make_room(len(block))
        return block

    def learn_until(self, stop: int) -> None:
        model = self.model
        while self.at < stop:
            block = self.next_block(stop)
            model._run(block, model._outcome, MOVE | LEARN)
            self.at += len(block)

    def show(self, onlooker: Onlooker, row: int) -> None:
        model = self.model
        if model._timing:
            model._timing.note_all(self.steps[self._timed : self.at], self.stream.headers, True)
        model._micros, self._timed = int(self.steps["micros"][self.at - 1]), self.at
        model._alias = self._aliases[self._alias_at[self.at]]
        onlooker.look(row, model)

    def named(self, missed: Indices, favourites: list[Hashable]) -> list[Hashable]:
        """Put the favourites at these rows, from the model's own words, into the log's."""
        numbers = self._alias_at[self.stream.positions[missed]].tolist()
        return [self._aliases[n].swapped(it) for n, it in zip(numbers, favourites, strict=True)]


def _in_one_pass(
    walk: _Walk, model: StopsItself, onlooker: Onlooker | None, advance: Callable[[int], object]
) -> Commentary:
    stream, row, paused = walk.stream, 0, False
    outcomes = np.zeros((len(stream), 1), OUTCOME)
    column, favourites = outcomes[:, 0], []
    stops = [*stream.positions[list(onlooker.newcomers if onlooker else ())], len(walk.steps)]
    while walk.at < len(walk.steps):
        if onlooker and walk.at == stops[0]:
            walk.show(onlooker, row)
            del stops[0]
        # The step at which it paused is taken alone, or it would pause there again.
        block = walk.next_block(walk.at + 1 if paused else stops[0])
        floor = onlooker.floor if onlooker and not paused else 0
        taken = model.run_to_surprise(block, outcomes[row:], floor)
        walk.at, paused = walk.at + taken, taken < len(block)
        first, row = row, int(stream.positions.searchsorted(walk.at))
        favourites += model.favourites(_missed(column[first:row]))
        if paused and onlooker and onlooker.consider(row, column):
            walk.show(onlooker, row)
        advance(taken)
    novel = walk.model._settle_novel(stream, walk.steps, outcomes, True)
    missed = _missed(column)
    return Commentary(column, novel, missed, walk.named(missed, favourites), walk.model)


def _in_two_passes(
    walk: _Walk, model: Predictor, onlooker: Onlooker | None, advance: Callable[[int], object]
) -> Commentary:
    model.never_forecast()
    outcomes, novel = model.replay(walk.stream, advance=advance)
    missed = _missed(column := outcomes[:, 0])
    if onlooker:
        for row, given in zip(missed.tolist(), column["probability"][missed].tolist(), strict=True):
            if given < onlooker.floor and not novel[row]:
                onlooker.consider(row, column)
        for row in missed[np.isin(missed, [*onlooker.picked, *onlooker.newcomers])].tolist():
            if onlooker.is_looking:
                walk.learn_until(int(walk.stream.positions[row]))
                walk.show(onlooker, row)
    favourites = walk.named(missed, model._favourites(column[missed]))
    return Commentary(column, novel, missed, favourites, model)


def _missed(outcomes: Outcomes) -> Indices:
    """Return the rows at which another percept was given more than what came."""
    return np.flatnonzero(outcomes["confidence"] > outcomes["probability"].astype(np.float32))
