"""A binary heap for kernels, in an array whose first row holds its size."""

import numpy as np

from review.core.kernel import Array, helper, routine, wide


def new_heap(capacity: int) -> Array:
    return np.empty((capacity + 1, 2))


@helper
def clear(heap: Array) -> None:
    heap[0, 0] = 0


@helper
def is_empty(heap: Array) -> bool:
    return bool(heap[0, 0] == 0)


@routine
def push(heap: Array, key: float, value: int) -> None:
    """A full heap takes no more."""
    at = wide(heap[0, 0]) + 1
    if at == len(heap):
        return
    heap[0, 0] = at
    while at > 1 and heap[at // 2, 0] > key:
        heap[at, 0], heap[at, 1], at = heap[at // 2, 0], heap[at // 2, 1], at // 2
    heap[at, 0], heap[at, 1] = key, value


@routine
def pop(heap: Array) -> tuple[float, int]:
    least, size = (heap[1, 0], wide(heap[1, 1])), wide(heap[0, 0]) - 1
    key, value, at = heap[size + 1, 0], heap[size + 1, 1], 1
    heap[0, 0] = size
    while 2 * at <= size:
        child = 2 * at
        child += child < size and heap[child + 1, 0] < heap[child, 0]
        if heap[child, 0] >= key:
            break
        heap[at, 0], heap[at, 1], at = heap[child, 0], heap[child, 1], child
    heap[at, 0], heap[at, 1] = key, value
    return least
