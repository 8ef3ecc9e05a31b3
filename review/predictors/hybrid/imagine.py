"""Futures, sampled word by word inside the kernel, and then undone.

A percept or a word that has never come takes a spare row, until its future ends.
"""

from typing import NamedTuple

import numpy as np

from review.core.kernel import NO, Array, Record, helper, kernel, many, mix, part, record, wide
from review.core.stream import PERCEPT
from review.predictors.contexts import NONE, Tree, follower, keyed
from review.predictors.hybrid.backoff import follower_count, share_in
from review.predictors.hybrid.calibration import calibrate
from review.predictors.hybrid.choice import choose, is_current, listed_place, prefix_of, slot_of
from review.predictors.hybrid.clocks import note_onset
from review.predictors.hybrid.history import undo
from review.predictors.hybrid.precedents import (
    foregone_change,
    foregone_word,
    has_precedent,
    takes_a_second_turn,
    takes_only_the_sensed,
)
from review.predictors.hybrid.replay import move, survey
from review.predictors.hybrid.state import (
    CLOSES,
    FIRST_WORD,
    MAX_WORDS,
    NEW,
    NOBODY,
    OPENS,
    REST,
    State,
)
from review.predictors.timing.draws import uniform
from review.predictors.timing.schedule import (
    COHERENT_TRIES,
    IDLE,
    PASS,
    STRICT_TRIES,
    TAKE,
    begin_future,
    judge,
    required_head,
)
from review.predictors.timing.state import NOTHING, Clock

MAX_FRESH = 4096  # new words in one future
# The model is heeded in full, if it doubts a foregone change up to so many times as much.
DOUBT_ALLOWED = 8
MOST_DRAWS = 1000  # against one

# A new word is written as ~(MAX_FRESH * a known word of its sort + its number in this future).
ROW = record(micros=np.int64, symbol=np.int64, words=many(np.int64, MAX_WORDS))
FUTURE = record(end=np.int64, cut=np.bool_)  # where its rows end
SENSATION = record(was_open=np.bool_, flipped_in=np.int32)  # the future in which it is not, from 1
DESK = record(
    indexed=np.int64,  # symbols, up to here
    known_symbols=np.int64,
    known_words=np.int64,
    idle=np.int64,  # a symbol
    symbols=np.int64,  # with the spare rows that are in use
    words=np.int64,
    proposed_words=np.int64,  # and with those of the present proposal
    rows=np.int64,
    crowded=np.bool_,  # more is open than the model holds, so its shortcuts are blind
    likenesses=many(np.int64, MAX_FRESH),
)


class Sketchpad(NamedTuple):
    desk: Array  # one record
    slots: Array  # symbols plus one, by the hashes of their spellings
    numbers: Array  # for each word, its number in the model of delays
    heads: Array  # and back
    sensations: Array  # by symbol. The model itself holds only the latest.
    rows: Array
    futures: Array


@kernel
def imagine(
    learned: Array,
    episodes: Array,
    scratch: Array,
    symbols: Array,
    words: Array,
    journal: Array,
    tree: Tree,
    clock: Clock,
    pad: Sketchpad,
    first: int,
) -> int:
    """Sample futures from the `first` on, while the rows have room. Return the next to do.

    The first of the `episodes` is the present, and the second is worked on.
    """
    state = State(learned[0], episodes[1], scratch[0], symbols, words, journal, tree)
    desk, timing = pad.desk[0], clock.scratch[0]
    desk.rows = 0
    for sample in range(first, len(pad.futures)):
        if desk.rows + timing.longest > len(pad.rows):
            return sample
        episodes[1], first_row = episodes[0], desk.rows
        desk.symbols, desk.words = desk.known_symbols, desk.known_words
        state.scratch.surveyed = False
        begin_future(clock, sample)
        while not timing.over:
            _step(state, clock, pad)
        pad.futures[sample].end, pad.futures[sample].cut = desk.rows, timing.cut
        _name_the_new(desk, pad.rows[first_row : desk.rows])
        undo(words, journal[episodes[0].journal_length : state.episode.journal_length])
        for word in range(desk.known_words, desk.words + MAX_WORDS):
            words[word] = words[len(words) - 1]  # a blank
    return len(pad.futures)


