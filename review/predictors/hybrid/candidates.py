"""The words that a choice lists. Every other learned word shares the candidate REST."""

from review.core.kernel import Array, Record, helper, mix, wide
from review.predictors.contexts import NONE, follower
from review.predictors.hybrid.history import in_episode
from review.predictors.hybrid.memory import (
    FIRST_WORD,
    FOLLOWERS,
    MAX_CANDIDATES,
    MAX_FEATURES,
    REST,
    WEIGHTS,
    Memory,
    level,
)
from review.predictors.hybrid.tallies import MAX_COUNT, holds, list_keys, locate

COMMONEST = 3
LEAST_CHANGE = 0.003
LEAST_COMMON = 0.01


@helper
def list_candidates(memory: Memory, choice: Record, words: Array) -> None:
    mind, tree = memory.mind[0], memory.tree
    mind.choices_made += 1
    choice.candidate_count = choice.feature_count = 0
    for word in range(FIRST_WORD):
        _place(mind, memory.words, choice, word)

    for index in range(mind.change_count):
        change = mind.changes[index]
        spelling = memory.symbols[change.sensation]
        if not choice.position and change.chance >= LEAST_CHANGE:
            word = wide(change.head)
        elif (
            choice.position and change.head == words[0] and agrees(spelling, words, choice.position)
        ):
            word = wide(spelling.words[choice.position])
        else:
            continue
        choice.candidates[_place(mind, memory.words, choice, word)].expected += change.chance

    list_keys(mind, choice, in_episode(memory, wide(words[0])).latest if choice.position else 0)
    for index in range(choice.tally_count):
        _list_tallied(mind, memory.words, choice, index)

    for order in range(1 if choice.position else 0, choice.level_count):
        backoff = choice.levels[order]
        followers = 0 if backoff.node == NONE else tree.nodes[backoff.node].distinct
        for rank in range(min(COMMONEST, followers)):
            node = tree.nodes[follower(tree, backoff.node, rank)]
            if node.count * backoff.scale > LEAST_COMMON:
                _place(mind, memory.words, choice, wide(node.symbol))

    for index in range(mind.thing_count if choice.position else 0):
        word = wide(mind.things[index])
        if mind.admitted[admission(mind, choice, memory.words[word])]:
            _place(mind, memory.words, choice, word)


@helper
def _list_tallied(mind: Record, vocabulary: Array, choice: Record, index: int) -> None:
    """List one tally's followers, each with a feature that says how it has fared there."""
    tally = locate(mind, choice.keys[index])
    if not holds(tally, choice.keys[index]):
        return
    general = (index * 2 + (choice.position > 0)) << 10
    particular = mix(choice.slot, index)
    size = min(level(wide(tally.total)), 12)
    for rank in range(FOLLOWERS):
        times = tally.followers[rank] & MAX_COUNT
        if not times:
            break
        place = _place(mind, vocabulary, choice, wide(tally.followers[rank] >> 8))
        share = 15 if times == tally.total else min(level(times * 128 // tally.total), 14)
        recency = 1 + (tally.streak > 1) + (tally.streak > 3) if rank == 0 else 0
        add_feature(choice, place, index, general + (size * 16 + share) * 4 + recency)
        if choice.position:
            add_feature(choice, place, index, particular + (size >> 2) * 16 + share)


@helper
def _place(mind: Record, vocabulary: Array, choice: Record, word: int) -> int:
    """Return a word's place among the candidates, adding it if there is room, or else REST's."""
    entry = vocabulary[word]
    if entry.choice != mind.choices_made:
        if choice.candidate_count == MAX_CANDIDATES:
            return REST
        entry.choice, entry.candidate = mind.choices_made, choice.candidate_count
        choice.candidate_count += 1
        candidate = choice.candidates[entry.candidate]
        candidate.word = candidate.lane = word
        candidate.expected = candidate.score = 0
    return wide(entry.candidate)


@helper
def add_feature(choice: Record, place: int, group: int, key: int) -> None:
    if choice.feature_count < MAX_FEATURES:
        feature = choice.features[choice.feature_count]
        choice.feature_count += 1
        feature.weight, feature.candidate, feature.group = key & (WEIGHTS - 1), place, group


@helper
def admission(mind: Record, choice: Record, word: Record) -> int:
    """Return where it is noted that this slot has taken a word of this one's kind."""
    return mix(choice.slot, word.kind) & (len(mind.admitted) - 1)


@helper
def agrees(spelling: Record, words: Array, position: int) -> bool:
    """Say whether a spelling has these arguments before a position."""
    before = 1
    while before < position and spelling.words[before] == words[before]:
        before += 1
    return before >= position
