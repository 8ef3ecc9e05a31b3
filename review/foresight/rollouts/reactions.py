"""What a thing does a steady time after it meets the player, as a monster that pounces.

Its delay runs on if the player leaves, and shows if the player is back in time. So short visits
can reveal a delay that is longer than any of them, as a peak in their cross-correlogram.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from math import e, log2
from typing import NamedTuple

import numpy as np

from review.core.stream import Mask
from review.worldmodel.delays import ALIKE, LEAST_PRECISION, Delay, Seconds
from review.worldmodel.timers import LEAST_BITS, LEAST_TIMES

MOST_OUTLASTED = 3  # times the longest wait in the log, for a cue of which anything has come
MOST_LAGS = 20  # that are tried as the ends of a range


class Meeting(NamedTuple):
    start: float
    end: float
    has_reacted: bool  # which is what ended it


class Meetings:
    """Their starts, the reactions, and the spans in which one would show, which may overlap."""

    def __init__(self, starts: Seconds, reactions: Seconds, spans: Seconds) -> None:
        self.starts, self.reactions, self.longest = starts, reactions, float(np.diff(spans).max())
        self._times = times = np.sort(spans, axis=None)
        begun, over = (np.searchsorted(np.sort(it), times, "right") for it in spans.T)
        # The seconds in view by each of those times.
        self._together = np.append(0, ((begun - over)[:-1] * np.diff(times)).cumsum())
        self.seconds = float(self._together[-1])

    @classmethod
    def of(cls, meetings: Sequence[Meeting]) -> "Meetings":
        """Take those with one sort of thing, on a clock that never goes back."""
        rows = np.array(sorted(meetings), float)
        return cls(rows[:, 0], rows[rows[:, 2] > 0, 1], rows[:, :2])

    def lags(self, most: float) -> Seconds:
        """Return the seconds from each meeting to each reaction that came so soon after."""
        firsts = np.searchsorted(self.starts, self.reactions - most)
        lasts = np.searchsorted(self.starts, self.reactions, "right")
        each = zip(self.reactions, firsts, lasts, strict=True)
        return np.concatenate([t - self.starts[first:last] for t, first, last in each])

    def follow(self, least: float, most: float) -> Mask:
        """Say which reactions came so long after some meeting."""
        firsts = np.searchsorted(self.starts, self.reactions - most)
        return firsts < np.searchsorted(self.starts, self.reactions - least, "right")

    def watched(self, least: float, most: float) -> float:
        """Return the seconds for which the thing was in view so long after a meeting."""
        by = [np.interp(self.starts + it, self._times, self._together) for it in (least, most)]
        return float((by[1] - by[0]).sum())


def reaction(sorts: Sequence[Meetings], longest: float) -> Delay | None:
    """Return a steady delay that explains most of what they have done, and that seems sure."""
    count, seconds = sum(len(it.reactions) for it in sorts), sum(it.seconds for it in sorts)
    if count < LEAST_TIMES:
        return None
    if not len(lags := np.concatenate([it.lags(longest) for it in sorts])):
        return None
    tried = np.unique(np.quantile(lags, np.linspace(0, 1, MOST_LAGS), method="nearest")).tolist()
    found = []
    for low, high in combinations_with_replacement(tried, 2):
        least, most = low - LEAST_PRECISION / 2, high + LEAST_PRECISION / 2
        hits = sum(int(it.follow(least, most).sum()) for it in sorts)
        watched = sum(it.watched(least, most) for it in sorts)
        is_steady = most <= 2 * least and 0 < watched < seconds * hits / count
        if is_steady and hits >= max(LEAST_TIMES, count / 2):
            bits = _bits(hits, watched) + _bits(count - hits, seconds - watched)
            if not _is_too_few(hits, watched / (most - least)):
                found.append(Delay(least, most, bits - _bits(count, seconds)))
    best = max((it.bits for it in found), default=0)
    alike = (it for it in found if it.bits > best - ALIKE)
    return max(alike, key=lambda it: it.most - it.least) if best > LEAST_BITS else None


def _bits(count: int, exposure: float) -> float:
    """Return the part of a Poisson log-likelihood that depends on how the counts are parted."""
    return count * log2(count / exposure) if count else 0.0


def _is_too_few(hits: int, expected: float) -> bool:
    return hits < expected and _bits(hits, expected) + (expected - hits) * log2(e) > ALIKE
