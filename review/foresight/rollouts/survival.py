"""How long a state lasts, from spells whose lengths are known only to lie between two bounds.

The estimate is Turnbull's (1976), which extends Kaplan and Meier's to such intervals.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from math import inf
from random import Random
from typing import NamedTuple

import numpy as np

from review.foresight.rollouts.situation import Effects

ROUNDS = 50  # of expectation-maximization


class Lifetime(NamedTuple):
    least: float
    most: float = inf  # as it is for a spell that was cut short
    effects: Effects = ()  # with which it ended
    is_seen: bool = False  # or else its end was only found on coming back


class Survival:
    """
    >>> rots = (("E", ("rot", ())),)
    >>> spells = [Lifetime(0, 40, rots), Lifetime(25, 90, rots), Lifetime(30)]
    >>> 30 <= Survival(spells).draw(0, Random(1))[0] <= 40
    True
    """

    def __init__(self, lifetimes: Sequence[Lifetime]) -> None:
        self._ended = [it for it in lifetimes if it.effects]
        # One that was cut short outlasts those that ended at that very time.
        bounds = [(it.least + 1e-6 * (it.most == inf), it.most) for it in lifetimes]
        ends = sorted({(t, is_upper) for pair in bounds for is_upper, t in enumerate(pair)})
        # All the chance lies where a lower bound is directly followed by an upper one.
        self._spans = [(a, b) for (a, first), (b, second) in pairwise(ends) if first < second]
        (lows, highs), (least, most) = np.array(self._spans).T, np.array(bounds).T
        starts, stops = np.searchsorted(lows, least), np.searchsorted(highs, most, "right")
        chances, size = np.full(len(lows), 1 / len(lows)), len(lows) + 1
        for _ in range(ROUNDS):
            sums = np.append(0, chances.cumsum())
            weights = 1 / (sums[stops] - sums[starts]) / len(bounds)
            steps = np.bincount(starts, weights, size) - np.bincount(stops, weights, size)
            chances *= steps.cumsum()[:-1]
        self._sums: list[float] = [0.0, *chances.cumsum().tolist()]
        self._highs: list[float] = highs.tolist()

    def draw(self, age: float, random: Random) -> tuple[float, Effects]:
        """Return the length and the ending of a spell that has lasted so long, if it ends."""
        first, sums = bisect_right(self._highs, age), self._sums
        at = bisect_right(sums, random.uniform(sums[first], sums[-1])) - 1
        if at >= len(self._spans) or self._highs[at] == inf:
            return inf, ()
        low, high = self._spans[at]
        seconds = random.uniform(max(low, age), high)
        like = [it for it in self._ended if it.least <= high and low <= it.most]
        # Out of sight no event is perceived, and a thing may have passed through other states.
        seen = [it for it in like if it.is_seen] or [it for it in self._ended if it.is_seen]
        return seconds, random.choice(seen or like).effects