@part
def _step(state: State, clock: Clock, pad: Sketchpad) -> None:
    desk, timing = pad.desk[0], clock.scratch[0]
    if timing.tries == STRICT_TRIES:
        state.scratch.surveyed = False  # its choices may have left out all that is not at hand
    survey(state)
    symbol = _identify(state, pad) if _propose(state, timing, pad) else NOBODY
    spelling, head, actor = state.symbols[symbol], wide(NOTHING), wide(NOTHING)
    is_coherent = symbol != NOBODY and _is_coherent(state, pad, spelling, timing.sample)
    if is_coherent or (symbol != NOBODY and timing.tries >= COHERENT_TRIES):
        head = wide(pad.numbers[spelling.words[0]])
        actor = wide(pad.numbers[spelling.words[1]])
    verdict = judge(clock, head, actor)
    if verdict in (TAKE, PASS):
        desk.symbols, desk.words = max(desk.symbols, symbol + 1), desk.proposed_words
    if verdict == TAKE and is_coherent:
        _write(state, desk, pad.rows[desk.rows], symbol, timing.at)
        if spelling.sensation != NOBODY:
            sensation, future = pad.sensations[spelling.sensation], timing.sample + 1
            sensation.flipped_in = 0 if sensation.flipped_in == future else future
    if verdict in (TAKE, IDLE):
        move(state, wide(PERCEPT), symbol if verdict == TAKE else desk.idle, timing.at, NO)
        if not is_coherent and state.words[spelling.words[0]].phase == OPENS:
            state.episode.open_count -= 1  # it was open already
        state.scratch.surveyed = False
    elif verdict == PASS:
        note_onset(state.episode, symbol, timing.at)
        state.episode.micros, state.scratch.surveyed = timing.at, False


@part
def _propose(state: State, timing: Record, pad: Sketchpad) -> bool:
    """Spell a percept in the next spare row, and say whether that worked.

    A change that is all but certain is weighed only one time in n, and then gets n draws in which
    to lose. So what rarely comes in its place keeps its rate.
    """
    desk, change, draws = pad.desk[0], wide(NOBODY), wide(1)
    state.symbols[desk.symbols] = state.symbols[len(state.symbols) - 1]  # a blank
    spelling, desk.proposed_words = state.symbols[desk.symbols], desk.words
    if _may_skip_the_choice(timing, desk, wide(0)):
        change = foregone_change(state.scratch)
    if change != NOBODY:
        doubt = DOUBT_ALLOWED * (1 - state.scratch.changes[change].chance)
        draws = wide(1 / max(doubt, 1 / MOST_DRAWS))
        if uniform(timing) * draws >= 1:
            _spell_change(state, state.scratch.changes[change], spelling)
            return True
    for _ in range(draws):
        if not _spell_by_draws(state, timing, pad, spelling):
            return False
        if change == NOBODY or not _spells(state, state.scratch.changes[change], spelling):
            break
    return True


@part
def _spell_by_draws(state: State, timing: Record, pad: Sketchpad, spelling: Record) -> bool:
    desk = pad.desk[0]
    for position in range(spelling.length):  # of the draw before
        spelling.words[position] = 0
    spelling.length, position = 1, wide(0)
    while position < spelling.length:
        word = wide(NEW if position else pad.heads[required_head(timing)])
        if word == NEW and _may_skip_the_choice(timing, desk, position):
            word = foregone_word(state, spelling.words, position)
        if word == NEW:
            word = _sample_word(state, timing, desk, spelling.words, position)
        is_head = state.words[word].length > 0
        if word < FIRST_WORD or is_head != (position == 0):
            return False
        spelling.words[position] = word
        spelling.length = state.words[spelling.words[0]].length
        position += 1
    return timing.tries >= STRICT_TRIES or not takes_a_second_turn(state, spelling)


@helper
def _may_skip_the_choice(timing: Record, desk: Record, position: int) -> bool:
    """Say whether a foregone word may be taken. A head may only at a first try that is free."""
    if desk.crowded:
        return False
    if position:
        return bool(timing.tries < STRICT_TRIES)
    return not timing.tries and not required_head(timing)


@helper
def _spell_change(state: State, change: Record, spelling: Record) -> None:
    sensation = state.symbols[change.sensation]
    spelling.words[0], spelling.length = change.head, sensation.length
    for position in range(1, sensation.length):
        spelling.words[position] = sensation.words[position]


@helper
def _spells(state: State, change: Record, spelling: Record) -> bool:
    sensation, is_same = state.symbols[change.sensation], spelling.words[0] == change.head
    for position in range(1, sensation.length):
        is_same &= spelling.words[position] == sensation.words[position]
    return bool(is_same)


@part
def _sample_word(state: State, timing: Record, desk: Record, words: Array, position: int) -> int:
    """Draw the next word, or return REST if what was drawn has no precedent."""
    choice, strict = state.scratch.choices[position], timing.tries < STRICT_TRIES
    if not is_current(state, choice, words, position):
        at_hand = strict and takes_only_the_sensed(state, words, position)
        state.scratch.at_hand_only = at_hand
        choose(state, choice, words, position)
        state.scratch.at_hand_only = False
        calibrate(state, choice)
        if at_hand:
            choice.candidates[NEW].probability = choice.candidates[REST].probability = 0
    word = _draw_word(state.tree, choice, uniform(timing))
    if position and word == NEW:
        word = _fresh_word(state.tree, desk, choice.slot)
    if position and strict and not has_precedent(state, choice, word):
        word = wide(REST)
    return word


