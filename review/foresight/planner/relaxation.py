"""Estimates what each goal costs as if nothing were used up (Bonet and Geffner's additive
heuristic), and picks out the few operators that a search for one goal should consider."""

from review.core.kernel import Array, Record, helper, kernel, routine, wide
from review.foresight.planner.layout import (
    ANYWHERE,
    NEVER,
    PENALTY,
    SOMEWHERE,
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
    ways: Array,
    here: int,
    now: float,
    tolerance: float,
) -> None:
    """Find the cheapest way to each place, to more and fewer of each fact, and to each operator."""
    for row in range(len(places)):
        places[row].way.cost = NEVER
        for fact in range(len(facts)):
            cells[row, fact].ways[0].cost = cells[row, fact].ways[1].cost = NEVER
    for way in ways:
        way.cost = NEVER
    places[here].way.cost = 0
    for _ in range(MAX_ROUNDS):
        improved = False
        for number in range(len(operators)):
            operator = operators[number]
            first = last = wide(operator.at or here)
            if operator.at == SOMEWHERE:
                first, last = 1, len(places) - 1
            for place in range(first, last + 1):
                cost = _cost_to_start(operator, facts, cells, places, place)
                if cost >= NEVER:
                    continue
                # Whether a command is too risky is known only if it could be given now.
                command = wide(operator.command)
                at_hand = command != 0 and not cost
                if at_hand and risk_of(command, hazards, facts, cells, place) > tolerance:
                    cost = PENALTY
                seconds = duration(operator, cells, places, place, now + cost)
                cost += seconds + PENALTY * operator.risk
                _offer(ways[number], cost, number, place)
                if operator.to:
                    improved |= _offer(places[operator.to].way, cost, number, place)
                for change in operator.changes[: operator.change_count]:
                    cell = cells[place * facts[change.fact].local, change.fact]
                    improved |= _offer(cell.ways[wide(change.amount > 0)], cost, number, place)
        if not improved:
            return


@helper
def _cost_to_start(
    operator: Record, facts: Array, cells: Array, places: Array, place: int
) -> float:
    cost, counted = float(places[place].way.cost), -1
    travel = cost
    for condition in operator.conditions[: operator.condition_count]:
        if holds(condition, facts, cells, place):
            continue
        if condition.fact < 0:
            return NEVER
        local = facts[condition.fact].local
        way = cells[place * local, condition.fact].ways[condition.enough]
        if way.cost >= NEVER:
            return NEVER
        # One operator often brings several of the conditions, and one journey serves for all here.
        if way.operator != counted:
            cost, counted = cost + max(0.0, way.cost - travel * local), way.operator
    return cost


@helper
def _offer(way: Record, cost: float, operator: int, place: int) -> bool:
    if cost >= way.cost - 0.01:
        return False
    way.cost, way.operator, way.place = cost, operator, place
    return True


@kernel
def choose(
    operators: Array,
    facts: Array,
    cells: Array,
    places: Array,
    ways: Array,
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
            if operator.at != ANYWHERE and places[place].way.cost:
                chosen = _take(places[place].way, choices, chosen)
            for condition in operator.conditions[: operator.condition_count]:
                if condition.fact < 0:
                    continue
                local = facts[condition.fact].local
                cell = cells[place * local, condition.fact]
                way = cell.ways[condition.enough]
                if thorough:
                    needs_way = True
                elif holds(condition, facts, cells, place):
                    if not _runs_out(operator, condition, cell, repeats) or way.cost >= NEVER:
                        continue
                    # Putting a thing down is no way to have another to pick up.
                    needs_way = not (local and operators[way.operator].command)
                else:
                    # Nor is there any point in bringing about what is only to be waited out.
                    needs_way = (
                        bool(local or operator.command) or not cell.changed[condition.enough]
                    )
                _ask(cell, condition)
                if needs_way:
                    chosen = _take(way, choices, chosen)
        for number in range(len(operators)):
            if _is_alternative(operators[number], facts, cells, ways[number], thorough):
                chosen = _take(ways[number], choices, chosen)
    return chosen


@helper
def _runs_out(operator: Record, condition: Record, cell: Record, repeats: bool) -> bool:
    if not (condition.enough or condition.least > 1):
        return False
    undoers = wide(cell.changed[1 - condition.enough])
    for change in operator.changes[: 0 if repeats else operator.change_count]:
        undoers -= change.fact == condition.fact
    return undoers > 0


@helper
def _ask(cell: Record, condition: Record) -> None:
    if condition.enough:
        cell.wanted = max(cell.wanted, condition.least)
    else:
        cell.unwanted = min(cell.unwanted or condition.least, condition.least)


@routine
def _take(way: Record, choices: Array, chosen: int) -> int:
    if way.cost >= NEVER or chosen == len(choices):
        return chosen
    for choice in choices[:chosen]:
        if choice.operator == way.operator and choice.place == way.place:
            return chosen
    choices[chosen].operator, choices[chosen].place = way.operator, way.place
    return chosen + 1


@helper
def _is_alternative(
    operator: Record, facts: Array, cells: Array, way: Record, thorough: bool
) -> bool:
    """The cheapest way to a quantity may bring too little, and that to make room the wrong loss."""
    if way.cost >= NEVER:
        return False
    for change in operator.changes[: operator.change_count]:
        fact = facts[change.fact]
        cell = cells[way.place * fact.local, change.fact]
        if change.amount > 0:
            if cell.wanted and (thorough or fact.quantity):
                return True
        elif cell.unwanted and (thorough or (cell.unwanted > 1 and way.cost <= cell.ways[0].cost)):
            return True
    return bool(thorough and operator.to)
