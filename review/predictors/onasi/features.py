"""The one rule that turns open sensations into the features of a state. It knows no game.

A sensation's last argument is a value, and the words before that name the feature:
`+ health spock86 hurt` gives `health spock86` the value `hurt`.
"""

import re
from collections.abc import Hashable
from typing import NamedTuple

from mudserver.common.errors import UserError
from mudserver.percepts import Percept

Values = tuple[str, ...]  # that a feature may have; only a merged state allows more than one
Trait = tuple[str, Values]
Description = tuple[Trait, ...]  # a feature that is left out is ABSENT

PRESENT, ABSENT = "present", "absent"
MAX_OPEN = 2000  # every step costs time, and a new state memory, for each open sensation
_PLAIN = re.compile(r"[\w.-]+")


def _word(text: str) -> str:
    """Quote whatever could be mistaken for more than one word, or for one of ours."""
    return text if _PLAIN.fullmatch(text) and text not in (PRESENT, ABSENT) else repr(text)


class Moment(NamedTuple):
    recent: list[int]
    open: dict[str, dict[str, int]]
    symbol_count: int
    name_count: int


class Features:
    """The features of the moment: those of the open sensations, then the latest actions."""

    def __init__(self, history: int, limit: float) -> None:
        self.recent: list[int] = []  # symbols, the latest first
        self.open: dict[str, dict[str, int]] = {}  # how often each value of a feature is open
        self.labels: list[str] = []  # a distinct one for each symbol
        self.names: dict[str, None] = {}  # of the features kept, in order of first appearance
        self._lags = [f"(action {lag} ago)" for lag in range(1, history + 1)]
        self._limit = limit
        self._used_labels: set[str] = set()
        self._effects: dict[int, tuple[str, str, bool]] = {}
        self._traits: dict[str, Trait] = {}
        self._open_count = 0

    def describe(self, symbol: int, percept: Hashable) -> None:
        label = str(percept)
        while label in self._used_labels or label == ABSENT:
            label += "'"
        self._used_labels.add(label)
        self.labels.append(label)
        if isinstance(percept, Percept) and percept.kind in "+-":
            feature = " ".join(map(_word, (percept.name, *percept.args[:-1])))
            if len(self.names) < self._limit:
                self.names[feature] = None
            if feature in self.names:
                value = _word(percept.args[-1]) if percept.args else PRESENT
                self._effects[symbol] = feature, value, percept.kind == "+"

    def begin(self) -> None:
        self.recent.clear()
        self.open.clear()
        self._traits.clear()
        self._open_count = 0

    def sense(self, symbol: int) -> None:
        if effect := self._effects.get(symbol):
            self._change(*effect)

    def act(self, symbol: int) -> None:
        self.recent.insert(0, symbol)
        del self.recent[len(self._lags) :]
        self.sense(symbol)

    def mark(self) -> Moment:
        counts = {feature: dict(values) for feature, values in self.open.items()}
        return Moment(list(self.recent), counts, len(self.labels), len(self.names))

    def rewind(self, moment: Moment) -> None:
        while len(self.labels) > moment.symbol_count:
            self._used_labels.remove(self.labels.pop())
            self._effects.pop(len(self.labels), None)
        while len(self.names) > moment.name_count:
            self.names.popitem()
        self.begin()
        self.resume(moment.recent, moment.open)

    def resume(self, recent: list[int], counts: dict[str, dict[str, int]]) -> None:
        """Go on from what `recent` and `open` once held."""
        self.recent = recent
        for feature, values in counts.items():
            for value, times in values.items():
                self._change(feature, value, True)
                self.open[feature][value] = times

    def _change(self, feature: str, value: str, begins: bool) -> None:
        """Sensations are counted, since two goblins are one percept once their serials are gone."""
        values = self.open.setdefault(feature, {})
        if begins:
            self._open_count += value not in values
            values[value] = values.get(value, 0) + 1
        elif values.get(value, 0) > 1:
            values[value] -= 1
        elif values.pop(value, 0):
            self._open_count -= 1
        if self._open_count > MAX_OPEN:
            raise UserError(
                f"onasi takes at most {MAX_OPEN:,} sensations open at once: "
                "end each + with a -, or keep fewer with features=N"
            )
        if values:
            self._traits[feature] = feature, (" & ".join(sorted(values)),)
        else:
            del self.open[feature]
            self._traits.pop(feature, None)

    def situation(self) -> Description:
        traits = sorted(self._traits.values())
        for lag, symbol in zip(self._lags, self.recent, strict=False):
            traits.append((lag, (self.labels[symbol],)))
        return tuple(traits)


def values_of(description: Description, feature: str) -> Values:
    for name, values in description:
        if name == feature:
            return values
    return (ABSENT,)
