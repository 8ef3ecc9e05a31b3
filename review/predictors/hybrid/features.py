"""What is said of each candidate. A feature is the hash of a few facts, and indexes a weight.

`_add_feature` gives one to a single candidate. `_add_shared` says something of the situation, and
has a weight for each word that might come.
"""

from review.core.kernel import Array, Record, helper, mix, wide
from review.predictors.hybrid import groups
from review.predictors.hybrid.backoff import estimate, follower_count
from review.predictors.hybrid.candidates import LEAST_CHANGE, add_weight, agrees
from review.predictors.hybrid.history import ROLE_HEAD, abstract_word, mentions_of
from review.predictors.hybrid.numerics import chance_bucket, log_bucket, time_bucket
from review.predictors.hybrid.state import (
    CIRCUMSTANCES,
    CLOSES,
    FIRST_WORD,
    NEW,
    NOBODY,
    OPENS,
    REST,
    WEIGHTS,
    State,
)

LEAST_REST = 1e-12  # a smaller one is lost in rounding, but its words must stay possible
NEVER = -1  # in place of the time since a word came
CHANGE_WEIGHTS, CHANCE_BUCKETS = 1 << 16, 64  # they lie just past the tallies' common weights

# What each fact is worth where several make one number.
REPEATS_AN_ARGUMENT, SPELLS_AN_OPEN_ONE, SPELLS_A_CLOSED_ONE, EXPECTED = 1, 2, 4, 16
IN_A_RELATION, LEARNED_BEFORE = 1, 2
UPPER_BYTE, UPPER_HALF, GROUP = 1 << 8, 1 << 32, 1 << 56


@helper
def describe(state: State, choice: Record, words: Array) -> None:
    """Give each candidate its back-off estimate and its features."""
    _estimate_each(state, choice)
    p_total = LEAST_CHANGE if choice.position else state.scratch.p_no_change
    for place in range(FIRST_WORD, choice.candidate_count):
        p_total += choice.candidates[place].p_change
    for place in range(FIRST_WORD, choice.candidate_count):
        candidate = choice.candidates[place]
        expected = 1 + chance_bucket(candidate.p_change / p_total) if candidate.p_change else 0
        if expected:  # how far the hazards can be believed
            first = CHANGE_WEIGHTS + CHANCE_BUCKETS * (choice.position > 0)
            add_weight(choice, place, groups.CHANGES, first + expected)
        mentions = mentions_of(state, wide(candidate.word))
        waited = time_bucket(state.episode.micros - mentions.micros) if mentions.times else NEVER
        roughly_expected = (expected + 3) // 4
        if choice.position:
            _describe_argument(state, choice, place, words, roughly_expected, waited)
        else:
            _describe_head(state, choice, place, roughly_expected, waited)
    _describe_situation(state, choice)
    _set_circumstances(state, choice)


