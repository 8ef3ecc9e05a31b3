"""The chance that a hidden condition holds of an attempt, and has held of no earlier one.

The condition is a conjunction, in which each feature stands independently with its weight as a
Poisson rate. So an attempt is worth the prior mass that it would be the first to cover, as in
Koopman's theory of search (1946).
"""

from typing import NamedTuple

import numpy as np

from review.core.kernel import Array, helper, kernel
from review.core.tuning import ENOUGH, NEAR, NEAREST, NOISE, UNNAMED


class Prior(NamedTuple):
    features: Array  # those in question, by number
    needs: Array  # the weight of each
    wanting: Array  # what it counts against an attempt to lack it
    bars: Array  # and of its negation
    arguments: Array  # that each names, as bits
    arity: int  # how many of them the condition is expected to name


@kernel
def uncovered(
    attempts: Array, prior: Prior, tried: Array, times: Array, work: Array, chances: Array
) -> None:
    """`attempts` has a row of bits for each, and `tried` a column for each earlier one."""
    from_nothing, distances = work[0], work[1]
    for column in range(len(times)):
        from_nothing[column] = 0 if times[column] else np.inf
    for at, feature in enumerate(prior.features):
        _add(from_nothing, tried[feature], prior.bars[at])
    for row, attempt in enumerate(attempts):
        for column in range(len(times)):
            distances[column] = from_nothing[column]
        against = shared = 0.0
        for at, feature in enumerate(prior.features):
            if _has(attempt, feature):
                against, shared = against + prior.bars[at], shared + prior.needs[at]
                _add(distances, tried[feature], -prior.needs[at] - prior.bars[at])
            else:
                against += prior.wanting[at]
        chances[row] = np.exp(-against) * _naming(attempt, prior)
        chances[row] *= _escape(attempt, prior, tried, times, distances, shared)


@helper
def _naming(attempt: Array, prior: Prior) -> float:
    """Return the chance that it says something of every argument."""
    chance = 1.0
    for argument in range(prior.arity):
        weight = UNNAMED
        for at, feature in enumerate(prior.features):
            weight += (
                prior.needs[at] * _has(attempt, feature) * (prior.arguments[at] >> argument & 1)
            )
        chance *= 1 - np.exp(-weight / ENOUGH)
    return chance


@helper
def _escape(
    attempt: Array, prior: Prior, tried: Array, times: Array, distances: Array, shared: float
) -> float:
    """Take the likeliest reason why the nearest was otherwise, and see which that leaves."""
    chance = 1.0
    for _ in range(NEAREST):
        nearest, least = 0, np.inf
        for column, distance in enumerate(distances):
            if distance < least:
                nearest, least = column, distance
        if least == np.inf:
            break
        chance *= min(1 - np.exp(-max(least + shared, 0)) + NOISE / times[nearest] ** 2, 1)
        distances[nearest], reason, most = np.inf, -1, -np.inf
        for at, feature in enumerate(prior.features):
            weight = prior.needs[at] if _has(attempt, feature) else prior.bars[at]
            if weight and _has(attempt, feature) != tried[feature, nearest]:
                explained = _like(tried[feature], nearest, distances, least + NEAR)
                if np.log(weight) + explained > most:
                    reason, most = feature, np.log(weight) + explained
        for column in range(len(distances) if reason >= 0 else 0):
            if tried[reason, column] == tried[reason, nearest]:
                distances[column] = np.inf
    return chance


@helper
def _like(row: Array, nearest: int, distances: Array, farthest: float) -> int:
    count = 0
    for column in range(len(distances)):
        count += (row[column] == row[nearest]) & (distances[column] < farthest)
    return count


@helper
def _has(attempt: Array, feature: int) -> int:
    return int(attempt[feature // 8] >> feature % 8 & 1)


@helper
def _add(totals: Array, row: Array, weight: float) -> None:
    for column in range(len(totals)):
        totals[column] += weight * row[column]
