"""Finds the conditions under which an effect comes: greedy covering by FOIL's gain (Quinlan, 1990).

A set of examples is an integer with a bit for each, and a feature's column is the set that has it.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import lru_cache
from itertools import combinations
from math import inf, log2
from typing import TypeVar

Feature = TypeVar("Feature", bound=Hashable)
# The bits of evidence that a condition must bring, given its feature and whether that must hold.
# It is infinite for a condition that may not be used.
Price = Callable[[Feature, bool], float]

MAX_CONDITIONS = 8


def cover(
    columns: Mapping[Feature, int], examples: int, positives: int, price: Price[Feature]
) -> Iterator[tuple[dict[Feature, bool], int]]:
    """Yield conditions, each with the examples that meet them, until no positive is left.

    Each is learned from the examples that those before it leave. The last may be empty.

    >>> columns = {"key": 0b00111100, "rain": 0b01010101}
    >>> list(cover(columns, 0b11111111, 0b00111100, lambda feature, holds: 2))
    [({'key': True}, 60)]
    """
    left = examples
    while positives & left:
        conditions = refine(columns, left, positives, price)
        met = meeting(columns, examples, conditions)
        yield conditions, met
        left &= ~met


def refine(
    columns: Mapping[Feature, int], examples: int, positives: int, price: Price[Feature]
) -> dict[Feature, bool]:
    """Add the best condition while one earns its price, then drop those that no longer do."""
    conditions: dict[Feature, bool] = {}
    met, splitting = examples, columns
    while len(conditions) < MAX_CONDITIONS and met & ~positives:
        splitting = {
            feature: part
            for feature, column in splitting.items()
            if (part := column & met) and part != met
        }
        if not (best := _best_condition(splitting, met, positives, price)):
            break
        conditions[best[0]] = best[1]
        met = meeting(columns, examples, conditions)
    for feature, holds in list(conditions.items())[:-1]:
        others = {other: value for other, value in conditions.items() if other != feature}
        wider = meeting(columns, examples, others)
        if bits_saved(met, wider, positives) < price(feature, holds):
            conditions, met = others, wider
    return conditions


def exact_pair(
    columns: Mapping[Feature, int], examples: int, positives: int, price: float
) -> dict[Feature, bool] | None:
    """Return two features that together always bring the latest positive's effect, if any do.

    Greedy steps miss these where neither helps alone, as when a key must match a door.

    >>> exact_pair({"red key": 0b1010, "red door": 0b1100}, 0b1111, 0b1000, price=2)
    {'red key': True, 'red door': True}
    """
    all_hits, all_size = counts(examples, positives)
    if not 0 < 2 * all_hits < all_size:
        return None
    latest = 1 << (examples & positives).bit_length() - 1
    parts = [(feature, column & examples) for feature, column in columns.items() if column & latest]
    best = None
    for (first, one), (second, other) in combinations([p for p in parts if p[1] != examples], 2):
        if not (both := one & other) & ~positives:
            bits = evidence(both.bit_count(), both.bit_count(), all_hits, all_size)
            if bits > price:
                best, price = {first: True, second: True}, bits
    return best


def meeting(
    columns: Mapping[Feature, int], examples: int, conditions: Mapping[Feature, bool]
) -> int:
    """Return the examples that meet all the conditions."""
    for feature, holds in conditions.items():
        column = columns.get(feature, 0)
        examples &= column if holds else ~column
    return examples


def counts(examples: int, positives: int) -> tuple[int, int]:
    """Return how many of the examples are positive, and how many there are."""
    return (examples & positives).bit_count(), examples.bit_count()


def bits_saved(part: int, whole: int, positives: int) -> float:
    """Return the evidence that the positives are commoner in a part of some examples."""
    return evidence(*counts(part, positives), *counts(whole, positives))


@lru_cache(maxsize=4096)  # rare features mostly have the same counts
def evidence(hits: int, size: int, all_hits: int, all_size: int) -> float:
    """Return the bits saved by giving a part its own chance, or 0 if that is no higher.

    >>> evidence(4, 4, 4, 8), evidence(2, 4, 4, 8)
    (8.0, 0.0)
    """
    if hits * all_size <= all_hits * size:
        return 0.0
    return _bits(all_hits, all_size) - _bits(hits, size) - _bits(all_hits - hits, all_size - size)


def _best_condition(
    parts: Mapping[Feature, int], examples: int, positives: int, price: Price[Feature]
) -> tuple[Feature, bool] | None:
    """Among equals the first wins, so no choice depends on how a word is spelled."""
    all_hits, all_size = counts(examples, positives)
    surprise = log2(all_size / all_hits)
    best, best_worth = None, -inf
    for feature, part in parts.items():
        hits, size = (part & positives).bit_count(), part.bit_count()
        if not (holds := hits * all_size > all_hits * size):
            hits, size = all_hits - hits, all_size - size
        gain = hits * (surprise - log2(size / hits))
        if gain > best_worth:
            cost = price(feature, holds)
            if gain - cost > best_worth and evidence(hits, size, all_hits, all_size) > cost:
                best, best_worth = (feature, holds), gain - cost
    return best


def _bits(hits: int, size: int) -> float:
    return sum(count * log2(size / count) for count in (hits, size - hits) if count)
