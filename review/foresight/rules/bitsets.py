"""Sets of examples, each an integer with a bit for each row of a frame."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

import numpy as np

from review.core.stream import Mask


def bitset_of(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def mask_of(examples: int, size: int) -> Mask:
    packed = np.frombuffer(examples.to_bytes(-(-size // 8), "little"), np.uint8)
    return np.unpackbits(packed, count=size, bitorder="little").view(np.bool_)


def likely(examples: int, positives: int) -> bool:
    return 2 * (examples & positives).bit_count() > examples.bit_count()


def union(examples: Iterable[int]) -> int:
    return reduce(or_, examples, 0)
