"""What has just happened, and what each word stands for.

A word's kind is the name of the first one-argument sensation about it or, until there is one, the
slot where it came. Where a kind keeps bringing new words, as monsters do and exits do not, its
words are passing things, and abstract contexts hold their kind in their place. A kind's first
word, its founder, goes by the kind for good: else all that was learned of it would be lost on the
day that it proved to last.
"""

from review.core.kernel import Array, Record, helper, kernel, mix, wide
from review.predictors.hybrid.groups import RECENT
from review.predictors.hybrid.state import NOBODY, OPENS, State

USES_OF_A_LASTING_WORD = 200
FEW_MEMBERS = 8
COUNTED_BY_SLOT, COUNTED_BY_NAME = 1, 2
FOUNDER_SHIFT = 2  # above those flags are two more, for having been counted first
ROLE_REACH = 6  # percepts
ROLE_HEAD, ROLE_BACK = 1 << 8, 1 << 4  # a role is a head, how far back it came, and a position


@helper
def begin_history(episode: Record) -> None:
    episode.number += 1
    episode.micros = episode.gap = episode.last_head = 0
    for back in range(RECENT):
        episode.recent[back] = NOBODY
        episode.literal[back] = episode.abstract[back] = 0


@helper
def mentions_of(state: State, word: int) -> Record:
    """Return what this episode has said of a word. Earlier ones' is cleared only when met."""
    mentions = state.words[word].mentions
    if mentions.episode != state.episode.number:
        mentions.episode = state.episode.number
        mentions.times = mentions.latest = mentions.kind = 0
        mentions.named = False
    return mentions


@helper
def abstract_word(state: State, word: int) -> int:
    """Return the kind of a passing thing, and any other word itself."""
    kind = mentions_of(state, word).kind
    passing = _is_passing(_population(state.learned, kind))
    return kind if kind and (passing or _is_founder(state, word)) else word


@helper
def is_a_name(state: State, word: int) -> bool:
    """Say whether a word may be worth knowing by itself: it lasts, or its kind has few so far."""
    population = _population(state.learned, mentions_of(state, word).kind)
    return bool(population.members <= FEW_MEMBERS or not _is_passing(population))


@helper
def _is_passing(population: Record) -> bool:
    return bool(population.members * USES_OF_A_LASTING_WORD > population.uses)


@helper
def _is_founder(state: State, word: int) -> bool:
    entry = state.words[word]
    flag = _how_counted(entry) << FOUNDER_SHIFT
    return bool(entry.learned.counted & flag)


@helper
def _how_counted(word: Record) -> int:
    return COUNTED_BY_NAME if word.mentions.named else COUNTED_BY_SLOT


@helper
def abstract_percept(state: State, head: int, symbol: int) -> int:
    spelling, value = state.symbols[symbol], head
    for position in range(1, spelling.length):
        value = mix(value, abstract_word(state, wide(spelling.words[position])))
    return value


@helper
def mention(state: State, symbol: int, micros: int) -> None:
    """Note when each word came, and give new ones their kinds."""
    spelling, episode = state.symbols[symbol], state.episode
    head = wide(spelling.words[0])
    names_a_kind = spelling.length == 2 and state.words[head].phase == OPENS
    for position in range(spelling.length):
        word = wide(spelling.words[position])
        mentions = mentions_of(state, word)
        if episode.imagining:
            entry = state.journal[episode.journal_length]
            episode.journal_length += 1
            entry.word, entry.mentions = word, mentions
        is_first_naming = names_a_kind and not mentions.named
        if position and (is_first_naming or not mentions.kind):
            mentions.kind, mentions.named = mix(head, position), names_a_kind
        mentions.times += 1
        mentions.micros = micros


@kernel
def undo_mentions(words: Array, journal: Array) -> None:
    undo(words, journal)


@helper
def undo(words: Array, journal: Array) -> None:
    for index in range(len(journal) - 1, -1, -1):
        words[journal[index].word].mentions = journal[index].mentions


@helper
def count_kinds(state: State, symbol: int) -> None:
    spelling = state.symbols[symbol]
    for position in range(1, spelling.length):
        word = state.words[spelling.words[position]]
        population = _population(state.learned, word.mentions.kind)
        flag = _how_counted(word)
        population.uses += 1
        if not word.learned.counted & flag:
            if not population.members:
                word.learned.counted |= flag << FOUNDER_SHIFT
            population.members += 1
            word.learned.counted |= flag


@helper
def remember(state: State, symbol: int) -> None:
    """Put a percept, which has been mentioned, at the front of the recent ones."""
    episode, head = state.episode, wide(state.symbols[symbol].words[0])
    abstract = abstract_percept(state, head, symbol)
    for back in range(RECENT - 1, 0, -1):
        episode.recent[back] = episode.recent[back - 1]
        episode.literal[back] = mix(episode.literal[back - 1], symbol)
        episode.abstract[back] = mix(episode.abstract[back - 1], abstract)
    episode.recent[0], episode.literal[0], episode.abstract[0] = symbol, symbol + 1, abstract
    episode.last_head = head
    state.words[head].mentions.latest = symbol + 1


@helper
def list_thing(state: State, word: int) -> Record:
    """List a word among the things that an argument may name, and return its scratch space."""
    scratch, seen = state.scratch, state.words[word].scratch
    if seen.epoch != scratch.epoch:
        seen.epoch, seen.role, seen.relations, seen.places = scratch.epoch, 0, 0, 0
        if scratch.thing_count < len(scratch.things):
            scratch.things[scratch.thing_count] = word
            scratch.thing_count += 1
    return seen


@helper
def is_sensed(state: State, word: int) -> bool:
    """Say whether a word stands in any open sensation."""
    seen = state.words[word].scratch
    return bool(seen.epoch == state.scratch.epoch and seen.relations != 0)


@helper
def list_recent_things(state: State) -> None:
    for back in range(ROLE_REACH):
        if state.episode.recent[back] == NOBODY:
            break
        spelling = state.symbols[state.episode.recent[back]]
        for position in range(1, spelling.length):
            seen = list_thing(state, wide(spelling.words[position]))
            if not seen.role:
                seen.role = ROLE_HEAD * wide(spelling.words[0]) + ROLE_BACK * back + position


@helper
def agrees(spelling: Record, words: Array, position: int) -> bool:
    """Say whether a spelling has these arguments before a position."""
    before = 1
    while before < position and spelling.words[before] == words[before]:
        before += 1
    return before >= position


@helper
def _population(learned: Record, kind: int) -> Record:
    return learned.kinds[kind & (len(learned.kinds) - 1)]
