"""The likeliest symbols that a compiled search has met: a heap with the least likely on top."""

import numpy as np

from review.core.kernel import Array, Record, helper, record

# Of equals, the one that was met in an earlier turn leads, so a short list is a longer one's head.
ENTRY = record(chance=np.float64, symbol=np.int64, turn=np.int64)


def shortlist(length: int) -> Array:
    return np.zeros(length, ENTRY)


def likeliest_first(best: Array) -> list[tuple[int, float]]:
    entries = sorted(best.tolist(), key=lambda entry: (-entry[0], entry[2]))
    return [(symbol, chance) for chance, symbol, _ in entries if chance]


@helper
def worth_seeking(best: Array, bound: float, rival: float) -> bool:
    """Could a symbol no likelier than `bound` enter the list, or tie with `rival` at its head?"""
    least: float = best[0].chance
    return bound > least or (bound == least == rival and rival > 0)


@helper
def offer(best: Array, symbol: int, chance: float, turn: int) -> None:
    """Let a symbol replace the least likely one, if it is likelier."""
    if chance <= best[0].chance:
        return
    place = 0
    while 2 * place + 1 < len(best):
        child = 2 * place + 1
        if child + 1 < len(best) and _is_behind(best[child + 1], best[child]):
            child += 1
        if best[child].chance >= chance:
            break
        best[place] = best[child]
        place = child
    best[place].chance, best[place].symbol, best[place].turn = chance, symbol, turn


@helper
def _is_behind(one: Record, other: Record) -> bool:
    return bool(one.turn > other.turn if one.chance == other.chance else one.chance < other.chance)
