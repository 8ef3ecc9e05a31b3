"""One step of an imagined future. A predictor proposes a percept, and this says when, or whether.

A steady timer is a deadline: nothing that would come after it may be taken first. And a player who
waits still has a clock. Its commands are drawn as ever, so that what is rare for each command stays
rare, but they only let the time pass.
"""

import math

from review.core.kernel import NO, Record, helper, kernel, routine, wide
from review.predictors.timers import BURST_MICROS, NO_TIMER, TIMER_COUNT, timer_of
from review.predictors.timing.delays import (
    SPREADS_TO_OVERDUE,
    advance,
    describe,
    draw_delay,
    is_instant,
    is_overdue,
    is_own,
    precedent,
)
from review.predictors.timing.draws import uniform
from review.predictors.timing.paces import window
from review.predictors.timing.state import NOTHING, Clock

# What the predictor is to do: propose again, take it, take the idle command, or let the time pass.
AGAIN, TAKE, IDLE, PASS = range(4)

DRAWS = 12  # of one proposal's time
# After so many proposals for one step:
PATIENT_TRIES = 8  # no timer is waited for
STRICT_TRIES = 20  # no precedent is needed
COHERENT_TRIES = 30  # a change that has happened already may move the model on, unrecorded
MOST_TRIES = 60  # the future is cut
LEAST_RINGS, RINGS_AN_OVERRUN = 5, 20  # of a timer that is obeyed
MOST_JITTER = 0.1  # likewise; the delays know a looser one's time better than it does
BURST_ALLOWANCE = 3  # a burst so many times the longest known is going round in circles
TIE = 1e-3  # times that differ by this share of a delay are the same
REACH = 1.1  # how much longer than a drawn delay the wait for a timer may be


@helper
def begin_future(clock: Clock, sample: int) -> None:
    scratch = clock.scratch[0]
    clock.episode[0] = scratch.start
    scratch.sample, scratch.forced = sample, NOTHING
    scratch.draws = scratch.steps = scratch.tries = 0
    scratch.over = scratch.cut = scratch.burst_over = False
    if len(clock.first_steps):
        scratch.first = clock.first_steps[sample]


@helper
def required_head(scratch: Record) -> int:
    """Return the head that must be proposed, or NOTHING where any may be."""
    return wide(scratch.forced if scratch.forced or scratch.steps else scratch.first.head)


@routine
def judge(clock: Clock, head: int, actor: int) -> int:
    """Say what becomes of a proposal. The head NOTHING stands for a failure to make one."""
    scratch, episode = clock.scratch[0], clock.episode[0]
    for index in range(0 if scratch.tries else TIMER_COUNT):
        scratch.dues[index] = 0
    scratch.tries += 1
    if head == NOTHING or not (scratch.forced or _schedule(clock, head, actor)):
        if head == NOTHING and scratch.forced and scratch.tries > PATIENT_TRIES:
            episode.dials.running[timer_of(clock.learned[0].timing, scratch.forced)] = False
            scratch.forced = NOTHING
        scratch.over = scratch.cut = scratch.tries > MOST_TRIES
        return AGAIN
    scratch.forced, scratch.tries, scratch.burst_over = NOTHING, 0, False
    is_endless = episode.burst_length > BURST_ALLOWANCE * (clock.learned[0].longest_burst + 10)
    if scratch.at > scratch.end or scratch.steps == scratch.longest or is_endless:
        scratch.over, scratch.cut = True, scratch.at <= scratch.end
        return AGAIN
    scratch.steps, scratch.draws = scratch.steps + 1, 0
    scratch.over, verdict = head == scratch.last_head, TAKE
    if scratch.wait and is_own(clock, head, actor):
        if scratch.idle.head == NOTHING:
            episode.micros = episode.commanded_at = scratch.at
            scratch.burst_over = True
            return PASS
        head, verdict = wide(scratch.idle.head), IDLE
    advance(clock, head, actor, scratch.at, NO)
    return verdict


@kernel
def begin_or_judge(clock: Clock, sample: int, head: int, actor: int) -> int:
    """For a predictor that is sampled from Python. A new `sample` begins a future."""
    scratch, verdict = clock.scratch[0], wide(AGAIN)
    if sample == scratch.sample:
        verdict = judge(clock, head, actor)
    else:
        begin_future(clock, sample)
    scratch.quantile, scratch.required = uniform(scratch), required_head(scratch)
    return verdict


