"""How long a state lasts, from spells whose lengths are known only to lie between two bounds.

The estimate is Turnbull's (1976), which extends Kaplan and Meier's to such intervals.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from math import inf
from random import Random
from typing import Any, NamedTuple

import numpy as np

from review.core.kernel import Array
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
        # One that was seen to hold at some time outlasts those that ended at that very time.
        bounds = [(min(it.least + 1e-6, it.most), it.most) for it in lifetimes]
        ends = sorted({(t, is_upper) for pair in bounds for is_upper, t in enumerate(pair)})
        # All the chance lies where a lower bound is directly followed by an upper one.
        self._spans = [(a, b) for (a, first), (b, second) in pairwise(ends) if first < second]
        (lows, highs), (least, most) = np.array(self._spans).T, np.array(bounds).T
        starts: Any = np.searchsorted(lows, least)
        stops: Any = np.searchsorted(highs, most, "right")
        chances = _estimated(starts, stops, most < inf, len(lows))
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


def _estimated(starts: Array, stops: Array, has_ended: Array, spans: int) -> Array:
    """Return each span's chance, given the range of spans in which each spell's end lies.

    Each round shares out the endings, and takes the product limit of the hazards. Sharing out the
    spells that were cut short too, as Turnbull does, takes thousands of rounds where most were.
    """
    cut_short = np.bincount(starts[~has_ended], minlength=spans)
    outlasting = cut_short.sum() - cut_short.cumsum()
    starts, stops, chances = starts[has_ended], stops[has_ended], np.full(spans, 1 / spans)
    for _ in range(ROUNDS):
        sums = np.append(0, chances.cumsum())
        weights = 1 / (sums[stops] - sums[starts])
        steps = np.bincount(starts, weights, spans + 1) - np.bincount(stops, weights, spans + 1)
        endings = np.maximum(chances * steps.cumsum()[:-1], 0)
        at_risk = endings[::-1].cumsum()[::-1] + outlasting
        hazards = np.append(endings[:-1] / at_risk[:-1], 1)
        chances = hazards * np.append(1, (1 - hazards[:-1]).cumprod())
    return chances
