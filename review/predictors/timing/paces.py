"""Paces: each actor strikes about every two seconds, for as long as it strikes at all.

Unlike a timer, a pace runs for several actors at once, and may stop at any time. So it never forces
a percept. It only says which delays would fit.
"""

import math

from review.core.kernel import Record, helper, wide
from review.predictors.timers import NO_TIMER, timer_of
from review.predictors.timing.state import NOTHING, Clock

MEMORY, LEAST_TRIALS = 64, 16
MOST_SPREAD, MOST_ERROR = 0.2, 0.5  # in natural logarithms
SPREADS_EACH_WAY = 2.0  # an even spread of delays reaches this far


@helper
def learn_pace(clock: Clock, head: int, actor: int, micros: int) -> None:
    onsets, pace = clock.episode[0].onsets, _pace(clock, head)
    for back in range(len(onsets)):
        if onsets[back].head == head and onsets[back].actor == actor:
            error = math.log(max(1, micros - onsets[back].micros)) - pace.log_mean
            pace.trials = min(pace.trials + 1, MEMORY)
            if pace.trials > 1:  # a long pause is a new beginning, and says little of the pace
                error = min(MOST_ERROR, max(-MOST_ERROR, error))
                pace.spread += (abs(error) - pace.spread) / pace.trials
            pace.log_mean += error / min(pace.trials, LEAST_TRIALS)
            return


@helper
def window(clock: Clock, head: int, actor: int) -> tuple[int, int]:
    """Return the least and the most delay that the paces allow a percept, or 0 for no bound."""
    episode, least, most = clock.episode[0], wide(0), wide(0)
    for back in range(len(episode.onsets)):
        onset = episode.onsets[back]
        pace = _pace(clock, wide(onset.head))
        if onset.head == NOTHING or pace.trials < LEAST_TRIALS or pace.spread > MOST_SPREAD:
            continue
        is_latest, age = True, episode.micros - onset.micros
        for later in range(back):
            other = episode.onsets[later]
            is_latest &= other.head != onset.head or other.actor != onset.actor
        soonest = wide(math.exp(pace.log_mean - SPREADS_EACH_WAY * pace.spread)) - age
        latest = wide(math.exp(pace.log_mean + SPREADS_EACH_WAY * pace.spread)) - age
        if is_latest and onset.head == head and onset.actor == actor:
            least, latest = max(0, soonest), max(1, latest)
        # A timer cuts in when it is due, so nothing need be squeezed in before it.
        is_timed = timer_of(clock.learned[0].timing, wide(onset.head)) != NO_TIMER
        if is_latest and latest > 0 and not is_timed:
            most = min(most, latest) if most else latest
    return least, most


@helper
def _pace(clock: Clock, head: int) -> Record:
    paces = clock.learned[0].paces
    return paces[head & (len(paces) - 1)]
