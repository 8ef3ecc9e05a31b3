"""A short history for compiled code: the latest symbols, latest first, then NONE."""

from review.core.kernel import Array, helper
from review.predictors.contexts import NONE


@helper
def push(history: Array, symbol: int) -> None:
    for age in range(len(history) - 1, -1, -1):
        history[age] = history[age - 1] if age else symbol


@helper
def forget(history: Array) -> None:
    for age in range(len(history)):
        history[age] = NONE
