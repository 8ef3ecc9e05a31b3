"""What a word has always or never been. Scores ignore this, and imagining relies on it.

A model keeps a little probability for the absurd, such as taking what is not there. That costs a
score almost nothing, but a future has hundreds of chances to slip, and after a slip it is nonsense.
And most words are foregone, so that a future is much quicker for not weighing them.
"""

from review.core.kernel import Array, Record, helper, mix, wide
from review.predictors.hybrid.choice import slot_of
from review.predictors.hybrid.conditions import question_at, question_number
from review.predictors.hybrid.history import abstract_word, agrees, is_sensed
from review.predictors.hybrid.state import CLOSES, NEW, NOBODY, REST, State

FOREGONE_STREAK, FOREGONE_SHARE = 200, 0.9  # of a question's trials; else it has rare answers too
FOREGONE_CHANGE = 0.97
UNSENSED = 0  # the standing of a word that is in no open sensation
IN_TURN = -1  # in place of a standing: where a slot counts the things that it has named once
STREAK_BROKEN = 255  # for good, in a byte that counts up to FOREGONE_STREAK


@helper
def learn_precedent(state: State, choice: Record, words: Array) -> None:
    word, question = words[choice.position], question_at(state.learned, choice.question)
    if choice.position:
        state.learned.precedents[_precedent(state, choice.slot, wide(word))] = True
    if choice.position > 1:
        was_sensed = is_sensed(state, wide(word))
        _count_streak(state, _sensed_streak(state, choice.slot, words), was_sensed)
    if choice.position and words[0] == state.episode.last_head:
        is_another = not _was_just_named(state, wide(word))
        _count_streak(state, _turn_streak(state, choice.slot), is_another)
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
    """That may turn on who acts: a monster drops new things, and a player only what it holds."""
    slot, precedents = slot_of(words, position), state.learned.precedents
    if position > 1 and precedents[_sensed_streak(state, slot, words)] == FOREGONE_STREAK:
        return True
    return position > 0 and not precedents[_place_of(state, slot, wide(UNSENSED))]


@helper
def takes_a_second_turn(state: State, spelling: Record) -> bool:
    """Say whether it names a thing again, in a run of percepts that has always named each once."""
    last = wide(spelling.length - 1)
    if not last or spelling.words[0] != state.episode.last_head:
        return False
    streak = state.learned.precedents[_turn_streak(state, slot_of(spelling.words, last))]
    return bool(streak == FOREGONE_STREAK and _was_just_named(state, wide(spelling.words[last])))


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
def _was_just_named(state: State, word: int) -> bool:
    mentions, episode = state.words[word].mentions, state.episode
    return bool(mentions.episode == episode.number and mentions.micros == episode.micros)


@helper
def _count_streak(state: State, place: int, goes_on: bool) -> None:
    if not goes_on:
        state.learned.precedents[place] = STREAK_BROKEN
    elif state.learned.precedents[place] < FOREGONE_STREAK:
        state.learned.precedents[place] += 1


@helper
def _turn_streak(state: State, slot: int) -> int:
    return _place_of(state, slot, wide(IN_TURN))


@helper
def _sensed_streak(state: State, slot: int, words: Array) -> int:
    """Return where a slot counts the sensed things that it has taken, for this sort of subject."""
    return _place_of(state, mix(slot, abstract_word(state, wide(words[1]))), wide(UNSENSED))


@helper
def _place_of(state: State, slot: int, standing: int) -> int:
    return mix(slot, standing) & (len(state.learned.precedents) - 1)


@helper
def _echo(state: State, position: int) -> int:
    latest = state.symbols[state.episode.recent[0]]
    is_there = state.episode.recent[0] != NOBODY and 0 < position < latest.length
    return wide(latest.words[position]) if is_there else NEW