@helper
def _schedule(clock: Clock, head: int, actor: int) -> bool:
    """Draw a percept's time. If a timer falls due before that, force the timer instead."""
    scratch, learned, now = clock.scratch[0], clock.learned[0], clock.episode[0].micros
    is_drawn = scratch.first.head and not scratch.steps
    if is_instant(clock, head) and not is_drawn:
        scratch.at = now
        return _may_come_after(clock, head, wide(0))
    describe(clock, head, actor)
    first, (least, most) = NO_TIMER, window(clock, head, actor)
    for _ in range(DRAWS):
        delay = wide(scratch.first.delay) if is_drawn else _paced_delay(clock, head, least, most)
        scratch.at = now + delay
        if not _may_come_after(clock, head, delay):
            continue
        if not delay:
            return True
        own, first, first_due = scratch.at, NO_TIMER, wide(0)
        for index in range(TIMER_COUNT):
            if _is_obeyed(clock, index):
                due = scratch.dues[index] = scratch.dues[index] or _due(clock, index)
                if learned.timing.timers[index].head == head:
                    own = scratch.at if abs(due - scratch.at) <= TIE * delay else due
                elif first == NO_TIMER or due < first_due:
                    first, first_due = index, due
        if own - now > REACH * delay and scratch.tries < PATIENT_TRIES:
            first = NO_TIMER  # it is proposed too soon: something else must pass the time
        elif first == NO_TIMER or own - first_due <= TIE * delay:
            scratch.at = own
            return True
        else:
            scratch.at = first_due
            break
    if first != NO_TIMER:
        scratch.forced = learned.timing.timers[first].head
        scratch.forced_symbol = learned.track_records[first].symbol
    return False


@helper
def _may_come_after(clock: Clock, head: int, delay: int) -> bool:
    scratch, precedents = clock.scratch[0], clock.learned[0].precedents
    is_allowed = scratch.tries > STRICT_TRIES or precedents[precedent(clock, head, delay)] > 0
    return bool(is_allowed and (delay > 0 or not scratch.burst_over))


@helper
def _paced_delay(clock: Clock, head: int, least: int, most: int) -> int:
    """Draw until a delay is within these bounds or, if none is, return the nearest."""
    nearest, distance = wide(0), math.inf
    for _ in range(DRAWS):
        delay = draw_delay(clock, head, uniform(clock.scratch[0]))
        outside = max(least - delay, delay - most if most else 0)
        if outside <= TIE * delay or not delay:
            return delay
        nearest, distance = (delay, float(outside)) if outside < distance else (nearest, distance)
    return nearest


@helper
def _is_obeyed(clock: Clock, index: int) -> bool:
    learned, episode = clock.learned[0], clock.episode[0]
    kept, head = learned.track_records[index], learned.timing.timers[index].head
    if not (episode.dials.running[index] and head):
        return False
    if clock.scratch[0].wait and clock.commands[head]:  # a habit of the player's, perhaps
        return False
    reliable = kept.rings >= max(LEAST_RINGS, RINGS_AN_OVERRUN * kept.overruns)
    return (
        reliable
        and kept.jitter <= MOST_JITTER
        and not is_overdue(learned, episode, index, _now(clock))
    )


@helper
def _due(clock: Clock, index: int) -> int:
    """Draw the time at which a timer rings, given that it has not yet."""
    scratch, episode = clock.scratch[0], clock.episode[0]
    timer = clock.learned[0].timing.timers[index]
    jitter = clock.learned[0].track_records[index].jitter
    for _ in range(DRAWS):
        late = (uniform(scratch) + uniform(scratch) - 1) * SPREADS_TO_OVERDUE * jitter
        due = episode.dials.set_at[index] + wide(math.exp(timer.log_delay + late))
        if due >= _now(clock) + BURST_MICROS:
            return wide(due)
    return _now(clock) + BURST_MICROS


@helper
def _now(clock: Clock) -> int:
    scratch = clock.scratch[0]
    return wide(clock.episode[0].micros + (0 if scratch.steps else scratch.silence))
