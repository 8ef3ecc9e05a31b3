"""How far a goal is, were nothing ever used up: Hoffmann and Nebel's relaxed plan (2001), along
the cheapest supporters by Bonet and Geffner's additive costs."""

from typing import NamedTuple

import numpy as np

from review.core.kernel import Array, helper, kernel, routine, wide
from review.planner.arrays import (
    CLOCK,
    NOWHERE,
    PLACE,
    Goal,
    State,
    Task,
    meets,
    spanned,
)
from review.planner.heap import clear, is_empty, new_heap, pop, push

GIVEN = -1  # a supporter. Below it are the places from which a road leads.


class Relaxation(NamedTuple):
    costs: Array  # of each condition
    supporters: Array
    operator_costs: Array  # of having done it
    lacking: Array  # how many of each operator's conditions are not reached yet
    is_helpful: Array  # whether each is in the relaxed plan
    is_relevant: Array
    is_marked: Array
    stack: Array
    heap: Array


def new_relaxation(task: Task) -> Relaxation:
    conditions, operators = len(task.conditions), len(task.operators)
    return Relaxation(
        np.empty(conditions),
        np.empty(conditions, np.int64),
        np.empty(operators),
        np.empty(operators, np.int64),
        np.empty(operators, np.bool_),
        np.empty(operators, np.bool_),
        np.empty(conditions, np.bool_),
        np.empty(conditions, np.int64),
        new_heap(conditions + len(task.numbers) + task.distances.size),
    )


@kernel
def survey(task: Task, state: State, allowed: Array, work: Relaxation) -> None:
    """Find the cost of every condition and operator."""
    for number in range(len(allowed)):
        work.is_relevant[number] = allowed[number]
    _explore(task, state, work)


@routine
def find_relevant(task: Task, goal: Goal, work: Relaxation) -> None:
    """Mark the operators that could serve the goal, at any remove."""
    work.is_marked[:], work.is_relevant[:], size = False, False, wide(0)
    for condition in goal.conditions:
        size = _mark(work, wide(condition), size)
    for number in range(len(goal.targets) * goal.has_targets):
        if goal.targets[number] and goal.allowed[number]:
            work.is_relevant[number], size = True, _mark_needs(task, work, number, size)
    while size:
        size -= 1
        condition = work.stack[size]
        for maker in spanned(task, task.conditions[condition].makers):
            if goal.allowed[maker] and not work.is_relevant[maker]:
                work.is_relevant[maker], size = True, _mark_needs(task, work, wide(maker), size)
        if condition >= task.first_place:
            for place in range(task.first_place, len(task.conditions)):
                size = _mark(work, place, size)


@routine
def estimate(task: Task, state: State, goal: Goal, work: Relaxation) -> float:
    _explore(task, state, work)
    work.is_marked[:], work.is_helpful[:] = False, False
    total, wait, size = 0.0, 0.0, wide(0)
    for condition in goal.conditions:
        size = _mark(work, wide(condition), size)
    if goal.has_targets:
        best, least = wide(0), np.inf
        for number in range(len(goal.targets)):
            if goal.targets[number] and work.operator_costs[number] < least:
                best, least = number, work.operator_costs[number]
        if least == np.inf:
            return np.inf
        work.is_helpful[best], total = True, task.operators[best].cost
        size = _mark_needs(task, work, best, size)
    while size:
        size -= 1
        condition = work.stack[size]
        supporter, cost = work.supporters[condition], work.costs[condition]
        if cost == np.inf:
            return np.inf
        if supporter == GIVEN:
            wait = max(wait, cost)
        elif supporter < GIVEN:
            origin = task.first_place + GIVEN - 1 - supporter
            total, size = total + cost - work.costs[origin], _mark(work, origin, size)
        elif not work.is_helpful[supporter]:
            work.is_helpful[supporter] = True
            total += task.operators[supporter].cost
            size = _mark_needs(task, work, supporter, size)
    return max(total, wait)


@routine
def _explore(task: Task, state: State, work: Relaxation) -> None:
    """Dijkstra's algorithm, in which an operator costs the sum of its conditions."""
    clear(work.heap)
    work.costs[:], work.operator_costs[:] = np.inf, 0.0
    for condition in range(task.first_place):
        if meets(task, state, condition):
            due = state.changed[condition] - state.totals[CLOCK] if condition < task.atoms else 0.0
            _offer(work, condition, max(due, 0.0), wide(GIVEN))
    _offer(work, task.first_place + wide(state.totals[PLACE]), 0.0, wide(GIVEN))
    for number, operator in enumerate(task.operators):
        needs = operator.needs[1] - operator.needs[0] + (operator.place != NOWHERE)
        work.lacking[number] = needs if work.is_relevant[number] else -1
        if not work.lacking[number]:
            _fire(task, work, number)
    while not is_empty(work.heap):
        cost, condition = pop(work.heap)
        if cost > work.costs[condition]:
            continue
        # Things that are awaited are all awaited at once.
        is_awaited = work.supporters[condition] == GIVEN
        for user in spanned(task, task.conditions[condition].users):
            if work.lacking[user] > 0:
                so_far = work.operator_costs[user]
                work.operator_costs[user] = max(so_far, cost) if is_awaited else so_far + cost
                work.lacking[user] -= 1
                if not work.lacking[user]:
                    _fire(task, work, wide(user))
        place = condition - task.first_place
        if place >= 0 and work.supporters[condition] >= GIVEN:
            for to, length in enumerate(task.distances[place]):
                _offer(work, task.first_place + to, cost + length, GIVEN - 1 - place)
    for number in range(len(task.operators)):
        if work.lacking[number]:
            work.operator_costs[number] = np.inf


@routine
def _fire(task: Task, work: Relaxation, number: int) -> None:
    operator = task.operators[number]
    work.operator_costs[number] += operator.cost
    for condition in spanned(task, operator.helps):
        _offer(work, wide(condition), work.operator_costs[number], number)


@helper
def _offer(work: Relaxation, condition: int, cost: float, supporter: int) -> None:
    if cost < work.costs[condition]:
        work.costs[condition], work.supporters[condition] = cost, supporter
        push(work.heap, cost, condition)


@helper
def _mark(work: Relaxation, condition: int, size: int) -> int:
    if work.is_marked[condition]:
        return size
    work.is_marked[condition], work.stack[size] = True, condition
    return size + 1


@routine
def _mark_needs(task: Task, work: Relaxation, number: int, size: int) -> int:
    operator = task.operators[number]
    for condition in spanned(task, operator.needs):
        size = _mark(work, wide(condition), size)
    if operator.place != NOWHERE:
        size = _mark(work, task.first_place + operator.place, size)
    return size
