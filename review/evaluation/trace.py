"""The thesis's per-percept output: what a model expected each time, why, and what came."""

from collections.abc import Callable, Iterator
from itertools import compress, islice, starmap

import msgspec
import numpy as np

from mudserver.percepts import MICROS, Percept
from review.core.kernel import Array
from review.core.stream import BEGIN, PERCEPT, Mask, Stream, kind_of
from review.evaluation.plan import Leg
from review.predictors.base import BLOCK, MAX_SHOWN, Outcomes, Predictor, Trace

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
            trace: Trace = {}
            outcomes, novel = replay(part, trace=trace if scored.any() else None)
            parts.append((outcomes, novel))
            if model.heeds_sensations:
                trace["sensations"] = [*self._sensations(part, names)]
            if scored.any():
                trace["came"] = [names[symbol] for symbol in part.symbols.tolist()]
                scores = self._scores(outcomes["probability"][:, 0], scored)
                self._write(_lines(_places(part, is_timed) | trace | scores, scored))
        all_outcomes, all_novel = zip(*parts, strict=True)
        return np.concatenate(all_outcomes), np.concatenate(all_novel)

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

    def _scores(self, probabilities: Array, scored: Mask) -> Trace:
        # The total goes first, so that rounding does not depend on where a part begins.
        totals = np.cumsum(np.append(self._total, probabilities * scored))[1:]
        counts = self._count + np.cumsum(scored)
        self._count, self._total = counts[-1], totals[-1]
        averages = totals / np.maximum(counts, 1)
        return {"probability": probabilities.tolist(), "running_average": averages.tolist()}


def _places(part: Stream, is_timed: Mask) -> Trace:
    """Say where each percept stands and, unless it is a bare symbol, when."""
    places = {key: column.tolist() for key, column in part.places(part.positions).items()}
    seconds = (part.steps["micros"][part.positions] / MICROS).astype(object)
    seconds[~is_timed[part.symbols]] = msgspec.UNSET
    return places | {"t": seconds.tolist()}


def _lines(trace: Trace, kept: Mask) -> bytes:
    """Encode the rows that are kept. A struct costs far less to make than a dict."""
    line = msgspec.defstruct("Line", trace, gc=False)
    rows = compress(zip(*trace.values(), strict=True), kept.tolist())
    return msgspec.json.Encoder().encode_lines(starmap(line, rows))
