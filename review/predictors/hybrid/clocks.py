"""What falls due when: the timers, and the latest onsets, which break a silence."""

from review.core.kernel import Array, Record, helper, wide
from review.predictors.hybrid.history import agrees
from review.predictors.hybrid.state import NEVER, NOBODY, State
from review.predictors.numerics import fine_time_bucket, log_bucket
from review.predictors.timers import BURST_MICROS, lateness, learn_timer, run_timers, stop_timers

# A timer's progress is STOPPED, or a bucket of the time since it was set, finest about DUE.
STOPPED, DUE = 0, 13
FINEST_STEP = 0.03  # as a share of its delay
HALFWAY, TWICE_OVER = DUE - 9, DUE + 8


@helper
def begin_clocks(episode: Record) -> None:
    episode.length = 0
    stop_timers(episode.dials)
    for back in range(len(episode.onsets)):
        episode.onsets[back].symbol = NOBODY


@helper
def wind_clocks(state: State, symbol: int, micros: int, learning: bool) -> None:
    """Take in a percept, before the scene does."""
    episode, head = state.episode, wide(state.symbols[symbol].words[0])
    if not episode.length:
        episode.began = micros
    elif micros - episode.micros >= BURST_MICROS:
        if learning:
            learn_timer(state.learned.timing, episode.dials, head, micros)
        note_onset(episode, symbol, micros)
    episode.length += 1
    run_timers(state.learned.timing, episode.dials, head, micros, learning)


@helper
def note_onset(episode: Record, symbol: int, micros: int) -> None:
    for back in range(len(episode.onsets) - 1, 0, -1):
        episode.onsets[back] = episode.onsets[back - 1]
    episode.onsets[0].symbol, episode.onsets[0].micros = symbol, micros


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
            if other_head == NEVER:
                other_head = _age(state.episode, back)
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
def progress_of(state: State, timer: int) -> int:
    if not state.episode.dials.running[timer]:
        return STOPPED
    late = lateness(state.learned.timing, state.episode.dials, timer, state.episode.micros)
    steps = min(log_bucket(int(abs(late) / FINEST_STEP)), DUE - 2)
    return DUE + steps if late >= 0 else DUE - 1 - steps
