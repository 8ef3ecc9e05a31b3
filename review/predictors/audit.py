"""How often each percept has come, against how often a smoothed model expected it.

Smoothing can give a rare percept several times its true rate. That costs a score little, but a
forecast multiplies it by every step. So now and then the model is asked what it expects, and a
future keeps only the share of each percept that has come true.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from review.core.kernel import Array, grown, record
from review.core.stream import PERCEPT, Steps
from review.predictors.fields import Fields, columns, gathered

CHECKS = 512  # in each tripling, or so, of what has been learned
LISTED = 64  # percepts, at a check
BENEFIT_OF_DOUBT = 2  # occurrences that are added to both counts
# Each occurrence is weighed by how late it came, since a model soon outgrows its first guesses.
ENTRY = record(came=np.float64, expected=np.float64)
Likeliest = Callable[[int], Iterable[tuple[int, float]]]


@dataclass
class Audit:
    learned: int = 0  # percepts
    due: int = 0  # how many there will be at the next check
    entries: Array = field(default_factory=lambda: np.zeros(0, ENTRY))  # by symbol

    def take(self, symbol: int, likeliest: Likeliest, alphabet_size: int) -> None:
        """Count a percept that the model is about to learn."""
        self._check_if_due(likeliest, alphabet_size)
        self.learned += 1
        self.entries["came"][symbol] += self.learned

    def take_until_due(self, steps: Steps, likeliest: Likeliest, alphabet_size: int) -> Steps:
        """Count the percepts before the next check, and return the steps up to there."""
        if steps["role"][0] == PERCEPT:
            self._check_if_due(likeliest, alphabet_size)
        places, room = np.flatnonzero(steps["role"] == PERCEPT), self.due - self.learned
        symbols, self.entries = steps["symbol"][places[:room]], grown(self.entries, alphabet_size)
        np.add.at(self.entries["came"], symbols, self.learned + 1 + np.arange(len(symbols)))
        self.learned += len(symbols)
        return steps[: places[room]] if room < len(places) else steps

    def _check_if_due(self, likeliest: Likeliest, alphabet_size: int) -> None:
        self.entries = grown(self.entries, alphabet_size)
        if self.learned == self.due:
            expected, stride = self.entries["expected"], 1 + self.learned // CHECKS
            for symbol, chance in likeliest(min(LISTED, alphabet_size)):
                expected[symbol] += chance * stride * (self.learned + stride / 2)
            self.due += stride

    def shares_true(self) -> Array:
        doubt = BENEFIT_OF_DOUBT * self.learned + 1
        shares: Array = (self.entries["came"] + doubt) / (self.entries["expected"] + doubt)
        return shares.clip(max=1)

    def dump(self) -> Fields:
        return {"audit": [self.learned, self.due]} | columns("audit", self.entries)

    @classmethod
    def restored(cls, fields: Fields) -> Self:
        """A model that was saved without one begins one now."""
        if "audit" not in fields:
            return cls()
        learned, due = map(int, fields["audit"])
        return cls(learned, max(learned, due), gathered(fields, "audit", ENTRY))
