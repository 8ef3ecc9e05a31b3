"""Whether a model learned anything, and when. Both are judged on its credit for accuracy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from review.report.counting import LEAST_PERCEPTS

MOST = 0.95  # of the way from the base rate to the model's final accuracy
ERRORS = 3  # standard errors that make a difference clear
FIRST_CHECKPOINT = 20
GROWTH = 1.1  # from one checkpoint to the next


class Learning(NamedTuple):
    final: float  # its accuracy over the second half
    base_rate: float  # that of always guessing the commonest percept there, known in hindsight
    has_skill: bool  # the first is clearly above the second
    learned_by: int | None  # how many percepts it took, unless that is over a third of them


def judge_learning(credit: NDArray[np.float64], symbols: NDArray[np.int32]) -> Learning | None:
    """Find the first checkpoint that has most of the final gain, with no clear relapse after it.

    Accuracy at a checkpoint is taken over the next percepts, as many as came before it.

    >>> symbols = np.arange(1000, dtype=np.int32) % 10
    >>> judge_learning(1.0 * (np.arange(1000) >= 100), symbols)
    Learning(final=1.0, base_rate=0.1, has_skill=True, learned_by=101)
    """
    if len(credit) < LEAST_PERCEPTS:
        return None
    half = len(credit) // 2
    late = len(credit) - half
    final, base_rate = float(credit[half:].mean()), int(np.bincount(symbols[half:]).max()) / late
    if final - base_rate <= _margin(base_rate, late):
        return Learning(final, base_rate, False, None)

    count = int(np.log(len(credit) / 3 / FIRST_CHECKPOINT) / np.log(GROWTH))
    starts = np.round(FIRST_CHECKPOINT * GROWTH ** np.arange(count + 1)).astype(np.intp)
    sizes, totals = np.maximum(starts, LEAST_PERCEPTS // 2), np.append(0, np.cumsum(credit))
    accuracy = (totals[starts + sizes] - totals[starts]) / sizes
    level = base_rate + MOST * (final - base_rate)
    relapsed = accuracy < level - _margin(level, sizes)
    learned = starts[(accuracy >= level) & ~np.logical_or.accumulate(relapsed[::-1])[::-1]]
    return Learning(final, base_rate, True, int(learned[0]) if len(learned) else None)


def _margin(share: float, count: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(ERRORS * np.sqrt(np.divide(share * (1 - share), count)))
