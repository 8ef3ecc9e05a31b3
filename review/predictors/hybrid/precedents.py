"""What a word has always or never been. Scores ignore this, and imagining relies on it.

A model keeps a little probability for the absurd, such as taking what is not there. That costs a
score almost nothing, but a future has hundreds of chances to slip, and after a slip it is nonsense.
And most words are foregone, so that a future is much quicker for not weighing them.
"""

from review.core.kernel import Array, Record, helper, mix, wide
from review.predictors.hybrid.choice import slot_of
from review.predictors.hybrid.conditions import question_at, question_number
from review.predictors.hybrid.history import agrees, is_sensed
from review.predictors.hybrid.state import CLOSES, NEW, NOBODY, REST, State

FOREGONE_STREAK, FOREGONE_SHARE = 200, 0.9  # of a question's trials; else it has rare answers too
FOREGONE_CHANGE = 0.97
UNSENSED = 0  # the standing of a word that is in no open sensation


@helper
def learn_precedent(state: State, choice: Record, words: Array) -> None:
    word, question = words[choice.position], question_at(state.learned, choice.question)
    if choice.position:
        state.learned.precedents[_precedent(state, choice.slot, wide(word))] = True
    question.word_streak = question.word_streak + 1 if word == question.word else 0
    question.word = word
    if word == _echo(state, wide(question.echo)):
        question.echo_streak += 1
        return
    question.echo_streak = 0
    for position in range(1, len(words)):
        if word == _echo(state, position):
            question.echo = position


@helper
def has_precedent(state: State, choice: Record, word: int) -> bool:
    """Say whether this slot has ever taken a thing that was held or placed as this one is."""
    return bool(state.learned.precedents[_precedent(state, choice.slot, word)])


@helper
def takes_only_the_sensed(state: State, words: Array, position: int) -> bool:
    place = _place_of(state, slot_of(words, position), wide(UNSENSED))
    return position > 0 and not state.learned.precedents[place]


@helper
def foregone_word(state: State, words: Array, position: int) -> int:
    """Return the word that is all but certain, REST if none is possible, or else NEW."""
    if position and state.words[words[0]].phase == CLOSES:
        return _only_open(state, words, position)
    if position and state.words[words[0]].phase < CLOSES:
        only = _only_with_precedent(state, words, position)
        if only != NEW:
            return only
    if not state.episode.running:  # a streak tells only of late
        return NEW
    question = question_at(state.learned, question_number(state, words, position))
    enough = max(FOREGONE_STREAK, FOREGONE_SHARE * question.visits)
    if question.echo_streak >= enough:
        return _echo(state, wide(question.echo))
    is_current = state.words[question.word].mentions.episode == state.episode.number
    return wide(question.word) if question.word_streak >= enough and is_current else NEW


@helper
def _only_with_precedent(state: State, words: Array, position: int) -> int:
    """Return the one thing at hand that a slot could take, or REST if it could take none."""
    slot, precedents = slot_of(words, position), state.learned.precedents
    if not takes_only_the_sensed(state, words, position):
        return NEW
    word = wide(REST)
    for index in range(state.scratch.thing_count):
        thing = wide(state.scratch.things[index])
        if precedents[_precedent(state, slot, thing)]:
            if word != REST:
                return NEW
            word = thing
    return word


@helper
def _only_open(state: State, words: Array, position: int) -> int:
    """Return the next word of all the open sensations that these words may close, if it is one."""
    episode, word = state.episode, wide(NEW)
    for index in range(episode.open_count):
        entry = episode.open[index]
        spelling = state.symbols[entry.sensation]
        fits = entry.head == state.words[words[0]].opposite and agrees(spelling, words, position)
        if fits and not entry.closed:
            if word not in (wide(NEW), wide(spelling.words[position])):
                return NEW
            word = wide(spelling.words[position])
    return word


@helper
def foregone_change(scratch: Record) -> int:
    """Return the place of an expected change that is all but certain, or else NOBODY."""
    for index in range(scratch.change_count):
        if scratch.changes[index].chance >= FOREGONE_CHANGE:
            return index
    return NOBODY


@helper
def _precedent(state: State, slot: int, word: int) -> int:
    standing = 1 + state.words[word].scratch.places if is_sensed(state, word) else UNSENSED
    return _place_of(state, slot, wide(standing))


@helper
def _place_of(state: State, slot: int, standing: int) -> int:
    return mix(slot, standing) & (len(state.learned.precedents) - 1)


@helper
def _echo(state: State, position: int) -> int:
    latest = state.symbols[state.episode.recent[0]]
    is_there = state.episode.recent[0] != NOBODY and 0 < position < latest.length
    return wide(latest.words[position]) if is_there else NEW
