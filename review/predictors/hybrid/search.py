"""The likeliest percepts, by a best-first search of the tree of spellings.

A branch's mass bounds the probability of every percept in it, so the search is exact once the
heaviest branch left is lighter than what has been found. The words that REST stands for are one
more branch, which is opened a few words at a time.

The branches are taken in one order, however many percepts are wanted. So a short list is the head
of a longer one, even where the work runs out.
"""

from review.core.kernel import Array, Record, helper, part, routine, wide
from review.predictors.contexts import follower
from review.predictors.hybrid.backoff import (
    estimate,
    exact_order,
    first_order_with,
    follower_count,
    has_followed,
    most_from_rank,
)
from review.predictors.hybrid.choice import (
    choose,
    is_current,
    listed_place,
    prefix_of,
    share_of_rest,
)
from review.predictors.hybrid.state import (
    FIRST_WORD,
    KEPT_CHOICES,
    MAX_CANDIDATES,
    MAX_FOUND,
    MAX_WORK,
    NEW,
    REST,
    State,
)

QUICK_WORK = 16 * MAX_CANDIDATES  # all that is spent on the favourite once what came has lost
FIRST_RANKS = 4
NO_RIVAL = -1.0


@routine
def search(state: State, wanted: int, floor: float, rival: float) -> bool:
    """Put the likeliest percepts of at least `floor` in `found`, and say whether that is exact.

    A `rival` is the probability of a percept whose rank alone matters.
    With none wanted, sum up in `unseen` what is kept for unseen percepts, in branches of `floor`.
    """
    frontier = state.scratch.search
    frontier.wanted, frontier.floor, frontier.unseen = wanted, floor, 0.0
    frontier.branch_count = frontier.prefix_count = frontier.tied = frontier.work = 0
    for rank in range(wanted):
        frontier.found[rank].probability = 0.0
    # The first dive follows the favourites, so that there is soon a percept to prune by.
    parent, word, mass, diving = wide(-1), wide(NEW), 1.0, True
    while True:
        prefix = parent if word < 0 else _extended(frontier, parent, word, mass)
        choice = _choice_after(state, frontier.prefixes[prefix])
        frontier.work += 0 if diving else MAX_CANDIDATES
        if word < 0:
            _branch_into_rest(state, choice, prefix, ~word)
        else:
            word, mass = _branch(state, choice, prefix, diving)
        diving = diving and word >= FIRST_WORD
        if diving:
            parent = prefix
            continue
        if not frontier.branch_count or frontier.branches[0].mass < frontier.floor:
            return True
        lost = rival != NO_RIVAL and (rival < frontier.floor or frontier.tied > MAX_FOUND)
        if frontier.work > (QUICK_WORK if lost else MAX_WORK):
            return False
        parent, word, mass = _pop(frontier)


@helper
def _extended(frontier: Record, parent: int, word: int, mass: float) -> int:
    """Make the prefix that adds a word to another. With no parent, it is empty."""
    index = wide(frontier.prefix_count)
    frontier.prefix_count += 1
    prefix = frontier.prefixes[index]
    prefix.length = 0
    if parent >= 0:
        frontier.prefixes[index] = frontier.prefixes[parent]
        prefix.words[prefix.length] = word
        prefix.length += 1
    prefix.probability = mass
    return index


@part
def _choice_after(state: State, prefix: Record) -> Record:
    """Return the choice of a prefix's next word. Scoring or this search may have made it."""
    scratch, position = state.scratch, wide(prefix.length)
    kept = scratch.search.choices[prefix_of(prefix.words, position) % KEPT_CHOICES]
    for choice in scratch.choices[position], kept:
        if is_current(state, choice, prefix.words, position):
            return choice
    choose(state, kept, prefix.words, position)
    return kept


@helper
def _branch(state: State, choice: Record, prefix: int, diving: bool) -> tuple[int, float]:
    """Offer each candidate. A dive keeps back the favourite, if that has more words to come."""
    frontier = state.scratch.search
    mass, candidates = frontier.prefixes[prefix].probability, choice.candidates
    if not frontier.wanted:
        frontier.unseen += mass * _unseen(state, choice)
    elif mass * candidates[REST].probability >= frontier.floor:
        _push(frontier, prefix, ~wide(0), mass * candidates[REST].probability)
    favourite, kept, kept_mass = _favourite(choice), wide(NEW), 0.0
    for place in range(FIRST_WORD, choice.candidate_count):
        word, weight = wide(candidates[place].word), mass * candidates[place].probability
        if weight < frontier.floor:
            continue
        if not frontier.wanted and not has_followed(state.tree, choice, word):
            continue  # all of its branch has been counted as unseen
        if diving and place == favourite and not _completes(state, frontier.prefixes[prefix], word):
            kept, kept_mass = word, weight
        else:
            _offer(state, prefix, word, weight)
    return kept, kept_mass


