"""Timers: a mood lifts 20 seconds after it fell, or a bell rings every 40, whatever comes between.

A head is a sort of percept, and an onset is a percept that breaks a silence. A head has a timer if
its onsets keep coming at about the same delay after some head, perhaps itself. To find that setter,
each onset is compared with every head that has come since its last.
"""

import math

import numpy as np

from review.core.kernel import Record, helper, many, mix, record, wide

TIMER_COUNT, RECENT_HEADS = 16, 96
NO_TIMER = -1
BURST_MICROS = 10_000  # the least silence before an onset

# A delay's spread is its mean error, in natural logarithms.
MOST_SPREAD = 0.3  # of a timer
NO_PATTERN = 1.0  # the most that a trial counts for, as it does where the setter did not come
IN_VAIN = 0.25  # adds to the error where the setter came several times for one onset
LEAST_TRIALS, DELAY_MEMORY = 3, 16

DELAY = record(  # from one head to another's onsets
    log_mean=np.float32,
    spread=np.float32,
    trials=np.int32,
    onset=np.int32,  # the number of the latest that it preceded
    times=np.int32,  # that the first head had come by then
)
TIMER = record(head=np.int32, setter=np.int32, log_delay=np.float32, steadiness=np.float32)
TIMERS = record(  # what is learned
    timers=many(TIMER, TIMER_COUNT),  # a free one has the head 0
    delays=many(DELAY, 1 << 16),
    heads=many(record(times=np.int32, onsets=np.int32), 1 << 14),
)
DIALS = record(  # how they stand in this episode
    heads=many(np.int32, RECENT_HEADS),  # distinct, the latest first
    micros=many(np.int64, RECENT_HEADS),  # when each came
    head_count=np.int64,
    running=many(np.uint8, TIMER_COUNT),
    set_at=many(np.int64, TIMER_COUNT),
)


@helper
def stop_timers(dials: Record) -> None:
    dials.head_count = 0
    for index in range(TIMER_COUNT):
        dials.running[index] = False


@helper
def run_timers(learned: Record, dials: Record, head: int, micros: int, learning: bool) -> None:
    """Take in a percept. It starts the timers that it sets, and stops its own."""
    _counts(learned, head).times += learning
    for index in range(TIMER_COUNT):
        if learned.timers[index].setter == head:
            dials.running[index], dials.set_at[index] = True, micros
        elif learned.timers[index].head == head:
            dials.running[index] = False
    rank = 0
    while rank < dials.head_count and dials.heads[rank] != head:
        rank += 1
    dials.head_count = min(RECENT_HEADS, max(dials.head_count, rank + 1))
    for place in range(min(rank, RECENT_HEADS - 1), 0, -1):
        dials.heads[place], dials.micros[place] = dials.heads[place - 1], dials.micros[place - 1]
    dials.heads[0], dials.micros[0] = head, micros


@helper
def lateness(learned: Record, dials: Record, index: int, micros: int) -> float:
    """Return the logarithm of how long a timer has run, over its usual delay."""
    return float(math.log(max(1, micros - dials.set_at[index])) - learned.timers[index].log_delay)


@helper
def timer_of(learned: Record, head: int) -> int:
    for index in range(TIMER_COUNT):
        if learned.timers[index].head == head:
            return index
    return NO_TIMER


@helper
def learn_timer(learned: Record, dials: Record, head: int, micros: int) -> int:
    """Learn from an onset, before `run_timers`. Return the timer that it has just got, if any."""
    _counts(learned, head).onsets += 1
    setter, least_spread, log_delay = wide(0), MOST_SPREAD, 0.0
    for rank in range(dials.head_count):
        earlier = wide(dials.heads[rank])
        delay = learned.delays[mix(head, earlier) & (len(learned.delays) - 1)]
        onset, times = _counts(learned, head).onsets, _counts(learned, earlier).times
        _learn_delay(delay, math.log(max(1, micros - dials.micros[rank])), onset, times)
        if delay.trials >= LEAST_TRIALS and delay.spread < least_spread:
            setter, least_spread, log_delay = earlier, delay.spread, delay.log_mean
        if earlier == head:
            break
    own, steadiness = timer_of(learned, head), MOST_SPREAD - least_spread
    index = _least_steady(learned) if own == NO_TIMER else own
    timer = learned.timers[index]
    if own == NO_TIMER and steadiness <= timer.steadiness:
        return NO_TIMER
    timer.head, timer.setter = head if setter else 0, setter
    timer.steadiness, timer.log_delay, dials.running[index] = steadiness, log_delay, False
    return index if own == NO_TIMER else NO_TIMER


@helper
def _learn_delay(delay: Record, log_waited: float, onset: int, times: int) -> None:
    if not delay.trials:
        delay.log_mean = log_waited
    for _ in range(min(onset - delay.onset - 1, DELAY_MEMORY)):  # those that it did not precede
        _learn_spread(delay, np.float64(NO_PATTERN))
    error = log_waited - delay.log_mean
    # A steady tick comes just before everything, but sets nothing.
    in_vain = IN_VAIN * math.log(max(1, times - delay.times))
    _learn_spread(delay, min(abs(error) + in_vain, NO_PATTERN))
    delay.log_mean += error / delay.trials
    delay.onset, delay.times = onset, times


@helper
def _learn_spread(delay: Record, error: float) -> None:
    delay.trials = min(delay.trials + 1, DELAY_MEMORY)
    delay.spread += (error - delay.spread) / delay.trials


@helper
def _least_steady(learned: Record) -> int:
    timers, weakest = learned.timers, 0
    for index in range(TIMER_COUNT):
        weakest = index if timers[index].steadiness < timers[weakest].steadiness else weakest
    return weakest


@helper
def _counts(learned: Record, head: int) -> Record:
    return learned.heads[head & (len(learned.heads) - 1)]
