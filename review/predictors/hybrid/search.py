"""The likeliest percepts, by a best-first search of the tree of spellings.

A branch's mass bounds the probability of every percept in it, so the search is exact once the
heaviest branch left is lighter than what has been found. The words that REST stands for are one
more branch, which is opened a few words at a time.

The branches are taken in one order, however many percepts are wanted. So a short list is the head
of a longer one, even where the work runs out.
"""

from review.core.kernel import Array, Record, helper, routine, wide
from review.predictors.contexts import NONE, follower
from review.predictors.hybrid.backoff import (
    estimate,
    exact_backoff,
    first_met_at,
    has_followed,
    most_below,
)
from review.predictors.hybrid.choice import choose, listed_place, prefix_of, share_of_rest
from review.predictors.hybrid.memory import (
    FIRST_WORD,
    MAX_CANDIDATES,
    MAX_FOUND,
    MAX_WORDS,
    MAX_WORK,
    NEW,
    REST,
    Memory,
)

QUICK_WORK = 16 * MAX_CANDIDATES  # all that is spent on the favourite once what came has lost
FIRST_RANKS = 4


@routine
def search(memory: Memory, state: Record, wanted: int, floor: float, rival: float) -> bool:
    """Put the likeliest percepts of at least `floor` in `found`, and say whether that is exact.

    A `rival`, unless it is negative, is the probability of a percept whose rank alone matters.
    With none wanted, sum up in `unseen` what is kept for unseen percepts, in branches of `floor`.
    """
    state.wanted, state.floor, state.unseen = wanted, floor, 0.0
    state.branch_count = state.prefix_count = state.tied = state.work = 0
    for rank in range(wanted):
        state.found[rank].probability = 0.0
    # The first dive follows the favourites, so that there is soon a percept to prune by.
    parent, word, mass, diving = wide(-1), wide(NEW), 1.0, True
    while True:
        prefix = parent if word < 0 else _extended(state, parent, word, mass)
        choice = _choice_after(memory, state.prefixes[prefix])
        state.work += 0 if diving else MAX_CANDIDATES
        if word < 0:
            _branch_into_rest(memory, state, choice, prefix, ~word)
        else:
            word, mass = _branch(memory, state, choice, prefix, diving)
        diving = diving and word >= FIRST_WORD
        if diving:
            parent = prefix
            continue
        if not state.branch_count or state.branches[0].mass < state.floor:
            return True
        lost = rival >= 0 and (rival < state.floor or state.tied > MAX_FOUND)
        if state.work > (QUICK_WORK if lost else MAX_WORK):
            return False
        parent, word, mass = _pop(state)


@helper
def _extended(state: Record, parent: int, word: int, mass: float) -> int:
    """Make the prefix that adds a word to another. With no parent, it is empty."""
    index = wide(state.prefix_count)
    state.prefix_count += 1
    prefix = state.prefixes[index]
    prefix.length = 0
    if parent >= 0:
        state.prefixes[index] = state.prefixes[parent]
        prefix.words[prefix.length] = word
        prefix.length += 1
    prefix.probability = mass
    return index


@helper
def _choice_after(memory: Memory, prefix: Record) -> Record:
    """Return the choice of a prefix's next word. Scoring or this search may have made it."""
    mind, position = memory.mind[0], wide(prefix.length)
    for slot in position, MAX_WORDS + position:
        choice = mind.choices[slot]
        if choice.look == mind.look and choice.prefix == prefix_of(prefix.words, position):
            return choice
    choice = mind.choices[MAX_WORDS + position]
    choose(memory, choice, prefix.words, position)
    return choice


@helper
def _branch(
    memory: Memory, state: Record, choice: Record, prefix: int, diving: bool
) -> tuple[int, float]:
    """Offer each candidate. A dive keeps back the favourite, if that has more words to come."""
    mass, candidates = state.prefixes[prefix].probability, choice.candidates
    if not state.wanted:
        state.unseen += mass * _unseen(memory, choice)
    elif mass * candidates[REST].probability >= state.floor:
        _push(state, prefix, ~wide(0), mass * candidates[REST].probability)
    favourite, kept, kept_mass = _favourite(choice), wide(NEW), 0.0
    for place in range(FIRST_WORD, choice.candidate_count):
        word, weight = wide(candidates[place].word), mass * candidates[place].probability
        if weight < state.floor or not (state.wanted or has_followed(memory, choice, word)):
            continue
        if diving and place == favourite and not _completes(memory, state.prefixes[prefix], word):
            kept, kept_mass = word, weight
        else:
            _offer(memory, state, prefix, word, weight)
    return kept, kept_mass


