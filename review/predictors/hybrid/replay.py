"""The hybrid's kernel."""

import numpy as np

from review.core.kernel import Record, kernel, part, routine, wide
from review.core.stream import BEGIN, PERCEPT
from review.predictors.base import LEARN, MOVE, RANK, SCORE
from review.predictors.hybrid.backoff import has_followed, learn_smoothing
from review.predictors.hybrid.changes import learn_hazards, list_changes
from review.predictors.hybrid.choice import (
    attribute,
    chance_of,
    choose,
    learn_weights,
    learn_word,
    place_of,
)
from review.predictors.hybrid.history import (
    begin_history,
    count_kinds,
    list_recent_things,
    mention,
    remember,
)
from review.predictors.hybrid.memory import Memory
from review.predictors.hybrid.scene import (
    begin_scene,
    change_scene,
    count_opened_kinds,
    look_at_scene,
)
from review.predictors.hybrid.search import search
from review.predictors.hybrid.tallies import list_contexts

EXPLAIN = 2 * LEARN  # a mode of our own
LISTED = 1e-6  # the least probability that a prediction lists
UNSEEN_FLOOR = 0.01


@kernel
def replay(
    memory: Memory, searches: Record, steps: Record, outcomes: Record, mode: int, wanted: int
) -> None:
    """Carry out the steps, then search for as many of the likeliest percepts as are wanted."""
    mind, row = memory.mind[0], 0
    for step in steps:
        symbol = wide(step.symbol)
        learning = step.role == PERCEPT and mode & LEARN > 0
        if step.role == BEGIN:
            begin_history(mind)
            begin_scene(mind)
        elif step.role == PERCEPT and mode & (SCORE | LEARN):
            _look(memory)
            probability, novel = _spell(memory, symbol)
            if mode & SCORE:
                _score(memory, searches[0], outcomes[row, 0], probability, novel, mode)
            for position in range(memory.symbols[symbol].length if mode & EXPLAIN else 0):
                attribute(mind, mind.choices[position])
            if learning:
                _learn(memory, symbol)
            row += 1
        if step.role != BEGIN and mode & MOVE:
            mention(memory, symbol, step.micros)
            change_scene(memory, symbol, step.micros, learning)
            if step.role == PERCEPT:
                if learning and memory.symbols[symbol].sensation < 0:
                    count_kinds(memory, symbol)
                count_opened_kinds(memory, learning)
                remember(memory, symbol)
        mind.stale |= mode & MOVE > 0
    if wanted:
        _look(memory)
        search(memory, searches[0], wanted, np.float64(LISTED), np.float64(-1))


@routine
def _look(memory: Memory) -> None:
    mind = memory.mind[0]
    if mind.stale:
        mind.stale, mind.thing_count = False, 0
        mind.look += 1
        list_recent_things(memory)
        look_at_scene(memory)
        list_changes(memory)
        list_contexts(mind)


@part
def _spell(memory: Memory, symbol: int) -> tuple[float, bool]:
    """Make each choice of a percept. Return its probability, and whether it is novel."""
    spelling = memory.symbols[symbol]
    probability, novel = 1.0, False
    for position in range(spelling.length):
        choice, word = memory.mind[0].choices[position], wide(spelling.words[position])
        choose(memory, choice, spelling.words, wide(position))
        probability *= chance_of(memory, choice, word)
        novel = not has_followed(memory, choice, word)
    return probability, novel


@part
def _score(
    memory: Memory, state: Record, outcome: Record, probability: float, novel: bool, mode: int
) -> None:
    outcome.probability = outcome.confidence = probability
    if not mode & RANK:
        return
    outcome.ties = 1
    if probability <= 0.5:
        exact = search(memory, state, wide(1), max(probability, LISTED), probability)
        best = state.found[0].probability
        outcome.confidence = max(best, probability)
        # First place earns nothing unless it is proved.
        outcome.ties = state.tied if exact and best == probability else 0
    if novel:
        search(memory, state, wide(0), np.float64(UNSEEN_FLOOR), np.float64(0))
        outcome.unseen = max(probability, state.unseen)


@part
def _learn(memory: Memory, symbol: int) -> None:
    spelling = memory.symbols[symbol]
    learn_hazards(memory.mind[0], spelling)
    for position in range(spelling.length):
        choice, word = memory.mind[0].choices[position], wide(spelling.words[position])
        learn_weights(memory.mind[0], choice, place_of(memory, choice, word))
        learn_smoothing(memory, choice, word)
    # Only now, since the choices of one percept share their most general counts.
    for position in range(spelling.length):
        learn_word(memory, memory.mind[0].choices[position], wide(spelling.words[position]))
