"""The records that the model of delays works on.

It knows a percept by two numbers: its head (kind, name and number of arguments) and its actor,
which is its first argument.
"""

from typing import NamedTuple

import numpy as np

from review.core.kernel import Array, many, record
from review.predictors.contexts import Tree
from review.predictors.numerics import AVERAGED_WEIGHT
from review.predictors.timers import DIALS, TIMER_COUNT, TIMERS

NOTHING, UNKNOWN, FIRST_NUMBER = range(3)  # of heads and actors
LEARNING = 4  # a flag beside a step's role
WEIGHTS, TRUSTS = 1 << 18, 1 << 14
MOST_FEATURES = 32  # sensations on the side; past these, the oldest has no bearing on delays
MOST_FACTS = 32 + 2 * MOST_FEATURES

NUMBERS = record(  # of a symbol
    head=np.int32,
    actor=np.int32,
    sensation=np.int32,  # that it opens or, below 0, closes
)
FIRST_STEP = record(head=np.int64, delay=np.int64)  # of a future, where that is drawn beforehand
TRACK_RECORD = record(  # of a timer
    rings=np.int32,
    overruns=np.int32,  # times that it was set, and something else came after it was due
    symbol=np.int32,  # of its latest ring
    jitter=np.float32,  # the mean error of their times, in natural logarithms
)
LEARNED = record(
    weights=many(AVERAGED_WEIGHT, WEIGHTS),
    trusts=many(record(extra=np.float32, information=np.float32), TRUSTS),  # by node
    timing=TIMERS,
    precedents=many(np.uint8, 1 << 18),  # what has come at once after each head; and any silence
    paces=many(record(log_mean=np.float32, spread=np.float32, trials=np.int32), 1 << 12),
    track_records=many(TRACK_RECORD, TIMER_COUNT),
    count=np.int64,  # of delays
    latest_delay=np.int64,
    longest_burst=np.int64,
)
EPISODE = record(
    length=np.int64,
    began=np.int64,
    micros=np.int64,
    gap=np.int64,  # the latest silence
    burst_length=np.int64,  # how many percepts have come at this very time
    commanded=np.bool_,
    commanded_at=np.int64,  # the player's clock: the time of its latest command
    history=many(np.int64, 3),  # hashes of the latest 1, 2 and 3 heads
    onsets=many(record(head=np.int32, actor=np.int32, micros=np.int64), 8),  # the latest first
    dials=DIALS,
    features=many(np.int32, MOST_FEATURES),  # the sensations that are open on the side
    feature_count=np.int64,
)
SCRATCH = record(
    player=np.int64,
    facts=many(record(key=np.int64, shared=np.bool_), MOST_FACTS),  # shared by every head, or not
    fact_count=np.int64,
    # What is asked of the futures:
    seed=np.int64,
    end=np.int64,  # the time at which they stop
    longest=np.int64,  # in steps
    wait=np.bool_,
    idle=NUMBERS,  # a command that does nothing, if one is known
    last_head=np.int64,  # which ends an episode
    samples=np.int64,
    silence=np.int64,  # that has passed since the latest percept
    start=EPISODE,
    # How the present one stands:
    sample=np.int64,
    first=FIRST_STEP,  # whose head is NOTHING where the predictor is to choose
    draws=np.int64,  # at the present step
    steps=np.int64,
    tries=np.int64,  # at the present step
    dues=many(np.int64, TIMER_COUNT),  # drawn once a step, or the soonest of many would win
    forced=np.int64,  # the head that must come next, since its timer is due
    forced_symbol=np.int64,
    at=np.int64,  # the time of the percept that has been judged
    burst_over=np.bool_,
    over=np.bool_,
    cut=np.bool_,
    # For the next proposal of a predictor that is sampled from Python:
    quantile=np.float64,
    required=np.int64,  # a head, or NOTHING
)


class Clock(NamedTuple):
    learned: Array  # each of these three holds one record
    episode: Array
    scratch: Array
    commands: Array  # for each head, whether it is an attempt that is not automatic
    tree: Tree  # for each head, the bits of its delays and what has followed it
    first_steps: Array  # one for each future, or none
