"""Confidence intervals and paired tests, where each log counts once."""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from scipy.special import stdtr, stdtrit

ALPHA = 0.05
FEWEST = 3  # logs or folds, for an interval, a test or a regression


class TooFew(Exception):
    """The results cannot give a statistic. The message says what it needs."""


class Estimate(NamedTuple):
    """A mean, by Student's t. What its values are too few for is None."""

    mean: float
    size: int
    deviation: float | None
    # Folds learn from much the same data, so their mean varies more than their spread suggests.
    # Nadeau and Bengio (2003) allow for that by the size of a fold over the size of the rest.
    overlap: float = 0

    @property
    def error(self) -> float | None:
        if self.deviation is None or self.size < FEWEST:
            return None
        return self.deviation * math.sqrt(1 / self.size + self.overlap)

    @property
    def margin(self) -> float | None:
        """Half the width of the 95% confidence interval."""
        return None if self.error is None else critical_t(self.size - 1) * self.error

    @property
    def t(self) -> float | None:
        """Against a true mean of 0. Values that never differ give no test."""
        return self.mean / self.error if self.error else None

    @property
    def p(self) -> float | None:
        return None if self.t is None else two_sided_p(self.t, self.size - 1)

    def within(self, most: float) -> "Estimate":
        """Drop an interval that runs past 0 or the most possible, where t is plainly unfit.

        >>> estimate([0.1, 0.6, 0.9]).within(1).spelled()
        '0.533'
        """
        is_possible = (self.margin or 0) <= min(self.mean, most - self.mean)
        return self if is_possible else self._replace(deviation=None)

    def spelled(self, form: str = ".3f") -> str:
        """Return the mean, with its margin where it has one.

        >>> estimate([0.5, 0.6, 0.7]).spelled()
        '0.600 ± 0.248'
        """
        margin = "" if self.margin is None else f" ± {self.margin:{form.lstrip('+')}}"
        return f"{self.mean:{form}}{margin}"


def mean(values: Collection[float]) -> float:
    if not values:
        raise TooFew("no run has this score")
    return fmean(values)


def estimate(values: Iterable[float], overlap: float = 0) -> Estimate:
    sample = list(values)
    size, middle = len(sample), mean(sample)
    if size == 1:
        return Estimate(middle, size, None, overlap)
    varies = min(sample) < max(sample)  # or else rounding in the mean would pass for a spread
    deviation = math.dist(sample, [middle] * size) / math.sqrt(size - 1) if varies else 0.0
    return Estimate(middle, size, deviation, overlap)


def differences(first: Mapping[Hashable, float], second: Mapping[Hashable, float]) -> list[float]:
    """Pair two models' scores by log."""
    return [value - second[log] for log, value in first.items() if log in second]


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjust for making all these tests at once.

    >>> holm([0.01, None, 0.04, 0.03])
    [0.03, None, 0.06, 0.06]
    """
    tests = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    floor = 0.0
    for rank, (p, place) in enumerate(tests):
        adjusted[place] = floor = max(floor, min(1.0, p * (len(tests) - rank)))
    return adjusted


def critical_t(freedom: int) -> float:
    return float(stdtrit(freedom, 1 - ALPHA / 2))


def two_sided_p(t: float, freedom: int) -> float:
    return float(2 * stdtr(freedom, -abs(t)))


def spelled_p(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.4f}"
