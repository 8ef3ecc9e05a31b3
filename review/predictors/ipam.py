"""Davison and Hirsh's Incremental Probabilistic Action Modeling."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec

from review.predictors.base import Outcome, first_place
from review.predictors.fields import Fields, check_within
from review.predictors.stepwise import Stepwise

Decay = Annotated[float, msgspec.Meta(ge=0, le=0.99, description="a number from 0 to 0.99")]
START = -1
FORGOTTEN = 1e-6  # what fades below this is dropped, so that a row's size is bounded


class Row(msgspec.Struct, array_like=True):
    """Each probability is a weight times `scale`, so that all of them fade in one step."""

    weights: dict[int, float]
    scale: Annotated[float, msgspec.Meta(gt=0)] = 1.0

    def update(self, symbol: int, alpha: float) -> None:
        gained = 1 - alpha if self.weights else 1
        self.scale = scale = self.scale * alpha
        if scale < FORGOTTEN:
            faded = ((other, weight * scale) for other, weight in self.weights.items())
            self.weights, self.scale = {other: p for other, p in faded if p >= FORGOTTEN}, 1.0
        self.weights[symbol] = self.weights.get(symbol, 0.0) + gained / self.scale


class Stored(msgspec.Struct):
    rows: dict[int, Row]
    default: Row
    previous: int


def _name_the_parts(old: Fields) -> Fields:
    return dict(zip(("rows", "default", "previous"), old["dump"], strict=True))


@dataclass(eq=False)
class Ipam(Stepwise):
    """Predicts from the previous action alone, and weighs what followed it lately the most.

    Davison and Hirsh (1998), Predicting Sequences of User Actions.

    >>> model = Ipam(alpha=0.5)
    >>> for letter in "abaca":
    ...     model.learn(letter)
    >>> model.predict()
    {'c': 0.5, 'b': 0.375, 'a': 0.125}
    """

    alpha: Decay = 0.8

    upgrades = (_name_the_parts,)

    def _start(self) -> None:
        self._rows: dict[int, Row] = {}
        self._default = Row({})  # learns from every action, and begins each new row

    @property
    def states(self) -> int:
        return len(self._rows)

    def _explain(self, percept: Hashable) -> dict[str, Any]:
        previous = self._previous
        context = "<start of episode>" if previous == START else str(self.alphabet[previous])
        return {"context": [context], "depth": int(previous in self._rows)}

    def _begin(self) -> None:
        self._previous = START

    def _distribution(self) -> Mapping[int, float]:
        row = self._rows.get(self._previous, self._default)
        return {symbol: min(weight * row.scale, 1.0) for symbol, weight in row.weights.items()}

    def _outcome_of(self, symbol: int) -> Outcome:
        row = self._rows.get(self._previous, self._default)
        best, ties, favourite = first_place(given := row.weights.get(symbol, 0.0), row.weights)
        return min(given * row.scale, 1.0), 0.0, min(best * row.scale, 1.0), ties, favourite

    def _take(self, symbol: int, micros: int, learning: bool) -> None:
        if learning:
            default = self._default
            default.update(symbol, self.alpha)
            if self._previous not in self._rows:
                self._rows[self._previous] = Row(dict(default.weights), default.scale)
            self._rows[self._previous].update(symbol, self.alpha)
        self._previous = symbol

    def _mark(self) -> int:
        return self._previous

    def _rewind(self, mark: int) -> None:
        self._previous = mark

    def _dump(self) -> Fields:
        kept = Stored(self._rows, self._default, self._previous)
        fields: Fields = msgspec.to_builtins(kept, str_keys=True)
        return fields

    def _restore(self, fields: Fields) -> None:
        kept = msgspec.convert(fields, Stored, str_keys=True)
        self._rows, self._default, self._previous = kept.rows, kept.default, kept.previous
        check_within(kept.previous, range(START, len(self.alphabet)), "the previous action")
        for row in kept.default, *kept.rows.values():
            check_within(list(row.weights), range(len(self.alphabet)), "an action")
