"""The records that the relaxation and the search read, and what both ask of an operator."""

import numpy as np

from review.core.kernel import Array, Record, helper, many, record, routine
from review.foresight.planner.steps import PAUSE

MAX_CONDITIONS, MAX_CHANGES = 24, 32
PENALTY = 900.0  # what is avoided costs as many seconds as this
OWN_ROW = 0  # of the cells. The other rows are places, and a negative fact is being in one.
UNREACHABLE = 1e30

CONDITION = record(fact=np.int32, least=np.int32, enough=np.int32)
CHANGE = record(fact=np.int32, amount=np.int32)
OPERATOR = record(
    command=np.int32,  # 0 for a wait
    at=np.int32,  # its one place, or ANYWHERE or SOMEWHERE
    to=np.int32,  # 0 to stay
    chance=np.float32,
    value=np.float32,
    delay=np.float32,
    seconds=np.float32,
    risk=np.float32,
    condition_count=np.int32,
    change_count=np.int32,
    conditions=many(CONDITION, MAX_CONDITIONS),
    changes=many(CHANGE, MAX_CHANGES),
)
ANYWHERE, SOMEWHERE = 0, -1  # whether it is the same in every place, or depends on what is there
FACT = record(
    local=np.int32,  # 1 or 0, so that a place's row times this is the row that holds the fact
    quantity=np.int32,  # whether it is a sensation's number, and no count of things
    most=np.int32,
)
# The best supporter: the cheapest way to something, if nothing were ever used up.
SUPPORT = record(cost=np.float32, operator=np.int32, place=np.int32)
CELL = record(  # one fact, in one place or about the player
    count=np.int32,
    since=np.float64,  # when the count last changed
    supports=many(SUPPORT, 2),  # to fewer, and to more
    wanted=np.int32,  # the most that a chosen operator asks for, or 0
    unwanted=np.int32,  # the least that stops one, or 0
    changed=many(np.int16, 2),  # how many lower it, and how many raise it
)
CHOICE = record(operator=np.int32, place=np.int32)
PLACE = record(looked=np.float64, support=SUPPORT)


@helper
def holds(condition: Record, facts: Array, cells: Array, place: int) -> bool:
    if condition.fact < 0:
        return bool((place == -condition.fact) == condition.enough)
    count = cells[place * facts[condition.fact].local, condition.fact].count
    return bool((count >= condition.least) == condition.enough)


@helper
def applies(operator: Record, facts: Array, cells: Array, place: int) -> bool:
    for number in range(operator.condition_count):
        if not holds(operator.conditions[number], facts, cells, place):
            return False
    return True


@routine
def risk_of(command: int, hazards: Array, facts: Array, cells: Array, place: int) -> float:
    for hazard in hazards:
        if hazard.command == command and applies(hazard, facts, cells, place):
            return float(hazard.chance)
    return 0.0


@routine
def duration(operator: Record, cells: Array, places: Array, place: int, now: float) -> float:
    """Return the seconds that an operator should take, with its retries or its wait."""
    if not operator.delay:
        return float(max(PAUSE, operator.seconds) / operator.chance)
    began = 0.0
    for condition in operator.conditions[: operator.condition_count]:
        if condition.fact >= 0:
            began = max(began, cells[place, condition.fact].since)
    due, looked = began + operator.delay, places[place].looked
    if looked > began:  # the longer it is overdue, the longer it is likely to take
        due = max(due, looked + operator.delay / 8 + max(0.0, looked - due))
    return float(max(0.01, due - now))
