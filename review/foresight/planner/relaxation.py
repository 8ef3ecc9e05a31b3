"""Estimates what each goal costs as if nothing were used up (Bonet and Geffner's additive
heuristic), and picks out the few operators that a search for one goal should consider."""

from review.core.kernel import Array, Record, helper, kernel, routine, wide
from review.foresight.planner.layout import (
    ANYWHERE,
    PENALTY,
    SOMEWHERE,
    UNREACHABLE,
    duration,
    holds,
    risk_of,
)

MAX_ROUNDS = 200


@kernel
def relax(
    operators: Array,
    hazards: Array,
    facts: Array,
    cells: Array,
    places: Array,
    supports: Array,
    here: int,
    now: float,
    tolerance: float,
) -> None:
    """Find the cheapest way to each place, to more and fewer of each fact, and to each operator."""
    for row in range(len(places)):
        places[row].support.cost = UNREACHABLE
        for fact in range(len(facts)):
            cells[row, fact].supports[0].cost = cells[row, fact].supports[1].cost = UNREACHABLE
    for support in supports:
        support.cost = UNREACHABLE
    places[here].support.cost = 0
    for _ in range(MAX_ROUNDS):
        improved = False
        for number in range(len(operators)):
            operator = operators[number]
            first = last = wide(operator.at or here)
            if operator.at == SOMEWHERE:
                first, last = 1, len(places) - 1
            for place in range(first, last + 1):
                cost = _cost_to_start(operator, facts, cells, places, place)
                if cost >= UNREACHABLE:
                    continue
                # Whether a command is too risky is known only if it could be given now.
                command = wide(operator.command)
                at_hand = command != 0 and not cost
                if at_hand and risk_of(command, hazards, facts, cells, place) > tolerance:
                    cost = PENALTY
                seconds = duration(operator, cells, places, place, now + cost)
                cost += seconds + PENALTY * operator.risk
                _improve(supports[number], cost, number, place)
                if operator.to:
                    improved |= _improve(places[operator.to].support, cost, number, place)
                for change in operator.changes[: operator.change_count]:
                    cell = cells[place * facts[change.fact].local, change.fact]
                    support = cell.supports[wide(change.amount > 0)]
                    improved |= _improve(support, cost, number, place)
        if not improved:
            return


@helper
def _cost_to_start(
    operator: Record, facts: Array, cells: Array, places: Array, place: int
) -> float:
    """Return the cost of getting to a place and of meeting an operator's conditions there."""
    cost, counted = float(places[place].support.cost), -1
    travel = cost
    for condition in operator.conditions[: operator.condition_count]:
        if holds(condition, facts, cells, place):
            continue
        if condition.fact < 0:
            return UNREACHABLE
        local = facts[condition.fact].local
        support = cells[place * local, condition.fact].supports[condition.enough]
        if support.cost >= UNREACHABLE:
            return UNREACHABLE
        # One operator often brings several of the conditions, and one journey serves for all here.
        if support.operator != counted:
            cost, counted = cost + max(0.0, support.cost - travel * local), support.operator
    return cost


@helper
def _improve(support: Record, cost: float, operator: int, place: int) -> bool:
    if cost >= support.cost - 0.01:
        return False
    support.cost, support.operator, support.place = cost, operator, place
    return True


@kernel
def choose(
    operators: Array,
    facts: Array,
    cells: Array,
    places: Array,
    supports: Array,
    choices: Array,
    chosen: int,
    repeats: bool,
    thorough: bool,
) -> int:
    """Add to the first choices the operators that they need, and return how many there then are.

    That is the cheapest way to each condition that fails now or may be undone, or every way if
    `thorough`.
    """
    for row in range(len(places)):
        for fact in range(len(facts)):
            cell = cells[row, fact]
            cell.wanted = cell.unwanted = cell.changed[0] = cell.changed[1] = 0
    before = 0
    while chosen > before:
        for choice in choices[before:chosen]:
            operator = operators[choice.operator]
            for change in operator.changes[: operator.change_count]:
                cell = cells[choice.place * facts[change.fact].local, change.fact]
                cell.changed[wide(change.amount > 0)] += 1
        before = chosen
        for choice in choices[:before]:
            operator, place = operators[choice.operator], wide(choice.place)
            if operator.at != ANYWHERE and places[place].support.cost:
                chosen = _add_choice(places[place].support, choices, chosen)
            for condition in operator.conditions[: operator.condition_count]:
                if condition.fact < 0:
                    continue
                local = facts[condition.fact].local
                cell = cells[place * local, condition.fact]
                support = cell.supports[condition.enough]
                if thorough:
                    needs_support = True
                elif holds(condition, facts, cells, place):
                    is_renewable = support.cost < UNREACHABLE
                    if not (is_renewable and _runs_out(operator, condition, cell, repeats)):
                        continue
                    # Putting a thing down is no way to have another to pick up.
                    needs_support = not (local and operators[support.operator].command)
                else:
                    # Nor is there any point in bringing about what is only to be waited out.
                    is_waited_for = not (local or operator.command)
                    needs_support = not (is_waited_for and cell.changed[condition.enough] > 0)
                _ask(cell, condition)
                if needs_support:
                    chosen = _add_choice(support, choices, chosen)
        for number in range(len(operators)):
            if _is_alternative(operators[number], facts, cells, supports[number], thorough):
                chosen = _add_choice(supports[number], choices, chosen)
    return chosen


@helper
def _runs_out(operator: Record, condition: Record, cell: Record, repeats: bool) -> bool:
    """Say whether a chosen operator may undo a condition. Its own counts only if it repeats."""
    if not (condition.enough or condition.least > 1):
        return False
    undoers = wide(cell.changed[1 - condition.enough])
    for change in operator.changes[: 0 if repeats else operator.change_count]:
        undoers -= change.fact == condition.fact
    return undoers > 0


@helper
def _ask(cell: Record, condition: Record) -> None:
    """Mark a cell as mattering, since the search counts only such changes as new."""
    if condition.enough:
        cell.wanted = max(cell.wanted, condition.least)
    else:
        cell.unwanted = min(cell.unwanted or condition.least, condition.least)


@routine
def _add_choice(support: Record, choices: Array, chosen: int) -> int:
    if support.cost >= UNREACHABLE or chosen == len(choices):
        return chosen
    for choice in choices[:chosen]:
        if choice.operator == support.operator and choice.place == support.place:
            return chosen
    choices[chosen].operator, choices[chosen].place = support.operator, support.place
    return chosen + 1


@helper
def _is_alternative(
    operator: Record, facts: Array, cells: Array, support: Record, thorough: bool
) -> bool:
    """The cheapest way to a quantity may bring too little, and that to make room the wrong loss."""
    if support.cost >= UNREACHABLE:
        return False
    for change in operator.changes[: operator.change_count]:
        fact = facts[change.fact]
        cell = cells[support.place * fact.local, change.fact]
        if change.amount > 0:
            if cell.wanted and (thorough or fact.quantity):
                return True
        elif cell.unwanted and (
            thorough or (cell.unwanted > 1 and support.cost <= cell.supports[0].cost)
        ):
            return True
    return bool(thorough and operator.to)
