"""The words that a choice lists. Every other learned word shares the candidate REST."""

from review.core.kernel import Array, Record, helper, mix, wide
from review.predictors.contexts import follower
from review.predictors.hybrid.backoff import follower_count, prefetch_slots
from review.predictors.hybrid.clocks import HALFWAY, TWICE_OVER, progress_of
from review.predictors.hybrid.groups import CONDITIONS, FIRST_CONDITION, SALTS, TIMER
from review.predictors.hybrid.history import agrees
from review.predictors.hybrid.state import (
    FIRST_WORD,
    FOLLOWERS,
    MAX_CANDIDATES,
    NOBODY,
    REST,
    WEIGHTS,
    State,
)
from review.predictors.hybrid.tallies import (
    count_of,
    holds,
    locate,
    times_tallied,
    word_of,
)
from review.predictors.numerics import log_bucket
from review.predictors.timers import MOST_SPREAD, TIMER_COUNT

COMMONEST = 3  # from each order of the back-off
LEAST_COMMON = 0.01
LEAST_CHANGE = 0.003
CROWD = MAX_CANDIDATES // 2  # of things, which must not keep out the latest percept's words

# A tally's feature is its size, the candidate's share of it, and whether that came last.
SIZES, SHARES, RECENCIES = 16, 16, 4
TALLY_WEIGHTS = SIZES * SHARES * RECENCIES
LARGEST_SIZE, WHOLE_SHARE = 12, SHARES - 1
LATELY_ONLY = 64  # a larger tally with several followers tells of late, and misleads once frozen

STEADINESSES = 4
GROUP = 1 << 56  # keeps equal facts of different groups apart


@helper
def list_candidates(state: State, choice: Record, words: Array) -> None:
    """List what may follow `words`. The first sources are the surest of room."""
    choice.candidate_count = choice.feature_count = 0
    for word in range(FIRST_WORD):
        _place(state, choice, word)
    if choice.position and state.scratch.thing_count > CROWD:
        _list_latest_words(state, choice)
    _list_changes(state, choice, words)
    for group in range(choice.tally_count):
        key = choice.tally_keys[group]
        _list_tallied(state, choice, group, locate(state.learned.tallies, key), key)
    if choice.fact_count:
        for index in range(CONDITIONS):
            key = choice.conditions[index].nearest_key
            tally = locate(state.learned.condition_tallies, key)
            _list_tallied(state, choice, FIRST_CONDITION + index, tally, key)
    if not choice.position and state.learned.in_use[TIMER]:
        _list_timed(state, choice)
    _list_commonest(state, choice)
    if choice.position:
        for index in range(state.scratch.thing_count):
            _list_if_it_fits(state, choice, wide(state.scratch.things[index]))
    if choice.fact_count:
        for index in range(CONDITIONS):
            _mark_untallied(state, choice, index)


@helper
def _list_latest_words(state: State, choice: Record) -> None:
    if state.episode.recent[0] != NOBODY:
        latest = state.symbols[state.episode.recent[0]]
        for position in range(1, latest.length):
            _list_if_it_fits(state, choice, wide(latest.words[position]))


@helper
def _list_if_it_fits(state: State, choice: Record, word: int) -> None:
    if state.learned.slot_takes_kind[slot_and_kind(state, choice, word)]:
        _place(state, choice, word)


@helper
def _mark_untallied(state: State, choice: Record, index: int) -> None:
    """That a word has never come under a condition says as much as that others have."""
    key, group = choice.conditions[index].nearest_key, FIRST_CONDITION + index
    tally = locate(state.learned.condition_tallies, key)
    if not holds(tally, key):
        return
    rough_size = _size(tally) // 2
    for place in range(REST, choice.candidate_count):
        if not times_tallied(tally, wide(choice.candidates[place].word)):
            add_feature(choice, place, group, wide(choice.question), rough_size)


@helper
def _list_changes(state: State, choice: Record, words: Array) -> None:
    """List the next word of each expected change that begins with the words so far."""
    position = choice.position
    for index in range(state.scratch.change_count):
        change = state.scratch.changes[index]
        spelling = state.symbols[change.sensation]
        if not position and change.chance >= LEAST_CHANGE:
            word = wide(change.head)
        elif position and change.head == words[0] and agrees(spelling, words, position):
            word = wide(spelling.words[position])
        else:
            continue
        choice.candidates[_place(state, choice, word)].p_change += change.chance