@helper
def _branch_into_rest(
    memory: Memory, state: Record, choice: Record, prefix: int, start: int
) -> None:
    """Offer the unlisted words at the next ranks of each back-off context, and bound the others.

    This is Fagin's threshold algorithm, with twice as many ranks each time.
    """
    tree, mass, stop = memory.tree, state.prefixes[prefix].probability, 2 * start + FIRST_RANKS
    for order in range(choice.level_count):
        context = choice.levels[order].node
        for rank in range(start, 0 if context == NONE else min(stop, tree.nodes[context].distinct)):
            state.work += 1
            word = wide(tree.nodes[follower(tree, context, rank)].symbol)
            weight = mass * share_of_rest(choice, estimate(memory, choice, word))
            if (
                weight >= state.floor
                and first_met_at(memory, choice, word, start, stop) == order
                and listed_place(choice, word) == REST
            ):
                _offer(memory, state, prefix, word, weight)
    bound = mass * share_of_rest(choice, most_below(memory, choice, stop))
    if bound >= state.floor:
        _push(state, prefix, ~stop, bound)


@helper
def _favourite(choice: Record) -> int:
    best = FIRST_WORD
    for place in range(FIRST_WORD + 1, choice.candidate_count):
        if choice.candidates[place].probability > choice.candidates[best].probability:
            best = place
    return best


@helper
def _unseen(memory: Memory, choice: Record) -> float:
    """Return the probability of the words that make a percept unseen, whatever follows them."""
    unseen, followed = choice.candidates[NEW].probability, 0
    for place in range(FIRST_WORD, choice.candidate_count):
        candidate = choice.candidates[place]
        if has_followed(memory, choice, wide(candidate.word)):
            followed += 1
        else:
            unseen += candidate.probability
    context = exact_backoff(choice).node
    if context == NONE or memory.tree.nodes[context].distinct == followed:
        unseen += choice.candidates[REST].probability
    return float(unseen)


@helper
def _completes(memory: Memory, prefix: Record, word: int) -> bool:
    head = prefix.words[0] if prefix.length else word
    return bool(prefix.length + 1 == memory.words[head].length)


@routine
def _offer(memory: Memory, state: Record, prefix: int, word: int, mass: float) -> None:
    """Take a prefix and one more word: as a branch or, if that completes it, as a percept."""
    if not _completes(memory, state.prefixes[prefix], word):
        _push(state, prefix, word, mass)
        return
    found, rank = state.found, state.wanted - 1
    if rank >= 0 and mass >= found[0].probability:
        state.tied = state.tied + 1 if mass == found[0].probability else 1
    if rank < 0 or mass <= found[rank].probability:
        return
    while rank and found[rank - 1].probability < mass:
        found[rank] = found[rank - 1]
        rank -= 1
    found[rank] = state.prefixes[prefix]
    found[rank].words[found[rank].length], found[rank].probability = word, mass
    state.floor = max(state.floor, found[state.wanted - 1].probability)


@helper
def _push(state: Record, prefix: int, word: int, mass: float) -> None:
    heap, place = state.branches, wide(state.branch_count)
    state.branch_count += 1
    heap[place].prefix, heap[place].word, heap[place].mass = prefix, word, mass
    while place and _comes_before(heap[place], heap[(place - 1) >> 1]):
        place = _swap(heap, place, (place - 1) >> 1)


@helper
def _pop(state: Record) -> tuple[int, int, float]:
    heap, place = state.branches, wide(0)
    heaviest = wide(heap[0].prefix), wide(heap[0].word), float(heap[0].mass)
    state.branch_count -= 1
    heap[0] = heap[state.branch_count]
    while 2 * place + 1 < state.branch_count:
        child = 2 * place + 1
        if child + 1 < state.branch_count and _comes_before(heap[child + 1], heap[child]):
            child += 1
        if _comes_before(heap[place], heap[child]):
            break
        place = _swap(heap, place, child)
    return heaviest


@helper
def _comes_before(one: Record, other: Record) -> bool:
    if one.mass != other.mass:
        return bool(one.mass > other.mass)
    return bool(one.prefix < other.prefix if one.prefix != other.prefix else one.word < other.word)


@helper
def _swap(heap: Array, place: int, other: int) -> int:
    one, two = heap[place], heap[other]
    one.prefix, two.prefix = two.prefix, one.prefix
    one.word, two.word = two.word, one.word
    one.mass, two.mass = two.mass, one.mass
    return other
