"""The circumstances in which an attempt has been tried, and what its failures have ruled out.

A circumstance is an integer, with a bit for each feature that held. An attempt that has never
worked is taken to need up to two features.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

# The chance that an attempt needs no feature, one or two, and that it fails by luck alone.
NO_FEATURE, ONE_FEATURE, TWO_FEATURES, LUCK = 0.3, 0.45, 0.25, 0.01
FAILURES_KEPT = 8
RETESTS = 3  # successes under features that led to a finding, before those count as seen


class Refusal(NamedTuple):
    understood: bool  # whether the attempt repeated the argument
    events: Hashable = ()


@dataclass(slots=True)
class TrackRecord:
    tries: int = 0
    successes: int = 0
    streak: int = 0  # failures since the last success
    seen: int = 0  # the features that it has worked under or, until it works, failed under
    seen_twice: int = 0
    failed_under: list[int] = field(default_factory=list)
    refusal: Refusal | None = None  # the latest
    to_retest: int = 0  # features that count as new again
    retests_left: int = 0

    def add(self, circumstance: int, refusal: Refusal | None) -> None:
        self.tries += 1
        if refusal is None and not self.successes:
            self.seen = self.seen_twice = 0
        if refusal is None or not self.successes:
            self.seen_twice |= self.seen & circumstance
            self.seen |= circumstance
        if refusal is None:
            self.successes, self.streak = self.successes + 1, 0
            if self.retests_left and self.to_retest & circumstance:
                self.retests_left -= 1
                self.seen &= ~self.to_retest
        else:
            self.refusal, self.streak = refusal, self.streak + 1
            others = [each for each in self.failed_under if each & ~circumstance]
            self.failed_under = [*others[1 - FAILURES_KEPT :], circumstance]

    def retest_under(self, features: int) -> None:
        self.to_retest, self.retests_left = features, RETESTS
        self.seen &= ~features

    def untested(self, circumstance: int, features: int) -> float:
        """Return the share of the attempt's possible needs that a trial is the first to meet."""
        size = circumstance.bit_count() / features
        if not self.tries:
            return NO_FEATURE + ONE_FEATURE * size + TWO_FEATURES * size * size
        new = (circumstance & ~self.seen).bit_count()
        apart = min([(circumstance & ~each).bit_count() for each in self.failed_under], default=0)
        return (ONE_FEATURE * new + TWO_FEATURES * apart * size) / features + LUCK / self.tries**2


UNTRIED = TrackRecord()
