"""Makes a plan quicker: it leaves out steps, as in Nakhost and Müller's action elimination (2010),
and puts its visits in a better order, so that journeys are shared and waits are filled."""

from typing import NamedTuple

import numpy as np

from review.core.kernel import Array, helper, kernel, routine, wide
from review.planner.arrays import (
    NOWHERE,
    REWARD,
    Goal,
    State,
    Task,
    applies,
    apply,
    copy,
    has_amount,
    meets_all,
    regret,
    spanned,
)

MOST_REORDERED = 60  # steps
LEAST_GAIN = 1e-6


class Scratch(NamedTuple):
    state: State
    draft: Array
    ready: Array  # when each step's conditions will hold
    firing: Array
    best: Array  # the regret and the reward of the best plan so far


@kernel
def improve(
    task: Task, start: State, goal: Goal, plan: Array, length: int, settled: int, work: Scratch
) -> int:
    """Return the plan's new length, and leave the state in which it ends.

    The first steps are `settled`: others may be put among them, but they stay as they are.
    """
    work.best[1] = 0
    length = _run(task, start, plan, length, work)
    work.best[0], work.best[1] = regret(task, work.state), work.state.totals[REWARD]
    has_improved = True
    while has_improved:
        has_improved, first = False, settled
        while first < length:
            shorter = _try(task, start, goal, plan, length, work, first, first + 1, wide(NOWHERE))
            has_improved |= shorter != NOWHERE
            length, first = (length, first + 1) if shorter == NOWHERE else (shorter, first)
        first = settled
        while first < length <= MOST_REORDERED:
            stop, to = _visit_end(task, plan, length, first), wide(0)
            while to <= length:
                is_same = first <= to <= stop
                moved = (
                    NOWHERE
                    if is_same
                    else _try(task, start, goal, plan, length, work, first, stop, to)
                )
                if moved != NOWHERE:
                    has_improved, length = not settled, moved
                    break
                to += 1
            first = stop
    return _run(task, start, plan, length, work)


@helper
def _visit_end(task: Task, plan: Array, length: int, first: int) -> int:
    """A visit is what is done in one place without a wait, with what prepares for it."""
    place, stop = wide(NOWHERE), length
    for at in range(first, length):
        operator = task.operators[plan[at]]
        is_elsewhere = operator.place not in (NOWHERE, place) and place != NOWHERE
        if at > first and not (operator.duration and task.operators[plan[at - 1]].duration):
            return at
        if is_elsewhere:
            return stop
        if operator.place != NOWHERE:
            place, stop = wide(operator.place), at + 1
    return length


@routine
def _try(
    task: Task,
    start: State,
    goal: Goal,
    plan: Array,
    length: int,
    work: Scratch,
    first: int,
    stop: int,
    to: int,
) -> int:
    """Move some steps to before another, or NOWHERE. If that is better, return the new length."""
    size = wide(0)
    for at in range(length + 1):
        for moved in range(first, stop if at == to else first):
            work.draft[size], size = plan[moved], size + 1
        if at < length and not first <= at < stop:
            work.draft[size], size = plan[at], size + 1
    size = _run(task, start, work.draft, size, work)
    if size == NOWHERE:
        return NOWHERE
    gain = work.best[0] - regret(task, work.state)
    if (
        (gain > LEAST_GAIN or (gain >= 0 and size < length))
        and work.state.totals[REWARD] >= work.best[1]
        and meets_all(task, work.state, goal.conditions)
        and not (goal.has_targets and not (size and goal.targets[work.draft[size - 1]]))
    ):
        work.best[0] -= gain
        for at in range(size):
            plan[at] = work.draft[at]
        return size
    return NOWHERE


@routine
def _run(task: Task, start: State, plan: Array, length: int, work: Scratch) -> int:
    """Follow a plan, less the steps that cannot be taken. Give up if it loses a reward."""
    copy(start, work.state)
    size = wide(0)
    for at in range(length):
        number = _applicable(task, work.state, plan[at])
        if number != NOWHERE:
            work.ready[size] = apply(task, work.state, number, work.firing)
            plan[size], size = number, size + 1
        elif task.operators[plan[at]].is_wanted and work.best[1]:
            return NOWHERE
    return size


@routine
def _applicable(task: Task, state: State, number: int) -> int:
    """In another order, a step may find other amounts."""
    if applies(task, state, task.operators[number]):
        return number
    for other in spanned(task, task.operators[number].variants):
        variant = task.operators[other]
        if has_amount(state, variant) and applies(task, state, variant):
            return wide(other)
    return wide(NOWHERE)


def new_scratch(task: Task, state: State, length: int) -> Scratch:
    firing = np.empty(len(task.operators) + 1, np.int64)
    return Scratch(state, np.empty(length, np.int64), np.empty(length), firing, np.empty(2))
