"""Best-first search with deferred evaluation and preferred operators (Richter and Helmert, 2009).

A state is made and evaluated only when it is taken from a queue. One queue has every successor,
and the other only those by the relaxed plan. They take turns, but progress favours the second.
It may put off the states that are not novel, as in Lipovetzky and Geffner's best-first width search
(2017): those whose every atom has held before, at the same estimate.
"""

from typing import NamedTuple

import numpy as np

from review.core.kernel import Array, helper, kernel, mix, routine, wide
from review.core.tuning import GREED, STALE
from review.planner.arrays import (
    CLOCK,
    PLACE,
    TOTALS,
    Goal,
    State,
    Task,
    applies,
    apply,
    distance,
    meets_all,
    spent,
)
from review.planner.heap import clear, is_empty, new_heap, pop, push
from review.planner.heuristic import Relaxation, estimate, find_relevant

FAILED = -1
BOOST = 1000  # turns, as in the paper
BRANCHING = 24  # successors of a state for which the queues have room, on average
LEVELS = 256  # of the estimate, among which novelty is told apart


class Strategy(NamedTuple):
    past: float  # the weight of what has been spent so far
    repetition: float  # the cost of a state that is not novel


WEIGHTED, GREEDY, WIDE = Strategy(1.0, 0.0), Strategy(0.0, STALE), Strategy(1.0, STALE)


class Tree(NamedTuple):
    """The states that have been expanded."""

    holds: Array  # a bit for each atom
    totals: Array
    parents: Array
    operators: Array
    hashes: Array  # open addressing, with 0 for a free slot
    queue: Array
    preferred: Array
    firing: Array
    seen: Array  # each atom, at each level
    strategy: Strategy


def new_tree(task: Task, nodes: int, strategy: Strategy) -> Tree:
    room = BRANCHING * nodes + len(task.operators)
    return Tree(
        np.empty((nodes, task.atoms // 8 + 1), np.uint8),
        np.empty((nodes, TOTALS)),
        np.empty(nodes, np.int64),
        np.empty(nodes, np.int64),
        np.zeros(2 * nodes + 1, np.int64),
        new_heap(room),
        new_heap(room),
        np.empty(len(task.operators) + 1, np.int64),
        np.zeros((LEVELS, task.atoms), np.uint8),
        strategy,
    )


@kernel
def search(
    task: Task, start: State, goal: Goal, state: State, tree: Tree, work: Relaxation, plan: Array
) -> int:
    """Write a plan and return its length, or FAILED."""
    find_relevant(task, goal, work)
    clear(tree.queue)
    clear(tree.preferred)
    _store(task, tree, wide(0), start)
    _restore(task, tree, wide(0), start, state)
    if not goal.has_targets and meets_all(task, state, goal.conditions):
        return 0
    _is_new(tree, wide(0))
    node, turns, best = wide(0), 0, np.inf
    while node < len(tree.parents) - 1:
        remaining = estimate(task, state, goal, work)
        if remaining < best:
            best, turns = remaining, turns + BOOST
        if remaining < np.inf:
            _expand(task, state, tree, work, node, remaining)
        node += 1
        while True:
            if is_empty(tree.queue) and is_empty(tree.preferred):
                return FAILED
            prefers = is_empty(tree.queue) or (turns > 0 and not is_empty(tree.preferred))
            turns += -1 if prefers else 1
            _, entry = pop(tree.preferred if prefers else tree.queue)
            parent, number = divmod(entry, len(task.operators))
            _restore(task, tree, parent, start, state)
            ready = apply(task, state, number, tree.firing)
            operator = task.operators[number]
            if not operator.duration:
                state.totals[CLOCK] = max(state.totals[CLOCK], ready + operator.delay)
            tree.parents[node], tree.operators[node] = parent, number
            is_last = not goal.has_targets or goal.targets[number]
            if is_last and meets_all(task, state, goal.conditions):
                return _trace(tree, node, plan)
            _store(task, tree, node, state)
            if _is_new(tree, node):
                break
    return FAILED


@helper
def _expand(
    task: Task, state: State, tree: Tree, work: Relaxation, node: int, remaining: float
) -> None:
    so_far = tree.strategy.past * spent(task, state) + GREED * remaining
    if tree.strategy.repetition and not _is_novel(state, tree.seen[wide(remaining) % LEVELS]):
        so_far += tree.strategy.repetition
    for number, operator in enumerate(task.operators):
        if work.is_relevant[number] and applies(task, state, operator):
            key, entry = (
                so_far + distance(task, state, operator),
                node * len(task.operators) + number,
            )
            push(tree.queue, key + operator.cost, entry)
            if work.is_helpful[number]:
                push(tree.preferred, key + operator.cost, entry)


@routine
def _is_novel(state: State, seen: Array) -> bool:
    is_novel = False
    for atom, holds in enumerate(state.holds):
        is_novel |= holds > seen[atom]
        seen[atom] |= holds
    return is_novel


@routine
def _store(task: Task, tree: Tree, node: int, state: State) -> None:
    tree.holds[node, :] = 0
    for atom in range(task.atoms):
        tree.holds[node, atom // 8] |= state.holds[atom] << atom % 8
    for at, total in enumerate(state.totals):
        tree.totals[node, at] = total


@routine
def _restore(task: Task, tree: Tree, node: int, start: State, state: State) -> None:
    """A node keeps no times, so what has changed on the way is taken to have just done so."""
    for at, total in enumerate(tree.totals[node]):
        state.totals[at] = total
    for atom in range(task.atoms):
        holds = state.holds[atom] = tree.holds[node, atom // 8] >> atom % 8 & 1
        is_same = holds == start.holds[atom]
        state.changed[atom] = start.changed[atom] if is_same else state.totals[CLOCK]


@routine
def _is_new(tree: Tree, node: int) -> bool:
    code = mix(wide(tree.totals[node, PLACE]), wide(1))
    for byte in tree.holds[node]:
        code = mix(code, wide(byte))
    slot, code = code % len(tree.hashes), code | 1
    while tree.hashes[slot] and tree.hashes[slot] != code:
        slot = (slot + 1) % len(tree.hashes)
    is_new, tree.hashes[slot] = not tree.hashes[slot], code
    return is_new


@helper
def _trace(tree: Tree, last: int, plan: Array) -> int:
    length, node = 0, last
    while node:
        length, node = length + 1, tree.parents[node]
    if length > len(plan):
        return FAILED
    node = last
    for at in range(length - 1, -1, -1):
        plan[at], node = tree.operators[node], tree.parents[node]
    return length
