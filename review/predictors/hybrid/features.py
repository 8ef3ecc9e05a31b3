"""What is said of each candidate. A feature is the hash of a few facts, and indexes a weight."""

from review.core.kernel import Array, Record, helper, mix, wide
from review.predictors.hybrid import groups
from review.predictors.hybrid.backoff import estimate, follower_count, prefetch_nodes
from review.predictors.hybrid.candidates import LEAST_CHANGE, add_feature, add_weight
from review.predictors.hybrid.clocks import age_of_prefix, rival_ages
from review.predictors.hybrid.history import ROLE_HEAD, abstract_word, agrees, mentions_of
from review.predictors.hybrid.situation import describe_situation
from review.predictors.hybrid.state import (
    CLOSES,
    FIRST_WORD,
    NEVER,
    NEW,
    OPENS,
    REST,
    WEIGHTS,
    State,
)
from review.predictors.hybrid.turns import mark_turns, queues_at_turn
from review.predictors.numerics import (
    UPPER_BYTE,
    UPPER_HALF,
    chance_bucket,
    log_bucket,
    time_bucket,
)

LEAST_REST = 1e-12  # a smaller one is lost in rounding, but its words must stay possible
CHANGE_WEIGHTS, CHANCE_BUCKETS = 1 << 16, 64  # they lie just past the tallies' common weights

# What each fact is worth where several make one number.
REPEATS_AN_ARGUMENT, SPELLS_AN_OPEN_ONE, SPELLS_A_CLOSED_ONE, EXPECTED = 1, 2, 4, 16
IN_A_RELATION, LEARNED_BEFORE = 1, 2


@helper
def describe(state: State, choice: Record, words: Array) -> None:
    """Give each candidate its back-off estimate and its features."""
    _estimate_each(state, choice)
    queues_run_out = mark_turns(state, choice, words)
    p_total = LEAST_CHANGE if choice.position else state.scratch.p_no_change
    for place in range(FIRST_WORD, choice.candidate_count):
        p_total += choice.candidates[place].p_change
    for place in range(FIRST_WORD, choice.candidate_count):
        candidate = choice.candidates[place]
        expected = 0
        if candidate.p_change:  # how far the hazards can be believed
            expected = 1 + chance_bucket(candidate.p_change / p_total)
            first = CHANGE_WEIGHTS + CHANCE_BUCKETS * (choice.position > 0)
            add_weight(choice, place, groups.CHANGES, first + expected)
        mentions = mentions_of(state, wide(candidate.word))
        waited = time_bucket(state.episode.micros - mentions.micros) if mentions.times else NEVER
        roughly_expected = (expected + 3) // 4
        if choice.position:
            _describe_argument(state, choice, place, words, roughly_expected, waited)
        else:
            _describe_head(state, choice, place, roughly_expected, waited)
    describe_situation(state, choice, queues_run_out)


@helper
def _estimate_each(state: State, choice: Record) -> None:
    candidates = choice.candidates
    for place in range(FIRST_WORD, choice.candidate_count):
        prefetch_nodes(state.tree, choice, wide(candidates[place].word))
    rest, unlisted = 1 - choice.escape, follower_count(state.tree, choice.orders[0])
    for place in range(FIRST_WORD, choice.candidate_count):
        candidate = candidates[place]
        candidate.backoff = estimate(state.tree, choice, wide(candidate.word))
        rest -= candidate.backoff
        unlisted -= candidate.backoff > 0
    candidates[NEW].backoff = choice.escape
    candidates[REST].backoff = max(rest, LEAST_REST) if unlisted > 0 else 0.0


