"""Kneser-Ney estimates for one word, which cover every word that has been learned.

Three things are learned for each order, so that the estimate suits text and plain Markov sources
alike: its discount, a factor on its escape, and what a repeat is worth. A repeat is an occurrence
that a longer context already knew, which Kneser-Ney does not count at all. They go in `spare`.
"""

import math

import numpy as np

from review.core.compiler import prefetch
from review.core.kernel import NO, YES, Record, helper, mix, wide
from review.predictors.contexts import NONE, Tree, count, find, first_slot, follow, follower, keyed
from review.predictors.hybrid.state import NEW, ORDERS, State
from review.predictors.numerics import adagrad_step, log_bucket

# An argument's orders are: any argument, this slot, and the words so far.
ANY_ARGUMENT = 2  # the key of the first
ARGUMENT_ORDERS = 3
SIZES = 16  # buckets of a context's total, and of its distinct followers

FIRST_DISCOUNT, LEAST_DISCOUNT, MOST_DISCOUNT = 0.8, 0.05, 0.98
MOST_FROZEN_LOG_ESCAPE = np.float32(1)  # more than this says only that the counts are out of date
ESCAPE_RATE = 1.0
ESCAPE_BY_SIZE_RATE = 0.15
DISCOUNT_RATE = 0.05
REPEAT_RATE = 0.1


@helper
def weigh_orders(state: State, choice: Record) -> None:
    """Find a choice's contexts, and how much a count is worth in each."""
    orders = choice.orders
    if choice.position:
        choice.order_count = ARGUMENT_ORDERS
        orders[0].key, orders[1].key, orders[2].key = ANY_ARGUMENT, choice.slot, choice.prefix
    else:
        choice.order_count = ORDERS
        orders[0].key = choice.prefix
        for length in range(1, ORDERS):
            orders[length].key = mix(state.episode.abstract[length - 1], length)
    left = 1.0
    for index in range(choice.order_count - 1, -1, -1):
        order = orders[index]
        order.node = keyed(state.tree, order.key, NO)
        if order.node == NONE:
            continue
        context, smoothing = state.tree.nodes[order.node], _smoothing(state, choice, index)
        order.size = SIZES * _size(wide(context.total)) + _size(wide(context.distinct))
        order.repeat_worth = smoothing.repeat_worth.value
        order.discount = FIRST_DISCOUNT + smoothing.discount.value
        escape = order.discount * context.distinct
        kept = context.total + order.repeat_worth * context.spare - escape
        by_size = smoothing.log_escape_by_size[order.size]
        log_escape = smoothing.log_escape.value + by_size.value
        escape *= math.exp(min(log_escape, MOST_FROZEN_LOG_ESCAPE) if choice.frozen else log_escape)
        order.whole = kept + escape
        order.trust, order.scale = kept / order.whole, left / order.whole
        left *= escape / order.whole
    choice.escape = left


@helper
def estimate(tree: Tree, choice: Record, word: int) -> float:
    """Return a word's probability by back-off alone, which is 0 if it has never been learned."""
    total = 0.0
    for index in range(choice.order_count):
        node = _after(tree, choice.orders[index], word)
        if node == NONE:
            break  # a context's followers are among those of the more general ones
        total += share_in(choice.orders[index], tree.nodes[node].count, tree.nodes[node].spare)
    return total


@helper
def prefetch_slots(tree: Tree, choice: Record, word: int) -> None:
    """Start to fetch the slots in which `estimate` will look."""
    for index in range(choice.order_count):
        prefetch(tree.slots, first_slot(tree, choice.orders[index].node, word))


@helper
def prefetch_nodes(tree: Tree, choice: Record, word: int) -> None:
    """Once those have had time to come, start to fetch the nodes that they name."""
    for index in range(choice.order_count):
        prefetch(tree.nodes, tree.slots[first_slot(tree, choice.orders[index].node, word)])


@helper
def follower_count(tree: Tree, order: Record) -> int:
    return 0 if order.node == NONE else wide(tree.nodes[order.node].distinct)


@helper
def exact_order(choice: Record) -> Record:
    """Return the context that is the words so far, and nothing else."""
    return choice.orders[ARGUMENT_ORDERS - 1 if choice.position else 0]


