"""What followed each of many contexts lately, in a table of fixed size.

A context keeps its few latest followers with their counts. Each context may lie in either of two
places, and where both are taken, the rarer tally gives way.
"""

from review.core.compiler import prefetch
from review.core.kernel import Array, Record, helper, mix, wide
from review.predictors.hybrid import groups
from review.predictors.hybrid.history import mentions_of
from review.predictors.hybrid.state import FOLLOWERS, State

# A follower is one number: its word, then its count.
COUNT_BITS = 8
MAX_COUNT = (1 << COUNT_BITS) - 1
MAX_VOCABULARY = 1 << (32 - COUNT_BITS)
GROUP_SHIFT = 40  # keeps equal contexts of different groups apart


@helper
def list_contexts(episode: Record, scratch: Record) -> None:
    """Hash the contexts that hold for every word of the next percept."""
    contexts, literal, abstract = scratch.contexts, episode.literal, episode.abstract
    contexts[groups.LATEST_1] = literal[0]
    contexts[groups.LATEST_4] = literal[3]
    contexts[groups.LATEST_8] = literal[7]
    contexts[groups.LATEST_16] = literal[15]
    contexts[groups.LATEST_1_BY_KIND] = abstract[0]
    contexts[groups.OPEN] = mix(scratch.open_literal, episode.phase)
    contexts[groups.OPEN_AND_LATEST] = mix(scratch.open_literal, literal[0])
    contexts[groups.OPEN_BY_KIND] = mix(scratch.open_abstract, abstract[0])
    contexts[groups.ROUTE] = mix(mix(episode.origin, episode.trigger), abstract[0])
    contexts[groups.BURST_HEADS] = mix(episode.burst_heads, episode.last_head)


@helper
def list_keys(state: State, choice: Record, words: Array) -> None:
    """Join each context to the words so far."""
    scratch, tallies = state.scratch, state.learned.tallies
    same_head = mentions_of(state, wide(words[0])).latest if choice.position else 0
    scratch.contexts[groups.SAME_HEAD] = same_head
    scratch.contexts[groups.SAME_HEAD_AND_TRIGGER] = mix(same_head, state.episode.trigger)
    choice.tally_count = groups.TALLIES if choice.position else groups.SAME_HEAD
    for group in range(choice.tally_count):
        salt = groups.SALTS[group] << GROUP_SHIFT
        key = mix(scratch.contexts[group], choice.prefix + salt)
        choice.tally_keys[group] = key
        prefetch(tallies, key & (len(tallies) - 1))


@helper
def locate(tallies: Array, key: int) -> Record:
    """Return the tally that holds a context or, failing that, the one that it would replace."""
    index = key & (len(tallies) - 1)
    first, second = tallies[index], tallies[index ^ 1]
    if holds(first, key):
        return first
    return second if holds(second, key) or second.total < first.total else first


@helper
def holds(tally: Record, key: int) -> bool:
    return bool(tally.check == _check(key))


@helper
def word_of(follower: int) -> int:
    return follower >> COUNT_BITS


@helper
def count_of(follower: int) -> int:
    return follower & MAX_COUNT


@helper
def times_tallied(tally: Record, word: int) -> int:
    for rank in range(FOLLOWERS):
        if word_of(tally.followers[rank]) == word:
            return wide(count_of(tally.followers[rank]))
    return 0


@helper
def tally_word(tally: Record, key: int, word: int) -> None:
    """Count a word in a context, which takes this tally over if it holds another."""
    followers = tally.followers
    if not holds(tally, key):
        tally.check, tally.total, tally.streak = _check(key), 0, 0
        for rank in range(FOLLOWERS):
            followers[rank] = 0
    rank = 0
    while rank < FOLLOWERS - 1 and word_of(followers[rank]) != word:
        rank += 1
    times = count_of(followers[rank]) if word_of(followers[rank]) == word else 0
    if not times and rank and count_of(followers[rank]) > count_of(followers[rank - 1]):
        followers[rank - 1] = followers[rank]  # of the two stalest, the commoner stays
    tally.streak = min(tally.streak + 1, MAX_COUNT) if rank == 0 else 1
    for place in range(FOLLOWERS - 1, 0, -1):  # of a fixed length, or it becomes slow vector code
        if place <= rank:
            followers[place] = followers[place - 1]
    followers[0] = word << COUNT_BITS | times + 1
    tally.total += 1
    if tally.total == MAX_COUNT:  # halving keeps the counts in their bits, and lets the old fade
        tally.total = (MAX_COUNT + 1) // 2
        for rank in range(FOLLOWERS):
            followers[rank] -= count_of(followers[rank]) >> 1


@helper
def _check(key: int) -> int:
    """Return a key's highest 32 bits. They are never 0, which marks an empty tally."""
    return key >> 31 | 1
