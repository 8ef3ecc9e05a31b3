"""What falls due when. An onset is a percept that breaks a silence.

A head has a timer if its onsets keep coming at about the same delay after some head, perhaps
itself. To find that setter, each onset is compared with every head that has come since its last.
"""

import math

import numpy as np

from review.core.kernel import Array, Record, helper, mix, wide
from review.predictors.hybrid.history import agrees, mentions_of
from review.predictors.hybrid.numerics import fine_time_bucket, log_bucket
from review.predictors.hybrid.state import BURST_MICROS, NEVER, NOBODY, State

# A delay's spread is its mean error, in natural logarithms.
MOST_SPREAD = 0.3  # of a timer
NO_PATTERN = 1.0  # the most that a trial counts for, as it does where the setter did not come
IN_VAIN = 0.25  # adds to the error where the setter came several times for one onset
LEAST_TRIALS, DELAY_MEMORY = 3, 16

# A timer's progress is STOPPED, or a bucket of the time since it was set, finest about DUE.
STOPPED, DUE = 0, 13
FINEST_STEP = 0.03  # as a share of its delay
HALFWAY, TWICE_OVER = DUE - 9, DUE + 8


@helper
def begin_clocks(episode: Record) -> None:
    episode.head_count = episode.length = 0
    for back in range(len(episode.onsets)):
        episode.onsets[back].symbol = NOBODY


@helper
def wind_clocks(state: State, symbol: int, micros: int, learning: bool) -> None:
    """Take in a percept, before it has been mentioned."""
    episode, head = state.episode, wide(state.symbols[symbol].words[0])
    if not episode.length:
        episode.began = micros
    elif micros - episode.micros >= BURST_MICROS:
        if learning:
            _learn_timer(state, head, micros)
        for back in range(len(episode.onsets) - 1, 0, -1):
            episode.onsets[back] = episode.onsets[back - 1]
        episode.onsets[0].symbol, episode.onsets[0].micros = symbol, micros
    episode.length += 1
    state.words[head].learned.times += learning
    _move_to_front(episode, head)


@helper
def _move_to_front(episode: Record, head: int) -> None:
    moving = head
    for rank in range(episode.head_count):
        moving, episode.heads[rank] = wide(episode.heads[rank]), moving
        if moving == head:
            return
    if episode.head_count < len(episode.heads):
        episode.heads[episode.head_count] = moving
        episode.head_count += 1


@helper
def rival_ages(state: State, head: int) -> tuple[int, int]:
    """Return the ages of two onsets: this head's with other words than its latest, and any other's.

    In a fight, those say whether the next blow or the player's next command is due first.
    """
    latest, same_head, other_head = wide(NOBODY), wide(NEVER), wide(NEVER)
    for back in range(len(state.episode.onsets)):
        symbol = wide(state.episode.onsets[back].symbol)
        if symbol == NOBODY:
            break
        if state.symbols[symbol].words[0] != head:
            other_head = _age(state.episode, back) if other_head == NEVER else other_head
        elif latest == NOBODY:
            latest = symbol
        elif same_head == NEVER and symbol != latest:
            same_head = _age(state.episode, back)
    return same_head, other_head if latest != NOBODY else NEVER


@helper
def age_of_prefix(state: State, words: Array, position: int, word: int) -> int:
    """Return the age of the latest onset that began with the words so far and then this one."""
    for back in range(len(state.episode.onsets)):
        symbol = state.episode.onsets[back].symbol
        if symbol == NOBODY:
            break
        said = state.symbols[symbol]
        if said.words[0] == words[0] and said.words[position] == word:
            return _age(state.episode, back) if agrees(said, words, position) else NEVER
    return NEVER


@helper
def _age(episode: Record, back: int) -> int:
    return fine_time_bucket(episode.micros - episode.onsets[back].micros)


@helper
def progress_of(state: State, timer: Record) -> int:
    setter, head = mentions_of(state, wide(timer.setter)), mentions_of(state, wide(timer.head))
    has_rung = timer.head != timer.setter and head.times and head.micros >= setter.micros
    if has_rung or not setter.times:
        return STOPPED
    late = math.log(max(1, state.episode.micros - setter.micros)) - timer.log_delay
    steps = min(log_bucket(int(abs(late) / FINEST_STEP)), DUE - 2)
    return DUE + steps if late >= 0 else DUE - 1 - steps


@helper
def _learn_timer(state: State, head: int, micros: int) -> None:
    learned, episode, word = state.learned, state.episode, state.words[head].learned
    word.onsets += 1
    setter, least_spread, log_delay = wide(0), MOST_SPREAD, 0.0
    for rank in range(episode.head_count):
        earlier = wide(episode.heads[rank])
        delay = learned.delays[mix(head, earlier) & (len(learned.delays) - 1)]
        _learn_delay(delay, state.words[earlier], micros, wide(word.onsets))
        if delay.trials >= LEAST_TRIALS and delay.spread < least_spread:
            setter, least_spread, log_delay = earlier, delay.spread, delay.log_mean
        if earlier == head:
            break
    timer, steadiness = _timer_for(learned, head), MOST_SPREAD - least_spread
    if timer.head == head or steadiness > timer.steadiness:
        timer.head, timer.setter = head if setter else 0, setter
        timer.steadiness, timer.log_delay = steadiness, log_delay


@helper
def _learn_delay(delay: Record, setter: Record, micros: int, onset: int) -> None:
    log_waited = math.log(max(1, micros - setter.mentions.micros))
    if not delay.trials:
        delay.log_mean = log_waited
    for _ in range(min(onset - delay.onset - 1, DELAY_MEMORY)):  # those that it did not precede
        _learn_spread(delay, np.float64(NO_PATTERN))
    error = log_waited - delay.log_mean
    # A steady tick comes just before everything, but sets nothing.
    in_vain = IN_VAIN * math.log(max(1, setter.learned.times - delay.times))
    _learn_spread(delay, min(abs(error) + in_vain, NO_PATTERN))
    delay.log_mean += error / delay.trials
    delay.onset, delay.times = onset, setter.learned.times


@helper
def _learn_spread(delay: Record, error: float) -> None:
    delay.trials = min(delay.trials + 1, DELAY_MEMORY)
    delay.spread += (error - delay.spread) / delay.trials


@helper
def _timer_for(learned: Record, head: int) -> Record:
    """Return a head's own timer or, failing that, the least steady."""
    timers, weakest = learned.timers, 0
    for index in range(len(timers)):
        if timers[index].head == head:
            return timers[index]
        weakest = index if timers[index].steadiness < timers[weakest].steadiness else weakest
    return timers[weakest]
