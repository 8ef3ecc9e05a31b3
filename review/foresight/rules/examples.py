"""Sets of examples, each an integer with a bit for each row of a frame."""

from collections.abc import Iterable
from functools import reduce
from operator import or_


def counts(examples: int, positives: int) -> tuple[int, int]:
    return (examples & positives).bit_count(), examples.bit_count()


def likely(examples: int, positives: int) -> bool:
    return 2 * (examples & positives).bit_count() > examples.bit_count()


def union(examples: Iterable[int]) -> int:
    return reduce(or_, examples, 0)
