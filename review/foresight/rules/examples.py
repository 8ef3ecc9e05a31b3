"""Sets of examples, each an integer with a bit for each row of a frame."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

import numpy as np

from review.core.stream import Mask
from review.foresight.covering import evidence


def bits(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def mask_of(examples: int, size: int) -> Mask:
    packed = np.frombuffer(examples.to_bytes(-(-size // 8), "little"), np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little").view(np.bool_)


def counts(examples: int, positives: int) -> tuple[int, int]:
    return (examples & positives).bit_count(), examples.bit_count()


def bits_saved(part: int, whole: int, positives: int) -> float:
    """Return the evidence that the positives are commoner in a part of some examples."""
    return evidence(*counts(part, positives), *counts(whole, positives))


def likely(examples: int, positives: int) -> bool:
    return 2 * (examples & positives).bit_count() > examples.bit_count()


def union(examples: Iterable[int]) -> int:
    return reduce(or_, examples, 0)