@helper
def has_followed(tree: Tree, choice: Record, word: int) -> bool:
    """Say whether a learned percept begins with the words so far and then this one."""
    return word != NEW and _after(tree, exact_order(choice), word) != NONE


@helper
def most_from_rank(tree: Tree, choice: Record, rank: int) -> float:
    """Return the most that a word's estimate can be, if no order ranks it above this."""
    bound = 0.0
    for index in range(choice.order_count):
        order = choice.orders[index]
        if follower_count(tree, order) <= rank:
            break
        repeats = wide(tree.nodes[order.node].spare)  # those that the higher ranks have left
        for above in range(rank):
            repeats -= tree.nodes[follower(tree, order.node, above)].spare
        bound += share_in(order, tree.nodes[follower(tree, order.node, rank)].count, repeats)
    return bound


@helper
def first_order_with(tree: Tree, choice: Record, word: int, start: int, stop: int) -> int:
    """Return the first order that has a word at one of these ranks; NONE if any has it higher."""
    first = NONE
    for index in range(choice.order_count - 1, -1, -1):
        node = _after(tree, choice.orders[index], word)
        if node != NONE and tree.nodes[node].rank < stop:
            if tree.nodes[node].rank < start:
                return NONE
            first = index
    return first


@helper
def learn_smoothing(state: State, choice: Record, word: int) -> None:
    """Take a step down the gradient of -log(estimate), for each order's parameters."""
    nodes, given = state.tree.nodes, estimate(state.tree, choice, word)
    below = 0.0 if given else 1.0  # the share of `given` that more general contexts gave
    for index in range(choice.order_count):
        order, smoothing = choice.orders[index], _smoothing(state, choice, index)
        if order.node == NONE:
            continue
        context, node = nodes[order.node], _after(state.tree, order, word)
        share = one_count = repeats = 0.0  # each as a share of `given`
        if node != NONE:
            share = share_in(order, nodes[node].count, nodes[node].spare) / given
            one_count = order.scale / given
            repeats = one_count * nodes[node].spare
        by_escape = share * (1 - order.trust) - below * order.trust
        below += share
        by_repeat_worth = below * context.spare / order.whole - repeats
        by_discount = by_escape / order.discount + one_count
        by_discount -= below * context.distinct / order.whole
        adagrad_step(smoothing.log_escape, by_escape, ESCAPE_RATE)
        adagrad_step(smoothing.log_escape_by_size[order.size], by_escape, ESCAPE_BY_SIZE_RATE)
        worth, discount = smoothing.repeat_worth, smoothing.discount
        adagrad_step(worth, by_repeat_worth, REPEAT_RATE)
        adagrad_step(discount, by_discount, DISCOUNT_RATE)
        worth.value = min(1.0, max(0.0, worth.value))
        discount.value = min(
            MOST_DISCOUNT - FIRST_DISCOUNT, max(LEAST_DISCOUNT - FIRST_DISCOUNT, discount.value)
        )


@helper
def count_word(state: State, choice: Record, word: int) -> None:
    """Count a word in each context down to the first that knew it, and as a repeat below that."""
    tree, known = state.tree, False
    full = tree.used[0].nodes >= state.learned.node_limit
    for index in range(choice.order_count - 1, -1, -1):
        order = choice.orders[index]
        if full and index and not choice.position and _after(tree, order, word) == NONE:
            continue
        context = order.node if order.node != NONE else keyed(tree, order.key, YES)
        node = follow(tree, context, word)
        if known and tree.nodes[node].count:
            tree.nodes[node].spare += 1
            tree.nodes[context].spare += 1
        else:
            known = tree.nodes[node].count > 0
            count(tree, node)


@helper
def _size(number: int) -> int:
    return min(log_bucket(number), SIZES - 1)


@helper
def _smoothing(state: State, choice: Record, order: int) -> Record:
    return state.learned.smoothing[order + ORDERS * (choice.position > 0)]


@helper
def _after(tree: Tree, order: Record, word: int) -> int:
    return NONE if order.node == NONE else find(tree, order.node, word)


@helper
def share_in(order: Record, times: int, repeats: int) -> float:
    return float(order.scale * (times + order.repeat_worth * repeats - order.discount))
