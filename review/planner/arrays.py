"""A task as the kernels see it.

A condition is an atom; or a limit, on how many of some atoms hold; or a place where the player is.
They are numbered in that order. Each list of numbers is a span of one array.
"""

from typing import NamedTuple

import numpy as np

from review.core.kernel import Array, Record, helper, many, part, record, routine, wide

NOWHERE = -1
SPAN = many(np.int32, 2)
OPERATOR = record(
    needs=SPAN,  # its atoms and limits
    amount=np.int32,  # the atom among those that gives a number's value, if one does
    adds=SPAN,
    deletes=SPAN,
    helps=SPAN,  # the conditions that it brings nearer to holding
    siblings=SPAN,  # the other operators of its command
    variants=SPAN,  # the operators that take the same step, from other amounts
    place=np.int32,
    lands=np.int32,
    duration=np.float64,  # in commands, as all times and costs are
    delay=np.float64,  # of what it adds
    chance=np.float64,
    cost=np.float64,  # as the heuristic takes it
    risk=np.float64,
    is_likely=np.bool_,
    is_wanted=np.bool_,
    is_avoided=np.bool_,
)
CONDITION = record(members=SPAN, users=SPAN, makers=SPAN, least=np.int32, most=np.int32)


class Task(NamedTuple):
    operators: Array
    conditions: Array
    numbers: Array
    distances: Array  # between places, by the roads that are always open
    atoms: int
    first_place: int
    penalty: float


class State(NamedTuple):
    holds: Array
    changed: Array  # when each atom last did, or will have
    totals: Array  # by the names below


PLACE, CLOCK, RISK, REWARD, LATENESS = range(TOTALS := 5)  # the last sums the rewards' times


class Goal(NamedTuple):
    """Its conditions must hold and, if there are targets, the last step must be one."""

    conditions: Array
    targets: Array
    has_targets: bool
    allowed: Array  # for each operator


@part
def spanned(task: Task, span: Array) -> Array:
    return task.numbers[span[0] : span[1]]


@routine
def meets(task: Task, state: State, condition: int) -> bool:
    if condition < task.atoms:
        return bool(state.holds[condition])
    if condition >= task.first_place:
        return bool(state.totals[PLACE] == condition - task.first_place)
    limit, count = task.conditions[condition], 0
    for atom in spanned(task, limit.members):
        # What is only due will help, but is no hindrance yet.
        has_come = limit.least > 0 or state.changed[atom] <= state.totals[CLOCK]
        count += state.holds[atom] * has_come
    return bool(limit.least <= count <= limit.most)


@routine
def meets_all(task: Task, state: State, conditions: Array) -> bool:
    for condition in conditions:  # noqa: SIM110
        if not meets(task, state, wide(condition)):
            return False
    return True


@helper
def distance(task: Task, state: State, operator: Record) -> float:
    if operator.place == NOWHERE:
        return 0.0
    return float(task.distances[wide(state.totals[PLACE]), operator.place])


@helper
def has_amount(state: State, operator: Record) -> bool:
    """A quick test, which all but one of an operator's variants fail."""
    return bool(operator.amount == NOWHERE or state.holds[operator.amount])


@helper
def applies(task: Task, state: State, operator: Record) -> bool:
    """Its conditions must hold on arrival, and still hold once it has waited for what is due."""
    arrival = state.totals[CLOCK] + distance(task, state, operator)
    if arrival == np.inf or not _is_met_at(task, state, operator, arrival):
        return False
    ready = _ready(task, state, operator)
    return ready <= arrival or _is_met_at(task, state, operator, ready)


@helper
def _is_met_at(task: Task, state: State, operator: Record, time: float) -> bool:
    now, state.totals[CLOCK] = state.totals[CLOCK], time
    is_met = meets_all(task, state, spanned(task, operator.needs))
    state.totals[CLOCK] = now
    return is_met


@routine
def apply(task: Task, state: State, number: int, firing: Array) -> float:
    """Take a step, again and again until it works. Return when its conditions held."""
    lead, totals = task.operators[number], state.totals
    ready = _ready(task, state, lead)
    firing[0], count, risk, is_wanted = (
        number,
        1,
        max(lead.risk, 1.0 * lead.is_avoided),
        lead.is_wanted,
    )
    for other in spanned(task, lead.siblings):
        sibling = task.operators[other]
        if other == number or not has_amount(state, sibling):
            continue
        if meets_all(task, state, spanned(task, sibling.needs)):
            risk = max(risk, sibling.chance * sibling.is_avoided / lead.chance)
            if sibling.is_likely:
                firing[count], count, is_wanted = other, count + 1, is_wanted or sibling.is_wanted
    done = ready  # what happens by itself keeps the player from nothing
    totals[CLOCK] += distance(task, state, lead)
    if lead.duration:
        done = totals[CLOCK] = max(totals[CLOCK], ready) + lead.duration / lead.chance
    for other in firing[:count]:
        for atom in spanned(task, task.operators[other].deletes):
            state.holds[atom], state.changed[atom] = 0, done
    for other in firing[:count]:
        operator = task.operators[other]
        for atom in spanned(task, operator.adds):
            state.holds[atom], state.changed[atom] = 1, done + operator.delay
    if is_wanted and not lead.duration:
        is_wanted = lead.place == NOWHERE or totals[CLOCK] <= done + lead.delay  # or it is missed
        totals[CLOCK] = max(totals[CLOCK] + 1, done + lead.delay)
    if lead.place != NOWHERE:
        totals[PLACE] = lead.place
    if lead.lands != NOWHERE:
        totals[PLACE] = lead.lands
    totals[RISK] += risk
    totals[REWARD] += is_wanted
    totals[LATENESS] += is_wanted * totals[CLOCK]
    return ready


@helper
def _ready(task: Task, state: State, operator: Record) -> float:
    ready = -np.inf
    for condition in spanned(task, operator.needs):
        if condition < task.atoms:
            ready = max(ready, state.changed[condition])
        for atom in spanned(task, task.conditions[condition].members):
            if task.conditions[condition].least or not state.holds[atom]:
                ready = max(ready, state.changed[atom])
    return ready if ready > -np.inf else float(state.totals[CLOCK])


@helper
def spent(task: Task, state: State) -> float:
    return float(state.totals[CLOCK] + task.penalty * state.totals[RISK])


@helper
def regret(task: Task, state: State) -> float:
    """Of two plans that take as long, the better has its rewards sooner."""
    return spent(task, state) + float(state.totals[LATENESS] / max(state.totals[REWARD], 1) / 2)


@routine
def copy(source: State, state: State) -> None:
    for atom in range(len(source.holds)):
        state.holds[atom], state.changed[atom] = source.holds[atom], source.changed[atom]
    for at in range(len(source.totals)):
        state.totals[at] = source.totals[at]
