"""The thesis's per-percept output: what a model expected each time, why, and what came."""

from collections.abc import Callable, Iterator
from itertools import compress, islice
from typing import Any

import msgspec
import numpy as np

from mudserver.percepts import MICROS, Percept
from review.core.kernel import Array
from review.core.stream import BEGIN, PERCEPT, Mask, Stream, kind_of
from review.evaluation.plan import Leg
from review.predictors.base import BLOCK, MAX_SHOWN, Outcomes, Predictor

Line = dict[str, Any]
Replayed = tuple[Outcomes, Mask]
SIGNS = {"+": 1, "-": -1}


class Tracer:
    """Writes a line for each percept that a run scores, as it goes."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write = write
        self._count, self._total = 0, 0.0
        self._open: dict[str, int] = {}  # counted as the models do, for whom two goblins may be one

    def follow(self, model: Predictor, leg: Leg, replay: Callable[..., Replayed]) -> Replayed:
        """Replay a leg a part at a time, since its lines would not all fit in memory."""
        stream, parts, first = leg.stream, [], 0
        names = [*map(str, stream.alphabet)]
        is_timed = np.array([isinstance(symbol, Percept) for symbol in stream.alphabet], np.bool_)
        for start in range(0, len(stream.steps) or 1, BLOCK):
            part = stream[start : start + BLOCK]
            scored = np.zeros(len(part), np.bool_)
            if leg.scored is not None:
                scored = leg.scored[first : (first := first + len(part))]
            expectations: list[Line] = []
            parts.append(replay(part, trace=expectations if scored.any() else None))
            if model.heeds_sensations:
                sensations = [*self._sensations(part, names)]
                _fill(expectations, "sensations", sensations[: len(expectations)])
            if expectations:
                lines = _placed(part, is_timed)
                for line, expectation in zip(lines, expectations, strict=True):
                    line |= expectation
                _fill(lines, "came", [names[symbol] for symbol in part.symbols.tolist()])
                self._finish([*compress(lines, scored)], parts[-1][0]["probability"][scored, 0])
        outcomes, novel = zip(*parts, strict=True)
        return np.concatenate(outcomes), np.concatenate(novel)

    def _sensations(self, part: Stream, names: list[str]) -> Iterator[list[str]]:
        """Yield those that are open before each percept."""
        shown = None
        for _, symbol, role in part.steps.tolist():
            if role == BEGIN:
                self._open, shown = {}, None
                continue
            if role == PERCEPT:
                shown = shown or [*islice(self._open, MAX_SHOWN)]
                yield shown
            if sign := SIGNS.get(kind_of(part.alphabet[symbol])):
                sensation, shown = names[symbol][2:], None
                self._open[sensation] = self._open.get(sensation, 0) + sign
                if self._open[sensation] <= 0:
                    del self._open[sensation]

    def _finish(self, lines: list[Line], probabilities: Array) -> None:
        for line, probability in zip(lines, probabilities.tolist(), strict=True):
            self._count, self._total = self._count + 1, self._total + probability
            line["probability"], line["running_average"] = probability, self._total / self._count
        self._write(msgspec.json.Encoder().encode_lines(lines))


def _placed(part: Stream, is_timed: Mask) -> list[Line]:
    """Begin each percept's line with where it stands and, unless it is a bare symbol, when."""
    lines: list[Line] = [{} for _ in range(len(part))]
    for key, column in part.places(part.positions).items():
        _fill(lines, key, column.tolist())
    timed, seconds = is_timed[part.symbols], part.steps["micros"][part.positions] / MICROS
    _fill([*compress(lines, timed)], "t", seconds[timed].tolist())
    return lines


def _fill(lines: list[Line], key: str, values: list[Any]) -> None:
    for line, value in zip(lines, values, strict=True):
        line[key] = value