@helper
def _describe_head(state: State, choice: Record, place: int, expected: int, waited: int) -> None:
    episode, word = state.episode, wide(choice.candidates[place].word)
    head = state.words[word]
    choice.candidates[place].weight_offset = head.weight_offset
    open_count = 0
    if head.phase >= CLOSES:
        opening = _opening(state, word)
        for index in range(episode.open_count):
            entry = episode.open[index]
            if entry.head == opening and not entry.closed:
                open_count += 1
                if head.phase == CLOSES and open_count <= groups.AGED_SENSATIONS:
                    _describe_age(state, choice, place, index)
    # With none open, none can close; and some sensations come only one at a time.
    add_feature(choice, place, groups.RELATIONS, word, UPPER_BYTE * min(open_count, 4) + expected)
    # A timer, by itself and after what has just come.
    add_feature(choice, place, groups.TIMING, word, waited)
    add_feature(choice, place, groups.TIMING, word + UPPER_HALF * episode.last_head, waited // 2)
    # A step of a process seldom comes twice in a case.
    add_feature(choice, place, groups.TIMING, -word, log_bucket(wide(head.mentions.times)))
    same_head, other_head = rival_ages(state, word)
    if same_head != NEVER or other_head != NEVER:
        add_feature(choice, place, groups.PACE, word, same_head)
        add_feature(choice, place, groups.PACE, -word, other_head)


@helper
def _describe_age(state: State, choice: Record, place: int, index: int) -> None:
    """Tell a head how long a sensation that it might close has been open."""
    is_settled = state.scratch.p_no_change > 0.5
    context = state.scratch.each_open_abstract[index] + is_settled
    age = time_bucket(state.episode.micros - state.episode.open[index].opened)
    add_feature(choice, place, groups.AGE, context, age)


@helper
def _opening(state: State, head: int) -> int:
    """Return the `+` head of a sensation, given either of its heads."""
    return head if state.words[head].phase == OPENS else wide(state.words[head].opposite)


@helper
def _describe_argument(
    state: State, choice: Record, place: int, words: Array, expected: int, waited: int
) -> None:
    candidate, position, slot = choice.candidates[place], choice.position, choice.slot
    word = wide(candidate.word)
    candidate.weight_offset = abstract_word(state, word) & (WEIGHTS - 1)
    seen = state.words[word].scratch
    role, relations = (seen.role, seen.relations) if seen.epoch == state.scratch.epoch else (0, 0)
    slot_after_head = mix(slot, state.episode.last_head)
    previous = abstract_word(state, wide(words[position - 1])) if position > 1 else 0

    # Whether it completes an open sensation: for this slot, and for any percept of this kind.
    fit = EXPECTED * expected + _fit(state, words, position, word)
    add_feature(choice, place, groups.CHANGES, slot, fit)
    add_feature(choice, place, groups.CHANGES, wide(state.words[words[0]].phase), fit)
    # How far back it stood, and where; then in what, too.
    add_feature(choice, place, groups.ROLE, slot, role % ROLE_HEAD)
    add_feature(choice, place, groups.ROLE, slot_after_head, role)
    # What is sensed of it; whether anything is; and what, given the argument before.
    familiar = IN_A_RELATION * (relations != 0) + LEARNED_BEFORE * (candidate.backoff > 0)
    add_feature(choice, place, groups.RELATIONS, slot, relations)
    add_feature(choice, place, groups.RELATIONS, -slot, familiar)
    add_feature(choice, place, groups.RELATIONS, slot_after_head + previous, relations)
    # A thing that has not been heard of for long has probably gone.
    add_feature(choice, place, groups.TIMING, slot, waited // 2)
    add_feature(choice, place, groups.PACE, slot, age_of_prefix(state, words, position, word))
    add_feature(choice, place, groups.TURN, slot_after_head, queues_at_turn(state, word))


@helper
def _fit(state: State, words: Array, position: int, word: int) -> int:
    episode, head, fit = state.episode, wide(words[0]), 0
    for before in range(1, position):
        if words[before] == word:
            fit |= REPEATS_AN_ARGUMENT
    if state.words[head].phase < CLOSES:
        return fit
    opening = _opening(state, head)
    for index in range(episode.open_count):
        entry = episode.open[index]
        if entry.head == opening:
            spelling = state.symbols[entry.sensation]
            if spelling.words[position] == word and agrees(spelling, words, position):
                fit |= SPELLS_A_CLOSED_ONE if entry.closed else SPELLS_AN_OPEN_ONE
    return fit
