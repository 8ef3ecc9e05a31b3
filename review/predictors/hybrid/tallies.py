"""What followed each of many contexts lately, in a table of fixed size.

A context keeps its few latest followers with their counts. Two contexts that meet in the table
take turns, and the rarer one goes first.
"""

from review.core.kernel import Record, helper, mix
from review.predictors.hybrid.memory import FOLLOWERS, TALLIES

MAX_COUNT = 255

NAMES = (
    "latest percept",
    "latest 2 percepts",
    "latest 4 percepts",
    "latest 8 percepts",
    "latest 16 percepts",
    "latest percept by kind",
    "latest 4 percepts by kind",
    "open sensations",
    "open sensations and latest percept",
    "open sensations by kind",
    "route",
    "anchor",
    "heads in this episode",
    "elapsed time",
    "heads in this burst",
    "latest with this head",
    "latest with this head, and trigger",
)


@helper
def list_contexts(mind: Record) -> None:
    """Hash the contexts that hold for every word of the next percept, in the order of NAMES."""
    contexts = mind.contexts
    for index in range(5):
        contexts[index] = mind.literal[(1 << index) - 1]
    contexts[5], contexts[6] = mind.abstract[0], mind.abstract[3]
    contexts[7] = mix(mind.open_literal, mind.phase)
    contexts[8] = mix(mind.open_literal, mind.literal[0])
    contexts[9] = mix(mind.open_abstract, mind.abstract[0])
    contexts[10] = mix(mix(mind.origin, mind.trigger), mind.abstract[0])
    contexts[11] = mix(mind.anchor, mind.abstract[0])
    contexts[12] = mix(mind.heads_seen, mind.last_head)
    contexts[13] = mix(mind.gap, mind.abstract[1])
    contexts[14] = mix(mind.burst_heads, mind.last_head)


@helper
def list_keys(mind: Record, choice: Record, latest: int) -> None:
    """Join each context to the words so far. An argument has two more, from its head's `latest`."""
    mind.contexts[TALLIES - 2], mind.contexts[TALLIES - 1] = latest, mix(latest, mind.trigger)
    choice.tally_count = TALLIES if choice.position else TALLIES - 2
    for index in range(choice.tally_count):
        key = choice.keys[index] = mix(mind.contexts[index], choice.prefix + (index << 40))
        # Reading them all here, with no branch between, lets the cache misses overlap.
        mind.fetched += mind.tallies[key & (len(mind.tallies) - 1)].check


@helper
def _check(key: int) -> int:
    return key >> 31 | 1


@helper
def locate(mind: Record, key: int) -> Record:
    """Return the tally that holds a context or, failing that, the one that it would replace."""
    index = key & (len(mind.tallies) - 1)
    first, second = mind.tallies[index], mind.tallies[index ^ 1]
    if first.check == _check(key):
        return first
    return second if second.check == _check(key) or second.total < first.total else first


@helper
def holds(tally: Record, key: int) -> bool:
    return bool(tally.check == _check(key))


@helper
def tally_word(mind: Record, key: int, word: int, foreseen: bool) -> None:
    """Count a word in a context. One that was foreseen anyway is not worth a new tally."""
    tally = locate(mind, key)
    followers = tally.followers
    if not holds(tally, key):
        if foreseen:
            return
        mind.tallies_used += tally.check == 0
        tally.check, tally.total, tally.streak = _check(key), 0, 0
        for rank in range(FOLLOWERS):
            followers[rank] = 0
    rank = 0
    while rank < FOLLOWERS - 1 and followers[rank] >> 8 != word:
        rank += 1
    times = followers[rank] & MAX_COUNT if followers[rank] >> 8 == word else 0
    if not times and followers[rank] & MAX_COUNT > followers[rank - 1] & MAX_COUNT:
        followers[rank - 1] = followers[rank]  # of the two stalest, the commoner stays
    tally.streak = min(tally.streak + 1, MAX_COUNT) if rank == 0 else 1
    for place in range(rank, 0, -1):
        followers[place] = followers[place - 1]
    followers[0] = word << 8 | times + 1
    tally.total += 1
    if tally.total == MAX_COUNT:
        tally.total = (MAX_COUNT + 1) // 2
        for rank in range(FOLLOWERS):
            followers[rank] -= (followers[rank] & MAX_COUNT) >> 1
