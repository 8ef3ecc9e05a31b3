"""Kneser-Ney estimates for one word, which cover every word that has been learned.

Three things are learned for each order, so that the estimate suits text and plain Markov sources
alike: its discount, how far to doubt it, and what a repeat counts for. A repeat is an occurrence
that a longer context already knew, which Kneser-Ney does not count at all. They go in `spare`.
"""

import math

from review.core.kernel import NO, YES, Record, helper, mix, wide
from review.predictors.contexts import NONE, count, find, follow, follower, keyed
from review.predictors.hybrid.memory import BACKOFFS, NEW, Memory, level

DISCOUNT = 0.8
SIZE_RATE = 0.15
ORDER_RATE = 1.0
DISCOUNT_RATE = 0.05
REPEAT_RATE = 0.1


@helper
def find_backoffs(memory: Memory, choice: Record) -> None:
    """Find a choice's contexts, from the most general on, and how much each one weighs."""
    mind, levels = memory.mind[0], choice.levels
    if choice.position:
        choice.level_count = 3
        levels[0].key, levels[1].key, levels[2].key = 2, choice.slot, choice.prefix
    else:
        choice.level_count = BACKOFFS
        levels[0].key = choice.prefix
        for order in range(1, BACKOFFS):
            levels[order].key = mix(mind.abstract[order - 1], order)
    left = 1.0
    for order in range(choice.level_count - 1, -1, -1):
        backoff = levels[order]
        backoff.node = keyed(memory.tree, backoff.key, NO)
        if backoff.node != NONE:
            node, tuning = memory.tree.nodes[backoff.node], _tuning(mind, choice, order)
            backoff.size = min(level(wide(node.total)), 15) * 16 + min(
                level(wide(node.distinct)), 15
            )
            backoff.repeats, backoff.discount = (
                tuning.repeats.value,
                DISCOUNT + tuning.discount.value,
            )
            spare = backoff.discount * node.distinct
            kept = node.total + backoff.repeats * node.spare - spare
            spare *= math.exp(tuning.doubt.value + tuning.doubt_by_size[backoff.size].value)
            backoff.whole = kept + spare
            backoff.trust, backoff.scale = kept / backoff.whole, left / backoff.whole
            left *= spare / backoff.whole
    choice.escape = left


@helper
def _tuning(mind: Record, choice: Record, order: int) -> Record:
    return mind.tunings[order + BACKOFFS * (choice.position > 0)]


@helper
def _follower(memory: Memory, backoff: Record, word: int) -> int:
    return NONE if backoff.node == NONE else find(memory.tree, backoff.node, word)


@helper
def _share(backoff: Record, times: int, repeats: int) -> float:
    return float(backoff.scale * (times + backoff.repeats * repeats - backoff.discount))


@helper
def estimate(memory: Memory, choice: Record, word: int) -> float:
    """Return a word's probability by back-off alone, which is 0 if it has never been learned."""
    total = 0.0
    for order in range(choice.level_count):
        node = _follower(memory, choice.levels[order], word)
        if node == NONE:
            break  # a context's followers are among those of the more general ones
        total += _share(
            choice.levels[order],
            wide(memory.tree.nodes[node].count),
            wide(memory.tree.nodes[node].spare),
        )
    return total


@helper
def most_below(memory: Memory, choice: Record, rank: int) -> float:
    """Return the most that a word's estimate can be, if no context has it above this rank."""
    tree, bound = memory.tree, 0.0
    for order in range(choice.level_count):
        context = choice.levels[order].node
        if context == NONE or tree.nodes[context].distinct <= rank:
            break
        repeats = wide(tree.nodes[context].spare)
        for above in range(rank):
            repeats -= tree.nodes[follower(tree, context, above)].spare
        times = wide(tree.nodes[follower(tree, context, rank)].count)
        bound += _share(choice.levels[order], times, repeats)
    return bound


@helper
def first_met_at(memory: Memory, choice: Record, word: int, start: int, stop: int) -> int:
    """Return the first order that has a word at one of these ranks; NONE if any has it above."""
    first = NONE
    for order in range(choice.level_count - 1, -1, -1):
        node = _follower(memory, choice.levels[order], word)
        if node != NONE and memory.tree.nodes[node].rank < stop:
            if memory.tree.nodes[node].rank < start:
                return NONE
            first = order
    return first


@helper
def has_followed(memory: Memory, choice: Record, word: int) -> bool:
    """Say whether a learned percept begins with the words so far and then this one."""
    return word != NEW and _follower(memory, exact_backoff(choice), word) != NONE


@helper
def exact_backoff(choice: Record) -> Record:
    """Return the context that is the words so far, and nothing else."""
    return choice.levels[2 if choice.position else 0]


@helper
def learn_smoothing(memory: Memory, choice: Record, word: int) -> None:
    nodes, given = memory.tree.nodes, estimate(memory, choice, word)
    below = 0.0 if given else 1.0  # the share of `given` that more general contexts gave
    for order in range(choice.level_count):
        backoff, tuning = choice.levels[order], _tuning(memory.mind[0], choice, order)
        if backoff.node == NONE:
            continue
        context, node = nodes[backoff.node], _follower(memory, backoff, word)
        share = one_count = repeats = 0.0
        if node != NONE:
            share, one_count = (
                _share(backoff, wide(nodes[node].count), wide(nodes[node].spare)) / given,
                backoff.scale / given,
            )
            repeats = one_count * nodes[node].spare
        # The slopes of -log(given).
        by_doubt = share * (1 - backoff.trust) - below * backoff.trust
        below += share
        by_repeats = below * context.spare / backoff.whole - repeats
        by_discount = by_doubt / backoff.discount + one_count
        by_discount -= below * context.distinct / backoff.whole
        descend(tuning.doubt, by_doubt, ORDER_RATE)
        descend(tuning.doubt_by_size[backoff.size], by_doubt, SIZE_RATE)
        descend(tuning.repeats, by_repeats, REPEAT_RATE)
        descend(tuning.discount, by_discount, DISCOUNT_RATE)
        tuning.repeats.value = min(1.0, max(0.0, tuning.repeats.value))
        tuning.discount.value = min(0.98 - DISCOUNT, max(0.05 - DISCOUNT, tuning.discount.value))


@helper
def count_word(memory: Memory, choice: Record, word: int) -> None:
    """Count a word in each context down to the first that knew it, and as a repeat below that."""
    tree, known = memory.tree, False
    full = tree.used[0].nodes >= memory.mind[0].node_limit
    for order in range(choice.level_count - 1, -1, -1):
        backoff = choice.levels[order]
        if full and order and not choice.position and _follower(memory, backoff, word) == NONE:
            continue
        context = backoff.node if backoff.node != NONE else keyed(tree, backoff.key, YES)
        node = follow(tree, context, word)
        if known and tree.nodes[node].count:
            tree.nodes[node].spare += 1
            tree.nodes[context].spare += 1
        else:
            known = tree.nodes[node].count > 0
            count(tree, node)


@helper
def descend(weight: Record, gradient: float, rate: float) -> None:
    """Take one step of AdaGrad."""
    weight.squares += gradient * gradient
    weight.value -= rate * gradient / math.sqrt(weight.squares + 0.1)
