"""What an argument has always or never been. Scores ignore this, and imagining relies on it.

A model keeps a little probability for the absurd, such as taking what is not there. That costs a
score almost nothing, but a future has hundreds of chances to slip, and after a slip it is nonsense.
And most words are foregone, so that a future is much quicker for not weighing them.
"""

from review.core.kernel import Array, Record, helper, mix, wide
from review.predictors.hybrid.conditions import question_number
from review.predictors.hybrid.state import NEW, NOBODY, State

FOREGONE_STREAK = 300
FOREGONE_CHANGE = 0.99


@helper
def learn_precedent(state: State, choice: Record, words: Array) -> None:
    word, question = words[choice.position], _question(state, words, wide(choice.position))
    state.learned.precedents[_precedent(state, choice, wide(word))] = True
    is_same, is_echo = word == question.word, word == _echo(state, wide(question.echo))
    question.word_streak = min(question.word_streak + 1, FOREGONE_STREAK) * is_same
    question.echo_streak = min(question.echo_streak + 1, FOREGONE_STREAK) * is_echo
    question.word = word
    for place in range(1, 0 if is_echo else len(words)):
        question.echo = place if word == _echo(state, place) else question.echo


@helper
def has_precedent(state: State, choice: Record, word: int) -> bool:
    """Say whether this slot has ever taken a thing that was held or placed as this one is."""
    return bool(state.learned.precedents[_precedent(state, choice, word)])


@helper
def foregone_word(state: State, words: Array, position: int) -> int:
    """Return the argument that is all but certain, or else NEW."""
    question = _question(state, words, position)
    if question.echo_streak == FOREGONE_STREAK:
        return _echo(state, wide(question.echo))
    is_current = state.words[question.word].mentions.episode == state.episode.number
    return wide(question.word) if question.word_streak == FOREGONE_STREAK and is_current else NEW


@helper
def foregone_change(scratch: Record) -> int:
    """Return the place of an expected change that is all but certain, or else NOBODY."""
    for index in range(scratch.change_count):
        if scratch.changes[index].chance >= FOREGONE_CHANGE:
            return index
    return NOBODY


@helper
def _precedent(state: State, choice: Record, word: int) -> int:
    seen = state.words[word].scratch
    is_sensed = seen.epoch == state.scratch.epoch and seen.relations != 0
    standing = wide(1 + seen.places if is_sensed else 0)
    return mix(choice.slot, standing) & (len(state.learned.precedents) - 1)


@helper
def _echo(state: State, position: int) -> int:
    latest = state.symbols[state.episode.recent[0]]
    is_there = state.episode.recent[0] != NOBODY and 0 < position < latest.length
    return wide(latest.words[position]) if is_there else NEW


@helper
def _question(state: State, words: Array, position: int) -> Record:
    questions = state.learned.questions
    return questions[question_number(state, words, position) & (len(questions) - 1)]
