"""What has just happened, and what each word stands for.

A word's kind is the name of the first one-argument sensation about it or, until there is one, the
slot where it came. Where a kind keeps bringing new words, as monsters do and exits do not, its
words are passing things, and abstract contexts hold their kind in their place.
"""

from review.core.kernel import Record, helper, mix, wide
from review.predictors.hybrid.memory import NOBODY, OPENS, RECENT, Memory

USES_OF_A_LASTING_WORD = 200
ROLE_REACH = 6


@helper
def begin_history(mind: Record) -> None:
    mind.episode += 1
    mind.micros = mind.gap = mind.last_head = mind.heads_seen = 0
    for back in range(RECENT):
        mind.recent[back] = NOBODY
        mind.literal[back] = mind.abstract[back] = 0


@helper
def in_episode(memory: Memory, word: int) -> Record:
    """Return a word's record, cleared of what held only for an earlier episode."""
    entry = memory.words[word]
    if entry.episode != memory.mind[0].episode:
        entry.episode = memory.mind[0].episode
        entry.times = entry.latest = entry.kind = 0
        entry.named = False
    return entry


@helper
def stand_in(memory: Memory, word: int) -> int:
    """Return the kind of a passing thing, and any other word itself."""
    kinds, kind = memory.mind[0].kinds, in_episode(memory, word).kind
    tally = kinds[kind & (len(kinds) - 1)]
    return kind if kind and tally.members * USES_OF_A_LASTING_WORD > tally.uses else word


@helper
def abstracted(memory: Memory, head: int, symbol: int) -> int:
    spelling = memory.symbols[symbol]
    value = head
    for position in range(1, spelling.length):
        value = mix(value, stand_in(memory, wide(spelling.words[position])))
    return value


@helper
def mention(memory: Memory, symbol: int, micros: int) -> None:
    """Note when each word came, and give new ones their kinds."""
    spelling = memory.symbols[symbol]
    head = wide(spelling.words[0])
    names = spelling.length == 2 and memory.words[head].phase == OPENS
    for position in range(spelling.length):
        word = in_episode(memory, wide(spelling.words[position]))
        if position and (not word.kind or (names and not word.named)):
            word.kind, word.named = mix(head, position), names
        word.times += 1
        word.micros = micros


@helper
def count_kinds(memory: Memory, symbol: int) -> None:
    spelling, kinds = memory.symbols[symbol], memory.mind[0].kinds
    for position in range(1, spelling.length):
        word = memory.words[spelling.words[position]]
        tally, way = kinds[word.kind & (len(kinds) - 1)], 1 + word.named
        tally.uses += 1
        tally.members += word.counted & way == 0
        word.counted |= way


@helper
def remember(memory: Memory, symbol: int) -> None:
    """Put a percept at the front of the recent ones."""
    mind, head = memory.mind[0], wide(memory.symbols[symbol].words[0])
    abstract = abstracted(memory, head, symbol)
    for back in range(RECENT - 1, 0, -1):
        mind.recent[back] = mind.recent[back - 1]
        mind.literal[back] = mix(mind.literal[back - 1], symbol)
        mind.abstract[back] = mix(mind.abstract[back - 1], abstract)
    mind.recent[0], mind.literal[0], mind.abstract[0] = symbol, symbol + 1, abstract
    mind.last_head = head
    if not memory.words[head].latest:
        mind.heads_seen ^= mix(head, head)
    memory.words[head].latest = symbol + 1


@helper
def thing(memory: Memory, word: int) -> Record:
    """Return a word's record, having listed it among the things that an argument may name."""
    mind, entry = memory.mind[0], memory.words[word]
    if entry.look != mind.look:
        entry.look, entry.role, entry.standing = mind.look, 0, 0
        if mind.thing_count < len(mind.things):
            mind.things[mind.thing_count] = word
            mind.thing_count += 1
    return entry


@helper
def list_recent_things(memory: Memory) -> None:
    mind = memory.mind[0]
    for back in range(ROLE_REACH):
        if mind.recent[back] == NOBODY:
            break
        spelling = memory.symbols[mind.recent[back]]
        for position in range(1, spelling.length):
            entry = thing(memory, wide(spelling.words[position]))
            if not entry.role:
                entry.role = (wide(spelling.words[0]) << 8) + (back << 4) + position