@helper
def _branch_into_rest(state: State, choice: Record, prefix: int, start: int) -> None:
    """Offer the unlisted words at the next ranks of each back-off context, and bound the others.

    This is Fagin's threshold algorithm, with twice as many ranks each time.
    """
    tree, frontier = state.tree, state.scratch.search
    mass, stop = frontier.prefixes[prefix].probability, 2 * start + FIRST_RANKS
    for index in range(choice.order_count):
        order = choice.orders[index]
        for rank in range(start, min(stop, follower_count(tree, order))):
            frontier.work += 1
            word = wide(tree.nodes[follower(tree, order.node, rank)].symbol)
            if listed_place(choice, word) != REST:
                continue
            weight = mass * share_of_rest(choice, estimate(tree, choice, word))
            if (
                weight >= frontier.floor
                and first_order_with(tree, choice, word, start, stop) == index
            ):
                _offer(state, prefix, word, weight)
    bound = mass * share_of_rest(choice, most_from_rank(tree, choice, stop))
    if bound >= frontier.floor:
        _push(frontier, prefix, ~stop, bound)


@helper
def _favourite(choice: Record) -> int:
    best = FIRST_WORD
    for place in range(FIRST_WORD + 1, choice.candidate_count):
        if choice.candidates[place].probability > choice.candidates[best].probability:
            best = place
    return best


@helper
def _unseen(state: State, choice: Record) -> float:
    """Return the probability of the words that make a percept unseen, whatever follows them."""
    unseen, followed = choice.candidates[NEW].probability, 0
    for place in range(FIRST_WORD, choice.candidate_count):
        candidate = choice.candidates[place]
        if has_followed(state.tree, choice, wide(candidate.word)):
            followed += 1
        else:
            unseen += candidate.probability
    if follower_count(state.tree, exact_order(choice)) == followed:
        unseen += choice.candidates[REST].probability
    return float(unseen)


@helper
def _completes(state: State, prefix: Record, word: int) -> bool:
    head = prefix.words[0] if prefix.length else word
    return bool(prefix.length + 1 >= state.words[head].length)


@routine
def _offer(state: State, prefix: int, word: int, mass: float) -> None:
    """Take a prefix and one more word: as a branch or, if that completes it, as a percept."""
    frontier = state.scratch.search
    is_head, is_first = state.words[word].length > 0, frontier.prefixes[prefix].length == 0
    if is_head != is_first:  # where two contexts share a hash, their words may get mixed
        return
    if not _completes(state, frontier.prefixes[prefix], word):
        _push(frontier, prefix, word, mass)
        return
    found, rank = frontier.found, frontier.wanted - 1
    if rank >= 0 and mass >= found[0].probability:
        frontier.tied = frontier.tied + 1 if mass == found[0].probability else 1
    if rank < 0 or mass <= found[rank].probability:
        return
    while rank and found[rank - 1].probability < mass:
        found[rank] = found[rank - 1]
        rank -= 1
    found[rank] = frontier.prefixes[prefix]
    found[rank].words[found[rank].length], found[rank].probability = word, mass
    frontier.floor = max(frontier.floor, found[frontier.wanted - 1].probability)


@helper
def _push(frontier: Record, prefix: int, word: int, mass: float) -> None:
    heap, place = frontier.branches, wide(frontier.branch_count)
    frontier.branch_count += 1
    heap[place].prefix, heap[place].word, heap[place].mass = prefix, word, mass
    while place and _comes_before(heap[place], heap[(place - 1) >> 1]):
        place = _swap(heap, place, (place - 1) >> 1)


@helper
def _pop(frontier: Record) -> tuple[int, int, float]:
    heap, place = frontier.branches, wide(0)
    heaviest = wide(heap[0].prefix), wide(heap[0].word), float(heap[0].mass)
    frontier.branch_count -= 1
    heap[0] = heap[frontier.branch_count]
    while 2 * place + 1 < frontier.branch_count:
        child = 2 * place + 1
        if child + 1 < frontier.branch_count and _comes_before(heap[child + 1], heap[child]):
            child += 1
        if _comes_before(heap[place], heap[child]):
            break
        place = _swap(heap, place, child)
    return heaviest


@helper
def _comes_before(one: Record, other: Record) -> bool:
    if one.mass != other.mass:
        return bool(one.mass > other.mass)
    if one.prefix != other.prefix:
        return bool(one.prefix < other.prefix)
    return bool(one.word < other.word)


@helper
def _swap(heap: Array, place: int, other: int) -> int:
    one, two = heap[place], heap[other]
    one.prefix, two.prefix = two.prefix, one.prefix
    one.word, two.word = two.word, one.word
    one.mass, two.mass = two.mass, one.mass
    return other
