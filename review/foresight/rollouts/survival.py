"""How long a state lasts, from spells whose lengths are known only to lie between two bounds.

The estimate is Turnbull's (1976), which extends Kaplan and Meier's to such intervals.
"""

from bisect import bisect_left, bisect_right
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


class Draw(NamedTuple):
    """An ending. The estimate says nothing of where it lies between its bounds."""

    t: float = inf
    effects: Effects = ()
    earliest: float = inf
    latest: float = inf
    possible: Effects = ()  # the effects of any ending between those bounds

    def after(self, start: float) -> "Draw":
        t, effects, earliest, latest, possible = self
        return Draw(start + t, effects, start + earliest, start + latest, possible)


class Survival:
    """
    >>> rots = (("E", ("rot", ())),)
    >>> spells = [Lifetime(0, 40, rots), Lifetime(25, 90, rots), Lifetime(30)]
    >>> 30 <= Survival(spells).draw(0, Random(1)).t <= 40
    True
    """

    def __init__(self, lifetimes: Sequence[Lifetime]) -> None:
        self._ended = [it for it in lifetimes if it.effects]
        # One that was seen to hold at some time outlasts those that ended at that very time.
        bounds = [(min(it.least + 1e-6, it.most), it.most) for it in lifetimes]
        ends = sorted({(t, is_upper) for pair in bounds for is_upper, t in enumerate(pair)})
        # All the chance lies where a lower bound is directly followed by an upper one.
        spans = [(a, b) for (a, first), (b, second) in pairwise(ends) if first < second]
        (lows, highs), (least, most) = np.array(spans).T, np.array(bounds).T
        starts: Any = np.searchsorted(lows, least)
        stops: Any = np.searchsorted(highs, most, "right")
        chances = _estimated(starts, stops, most < inf, len(lows))
        self._sums: list[float] = [0.0, *chances.cumsum().tolist()]
        self._endings: dict[int, tuple[list[list[Lifetime]], Effects]] = {}
        self._lows: list[float] = lows.tolist()
        self._highs: list[float] = highs.tolist()

    def chance(self, least: float, most: float) -> float:
        """Return the most that the chance can be, of a length between these."""
        first, stop = bisect_right(self._highs, least), bisect_left(self._lows, most)
        return max(self._sums[stop] - self._sums[first], 0)

    def draw(self, age: float, random: Random) -> Draw:
        """Return the length and the ending of a spell that has lasted so long, if it ends."""
        first, sums = bisect_right(self._highs, age), self._sums
        at = bisect_right(sums, random.uniform(sums[first], sums[-1])) - 1
        if at >= len(self._highs) or self._highs[at] == inf:
            return Draw()
        low, high = self._lows[at], self._highs[at]
        if at not in self._endings:
            parts = self._parts_of_endings(low, high)
            every = (it for part in parts for lifetime in part for it in lifetime.effects)
            self._endings[at] = parts, (*dict.fromkeys(every),)
        (parts, possible), earliest = self._endings[at], max(low, age)
        effects = (it for part in parts for it in random.choice(part).effects)
        return Draw(random.uniform(earliest, high), (*effects,), earliest, high, possible)

    def draw_age(self, least: float, most: float, random: Random) -> float:
        """Return that of a spell which still runs, and so more likely began late than early."""
        if least == most:
            return least
        within = self._highs[bisect_right(self._highs, least) : bisect_left(self._highs, most)]
        ranges = [*pairwise([least, *within, most])]
        odds = [(high - low) * self.chance(low, inf) for low, high in ranges]
        return random.uniform(*random.choices(ranges, odds)[0]) if any(odds) else least

    def _parts_of_endings(self, low: float, high: float) -> list[list[Lifetime]]:
        like = [it for it in self._ended if it.least <= high and low <= it.most]
        if seen := [it for it in like if it.is_seen] or [it for it in self._ended if it.is_seen]:
            # Out of sight no event is perceived, and a thing may have passed through other states.
            # So what was only found counts if it differs from what was seen in its words alone.
            shapes = {_shape(it) for it in seen}
            found = (it for it in like if not it.is_seen and _shape(it) in shapes)
            return [[*seen, *found]]
        # What was heard from afar and what was found later are two halves of one ending.
        halves = ([it for it in like if (it.effects[0][0] == "E") == heard] for heard in (1, 0))
        return [it for it in halves if it]


def _shape(lifetime: Lifetime) -> tuple[tuple[str, str], ...]:
    return tuple((kind, name) for kind, (name, _) in lifetime.effects)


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
