"""Walks the tree of spellings, likeliest word first, and skips branches too light to matter."""

from review.core.kernel import Array, Record, helper, routine, wide
from review.predictors.contexts import NONE, follower
from review.predictors.hybrid.backoff import exact_backoff, has_followed
from review.predictors.hybrid.choice import chance_of, choose, place_of, prefix_of
from review.predictors.hybrid.memory import (
    FIRST_WORD,
    MAX_CANDIDATES,
    MAX_FOUND,
    MAX_WORDS,
    NEW,
    REST,
    Memory,
)

MAX_CHOICES = 40  # for each percept wanted


@routine
def search(memory: Memory, wanted: int, floor: float) -> float:
    """Put the likeliest percepts above `floor` in `found`. With none wanted, sum up the unseen.

    The sum leaves out the branches that are skipped, so it errs on the low side.
    """
    mind = memory.mind[0]
    found, path = mind.found, mind.found[MAX_FOUND].words
    for rank in range(wanted):
        found[rank].probability = 0.0
    unseen, position, mass, budget = 0.0, wide(0), 1.0, MAX_CHOICES * max(wanted, 1)
    while position >= 0:
        choice = mind.choices[MAX_WORDS + position]
        if mass:
            made = mind.choices[position]
            if made.look == mind.look and made.prefix == prefix_of(path, position):
                mind.choices[MAX_WORDS + position] = made
            else:
                choose(memory, choice, path, position)
            choice.mass, budget = mass, budget - 1
            if not wanted:
                unseen += mass * _take_unseen(memory, choice)
            elif wanted > 1 and mass * choice.candidates[REST].probability > floor:
                _list_rest(memory, choice, wanted)
        best = choice.candidates[_likeliest(choice)]
        path[position], mass = best.word, choice.mass * best.probability
        best.probability = 0.0
        if best.word < FIRST_WORD or mass < floor:
            position, mass = position - 1, 0.0
        elif position + 1 == memory.words[path[0]].length:
            if wanted:
                if mass >= found[0].probability:
                    mind.tied = 1 + mind.tied * (mass == found[0].probability)
                _insert(found, wanted, mass)
                floor = max(floor, found[wanted - 1].probability)
            mass = 0.0
        elif budget:
            position += 1
        else:
            mass = 0.0
    return unseen


@helper
def _likeliest(choice: Record) -> int:
    best, most = NEW, 0.0
    for index in range(FIRST_WORD, choice.candidate_count):
        if choice.candidates[index].probability > most:
            best, most = index, choice.candidates[index].probability
    return best


@helper
def _take_unseen(memory: Memory, choice: Record) -> float:
    """Strike out the words that make a percept unseen whatever follows, and return their sum."""
    unseen, followed = choice.candidates[NEW].probability, 0
    for index in range(FIRST_WORD, choice.candidate_count):
        candidate = choice.candidates[index]
        if has_followed(memory, choice, wide(candidate.word)):
            followed += 1
        else:
            unseen += candidate.probability
            candidate.probability = 0.0
    context = exact_backoff(choice).node
    if context == NONE or memory.tree.nodes[context].distinct == followed:
        unseen += choice.candidates[REST].probability
    return float(unseen)


@helper
def _list_rest(memory: Memory, choice: Record, wanted: int) -> None:
    """Make candidates of the commonest words that REST stands for."""
    tree = memory.tree
    for order in range(choice.level_count - 1, -1, -1):
        context = choice.levels[order].node
        for rank in range(0 if context == NONE else min(wanted, tree.nodes[context].distinct)):
            word = wide(tree.nodes[follower(tree, context, rank)].symbol)
            if choice.candidate_count < MAX_CANDIDATES and place_of(memory, choice, word) == REST:
                candidate = choice.candidates[choice.candidate_count]
                candidate.word, candidate.probability = word, chance_of(memory, choice, word)
                choice.candidate_count += 1


@helper
def _insert(found: Array, wanted: int, probability: float) -> None:
    rank = wanted - 1
    while rank and found[rank - 1].probability < probability:
        found[rank] = found[rank - 1]
        rank -= 1
    found[rank] = found[MAX_FOUND]
    found[rank].probability = probability
