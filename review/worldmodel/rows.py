"""A set of a table's rows is an integer with a bit for each. This weighs evidence in such sets."""

from collections.abc import Iterable, Iterator
from functools import reduce
from math import log2
from operator import or_

import numpy as np
from numpy.typing import NDArray

Rows = int


def union(sets: Iterable[Rows]) -> Rows:
    return reduce(or_, sets, 0)


def rows_where(truths: Iterable[object]) -> Rows:
    """
    >>> bin(rows_where([True, False, False, True, True]))
    '0b11001'
    """
    return int("0" + "".join(["1" if it else "0" for it in truths])[::-1], 2)


def members(rows: Rows) -> Iterator[int]:
    """
    >>> [*members(0b11001)]
    [0, 3, 4]
    """
    digits, at = bin(rows)[:1:-1], -1
    while (at := digits.find("1", at + 1)) >= 0:
        yield at


def share(part: Rows, whole: Rows) -> float:
    return (part & whole).bit_count() / whole.bit_count() if whole else 0.0


def bits(hits: float, size: float) -> float:
    """Return the length of the shortest code for so many hits, given their share."""
    return sum(count * log2(size / count) for count in (hits, size - hits) if count > 0)


def each_bits(hits: NDArray[np.int64], size: NDArray[np.int64]) -> NDArray[np.float64]:
    whole, *parts = (n * np.log2(np.maximum(n, 1)) for n in (size, hits, size - hits))
    lengths: NDArray[np.float64] = whole - parts[0] - parts[1]
    return lengths


def evidence(part: Rows, whole: Rows, positives: Rows) -> float:
    """Return the bits saved by giving a part its own chance, or 0 if that is no higher.

    >>> evidence(0x0F, 0xFF, 0x0F), evidence(0x3C, 0xFF, 0x0F)
    (8.0, 0.0)
    """
    size, all_size = (part & whole).bit_count(), whole.bit_count()
    hits, all_hits = (part & whole & positives).bit_count(), (whole & positives).bit_count()
    if hits * all_size <= all_hits * size:
        return 0.0
    return bits(all_hits, all_size) - bits(hits, size) - bits(all_hits - hits, all_size - size)


def surprise(hits: int, size: int, chance: float) -> float:
    """Return the evidence, in bits, that hits come more often than by that chance."""
    if hits <= chance * size:
        return 0.0
    return -hits * log2(chance) - (size - hits) * log2(1 - chance) - bits(hits, size)