@helper
def _fresh_word(tree: Tree, desk: Record, slot: int) -> int:
    """Return a spare row for a word that has never come, or NEW if none is left."""
    word = wide(desk.proposed_words)
    number = word - desk.known_words
    if number >= MAX_FRESH:
        return NEW
    desk.proposed_words += 1
    desk.likenesses[number] = _typical(tree, slot)
    return word


@helper
def _draw_word(tree: Tree, choice: Record, quantile: float) -> int:
    """Draw a word. A head must be one that is known."""
    candidates, total = choice.candidates, 0.0
    for place in range(choice.candidate_count):
        total += _weight(choice, place)
    left = quantile * total
    for place in range(choice.candidate_count):
        weight = _weight(choice, place)
        if left < weight:
            if place != REST:
                return wide(candidates[place].word)
            return _draw_unlisted(tree, choice, left / weight * candidates[REST].backoff)
        left -= weight
    return REST


@helper
def _weight(choice: Record, place: int) -> float:
    candidate = choice.candidates[place]
    return candidate.probability if choice.position or candidate.word != NEW else 0.0


@helper
def _draw_unlisted(tree: Tree, choice: Record, left: float) -> int:
    for index in range(choice.order_count - 1, -1, -1):
        order = choice.orders[index]
        for rank in range(follower_count(tree, order)):
            node = tree.nodes[follower(tree, order.node, rank)]
            if listed_place(choice, wide(node.symbol)) == REST:
                left -= share_in(order, node.count, node.spare)
                if left < 0:
                    return wide(node.symbol)
    return REST


@helper
def _typical(tree: Tree, slot: int) -> int:
    """Return the commonest word of a slot, after which a new one there is named."""
    node = keyed(tree, slot, NO)
    return NEW if node == NONE else wide(tree.nodes[follower(tree, node, wide(0))].symbol)


@helper
def _identify(state: State, pad: Sketchpad) -> int:
    """Return the symbol that has the proposed spelling, or else the proposal's own row."""
    row = pad.desk[0].symbols
    spelling, symbol = state.symbols[row], _look_up(state, pad)
    if symbol != NOBODY:
        return symbol
    head, spelling.sensation = wide(spelling.words[0]), NOBODY
    if state.words[head].phase >= CLOSES:
        spelling.words[0] = state.words[head].opposite
        opposite = _look_up(state, pad)
        spelling.words[0] = head
        spelling.sensation = row if opposite == NOBODY else state.symbols[opposite].sensation
    return wide(row)


@helper
def _look_up(state: State, pad: Sketchpad) -> int:
    desk = pad.desk[0]
    spelling = state.symbols[desk.symbols]
    found = pad.slots[_slot(pad.slots, state.symbols, spelling)]
    if found:
        return wide(found) - 1
    for symbol in range(desk.indexed, desk.symbols):
        if _same(state.symbols[symbol], spelling):
            return symbol
    return NOBODY


@kernel
def index_symbols(index: Array, symbols: Array, start: int, stop: int) -> None:
    for symbol in range(start, stop):
        index[_slot(index, symbols, symbols[symbol])] = symbol + 1


@helper
def _slot(index: Array, symbols: Array, spelling: Record) -> int:
    slot = mix(prefix_of(spelling.words, wide(spelling.length)), wide(0)) & (len(index) - 1)
    while index[slot] and not _same(symbols[index[slot] - 1], spelling):
        slot = (slot + 1) & (len(index) - 1)
    return slot


@helper
def _same(one: Record, other: Record) -> bool:
    position = 0
    while position < other.length and one.words[position] == other.words[position]:
        position += 1
    return bool(position == other.length)


@helper
def _is_coherent(state: State, pad: Sketchpad, spelling: Record, sample: int) -> bool:
    """Only what is open can close, and only what is not can open."""
    if spelling.sensation == NOBODY:
        return True
    sensation = pad.sensations[spelling.sensation]
    is_open = sensation.was_open != (sensation.flipped_in == sample + 1)
    return bool(is_open == (state.words[spelling.words[0]].phase == CLOSES))


@helper
def _write(state: State, desk: Record, row: Record, symbol: int, micros: int) -> None:
    desk.rows += 1
    spelling = state.symbols[symbol]
    row.micros, row.symbol = micros, symbol if symbol < desk.known_symbols else NOBODY
    for position in range(MAX_WORDS):
        row.words[position] = spelling.words[position]
    word = spelling.words[1]
    is_naming = spelling.length == 2 and state.words[spelling.words[0]].phase == OPENS
    if is_naming and word >= desk.known_words and not state.words[word].mentions.named:
        slot = slot_of(spelling.words, wide(1))
        desk.likenesses[word - desk.known_words] = _typical(state.tree, slot)


@helper
def _name_the_new(desk: Record, rows: Array) -> None:
    for row in rows:
        for position in range(MAX_WORDS):
            number = row.words[position] - desk.known_words
            if number >= 0:
                row.words[position] = ~(MAX_FRESH * desk.likenesses[number] + number)
