"""Whose turn it is, where things are dealt with in the order in which they came.

The open sensations with one head, such as `carrying`, make a queue of their last arguments.
"""

from review.core.kernel import Array, Record, helper, wide
from review.predictors.hybrid.state import CLOSES, NOBODY, State
from review.predictors.numerics import bit_for

EVERY_QUEUE, NO_QUEUE = ~0, ~1


@helper
def mark_turns(state: State, choice: Record, words: Array) -> int:
    """After an event, mark the first thing in each queue or, if it is being repeated, the next.

    Return a flag for each queue that has run out, or NO_QUEUE where none is in question.
    """
    episode, position = state.episode, choice.position
    latest = state.symbols[episode.recent[0]]
    if episode.recent[0] == NOBODY or latest.length < 2 or latest.sensation != NOBODY:
        return NO_QUEUE
    if position and state.words[words[0]].phase >= CLOSES:
        return NO_QUEUE
    repeating = not position or latest.words[0] == words[0]
    previous, due = wide(NOBODY), wide(EVERY_QUEUE)  # flags the queues whose next thing is due
    if repeating:
        same_position = position or latest.length - 1
        previous, due = wide(latest.words[same_position]), wide(0)
    for index in range(episode.open_count):
        entry = episode.open[index]
        spelling = state.symbols[entry.sensation]
        if entry.closed or spelling.length < 3:
            continue
        queue, word = bit_for(wide(entry.head), wide(0)), spelling.words[spelling.length - 1]
        if due & queue:
            turn = state.words[word].scratch.turn
            turn.queues = queues_at_turn(state, wide(word)) | queue
            turn.choice = state.scratch.choices_made
        if word == previous:
            due |= queue
        else:
            due &= ~queue
    return due


@helper
def queues_at_turn(state: State, word: int) -> int:
    turn = state.words[word].scratch.turn
    return wide(turn.queues) if turn.choice == state.scratch.choices_made else 0
