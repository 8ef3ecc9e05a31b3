"""The open sensations, said of the words in play: those of the percept so far and the latest event.

A fact is an attribute and its value. While `E hit me troll5` is being spelled, `wielding me torch3`
becomes "what the first word wields" and "a torch". Neither names me, this troll or this torch, so
what is learned in one fight holds in the next.
"""

from review.core.kernel import Array, Record, helper, mix, wide
from review.predictors.hybrid.history import is_a_name, mentions_of
from review.predictors.hybrid.state import MAX_WORDS, NOBODY, State
from review.predictors.numerics import bit_for

# An attribute's lowest bits say what its value holds of a sensation's other words.
KINDS, NAMES, KINDS_AND_REPEATS = range(3)
ASPECT = 0b11  # those bits
ITSELF = -1  # in place of a head, for what a word in play is
ROLES = 2 * MAX_WORDS  # a role is a position in this percept or, after those, in the event
MOST_REPEATS = 0b1111  # they are the lowest bits of their value


@helper
def list_facts(state: State, choice: Record, words: Array) -> int:
    """List a choice's facts, and return the hash of the kinds of its words in play."""
    choice.fact_count = 0
    kinds = _bring_into_play(state, choice, words)
    _link(state)
    _list_repeats(state.episode, state.scratch)
    for index in range(state.episode.open_count):
        if not state.episode.open[index].closed:
            _describe(state, choice, state.episode.open[index])
    return kinds


@helper
def aspect_of(attribute: int) -> int:
    return attribute & ASPECT


@helper
def repeats_in(attribute: int, value: int) -> int:
    """Return how many repeats of the latest event a fact counts."""
    if aspect_of(attribute) != KINDS_AND_REPEATS:
        return 0
    return value & MOST_REPEATS


@helper
def _with_aspect(attribute: int, aspect: int) -> int:
    return attribute & ~ASPECT | aspect


@helper
def _bring_into_play(state: State, choice: Record, words: Array) -> int:
    kinds = wide(0)
    for position in range(1, choice.position):
        kinds = _give_role(state, choice, wide(words[position]), position, kinds)
    if state.episode.event != NOBODY:
        event = state.symbols[state.episode.event]
        for position in range(1, event.length):
            role = MAX_WORDS + position
            kinds = _give_role(state, choice, wide(event.words[position]), role, kinds)
    return kinds


@helper
def _give_role(state: State, choice: Record, word: int, role: int, kinds: int) -> int:
    """Put a word in play, unless it is already. Return the hash of the kinds now in play."""
    part = _part(state, word)
    if part.role:
        return kinds
    part.role = role
    kind, name = _kind_and_name(state, word)
    _add_facts(choice, mix(wide(ITSELF), role), kind, name)
    return mix(kinds, kind)


@helper
def _link(state: State) -> None:
    """Note how other things are related to the words in play."""
    for index in range(state.episode.open_count):
        entry = state.episode.open[index]
        spelling = state.symbols[entry.sensation]
        if entry.closed or spelling.length < 3:
            continue
        roles = _roles(state, spelling)
        if roles:
            link = bit_for(wide(entry.head), roles)
            for position in range(1, spelling.length):
                _part(state, wide(spelling.words[position])).links |= link


@helper
def _list_repeats(episode: Record, scratch: Record) -> None:
    scratch.repeat_count = 0
    for index in range(min(episode.event_count, len(episode.events))):
        if episode.events[index].symbol == episode.event:
            scratch.repeat_times[scratch.repeat_count] = episode.events[index].micros
            scratch.repeat_count += 1


@helper
def _describe(state: State, choice: Record, entry: Record) -> None:
    spelling, head, scratch = state.symbols[entry.sensation], wide(entry.head), state.scratch
    roles = _roles(state, spelling)
    attribute, kinds, names = mix(head, roles), wide(1), wide(1)
    for position in range(1, spelling.length):
        word = wide(spelling.words[position])
        part = _part(state, word)
        if part.links and not roles:  # two sensations away, as in "what it wields is sharp"
            if mentions_of(state, word).kind == mix(head, position):
                return  # the link has told its kind already
            attribute = mix(attribute, part.links + position)
        elif not part.role:
            kind, name = _kind_and_name(state, word)
            kinds, names = mix(kinds, kind), mix(names, name)
    _add_facts(choice, attribute, kinds, names)
    if roles and scratch.repeat_count:
        # The third blow since it was hurt is the one that kills it.
        repeats = 0
        for index in range(scratch.repeat_count):
            repeats += scratch.repeat_times[index] > entry.opened
        value = kinds & ~MOST_REPEATS | min(repeats, MOST_REPEATS)
        _add_fact(choice, _with_aspect(attribute, wide(KINDS_AND_REPEATS)), value)


@helper
def _add_facts(choice: Record, attribute: int, kinds: int, names: int) -> None:
    _add_fact(choice, _with_aspect(attribute, wide(KINDS)), kinds)
    if names != kinds:
        _add_fact(choice, _with_aspect(attribute, wide(NAMES)), names)


@helper
def _add_fact(choice: Record, attribute: int, value: int) -> None:
    for place in range(choice.fact_count):
        if choice.facts[place].attribute == attribute and choice.facts[place].value == value:
            return
    fact = choice.facts[choice.fact_count]
    choice.fact_count += 1
    fact.attribute, fact.value = attribute, value


@helper
def _kind_and_name(state: State, word: int) -> tuple[int, int]:
    """Return a word's kind and the word. Where either would say nothing, the other stands in."""
    mentions = mentions_of(state, word)
    if not mentions.named:
        return word, word
    return wide(mentions.kind), word if is_a_name(state, word) else wide(mentions.kind)


@helper
def _part(state: State, word: int) -> Record:
    """Return a word's part in the present choice."""
    part = state.words[word].scratch.part
    if part.choice != state.scratch.choices_made:
        part.choice, part.role, part.links = state.scratch.choices_made, 0, 0
    return part


@helper
def _roles(state: State, spelling: Record) -> int:
    roles = wide(0)
    for position in range(1, spelling.length):
        roles = ROLES * roles + _part(state, wide(spelling.words[position])).role
    return roles