@helper
def _estimate_each(state: State, choice: Record) -> None:
    candidates = choice.candidates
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
    opening, open_count = word if head.phase == OPENS else head.opposite, 0
    for index in range(episode.open_count if head.phase >= CLOSES else 0):
        open_count += episode.open[index].head == opening and not episode.open[index].closed
    # With none open, none can close; and some sensations come only one at a time.
    _add_feature(choice, place, groups.RELATIONS, word, UPPER_BYTE * min(open_count, 4) + expected)
    # A timer, by itself and after what has just come.
    _add_feature(choice, place, groups.TIMING, word, waited)
    _add_feature(choice, place, groups.TIMING, word + UPPER_HALF * episode.last_head, waited // 2)
    # A step of a process seldom comes twice in a case.
    _add_feature(choice, place, groups.TIMING, -word, log_bucket(wide(head.mentions.times)))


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
    _add_feature(choice, place, groups.CHANGES, slot, fit)
    _add_feature(choice, place, groups.CHANGES, wide(state.words[words[0]].phase), fit)
    # How far back it stood, and where; then in what, too.
    _add_feature(choice, place, groups.ROLE, slot, role % ROLE_HEAD)
    _add_feature(choice, place, groups.ROLE, slot_after_head, role)
    # What is sensed of it; whether anything is; and what, given the argument before.
    familiar = IN_A_RELATION * (relations != 0) + LEARNED_BEFORE * (candidate.backoff > 0)
    _add_feature(choice, place, groups.RELATIONS, slot, relations)
    _add_feature(choice, place, groups.RELATIONS, -slot, familiar)
    _add_feature(choice, place, groups.RELATIONS, slot_after_head + previous, relations)
    _add_feature(choice, place, groups.KIND, slot + previous, state.words[word].mentions.kind)
    # A thing that has not been heard of for long has probably gone.
    _add_feature(choice, place, groups.TIMING, slot, waited // 2)


@helper
def _fit(state: State, words: Array, position: int, word: int) -> int:
    episode, head, fit = state.episode, state.words[words[0]], 0
    for before in range(1, position):
        fit |= REPEATS_AN_ARGUMENT * (words[before] == word)
    opening = words[0] if head.phase == OPENS else head.opposite
    for index in range(episode.open_count if head.phase >= CLOSES else 0):
        entry = episode.open[index]
        if entry.head == opening:
            spelling = state.symbols[entry.sensation]
            if spelling.words[position] == word and agrees(spelling, words, position):
                fit |= SPELLS_A_CLOSED_ONE if entry.closed else SPELLS_AN_OPEN_ONE
    return fit


@helper
def _describe_situation(state: State, choice: Record) -> None:
    episode, scratch = state.episode, state.scratch
    choice.shared_count = 0
    # The keys 0, below 0 and above 0 keep the first three apart.
    _add_shared(choice, groups.HABIT, wide(0))
    _add_shared(choice, groups.HABIT, -1 - episode.last_head)
    _add_shared(choice, groups.HABIT, 1 + episode.abstract[1])
    _add_shared(choice, groups.HABIT, mix(episode.cause, episode.phase))
    # The silence before this burst says whether a timer or a player began it.
    _add_shared(choice, groups.TIMING, UPPER_HALF * episode.gap + episode.last_head)
    # A burst is over when no more changes are expected.
    _add_shared(choice, groups.CHANGES, chance_bucket(scratch.p_no_change) // 2)
    _add_shared(choice, groups.TIMING, mix(episode.burst_heads, episode.gap // 4))
    # Bare symbols have no things to follow, so what each earlier one says is weighed by itself.
    for back in range(1, groups.RECENT):
        symbol = wide(episode.recent[back])
        if symbol == NOBODY or state.symbols[symbol].length > 1:
            break
        _add_shared(choice, groups.EACH_EARLIER, UPPER_BYTE * symbol + min(back, 3))
    for index in range(episode.open_count):
        if not episode.open[index].closed:
            _add_shared(choice, groups.EACH_SENSATION, scratch.each_open_abstract[index])


@helper
def _set_circumstances(state: State, choice: Record) -> None:
    """Gates are learned for the slot, for whether changes are under way, and for the last head."""
    p_no_change = state.scratch.p_no_change
    settled = 0 if choice.position else (p_no_change > 0.1) + (p_no_change > 0.9)
    broad = mix(choice.slot, settled)
    choice.broad_circumstance = broad & (CIRCUMSTANCES - 1)
    choice.narrow_circumstance = mix(broad, state.episode.last_head) & (CIRCUMSTANCES - 1)


@helper
def _add_feature(choice: Record, place: int, group: int, context: int, fact: int) -> None:
    add_weight(choice, place, group, mix(context, GROUP * group + fact))


@helper
def _add_shared(choice: Record, group: int, fact: int) -> None:
    if choice.shared_count == len(choice.shared):
        raise AssertionError("a group of features has outgrown its shared room")
    feature = choice.shared[choice.shared_count]
    choice.shared_count += 1
    feature.weight, feature.group = mix(choice.slot + group, fact) & (WEIGHTS - 1), group
