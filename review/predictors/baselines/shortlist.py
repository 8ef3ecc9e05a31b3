"""The likeliest symbols that a compiled search has met: a heap with the least likely on top."""

import numpy as np

from review.core.kernel import Array, helper, record

ENTRY = record(chance=np.float64, symbol=np.int64)


def shortlist(length: int) -> Array:
    return np.zeros(length, ENTRY)


def likeliest_first(best: Array) -> list[tuple[int, float]]:
    entries = sorted(best.tolist(), key=lambda entry: (-entry[0], entry[1]))
    return [(symbol, chance) for chance, symbol in entries if chance]


@helper
def worth_seeking(best: Array, bound: float, rival: float) -> bool:
    """Could a symbol no likelier than `bound` enter the list, or tie with `rival` at its head?"""
    least: float = best[0].chance
    return bound > least or (bound == least == rival and rival > 0)


@helper
def offer(best: Array, symbol: int, chance: float) -> None:
    """Let a symbol replace the least likely one, if it is likelier."""
    if chance <= best[0].chance:
        return
    place = 0
    while 2 * place + 1 < len(best):
        child = 2 * place + 1
        if child + 1 < len(best) and best[child + 1].chance < best[child].chance:
            child += 1
        if best[child].chance >= chance:
            break
        best[place] = best[child]
        place = child
    best[place].chance, best[place].symbol = chance, symbol
