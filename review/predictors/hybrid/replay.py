"""The hybrid's kernel: survey the situation, spell the percept, score, learn, and move on."""

import numpy as np

from review.core.kernel import Array, Record, kernel, part, routine, wide
from review.core.stream import BEGIN, PERCEPT
from review.predictors.base import LEARN, MOVE, RANK, SCORE, TRACED
from review.predictors.contexts import Tree
from review.predictors.hybrid.backoff import has_followed, learn_smoothing
from review.predictors.hybrid.calibration import learn_calibration
from review.predictors.hybrid.changes import learn_hazards, list_changes
from review.predictors.hybrid.choice import (
    chance_of,
    choose,
    explain,
    learn_weights,
    learn_word,
    place_of,
)
from review.predictors.hybrid.clocks import begin_clocks, wind_clocks
from review.predictors.hybrid.conditions import learn_conditions
from review.predictors.hybrid.groups import RECENT
from review.predictors.hybrid.history import (
    begin_history,
    count_kinds,
    list_recent_things,
    mention,
    remember,
)
from review.predictors.hybrid.precedents import learn_precedent
from review.predictors.hybrid.scene import (
    begin_scene,
    change_scene,
    count_opened_kinds,
    survey_scene,
)
from review.predictors.hybrid.search import NO_RIVAL, search
from review.predictors.hybrid.state import NOBODY, State
from review.predictors.hybrid.tallies import list_contexts

# Modes of our own, which fill in a percept's explanation as it is scored.
EXPLAIN = 2 * LEARN
TRACE = 4 * LEARN  # its `likeliest` too
CALIBRATE = 8 * LEARN  # in learning, keep the track records that only forecasts use
LISTED = 1e-6  # the least probability that a prediction lists
UNSEEN_FLOOR = 0.01  # lighter branches are left out of the probability kept for the unseen


@kernel
def replay(
    learned: Array,
    episode: Array,
    scratch: Array,
    symbols: Array,
    words: Array,
    journal: Array,
    tree: Tree,
    steps: Record,
    outcomes: Record,
    mode: int,
    wanted: int,
) -> int:
    """Carry out the steps, then search for as many of the likeliest percepts as are wanted.

    Return how many were taken, which is all of them unless `pause_below` is set.
    """
    state, row = State(learned[0], episode[0], scratch[0], symbols, words, journal, tree), 0
    for taken in range(len(steps)):
        step = steps[taken]
        symbol = wide(step.symbol)
        learning = step.role == PERCEPT and mode & LEARN > 0
        if step.role == BEGIN:
            begin_history(state.episode)
            begin_scene(state.episode)
            begin_clocks(state.episode)
        elif step.role == PERCEPT and mode & (SCORE | LEARN):
            survey(state)
            scoring = mode & SCORE > 0
            while scoring or learning:
                if not scoring:
                    state.episode.running = True
                probability, novel = _spell(state, symbol)
                if scoring:
                    if mode & EXPLAIN:
                        _explain(state, symbol, state.scratch.explanations[row], mode & TRACE > 0)
                    _score(state, outcomes[row, 0], probability, novel, mode)
                    state.scratch.favourites[row] = state.scratch.search.found[0]
                    if 0 < probability < state.scratch.pause_below:
                        return taken
                if state.episode.running:
                    break
                scoring = False  # it was frozen, so to learn it must spell with its running weights
            if learning:
                _learn(state, symbol, mode & CALIBRATE > 0)
            row += 1
        if mode & MOVE:
            if step.role != BEGIN:
                move(state, wide(step.role), symbol, step.micros, learning)
            state.scratch.surveyed = False
    if wanted:
        survey(state)
        search(state, wanted, np.float64(LISTED), np.float64(NO_RIVAL))
    return len(steps)


@routine
def survey(state: State) -> None:
    """Work out, once between two steps, what all the choices of the next percept share."""
    scratch = state.scratch
    if not scratch.surveyed:
        scratch.surveyed, scratch.thing_count = True, 0
        scratch.epoch += 1
        list_recent_things(state)
        survey_scene(state)
        list_changes(state)
        list_contexts(state.episode, scratch)


@part
def _spell(state: State, symbol: int) -> tuple[float, bool]:
    """Make each choice of a percept. Return its probability, and whether it is novel."""
    spelling = state.symbols[symbol]
    probability, novel = 1.0, False
    for position in range(spelling.length):
        choice, word = state.scratch.choices[position], wide(spelling.words[position])
        choose(state, choice, spelling.words, wide(position))
        probability *= chance_of(state.tree, choice, word)
        novel = not has_followed(state.tree, choice, word)
    return probability, novel


@part
def _explain(state: State, symbol: int, explanation: Record, listing: bool) -> None:
    for back in range(RECENT):
        explanation.recent[back] = state.episode.recent[back]
    explanation.length = state.symbols[symbol].length
    for position in range(explanation.length):
        explain(state, state.scratch.choices[position], explanation.reasons[position])
    if listing:
        search(state, wide(TRACED), np.float64(LISTED), np.float64(NO_RIVAL))
        for rank in range(TRACED):
            explanation.likeliest[rank] = state.scratch.search.found[rank]


@part
def _score(state: State, outcome: Record, probability: float, novel: bool, mode: int) -> None:
    outcome.probability = outcome.confidence = probability
    if not mode & RANK:
        return
    outcome.ties, results = 1, state.scratch.search
    if probability <= 0.5:
        exact = search(state, wide(1), max(probability, LISTED), probability)
        best = results.found[0].probability
        outcome.confidence = max(best, probability)
        # First place earns nothing unless it is proved.
        outcome.ties = results.tied if exact and best == probability else 0
    if novel:
        search(state, wide(0), np.float64(UNSEEN_FLOOR), np.float64(0))
        outcome.unseen = max(probability, results.unseen)


@part
def _learn(state: State, symbol: int, calibrating: bool) -> None:
    spelling, choices = state.symbols[symbol], state.scratch.choices
    learn_hazards(state, spelling)
    for position in range(spelling.length):
        choice, word = choices[position], wide(spelling.words[position])
        came = place_of(state.tree, choice, word)
        if calibrating:
            learn_calibration(state, choice, came)
        learn_weights(state.learned, choice, came)
        learn_smoothing(state, choice, word)
    # Only now, since the choices of one percept share their most general counts.
    for position in range(spelling.length):
        choice, word = choices[position], wide(spelling.words[position])
        error = 1 - choice.candidates[place_of(state.tree, choice, word)].probability
        learn_word(state, choice, word, error)
        learn_conditions(state, choice, word, error)
        learn_precedent(state, choice, spelling.words)


@part
def move(state: State, role: int, symbol: int, micros: int, learning: bool) -> None:
    if role == PERCEPT:
        wind_clocks(state, symbol, micros, learning)
        if not state.episode.imagining:  # to imagine is not to have stopped learning
            state.episode.running = learning
    mention(state, symbol, micros)
    change_scene(state, symbol, micros, learning)
    if role == PERCEPT:
        if learning and state.symbols[symbol].sensation == NOBODY:
            count_kinds(state, symbol)
        count_opened_kinds(state, learning)
        remember(state, symbol)
