"""AdaGrad, and the buckets that turn counts, times and chances into features."""

import math

import numpy as np

from review.core.kernel import Record, helper, mix, record, wide

WEIGHT = record(value=np.float32, squares=np.float32)  # with AdaGrad's sum of squared gradients
AVERAGED_WEIGHT = record(value=np.float32, squares=np.float32, mean=np.float32, steps=np.float32)

TICK_BITS = 18  # times are bucketed in ticks of about a quarter of a second
HOUR = 3_600_000_000
WEEK, MONTH, SEASON = 7, 32, 128  # days
UPPER_BYTE, UPPER_HALF = 1 << 8, 1 << 32  # what a fact is worth, where two make one number


@helper
def adagrad_step(weight: Record, gradient: float, rate: float) -> None:
    weight.squares += gradient * gradient
    weight.value -= rate * gradient / math.sqrt(weight.squares + 0.1)


@helper
def averaged_step(weight: Record, gradient: float, rate: float) -> None:
    """Take a step, and keep the mean of the weight over its own steps."""
    adagrad_step(weight, gradient, rate)
    weight.steps += 1
    weight.mean += (weight.value - weight.mean) / weight.steps


@helper
def bit_for(first: int, second: int) -> int:
    """Return a flag that stands for two numbers, in a small set that allows a rare clash."""
    return 1 << mix(first, second) % 62


@helper
def _log_scale(value: int, steps_a_doubling: int) -> int:
    steps = 0
    while value >= 2 * steps_a_doubling:
        value >>= 1
        steps += steps_a_doubling
    return steps + value


@helper
def log_bucket(value: int) -> int:
    """Return a coarse size: 0 to 3 stay, and each doubling above them adds two."""
    return _log_scale(value, wide(2))


@helper
def time_bucket(micros: int) -> int:
    """Return a coarse length of time, in which only 0 is 0."""
    return 0 if micros <= 0 else 1 + log_bucket(micros >> TICK_BITS)


@helper
def fine_time_bucket(micros: int) -> int:
    """Return a length of time: in eighths of a second up to one, then four steps a doubling."""
    return _log_scale(max(0, micros) >> TICK_BITS - 1, wide(4))


@helper
def chance_bucket(chance: float) -> int:
    """Return a coarse probability, from 0 to 33, that is finest near the ends."""
    if chance < 0.5:
        return log_bucket(int(chance * 512))
    return 33 - log_bucket(int(max(0.0, 1 - chance) * 512))