@helper
def _list_tallied(state: State, choice: Record, group: int, tally: Record, key: int) -> None:
    """List one tally's followers, each with a feature that says how it has fared there."""
    if not (state.learned.in_use[group] and holds(tally, key)):
        return
    # The weights for any head, or any argument, lie in order at the start of the table.
    any_slot = TALLY_WEIGHTS * (2 * SALTS[group] + (choice.position > 0))
    is_condition = group >= FIRST_CONDITION  # whose worth differs from one question to the next
    this_slot = mix(choice.question if is_condition else choice.slot, SALTS[group])
    size = _size(tally)
    for rank in range(FOLLOWERS):
        times = count_of(tally.followers[rank])
        if not times:
            break
        place = _place(state, choice, wide(word_of(tally.followers[rank])))
        if choice.frozen and tally.total >= LATELY_ONLY and times != tally.total:
            continue
        share = _share(tally, times)
        standing = (size * SHARES + share) * RECENCIES + _recency(tally, rank)
        add_weight(choice, place, group, any_slot + standing)
        if choice.position or is_condition:
            rough_standing = size // 4 * SHARES + share
            add_weight(choice, place, group, this_slot + rough_standing)


@helper
def _size(tally: Record) -> int:
    return min(log_bucket(wide(tally.total)), LARGEST_SIZE)


@helper
def _share(tally: Record, times: int) -> int:
    if times == tally.total:
        return WHOLE_SHARE
    return min(log_bucket(times * 128 // tally.total), WHOLE_SHARE - 1)


@helper
def _recency(tally: Record, rank: int) -> int:
    """Return 0 for a follower that did not come last, and else a bucket of its streak."""
    if rank:
        return 0
    return wide(1 + (tally.streak > 1) + (tally.streak > 3))


@helper
def _list_timed(state: State, choice: Record) -> None:
    """List each head whose timer is nearly due. Tell each listed one how far its timer has run."""
    for index in range(TIMER_COUNT):
        timer = state.learned.timing.timers[index]
        if not timer.head:
            continue
        head, progress = wide(timer.head), progress_of(state, index)
        listed = state.words[head].scratch.choice == state.scratch.choices_made
        nearly_due = HALFWAY <= progress <= TWICE_OVER
        if not (listed or nearly_due):
            continue
        place = _place(state, choice, head)
        if place != REST:
            steadiness = int(STEADINESSES * timer.steadiness / MOST_SPREAD)
            add_feature(choice, place, TIMER, head, progress)
            add_feature(choice, place, TIMER, -steadiness, progress)  # which a new timer inherits


@helper
def _list_commonest(state: State, choice: Record) -> None:
    tree = state.tree
    for index in range(1 if choice.position else 0, choice.order_count):
        order = choice.orders[index]
        for rank in range(min(COMMONEST, follower_count(tree, order))):
            node = tree.nodes[follower(tree, order.node, rank)]
            if node.count * order.scale > LEAST_COMMON:
                _place(state, choice, wide(node.symbol))


@helper
def _place(state: State, choice: Record, word: int) -> int:
    """Return a word's place among the candidates, adding it if there is room, or else REST's."""
    listing = state.words[word].scratch
    if listing.choice != state.scratch.choices_made:
        is_far = word >= FIRST_WORD and listing.epoch != state.scratch.epoch
        if choice.candidate_count == MAX_CANDIDATES or (is_far and state.scratch.at_hand_only):
            return REST
        listing.choice, listing.place = state.scratch.choices_made, choice.candidate_count
        choice.candidate_count += 1
        candidate = choice.candidates[listing.place]
        candidate.word = candidate.weight_offset = word
        candidate.p_change = candidate.score = 0
        prefetch_slots(state.tree, choice, word)
    return wide(listing.place)


@helper
def add_feature(choice: Record, place: int, group: int, context: int, fact: int) -> None:
    add_weight(choice, place, group, mix(context, GROUP * SALTS[group] + fact))


@helper
def add_weight(choice: Record, place: int, group: int, index: int) -> None:
    """Give a candidate the feature whose weight has this index, or this hash."""
    if choice.feature_count == len(choice.features):
        raise AssertionError("a group of features has outgrown its room")
    feature = choice.features[choice.feature_count]
    choice.feature_count += 1
    feature.weight, feature.candidate, feature.group = index & (WEIGHTS - 1), place, group


@helper
def slot_and_kind(state: State, choice: Record, word: int) -> int:
    """Return where it is noted that this slot has taken a word of this one's kind."""
    kind = state.words[word].mentions.kind
    return mix(choice.slot, kind) & (len(state.learned.slot_takes_kind) - 1)
